"""Starting worker processes on this machine, and keeping idle ones for the next study.

Starting one costs a second or two of imports. This file imports no large library, so that the
command line can start them before it loads its own.
"""

import contextlib
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from multiprocessing import resource_tracker
from typing import Any

from heldout._engine.pools.worker import IDLE_SECONDS, WORKER_ENVIRONMENT, prepare_worker
from heldout._engine.warm_up import warm_up
from heldout._util.libraries import is_library, source_file

# scikit-learn sets these in any process that imports it.
_SET_ON_IMPORT = ("KMP_DUPLICATE_LIB_OK", "KMP_INIT_AT_FORK")


def count_workers(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one, -1 is every core, -2 all but one."""
    if n_jobs is None or n_jobs > 0:
        return int(n_jobs or 1)
    import loky

    return max(int(loky.cpu_count()) + 1 + int(n_jobs), 1)


@dataclass(frozen=True, eq=False)
class Processes:
    """Started workers, and what tells whether a later study may use them."""

    executor: Any
    # What the workers inherited, and when.
    surroundings: object
    started: float

    @classmethod
    def start(cls, count: int) -> "Processes":
        import loky

        executor = loky.ProcessPoolExecutor(
            count,
            timeout=IDLE_SECONDS,
            initializer=_prepare,
            initargs=(os.getpid(),),
            env=WORKER_ENVIRONMENT,
        )
        return cls(executor, _surroundings(count), time.time())

    def submit(self, function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        """The first call starts the processes."""
        with _children_ignore_ctrl_c():
            future: Future[Any] = self.executor.submit(function, *arguments)
        return future

    def is_fresh(self, count: int) -> bool:
        """Whether new workers would see the same code, paths and environment."""
        return self.surroundings == _surroundings(count) and _last_edit() < self.started - 1

    def kill(self) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.executor.shutdown(wait=True, kill_workers=True)

    def retire(self) -> None:
        """Idle workers exit by themselves, and so end nothing that a finished fit started."""
        self.executor.shutdown(wait=False)


def _prepare(parent: int) -> None:
    prepare_worker(parent)
    warm_up("heldout._engine.pools.local")


def _surroundings(count: int) -> object:
    environment = {name: value for name, value in os.environ.items() if name not in _SET_ON_IMPORT}
    return count, os.getpid(), os.getcwd(), list(sys.path), environment


def _last_edit() -> float:
    """When any of the user's own loaded modules was last saved."""
    own = (m for name, m in list(sys.modules.items()) if not is_library(name))
    paths = [path for path in map(source_file, own) if path and os.path.exists(path)]
    return max(map(os.path.getmtime, paths), default=0.0)


_idle: list[Processes] = []


def take_processes(count: int) -> Processes:
    with contextlib.suppress(IndexError):
        if (kept := _idle.pop()).is_fresh(count):
            return kept
        kept.retire()
    return Processes.start(count)


def keep_processes(processes: Processes) -> None:
    processes.retire() if _idle else _idle.append(processes)


@contextlib.contextmanager
def started_early(count: int) -> Iterator[None]:
    """Workers that load their libraries meanwhile, for a study that begins within this block."""
    early = Processes.start(count)
    begun = early.submit(os.getpid)
    _idle.append(early)
    try:
        yield
    finally:
        # A mistake in the input must not keep the command waiting for them.
        if early in _idle and not begun.done():
            _idle.remove(early)
            early.kill()


@contextlib.contextmanager
def _children_ignore_ctrl_c() -> Iterator[None]:
    """Ctrl-C reaches the whole process group, and would break off a new worker's imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # The first worker would start Python's tracker, and doing that unblocks the signal.
    resource_tracker.ensure_running()
    # A blocked signal stays blocked in a child, and here it only waits.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
