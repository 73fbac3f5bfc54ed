"""heldout never ends a process of the user's, nor one of a fit's unless the run dies."""

import contextlib
import os
import subprocess
import sys

import psutil
import pytest

from heldout._cli import start_up
from heldout._engine.orphans.watching import is_command_line
from tests.engine.test_orphans import ROOT, start, wait_until
from tests.support.processes import logged_pids, survivors

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
# Each habit runs in a fork of one process, so that the imports are paid for once.
HABITS = """
import contextlib, multiprocessing, os, signal, subprocess, sys, threading, time
from concurrent.futures import ProcessPoolExecutor
import heldout as ho
from tests.support.data import numbers
from tests.support.estimators import Shrunk

FORK, TEST = multiprocessing.get_context("fork"), sys.argv[1]

def study(model=None, **how):
    ho.evaluate(model or Shrunk(), *numbers(), plan=ho.kfold(2), checks=False, **how)

def job(log=None):
    quiet = {"stdout": subprocess.DEVNULL, "start_new_session": True}
    with open(log or f"{TEST}/{habit.__name__}", "a") as file:
        print(subprocess.Popen(["sleep", "100"], **quiet).pid, file=file)
    time.sleep(0.3)

def die():
    time.sleep(1.2)
    os.kill(os.getpid(), signal.SIGKILL)

class Calls(Shrunk):
    def __init__(self, act=None):
        super().__init__()
        self.act = act

    def fit(self, X, y):
        self.act()
        return super().fit(X, y)

def interrupt():
    with contextlib.suppress(KeyboardInterrupt):
        study(Calls(lambda: signal.default_int_handler(signal.SIGINT, None)))

def start_job_during_study(**how):
    thread = threading.Thread(target=study, args=(Shrunk(seconds=0.4),), kwargs=how)
    thread.start()
    time.sleep(0.3)
    job()
    return thread

def reap():
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()

def ctrlc():
    interrupt(), job()

def after():
    study(), job(), die()

def mp():
    process = FORK.Process(target=lambda: (study(), job()))
    process.start(), process.join()

def ctrlc_thread():
    interrupt(), start_job_during_study().join()

def forkserver():
    executor = ProcessPoolExecutor(1, mp_context=FORK)
    study(executor=executor)
    executor.submit(job).result()
    with open(f"{TEST}/executor", "w") as file:
        print(executor.submit(os.getpid).result(), file=file)
    die()

def wait():
    signal.alarm(60)
    study(), reap(), job()

def killed_beside_workers():
    start_job_during_study(timeout=100), die()

def finished_fit():
    signal.alarm(100)
    log = f"{TEST}/finished_fit"
    study(Calls(lambda: os.path.exists(log) or (reap(), job(log))), timeout=30), reap()

study()
habits = ctrlc, after, mp, ctrlc_thread, forkserver, wait, killed_beside_workers, finished_fit
for habit in habits:
    if not os.fork():
        habit()
        sys.exit()
reap()
"""


@pytest.fixture(scope="module")
def spared(tmp_path_factory):
    """By habit, whether each process that it logged outlived it."""
    folder = tmp_path_factory.mktemp("habits")
    with start(HABITS, folder) as run:
        assert run.wait(150) == 0
    logged = {log.name: logged_pids(log) for log in folder.iterdir()}
    everyone = [pid for pids in logged.values() for pid in pids]
    alive = {process.pid for process in survivors(everyone, seconds=2.5)}
    return {name: [pid in alive for pid in pids] for name, pids in logged.items()}


@pytest.mark.xdist_group("own_processes")
@pytest.mark.parametrize(
    "habit",
    [
        *("ctrlc", "after", "mp", "ctrlc_thread", "forkserver", "executor", "wait"),
        *("killed_beside_workers", "finished_fit"),
    ],
)
def test_a_process_that_is_not_a_dead_runs_lives_on(habit, spared):
    assert spared.get(habit) == [True]


def test_a_killed_command_ends_what_its_model_started_with_one_job(tmp_path):
    log = tmp_path / "log"
    source = f"from tests.support.processes import Stuck\nmodel = lambda: Stuck({str(log)!r})\n"
    (tmp_path / "hangs.py").write_text(source)
    words = ["evaluate", "example:diabetes", "--models", f"{tmp_path}/hangs.py:model"]
    with subprocess.Popen(
        [sys.executable, "-m", "heldout", *words, "--jobs", "1", "--no-checks"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])},
    ) as run:
        wait_until(lambda: logged_pids(log))
        # Time for the guard to see the model's process.
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(1.5)
        children = [child.pid for child in psutil.Process(run.pid).children()]
        run.kill()
    # The guard is not among them, so a model that waits for all children does not hang.
    assert children == logged_pids(log)[1:]
    assert not survivors(logged_pids(log))


@pytest.mark.parametrize(
    ("started", "argv", "expected"),
    [
        ("python -m heldout evaluate a", "__main__.py evaluate a", True),
        ("python bin/heldout evaluate a", "bin/heldout evaluate a", True),
        ("python -m ipykernel_launcher -f k.json", "heldout evaluate a", False),
        ("python mine.py evaluate a", "heldout evaluate a", False),
        ("python mine.py heldout", "mine.py heldout", False),
        ("", "", False),
    ],
)
def test_only_the_command_itself_counts_as_the_command_line(started, argv, expected, monkeypatch):
    monkeypatch.setattr(sys, "orig_argv", started.split())
    monkeypatch.setattr(sys, "argv", argv.split())
    assert is_command_line() is expected


def test_the_command_line_starts_its_workers_once_and_before_its_own_imports(tmp_path):
    script = tmp_path / "heldout"
    script.write_text(
        """
import sys, loky
from concurrent.futures import ThreadPoolExecutor
from heldout._cli.main import main

def threads(count, **settings):
    print("started", count, "sklearn" in sys.modules or "pandas" in sys.modules, file=sys.stderr)
    return ThreadPoolExecutor(count)
loky.ProcessPoolExecutor = threads
main()
"""
    )
    os.utime(script, (0, 0))  # Workers are replaced if code was saved just before they started.
    flags = ["--models", "tree", "--folds", "2", "--jobs", "2", "--no-checks"]
    command = [sys.executable, str(script), "evaluate", "example:wine", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [line for line in done.stderr.splitlines() if "started" in line] == ["started 2 False"]


def test_ctrl_c_cannot_reach_the_first_workers_while_they_start():
    script = """
import signal
from heldout._engine.pools import processes
processes._prepare = abs  # Spares it the imports.
workers = processes.Processes.start(1)
print(signal.SIGINT in workers.submit(signal.pthread_sigmask, signal.SIG_BLOCK, []).result())
"""
    command = [sys.executable, "-c", script]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "True\n"


@pytest.mark.parametrize(("data", "early"), [(os.devnull, [2]), ("-", [2]), ("mistyped.csv", [])])
def test_no_worker_starts_for_a_file_that_is_not_there(data, early, monkeypatch):
    started = []
    monkeypatch.setattr(start_up, "is_command_line", lambda: True)
    monkeypatch.setattr(start_up, "warm_up", str)
    monkeypatch.setattr(
        start_up, "started_early", lambda count: contextlib.nullcontext(started.append(count))
    )
    with start_up.ready_to_fit({"data": data, "n_jobs": 2}):
        assert started == early
