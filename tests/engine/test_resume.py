import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import heldout as ho
from heldout._engine.engine import Engine
from heldout._engine.resume.records import RecordFile
from tests.support.data import figures, numbers, two_classes
from tests.support.estimators import Shrunk

ROOT = Path(__file__).parents[2]
MODEL = """
import heldout as ho
from tests.support.estimators import Shrunk

def model():
    return ho.Tuned(Shrunk(log="fits.log", seconds=0.02), {"alpha": [1, 10]})
"""
# Two repeats of ten folds, each with 2 x 9 shared inner fits, and the final model.
ALL_FITS = 2 * (18 + 10) + 1


def count_fits(log):
    return len(log.read_text().split()) if log.exists() else 0


def is_alive(pid):
    status = Path(f"/proc/{pid}/stat")
    try:
        return status.read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    ("stop", "jobs"), [(signal.SIGKILL, 2), (signal.SIGINT, 2), (signal.SIGINT, 1)]
)
def test_a_real_run_stopped_midway_resumes_to_the_same_numbers(
    stop, jobs, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    X, y = numbers()
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("data.csv", index=False)
    Path("slow_model.py").write_text(MODEL)
    words = ["evaluate", "data.csv", "--target", "y", "--models", "slow_model.py:model"]
    words += ["--folds", "10", "--repeats", "2", "--json", "--no-checks"]
    log = tmp_path / "fits.log"
    process = subprocess.Popen(
        [sys.executable, "-m", "heldout", *words, "-o", "run", "--jobs", str(jobs)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        wait_until(lambda: count_fits(log) >= 10 or process.poll() is not None)
        os.killpg(process.pid, signal.SIGSTOP)
        second = cli(*words, "-o", "run")
        # Ctrl-C reaches the workers too; after SIGKILL they must notice by themselves.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    finally:
        os.killpg(process.pid, signal.SIGCONT)
    _, said = process.communicate(timeout=60)
    assert second.code == 2
    assert "in use by another" in second.err
    if stop == signal.SIGINT:
        assert (process.returncode, said) == (130, b"interrupted\n")
    wait_until(lambda: not any(map(is_alive, set(log.read_text().split()))))
    assert count_fits(log) < ALL_FITS

    resumed = cli(*words, "-o", "run", "--jobs", 1)
    # Each of the jobs in flight holds two fits.
    assert ALL_FITS <= count_fits(log) <= ALL_FITS + 2 * 2 * jobs
    assert figures(resumed.json) == figures(cli(*words, "--jobs", 1).json)
    assert "Reused" in resumed.err


@pytest.fixture
def interrupted(monkeypatch):
    """Runs a study, and interrupts it once some of its jobs have finished."""

    def run(study, jobs):
        land, landed = Engine._land, []

        def counted(engine, future):
            land(engine, future)
            landed.append(future)
            if len(landed) == jobs:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(Engine, "_land", counted)
            study()

    return run


@pytest.fixture
def study(tmp_path):
    """Five folds and a final fit. Returns the run and how many fits it took."""
    X, y = numbers()

    def run(alpha=1.0, X=X, y=y, weights=None, **arguments):
        log = tmp_path / "fits.log"
        before = count_fits(log)
        model, data = Shrunk(alpha, log=str(log)), ho.Data(X, y, weights=weights)
        done = ho.evaluate(model, data, plan=ho.kfold(5), **{"out": tmp_path / "run"} | arguments)
        return figures(done), count_fits(log) - before

    return run


@pytest.mark.parametrize(
    ("spoil", "fits"),
    [
        (lambda journal: journal, 3),
        (lambda journal: journal[:-1], 4),
        (lambda journal: journal[:-9] + b"\xff" * 9, 4),
        (lambda journal: journal + b"\xff" * 100, 3),
        (lambda journal: journal[:20], 6),
    ],
)
def test_a_torn_last_record_is_dropped(spoil, fits, study, interrupted, tmp_path):
    expected, _ = study(out=None)
    interrupted(study, 3)
    journal = tmp_path / "run" / ".heldout" / "journal"
    journal.write_bytes(spoil(journal.read_bytes()))
    assert study() == (expected, fits)


@pytest.mark.filterwarnings("ignore:.*sample_weight")
@pytest.mark.parametrize(
    "change",
    [
        {"alpha": 1.0000001},
        {"X": numbers()[0] + 1e-9},
        {"y": -numbers()[1]},
        {"weights": np.arange(80) + 1},
        {"random_state": 1},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_reuses_nothing(change, study, interrupted):
    interrupted(study, 3)
    assert study(**change)[1] == 6


def test_a_changed_index_reuses_nothing(study, interrupted):
    frame = pd.DataFrame(numbers()[0])
    interrupted(lambda: study(X=frame), 3)
    assert study(X=frame.set_axis(frame.index[::-1]))[1] == 6


def test_learned_thresholds_and_choices_resume_identically(interrupted, tmp_path):
    X, y = two_classes()

    def study(**arguments):
        costs, plan = ho.Costs(fn=3, fp=1), ho.kfold(3)
        return ho.evaluate(["tree", "knn"], X, y, plan=plan, costs=costs, **arguments)

    interrupted(lambda: study(out=tmp_path), 15)
    resumed, fresh = study(out=tmp_path), study()
    assert figures(resumed) == figures(fresh)
    pd.testing.assert_frame_equal(resumed.tuning, fresh.tuning, check_exact=True)


def test_a_disk_that_fills_midway_stops_nothing_and_keeps_what_was_journalled(
    study, interrupted, monkeypatch
):
    expected, _ = study(out=None)
    opened = RecordFile.__init__

    class Filling:
        def __init__(self, file):
            self.file, self.writes = file, 0

        def write(self, chunk):
            self.writes += 1
            if self.writes > 4:
                raise OSError(28, "No space left on device")
            return self.file.write(chunk if self.writes < 4 else chunk[:50])

        def __getattr__(self, name):
            return getattr(self.file, name)

    def open_filling(journal, *arguments):
        opened(journal, *arguments)
        journal._file = Filling(journal._file)

    with monkeypatch.context() as patch:
        patch.setattr(RecordFile, "__init__", open_filling)
        with pytest.warns(ho.HeldoutWarning, match="Progress cannot be saved.*No space"):
            interrupted(study, 5)
    assert study() == (expected, 4)
