"""Worker processes on this machine.

Starting one costs a second or two of imports, so an idle pool is kept for the next study.
"""

import contextlib
import os
import signal
import sys
import time
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass
from typing import Any

import cloudpickle
import loky

from heldout._data.dataset import Dataset
from heldout._engine.job import Job, JobResult
from heldout._engine.pools.pool import (
    IDLE_SECONDS,
    WORKER_ENVIRONMENT,
    NotRun,
    Pool,
    WorkerDied,
    pack,
    prepare_worker,
    run_packed,
    unpack,
)
from heldout._util.libraries import is_library, source_file


@dataclass(frozen=True, eq=False)
class _Processes:
    """Started workers, and what tells whether a later study may use them."""

    executor: Any
    # What the workers inherited, and when.
    surroundings: object
    started: float

    @classmethod
    def start(cls, count: int) -> "_Processes":
        executor = loky.ProcessPoolExecutor(
            count,
            timeout=IDLE_SECONDS,
            initializer=prepare_worker,
            initargs=(os.getpid(),),
            env=WORKER_ENVIRONMENT,
        )
        return cls(executor, _surroundings(count), time.time())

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


def _surroundings(count: int) -> object:
    return count, os.getpid(), os.getcwd(), list(sys.path), dict(os.environ)


def _last_edit() -> float:
    """When any of the user's own loaded modules was last saved."""
    own = (m for name, m in list(sys.modules.items()) if not is_library(name))
    paths = [path for path in map(source_file, own) if path and os.path.exists(path)]
    return max(map(os.path.getmtime, paths), default=0.0)


_idle: list[_Processes] = []


class LocalProcesses(Pool):
    """Worker processes that get the data once, and are replaced when they die."""

    def __init__(self, data: Dataset, count: int) -> None:
        self.capacity = 2 * count
        self._count, self._data, self._study = count, data, uuid.uuid4().hex
        self._processes: _Processes | None = None
        self._running: set[Future[Any]] = set()
        # How many more jobs take the data along. A worker that got none of them asks for it.
        self._carriers = 0

    def submit(self, job: Job) -> "Future[Any]":
        packed = pack(job)
        try:
            return self._submit(packed)
        except BrokenExecutor:
            self._kill()
            return self._submit(packed)

    def _submit(self, packed: bytes) -> "Future[Any]":
        if self._processes is None:
            self._processes, self._carriers = self._take_processes(), self._count
        data = cloudpickle.dumps(self._data, protocol=5) if self._carriers else None
        self._carriers = max(self._carriers - 1, 0)
        with _children_ignore_ctrl_c():
            future: Future[Any] = self._processes.executor.submit(_run, self._study, packed, data)
        self._running.add(future)
        return future

    def _take_processes(self) -> _Processes:
        with contextlib.suppress(IndexError):
            if (kept := _idle.pop()).is_fresh(self._count):
                return kept
            kept.retire()
        return _Processes.start(self._count)

    def collect(self, future: "Future[Any]") -> JobResult:
        self._running.discard(future)
        try:
            packed = future.result()
        except BrokenExecutor as error:
            raise WorkerDied from error
        if packed is None:
            self._carriers += 1
            raise NotRun
        return unpack(packed)

    def _kill(self) -> None:
        if self._processes is not None:
            self._processes.kill()
            self._processes = None

    def close(self) -> None:
        if self._processes is not None and not self._running:
            self._processes.retire() if _idle else _idle.append(self._processes)
            self._processes = None
        self._kill()


@contextlib.contextmanager
def _children_ignore_ctrl_c() -> Iterator[None]:
    """Ctrl-C reaches the whole process group, and would break off a new worker's imports."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # A blocked signal stays blocked in a child, and here it only waits.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


# In a worker: the data of the study that it last served.
_held: dict[str, Dataset] = {}


def _run(study: str, packed: bytes, data: bytes | None) -> bytes | None:
    if study not in _held:
        if data is None:
            return None
        _held.clear()
        _held[study] = cloudpickle.loads(data)
    return run_packed(packed, _held[study])
