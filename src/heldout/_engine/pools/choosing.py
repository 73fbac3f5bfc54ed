"""From the `n_jobs` and `executor` arguments to a pool."""

from typing import Any

from heldout._core.data import Data
from heldout._core.errors import InputError
from heldout._engine.pools.cluster import Cluster
from heldout._engine.pools.pool import Pool
from heldout._engine.pools.simple import ThisProcess, UsersExecutor


def count_workers(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one, -1 is every core, -2 all but one."""
    if n_jobs is None or n_jobs > 0:
        return int(n_jobs or 1)
    import loky

    return max(int(loky.cpu_count()) + 1 + int(n_jobs), 1)


def start_pool(data: Data, n_jobs: int | None, executor: Any) -> Pool:
    if isinstance(executor, str) or hasattr(executor, "scatter"):
        return Cluster(data, executor)
    if hasattr(executor, "submit"):
        return UsersExecutor(data, executor)
    if executor is not None:
        raise InputError(
            "executor must be a Dask client, a scheduler's address, "
            "or a concurrent.futures executor."
        )
    if (count := count_workers(n_jobs)) == 1:
        return ThisProcess(data)
    from heldout._engine.pools.local import LocalProcesses

    return LocalProcesses(data, count)
