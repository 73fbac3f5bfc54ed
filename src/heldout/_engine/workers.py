"""Where jobs run: in this process, in local processes, or on a user's executor."""

import os
import signal
import threading
import time
import warnings
from concurrent.futures import BrokenExecutor, Future
from numbers import Integral
from typing import Any, Protocol

import cloudpickle

from heldout._core.data import Data
from heldout._core.errors import InputError, describe_error
from heldout._engine.execute import run_job
from heldout._engine.job import Job, Outcome


class WorkerDied(Exception):
    """The job's worker died. The job may or may not be the cause."""


class Workers(Protocol):
    # How many jobs to keep in flight.
    capacity: int

    def submit(self, job: Job) -> "Future[Any]": ...

    def collect(self, future: "Future[Any]") -> Outcome:
        """The outcome of a finished job. May raise `WorkerDied`."""

    def close(self) -> None: ...


class ThisProcess:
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
        pass


def run_packed(packed: bytes, data: Data) -> bytes:
    """Jobs travel as bytes, so that one that cannot be unpacked fails alone and not its pool."""
    outcome = run_job(cloudpickle.loads(packed), data)
    return bytes(cloudpickle.dumps(outcome))


def pack(job: Job) -> bytes:
    return bytes(cloudpickle.dumps(job))


def unpack(future: "Future[bytes]") -> Outcome:
    outcome: Outcome = cloudpickle.loads(future.result())
    return outcome


class LocalProcesses:
    """A pool that lives as long as one study, so its workers never hold stale code."""

    def __init__(self, data: Data, count: int) -> None:
        self.capacity = 2 * count
        self._count, self._data = count, data
        self._pool: Any = None

    def submit(self, job: Job) -> "Future[Any]":
        packed = pack(job)
        try:
            return self._submit(packed)
        except BrokenExecutor:
            self.close()
            return self._submit(packed)

    def _submit(self, packed: bytes) -> "Future[Any]":
        if self._pool is None:
            import loky

            self._pool = loky.ProcessPoolExecutor(
                self._count,
                initializer=_start_worker,
                initargs=(self._data, os.getpid()),
                # Learners that start threads anyway must not spin on cores that others need.
                env={"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"},
            )
        future: Future[Any] = self._pool.submit(_run_in_worker, packed)
        return future

    def collect(self, future: "Future[Any]") -> Outcome:
        try:
            return unpack(future)
        except BrokenExecutor as error:
            raise WorkerDied from error

    def close(self) -> None:
        if self._pool is not None:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._pool.shutdown(wait=True, kill_workers=True)
            self._pool = None


_worker_data: list[Data] = []


def _start_worker(data: Data, parent: int) -> None:
    # Ctrl-C reaches the whole process group; the parent alone acts on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _worker_data.append(data)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run_in_worker(packed: bytes) -> bytes:
    return run_packed(packed, _worker_data[0])


class UsersExecutor:
    """Any `concurrent.futures` executor. It stays open, and the data goes with every job."""

    def __init__(self, data: Data, executor: Any) -> None:
        self.capacity = 2 * (getattr(executor, "_max_workers", None) or os.cpu_count() or 1)
        self._data, self._executor = data, executor
        self._running: set[Future[Any]] = set()

    def submit(self, job: Job) -> "Future[Any]":
        future: Future[Any] = self._executor.submit(run_packed, pack(job), self._data)
        self._running.add(future)
        return future

    def collect(self, future: "Future[Any]") -> Outcome:
        self._running.discard(future)
        return unpack(future)

    def close(self) -> None:
        for future in self._running:
            future.cancel()


def count_workers(n_jobs: object) -> int:
    """As in scikit-learn: None is one, -1 is every core, -2 all but one."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"the number of jobs must be 1 or more, or -1 for all cores: {n_jobs!r}.")
    if int(n_jobs) > 0:
        return int(n_jobs)
    import loky

    return max(int(loky.cpu_count()) + 1 + int(n_jobs), 1)


def start_workers(data: Data, n_jobs: int | None, executor: Any) -> Workers:
    count = count_workers(n_jobs)
    if executor is None:
        return ThisProcess(data) if count == 1 else LocalProcesses(data, count)
    if not hasattr(executor, "submit"):
        raise InputError("executor must be a concurrent.futures executor.")
    return UsersExecutor(data, executor)


def transport_failure(job: Job, error: Exception) -> Outcome:
    return Outcome.failure(
        job,
        f"it could not be sent to a worker and back ({describe_error(error)}); run it with one job",
    )
