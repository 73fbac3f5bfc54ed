"""A repeated study fits only what is new, and gives what a run into an empty folder gives."""

import os
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._engine import execute
from heldout._engine.engine import Engine
from heldout._engine.job import CandidateResult, Job
from heldout._engine.pools.pool import TimedOut
from heldout._engine.pools.simple import ThisProcess
from heldout._engine.resume import journal as journals
from heldout._engine.resume.codec import Entry, Fit, decode, encode
from heldout._engine.resume.files import FileState
from heldout._engine.resume.journal import Journal
from heldout._engine.resume.keys import Key, are_unchanged
from heldout._engine.resume.records import RecordFile
from heldout.metrics._losses import MAE, MSE
from tests.support.data import figures, numbers
from tests.support.estimators import Shrunk

X, Y = numbers()
DATA = Dataset(X, Y)


class Moody(Shrunk):
    """Warns of every odd penalty, and fails on a negative one."""

    def fit(self, X, y):
        if self.alpha % 2:
            warnings.warn(f"{self.alpha} is odd", stacklevel=1)
        if self.alpha < 0:
            raise MemoryError
        return super().fit(X, y)


def grumble(X):
    warnings.warn("these columns again", stacklevel=1)
    return X


def job(estimator, name="alpha", values=(1,), **changes):
    candidates, rows = tuple({name: value} for value in values), np.arange(len(Y))
    inner = Job(estimator, candidates, rows[20:], rows[:20], 0, needs=("prediction",), inner=True)
    return replace(inner, **{"measures": (MSE,), "shortcuts": True} | changes)


def facts(done):
    """All but the seconds."""

    def of(one):
        predicted = one.outputs and one.outputs.prediction.tolist()
        return one.error, one.scores, one.error_bound, predicted, list(map(of, one.parts))

    return list(map(of, done.results)), done.warnings


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal"


@pytest.fixture
def run(path):
    """Runs jobs as one study. Gives the last one's result, and how many fits were recalled."""

    def procedure(jobs):
        return (yield jobs)[-1]

    def run(*jobs, data=DATA, ending="complete", timeout=None):
        journal = Journal(path, data, timeout)
        with Engine(data, journal=journal) as engine:
            done = engine.run(procedure(jobs))
        journal.close(ending)
        return done, journal.recalled_fits

    return run


def behind(step, learner):
    return Pipeline([("step", FunctionTransformer(step)), ("m", learner)])


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (Moody(), "alpha"),
        (behind(None, Moody()), "m__alpha"),
        (behind(grumble, Moody()), "m__alpha"),
        (Ridge(), "alpha"),
        (behind(None, Ridge()), "m__alpha"),
        (KNeighborsRegressor(), "n_neighbors"),
    ],
)
def test_any_series_of_grids_gives_the_results_of_fresh_jobs(estimator, name, run):
    rng = np.random.default_rng(0)
    for changes in ({}, {"measures": ()}, {"parts": (np.arange(8), np.arange(5, 20))}):
        for size in (1, 3, 4, 2, 1):
            one = job(estimator, name, rng.permutation([-2, 1, 2, 3, 5])[:size].tolist(), **changes)
            assert facts(run(one)[0]) == facts(execute.run_job(one, DATA))


@pytest.mark.parametrize(
    ("estimator", "name", "recalled"),
    [
        (Moody(), "alpha", [0, 2, 3, 2]),
        (behind(None, Moody()), "m__alpha", [0, 2, 3, 2]),
        (KNeighborsRegressor(), "n_neighbors", [0, 2, 3, 2]),
        (Ridge(solver="lsqr"), "alpha", [0, 2, 3, 2]),
        # Its penalties are solved together, and a shared step's warning may be anyone's.
        (Ridge(), "alpha", [0, 0, 3, 0]),
        (behind(grumble, Moody()), "m__alpha", [0, 2, 3, 1]),
    ],
)
def test_one_more_candidate_the_same_again_and_one_fewer(estimator, name, recalled, run):
    grids = ([1, 5], [1, 3, 5], [1, 3, 5], [5, 3])
    assert [run(job(estimator, name, grid))[1] for grid in grids] == recalled


def test_ridge_keeps_the_penalties_under_the_other_hyperparameters(run):
    def grid(*intercepts):
        candidates = tuple({"alpha": a, "fit_intercept": i} for a in (1, 2) for i in intercepts)
        return replace(job(Ridge()), candidates=candidates)

    run(grid(True))
    done, recalled = run(both := grid(False, True))
    assert (facts(done), recalled) == (facts(execute.run_job(both, DATA)), 2)


def test_the_tuning_time_is_that_of_the_remaining_candidates(run):
    first, _ = run(job(Shrunk(), "seconds", [0, 0.05]))
    second, _ = run(job(Shrunk(), "seconds", [0]))
    assert first.results[0].seconds <= second.seconds <= first.seconds - 0.05


def test_a_failed_candidate_is_tried_again(run):
    assert [run(job(Moody(), values=[2, -2]))[1] for _ in range(2)] == [0, 1]


def test_a_fit_must_face_a_timeout_that_it_might_not_pass(run):
    slow = job(Shrunk(seconds=0.02))
    assert [run(slow, timeout=limit)[1] for limit in (None, 600, 0.01, 0.01)] == [0, 1, 0, 1]


def test_a_new_candidate_that_runs_out_of_time_fails_its_whole_job(run, monkeypatch):
    def too_slow(pool, future):
        raise TimedOut

    run(job(Shrunk()))
    monkeypatch.setattr(ThisProcess, "collect", too_slow)
    monkeypatch.setattr(Engine, "timeout_of", lambda *_: "late")
    assert [one.error for one in run(job(Shrunk(), values=[1, 2]))[0].results] == ["late"] * 2


class Cell:
    def __init__(self, value):
        self.value = value

    def __float__(self):
        return self.value

    def __repr__(self):
        return "a cell"


def first_column(X):
    return np.asarray(X, float)[:, :1]


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
@pytest.mark.parametrize(
    "variation",
    [
        lambda k: {"data": Dataset(X, Y, groups=np.arange(len(Y)) + k)},
        lambda k: {"data": Dataset(X, Y, time=np.arange(len(Y)) * (1 + k))},
        lambda k: {"data": Dataset(pd.DataFrame({"a": [Cell(k + 1.0)] * len(Y)}), Y)},
        lambda k: {"measures": ((MSE, MAE)[k],)},
        lambda k: {"seed": k},
    ],
    ids=["groups", "time", "cells", "metric", "seed"],
)
def test_a_change_voids_the_fits(variation, run):
    def recalled(data=DATA, **changes):
        return run(job(behind(first_column, Shrunk()), "m__alpha", **changes), data=data)[1]

    assert [recalled(**variation(k)) for k in (0, 0, 1)] == [0, 1, 0]


class Configured(Shrunk):
    def fit(self, X, y):
        folder = Path(os.environ["HELDOUT_TEST_SETTINGS"])
        return super().fit(X, y * float((folder / "scale.txt").read_text()))


def test_variables_and_files_that_a_model_names_count_and_its_log_does_not(
    run, tmp_path, monkeypatch
):
    (log := tmp_path / "fits.log").touch()
    model = job(Configured(log=log))

    def recalled(folder, scale=None):
        monkeypatch.setenv("HELDOUT_TEST_SETTINGS", str(tmp_path / folder))
        (tmp_path / folder).mkdir(exist_ok=True)
        if scale:
            (tmp_path / folder / "scale.txt").write_text(scale)
        return run(model)[1]

    steps = [("a", "1"), ("a",), ("a", "22"), ("a",), ("b", "22")]
    assert [recalled(*step) for step in steps] == [0, 1, 0, 1, 0]


FOLDER = "data/raw"


@pytest.mark.parametrize(
    "find",
    [
        lambda: os.path.join("data", "raw", "scale.txt"),
        lambda: f"{FOLDER}/scale.txt",
        lambda: os.path.expanduser("~/data/raw/scale.txt"),
        lambda: Path.cwd().parent / "project" / "data" / "raw" / "scale.txt",
        lambda: min(Path(FOLDER).iterdir()),
        lambda: min(Path().glob("data/raw/*.txt")),
    ],
    ids=["parts", "f-string", "home", "above", "folder", "pattern"],
)
def test_a_file_counts_however_its_path_is_put_together(find, run, tmp_path, monkeypatch):
    (folder := tmp_path / "project" / FOLDER).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, os.getcwd())
    (folder / "the run" / ".heldout").mkdir(parents=True)
    model = job(behind(lambda X: X * float(Path(find()).read_text()), Shrunk()), "m__alpha")

    def recalled(name, text):
        (folder / name).write_text(text)
        return run(model)[1]

    steps = [("scale.txt", "1"), ("the run/x", ""), ("with_code.py", ""), ("scale.txt", "22")]
    assert [recalled(*step) for step in steps] == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("during", "recalled"),
    [
        (["b\n", None, None, None], 0),
        ([None, "bb\n", None, "ccc\n"], 0),
        (["a\nb\n", None, None, None], 4),
        (["bb\n", "ccc\n", "dddd\n", None], 2),
    ],
    ids=["an edit", "two edits", "a log", "a checkpoint"],
)
def test_a_file_that_is_edited_during_the_run_is_no_log(during, recalled, run, path):
    (file := path.with_name("settings.txt")).write_text("a\n")
    model = behind(lambda X: X * len(file.read_text()), Shrunk())
    jobs = [job(model, "m__alpha", seed=seed) for seed in range(4)]
    journal = Journal(path, DATA, None)
    for one, text in zip(jobs, during, strict=True):
        lookup = journal.look_up(one)
        if text:
            file.write_text(text)
        journal.complete(lookup, execute.run_job(one, DATA))
    journal.close("complete")
    file.write_text("something else\n")
    assert run(*jobs)[1] == recalled


def test_a_folder_that_is_named_like_a_step_or_an_attribute_does_not_count(
    run, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    model = job(behind(None, KNeighborsRegressor()), "m__n_neighbors")
    recalled = []
    for file in ("first", "second"):
        for folder in ("step", "weights"):
            Path(folder).mkdir(exist_ok=True)
            Path(folder, file).touch()
        recalled.append(run(model)[1])
    assert recalled == [0, 1]


def test_an_upgrade_voids_the_fits_and_a_new_package_does_not(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    run(job(Shrunk()))
    (package := tmp_path / "some_package-1.0.dist-info").mkdir()
    assert run(job(Shrunk()))[1] == 1
    package.rename(tmp_path / "some_package-1.1.dist-info")
    assert [run(job(Shrunk()))[1] for _ in range(2)] == [0, 1]


def test_what_cannot_be_described_is_fitted_every_time(run, path):
    model = Shrunk()
    model.lock = threading.Lock()
    with pytest.warns(ho.HeldoutWarning, match="Shrunk cannot be reused"):
        assert [run(job(model))[1] for _ in range(2)] == [0, 0]
    assert not path.exists()


@pytest.mark.parametrize(("ending", "kept"), [("complete", 0), ("incomplete", 1), ("unsaved", 1)])
def test_a_complete_run_drops_what_it_did_not_use(ending, kept, run):
    run(job(Shrunk(), values=[1]))
    run(job(Shrunk(), values=[2]), ending=ending)
    assert run(job(Shrunk(), values=[1]))[1] == kept


@pytest.mark.parametrize("ending", ["complete", "incomplete"])
def test_the_limit_keeps_the_fits_that_took_longest(ending, run, path, monkeypatch):
    slow = job(Shrunk(seconds=0.1))
    run(slow)
    monkeypatch.setattr(journals, "MAX_KEPT_BYTES", limit := path.stat().st_size + 50)
    run(*(job(Shrunk(), seed=seed) for seed in range(5)), slow, ending=ending)
    assert path.stat().st_size <= limit
    assert run(slow)[1] == 1


def test_a_foreign_file_or_record_is_passed_over(run, path):
    path.write_bytes(b"something else" * 50)
    assert [run(job(Shrunk()))[1] for _ in range(2)] == [0, 1]
    records = RecordFile(path)
    added = [records.append(key, b"[]") for key in list(records.places)[1:]]
    records.close([*added, *(place for own in records.places.values() for place in own)])
    assert run(job(Shrunk()))[1] == 1


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_link_in_its_place_is_not_followed(run, path):
    (other := path.with_name("other")).write_text("mine")
    path.symlink_to(other)
    run(job(Shrunk()))
    assert other.read_text() == "mine"


def test_what_a_fit_chose_keeps_its_types():
    chosen = {"layers": (10, 5), "by": {0: None}, "rate": np.float64(0.5)}
    entry = decode(encode(Entry({"a": Fit(CandidateResult(chosen=chosen), [])}, (), 0, None)))
    assert entry.fits["a"].result.chosen == chosen


def test_a_model_in_any_position_costs_only_its_fits_and_the_final_one(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(ho.Run, "save", lambda *_: None)

    def study(names, **how):
        logs = {name: tmp_path / f"{name}.log" for name in names}
        models = {
            name: ho.Tuned(Shrunk(log=log), {"alpha": [1, 9] if name == "a" else [ord(name), 999]})
            for name, log in logs.items()
        }
        for log in logs.values():
            log.write_text("")
        done = ho.evaluate(models, X, Y, plan=ho.kfold(4), checks=False, **how)
        return done, {name: len(log.read_text().split()) for name, log in logs.items()}

    _, first = study("ab", out=tmp_path / "run")
    assert capsys.readouterr().err == ""
    with ThreadPoolExecutor(2) as executor:
        extended, fits = study("cab", out=tmp_path / "run", executor=executor)
    assert fits == {"c": first["b"], "a": 1, "b": 0}
    assert capsys.readouterr().err == (
        f"Reused {sum(first.values()) - 1} earlier fits, with the times measured then. "
        f"To start afresh, delete {tmp_path / 'run' / '.heldout' / 'journal'}.\n"
    )
    fresh, _ = study("cab")
    assert figures(extended) == figures(fresh)
    pd.testing.assert_frame_equal(extended.tuning, fresh.tuning, check_exact=True)
    pd.testing.assert_frame_equal(extended.predictions, fresh.predictions, check_exact=True)


def test_an_empty_file_may_go_but_not_be_filled():
    def key(**sizes):
        return Key(b"", {path: FileState(f"{size} bytes", size) for path, size in sizes.items()})

    inputs = key(lock=0, table=9).inputs()
    assert are_unchanged(inputs, key(lock=0, table=9))
    assert are_unchanged(inputs, key(table=9))
    assert not are_unchanged(inputs, key(lock=1, table=9))
    assert not are_unchanged(inputs, key(lock=0))
    assert not are_unchanged(inputs, key(lock=0, table=0))
