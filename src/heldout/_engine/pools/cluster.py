"""Jobs on a Dask cluster, through its own futures: they report a killed worker at once."""

import contextlib
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass
from typing import Any

from heldout._data.dataset import Dataset
from heldout._engine.execute import pickled_size
from heldout._engine.job import Job, JobResult
from heldout._engine.pools.pool import Pool, WorkerDied, pack, run_packed, unpack
from heldout._engine.pools.timed import Timed
from heldout._util.errors import HeldoutError, InputError

CONNECT_SECONDS = 5
# How long a cluster may be without workers, as while one is replaced.
NO_WORKER_SECONDS = 30
_POLL_SECONDS = 2


def connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError(
            "a scheduler needs Dask, which is not installed. Install the extra heldout[dask]."
        ) from None
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error


class Cluster(Pool):
    """`client` is a Dask client, which stays open, or a scheduler's address."""

    def __init__(self, data: Dataset, client: Any, timed: Timed | None) -> None:
        self._owned = isinstance(client, str)
        self._client = connect(client) if self._owned else client
        self._data, self._timed = data, timed
        self._run = run_packed if timed is None else timed.run
        self._scattered: Any = None
        # By worker's address: its threads, and its own copy of the data.
        self._threads: dict[str, int] = {}
        self._copies: dict[str, Any] = {}
        # Each job's Dask future, and the worker whose copy it takes.
        self._running: dict[Future[Any], tuple[Any, str]] = {}
        self._polled = self._staffed = time.monotonic()
        self.capacity = 2
        try:
            self._wait_for_workers()
        except BaseException:
            self.close()
            raise

    def _count_threads(self) -> int:
        try:
            if self._client.status != "running":
                raise OSError(self._client.status)
            workers = self._client.nthreads()
        except (OSError, RuntimeError, CancelledError) as error:
            raise HeldoutError(
                "the connection to the Dask scheduler is lost. Start it again and repeat the "
                "command; with -o, finished jobs are kept."
            ) from error
        self._polled = time.monotonic()
        if threads := sum(workers.values()):
            self._threads = workers
            self._staffed, self.capacity = self._polled, 2 * threads
        elif self._polled - self._staffed > NO_WORKER_SECONDS:
            raise HeldoutError(
                f"the Dask cluster has had no worker for {NO_WORKER_SECONDS} s. "
                "Start some with `dask worker ADDRESS`."
            )
        return int(threads)

    def _wait_for_workers(self) -> None:
        self._staffed = time.monotonic()
        while not self._count_threads():
            time.sleep(0.1)

    def check(self) -> None:
        if time.monotonic() - self._polled > _POLL_SECONDS:
            self._count_threads()

    def _scatter(self) -> Any:
        """A worker may die while the data is sent, so it is tried a few times."""
        for _ in range(3):
            self._wait_for_workers()
            with contextlib.suppress(OSError):
                return self._client.scatter([_Sized.of(self._data)], hash=False)[0]
        raise HeldoutError("the data did not reach the Dask workers. See their logs.")

    def _copy_on(self, worker: str) -> Any:
        """Each worker holds the data under a key of its own.

        Dask's memory manager, which is on by default, drops all but one replica of a key that no
        task is waiting for. So a broadcast would be undone, and the data sent again and again.
        """
        if self._scattered is None or self._scattered.status != "finished":
            self._scattered, self._copies = self._scatter(), {}
        if worker not in self._copies:
            self._copies[worker] = self._submit(worker, "heldout_data", _same, self._scattered)
        return self._copies[worker]

    def _submit(self, worker: str, name: str, *call: Any) -> Any:
        """Dask may still move the task, if that worker dies or another falls idle."""
        key = f"{name}-{uuid.uuid4().hex}"
        return self._client.submit(*call, key=key, workers=[worker], allow_other_workers=True)

    def submit(self, job: Job) -> "Future[Any]":
        self.check()
        packed = pack(job)
        load = Counter(worker for _, worker in self._running.values())
        worker = min(self._threads, key=lambda address: load[address] / self._threads[address])
        remote = self._submit(worker, "heldout", _run, self._run, packed, self._copy_on(worker))
        local: Future[Any] = Future()
        remote.add_done_callback(lambda _: local.set_result(None))
        self._running[local] = remote, worker
        return local

    def collect(self, future: "Future[Any]") -> JobResult:
        from distributed import KilledWorker

        remote, _ = self._running.pop(future)
        try:
            return unpack(self._fetch(remote))
        except (KilledWorker, CancelledError) as error:
            # Dask cancels a job whose data died with a worker, so the data may be gone.
            self._scattered = None
            self._count_threads()
            raise WorkerDied from error

    def _fetch(self, remote: Any) -> bytes:
        # A finished result can die with its worker too; Dask then computes it again.
        while True:
            with contextlib.suppress(TimeoutError):
                return bytes(remote.result(timeout=_POLL_SECONDS))
            self._count_threads()

    def close(self) -> None:
        if self._running and self._client.status == "running":
            with contextlib.suppress(OSError):
                self._client.cancel([remote for remote, _ in self._running.values()])
        if self._timed is not None and self._client.status == "running":
            with contextlib.suppress(OSError):
                self._client.run(self._timed.end, on_error="ignore")
        self._running, self._scattered, self._copies, self._timed = {}, None, {}, None
        if self._owned:
            self._owned = False
            self._client.close()


@dataclass(frozen=True, eq=False)
class _Sized:
    """Dask asks `sys.getsizeof` what moving the data would cost, and how much memory it holds."""

    data: Dataset
    size: int

    @classmethod
    def of(cls, data: Dataset) -> "_Sized":
        return cls(data, int(pickled_size(data).get("size", 0)))

    def __sizeof__(self) -> int:
        return self.size


def _same(sized: _Sized) -> _Sized:
    return sized


def _run(run: Callable[[bytes, Dataset], bytes], packed: bytes, sized: _Sized) -> bytes:
    return run(packed, sized.data)
