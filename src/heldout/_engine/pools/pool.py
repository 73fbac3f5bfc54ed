"""What the engine asks of any place that runs jobs, and how jobs travel there."""

from concurrent.futures import Future
from typing import Any, Protocol

import cloudpickle
from sklearn import config_context, get_config

from heldout._data.dataset import Dataset
from heldout._engine.execute import run_job
from heldout._engine.global_generator import run_among_threads
from heldout._engine.job import Job, JobResult


class TimedOut(Exception):
    """One of the job's fits ran longer than the timeout, and was ended."""


class WorkerDied(Exception):
    """The job's worker died. The job may or may not be the cause."""


class NotRun(Exception):
    """The worker could not start the job, through no fault of the job's. Submit it again."""


class Pool(Protocol):
    """A place that runs jobs."""

    # How many jobs to keep in flight.
    capacity: int

    def submit(self, job: Job) -> "Future[Any]": ...

    def collect(self, future: "Future[Any]") -> JobResult:
        """The result of a finished job. May raise `WorkerDied`, `NotRun` or `TimedOut`."""

    def check(self) -> None:
        """Called while nothing finishes. Raises `HeldoutError` if nothing ever will."""
        return

    def close(self) -> None: ...


def pack(job: Job) -> bytes:
    """Jobs travel as bytes, so that one that cannot be unpacked fails alone and not its pool."""
    return bytes(cloudpickle.dumps((job, get_config())))


def run_packed(packed: bytes, data: Dataset) -> bytes:
    job, config = cloudpickle.loads(packed)
    with config_context(**config):
        return bytes(cloudpickle.dumps(run_among_threads(lambda: run_job(job, data), data)))


def unpack(packed: bytes) -> JobResult:
    job_result: JobResult | Exception = cloudpickle.loads(packed)
    if isinstance(job_result, Exception):
        raise job_result
    return job_result
