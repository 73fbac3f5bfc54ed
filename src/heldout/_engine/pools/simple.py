"""Jobs in this process, and jobs on a user's `concurrent.futures` executor."""

import os
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from heldout._core.data import Data
from heldout._core.errors import HeldoutError
from heldout._engine.execute import run_job
from heldout._engine.job import Job, Outcome
from heldout._engine.pools.pool import Pool, pack, run_packed, unpack


class ThisProcess(Pool):
    capacity = 1

    def __init__(self, data: Data) -> None:
        self._data = data

    def submit(self, job: Job) -> "Future[Any]":
        future: Future[Outcome] = Future()
        future.set_result(run_job(job, self._data))
        return future

    def collect(self, future: "Future[Outcome]") -> Outcome:
        return future.result()

    def close(self) -> None:
        """There is nothing to end."""


class UsersExecutor(Pool):
    """It stays open. heldout cannot tell its workers apart, so the data goes with every job."""

    def __init__(self, data: Data, executor: Any) -> None:
        self.capacity = 2 * (getattr(executor, "_max_workers", None) or os.cpu_count() or 1)
        self._data, self._executor = data, executor
        self._running: set[Future[Any]] = set()

    def submit(self, job: Job) -> "Future[Any]":
        packed = pack(job)
        try:
            future: Future[Any] = self._executor.submit(run_packed, packed, self._data)
        except RuntimeError as error:
            raise HeldoutError(f"the executor takes no jobs ({error}). Start a new one.") from error
        self._running.add(future)
        return future

    def collect(self, future: "Future[Any]") -> Outcome:
        self._running.discard(future)
        try:
            return unpack(future.result())
        except BrokenExecutor as error:
            raise HeldoutError(
                "a worker of the executor died. With n_jobs, heldout replaces such workers."
            ) from error

    def close(self) -> None:
        for future in self._running:
            future.cancel()
