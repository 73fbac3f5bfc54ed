"""Running jobs in worker processes on this machine."""

import uuid
from concurrent.futures import BrokenExecutor, Future
from typing import Any

import cloudpickle

from heldout._data.dataset import Dataset
from heldout._engine.job import Job, JobResult
from heldout._engine.pools.pool import (
    NotRun,
    Pool,
    WorkerDied,
    pack,
    run_packed,
    unpack,
)
from heldout._engine.pools.processes import Processes, keep_processes, take_processes


class LocalProcesses(Pool):
    """Worker processes that get the data once, and are replaced when they die."""

    def __init__(self, data: Dataset, count: int) -> None:
        self.capacity = 2 * count
        self._count, self._data, self._study = count, data, uuid.uuid4().hex
        self._processes: Processes | None = None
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
            self._processes, self._carriers = take_processes(self._count), self._count
        data = cloudpickle.dumps(self._data, protocol=5) if self._carriers else None
        self._carriers = max(self._carriers - 1, 0)
        future = self._processes.submit(_run, self._study, packed, data)
        self._running.add(future)
        return future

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
            keep_processes(self._processes)
            self._processes = None
        self._kill()


# In a worker: the data of the study that it last served.
_held: dict[str, Dataset] = {}


def _run(study: str, packed: bytes, data: bytes | None) -> bytes | None:
    if study not in _held:
        if data is None:
            return None
        _held.clear()
        _held[study] = cloudpickle.loads(data)
    return run_packed(packed, _held[study])
