"""From the `n_jobs`, `executor` and `timeout` arguments to a pool."""

from typing import Any

from heldout._data.dataset import Dataset
from heldout._engine.pools.cluster import Cluster
from heldout._engine.pools.pool import Pool
from heldout._engine.pools.processes import count_workers
from heldout._engine.pools.simple import ThisProcess, TimedProcesses, UsersExecutor
from heldout._engine.pools.timed import Timed
from heldout._util.errors import InputError


def start_pool(data: Dataset, n_jobs: int | None, executor: Any, timeout: float | None) -> Pool:
    timed = None if timeout is None else Timed(timeout)
    if isinstance(executor, str) or hasattr(executor, "scatter"):
        return Cluster(data, executor, timed)
    if hasattr(executor, "submit"):
        return UsersExecutor(data, executor, timed)
    if executor is not None:
        raise InputError(
            "executor must be a Dask client, a scheduler's address, "
            "or a concurrent.futures executor."
        )
    count = count_workers(n_jobs)
    if timed is not None:
        return TimedProcesses(data, count, timed)
    if count == 1:
        return ThisProcess(data)
    from heldout._engine.pools.local import LocalProcesses

    return LocalProcesses(data, count)
