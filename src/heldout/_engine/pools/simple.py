"""Jobs in this process, and jobs on a `concurrent.futures` executor."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from types import FrameType
from typing import Any

from heldout._data.dataset import Dataset
from heldout._engine.execute import run_job
from heldout._engine.global_generator import generator_put_back
from heldout._engine.job import Job, JobResult
from heldout._engine.pools.pool import Pool, pack, run_packed, unpack
from heldout._engine.pools.timed import Timed
from heldout._util.errors import HeldoutError


class ThisProcess(Pool):
    """Runs each job at once, in the calling thread."""

    capacity = 1

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._undo = contextlib.ExitStack()
        self._undo.enter_context(generator_put_back())

    def submit(self, job: Job) -> "Future[Any]":
        future: Future[JobResult] = Future()
        with _ctrl_c_cannot_be_swallowed():
            future.set_result(run_job(job, self._data))
        return future

    def collect(self, future: "Future[JobResult]") -> JobResult:
        return future.result()

    def close(self) -> None:
        self._undo.close()


@contextlib.contextmanager
def _ctrl_c_cannot_be_swallowed() -> Iterator[None]:
    """Some learners, such as MLPClassifier, catch Ctrl-C and return as if they were fitted."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    caught: list[KeyboardInterrupt] = []

    def note(number: int, frame: FrameType | None) -> None:
        try:
            usual(number, frame)
        except KeyboardInterrupt as interrupt:
            caught.append(interrupt)
            raise

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if caught:
        raise caught[0]


class UsersExecutor(Pool):
    """It stays open. heldout cannot tell its workers apart, so the data goes with every job."""

    def __init__(self, data: Dataset, executor: Any, timed: Timed | None) -> None:
        self.capacity = 2 * (getattr(executor, "_max_workers", None) or os.cpu_count() or 1)
        self._data, self._executor, self._timed = data, executor, timed
        self._run = run_packed if timed is None else timed.run
        self._running: set[Future[Any]] = set()

    def submit(self, job: Job) -> "Future[Any]":
        packed = pack(job)
        try:
            future: Future[Any] = self._executor.submit(self._run, packed, self._data)
        except RuntimeError as error:
            raise HeldoutError(f"the executor takes no jobs ({error}). Start a new one.") from error
        self._running.add(future)
        return future

    def collect(self, future: "Future[Any]") -> JobResult:
        self._running.discard(future)
        try:
            return unpack(future.result())
        except BrokenExecutor as error:
            raise HeldoutError(
                "a worker of the executor died. Pass n_jobs in place of the executor, and heldout "
                "replaces such workers."
            ) from error

    def close(self) -> None:
        for future in self._running:
            future.cancel()
        if self._timed is not None:
            self._timed.end()


class TimedProcesses(UsersExecutor):
    """Local workers under a timeout: a thread for each, which waits for its child process."""

    def __init__(self, data: Dataset, count: int, timed: Timed) -> None:
        super().__init__(data, ThreadPoolExecutor(count), timed)

    def close(self) -> None:
        super().close()
        self._executor.shutdown()
