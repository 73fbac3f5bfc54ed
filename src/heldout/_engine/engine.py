"""The queue: it drives procedures, and runs the jobs they yield."""

import contextlib
import copy
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from heldout._data.dataset import Dataset
from heldout._engine.job import Job, JobResult, Procedure
from heldout._engine.pools.pool import NotRun, TimedOut, WorkerDied
from heldout._engine.pools.start import start_pool
from heldout._engine.progress import Progress
from heldout._engine.resume.journal import Journal, Lookup
from heldout._util.errors import HeldoutError, describe_error
from heldout._util.types import Estimator

T = TypeVar("T")
_KILLER = "its worker process died twice on the same job (a crash, or too little memory)"
# Training sets within this share of each other, as those of folds are, take about as long to fit.
_SIMILAR_SIZE = 0.9


@dataclass(eq=False)
class _Waiting:
    """A procedure, with the results of its current batch so far."""

    procedure: Procedure[Any]
    # The procedure that yielded it, and its place in that one's batch.
    owner: "_Waiting | None" = None
    slot: int = 0
    results: list[Any] = field(default_factory=list)
    awaited: int = 0
    # An estimator of this batch that has killed two workers. It gets no more to kill.
    killer: object = None


@dataclass(eq=False)
class _Ticket:
    """A job on its way through the queue."""

    job: Job
    owner: _Waiting
    slot: int
    # What the journal has of it. `job` is then only the rest.
    lookup: Lookup | None = None
    # Its worker has died once. It runs again alone, so that a second death is its own doing.
    suspect: bool = False


class Engine:
    """Runs procedures on one data set. Use it as a context manager.

    `expected_jobs` only sizes the progress bar.
    """

    def __init__(
        self,
        data: Dataset,
        *,
        expected_jobs: int = 0,
        n_jobs: int | None = None,
        executor: Any = None,
        timeout: float | None = None,
        progress: bool | None = False,
        journal: Journal | None = None,
    ) -> None:
        # Its own copy, so that nothing remembered about the data outlives this run.
        self._pool = start_pool(copy.copy(data), n_jobs, executor, timeout)
        self._timeout = timeout
        self._timed_out: list[Job] = []
        # Whether a job was lost to a dying worker or the timeout, so that a repeat may do better.
        self.lost_jobs = False
        self._progress = Progress(expected_jobs, progress)
        self._journal = journal
        self._unstarted: deque[_Waiting] = deque()
        self._ready: deque[_Ticket] = deque()
        self._flying: dict[Future[Any], _Ticket] = {}
        self._result: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        """End the progress bar and the workers, once there is nothing more to run."""
        self._progress.close()
        self._pool.close()

    def timeout_of(self, estimator: Estimator) -> str | None:
        """The error, if a fit of this estimator has run out of time."""
        late = any(job.estimator is estimator for job in self._timed_out)
        return f"a fit ran longer than the timeout of {self._timeout:g} s" if late else None

    def run(self, procedure: Procedure[T], spare_time: Iterable[Callable[[], object]] = ()) -> T:
        """The procedure's result. Those that it yields start only as workers fall idle.

        `spare_time` is work that may be done ahead, while all wait for one job in a worker.
        """
        self._unstarted.append(_Waiting(procedure))
        chores = iter(spare_time)
        while self._fill():
            finished = [future for future in self._flying if future.done()]
            if not finished and len(self._flying) == 1 and (chore := next(chores, None)):
                with contextlib.suppress(Exception):  # It fails again where it is needed.
                    chore()
            # The timeout lets Ctrl-C through on every platform.
            elif not finished and not wait(self._flying, 0.5, FIRST_COMPLETED).done:
                self._pool.check()
            for future in finished:
                self._land(future)
        result: T = self._result
        return result

    def _fill(self) -> bool:
        """Hand out jobs until the workers are busy. False when nothing is left to wait for."""
        while len(self._flying) < self._pool.capacity:
            if not self._ready:
                if not self._unstarted:
                    break
                self._resume(self._unstarted.popleft(), None)
            elif self._flying and (self._ready[0].suspect or self._suspect_is_flying()):
                break
            else:
                self._launch(self._ready.popleft())
        return bool(self._flying)

    def _suspect_is_flying(self) -> bool:
        return next(iter(self._flying.values())).suspect

    def _launch(self, ticket: _Ticket) -> None:
        if self._journal and not ticket.lookup and (lookup := self._journal.look_up(ticket.job)):
            ticket.job, ticket.lookup = lookup.remainder(), lookup
        if ticket.lookup and not ticket.lookup.missing:
            self._deliver(ticket, JobResult(()), recalled=True)
        elif ticket.owner.killer is ticket.job.estimator:
            self._fail(ticket, _KILLER)
        elif any(_as_slow(ticket.job, late) for late in self._timed_out):
            self._fail(ticket, str(self.timeout_of(ticket.job.estimator)))
        else:
            try:
                self._flying[self._pool.submit(ticket.job)] = ticket
            except HeldoutError:
                raise
            except Exception as error:
                self._fail(ticket, _undeliverable(error))

    def _land(self, future: "Future[Any]") -> None:
        ticket = self._flying.pop(future)
        try:
            done = self._pool.collect(future)
        except (NotRun, WorkerDied) as mishap:
            died = isinstance(mishap, WorkerDied)
            if not (died and ticket.suspect):
                ticket.suspect |= died
                self._ready.appendleft(ticket)
                return
            ticket.owner.killer, self.lost_jobs = ticket.job.estimator, True
            self._fail(ticket, _KILLER)
        except TimedOut:
            self._timed_out.append(ticket.job)
            self.lost_jobs = True
            self._fail(ticket, str(self.timeout_of(ticket.job.estimator)))
        except HeldoutError:
            raise
        except Exception as error:
            self._fail(ticket, _undeliverable(error))
        else:
            self._deliver(ticket, done)

    def _fail(self, ticket: _Ticket, error: str) -> None:
        """The recalled candidates fail too, as they would have in a run that fitted them all."""
        whole = ticket.lookup.job if ticket.lookup else ticket.job
        self._progress.advance()
        self._hand_to(ticket.owner, ticket.slot, JobResult.failure(whole, error))

    def _deliver(self, ticket: _Ticket, done: JobResult, *, recalled: bool = False) -> None:
        if self._journal and ticket.lookup:
            done = self._journal.complete(ticket.lookup, done)
        self._progress.advance(instant=recalled)
        self._hand_to(ticket.owner, ticket.slot, done)

    def _hand_to(self, owner: _Waiting, slot: int, result: Any) -> None:
        owner.results[slot] = result
        owner.awaited -= 1
        if not owner.awaited:
            self._resume(owner, owner.results)

    def _resume(self, waiting: _Waiting, results: Any) -> None:
        try:
            batch = waiting.procedure.send(results)
            while not batch:
                batch = waiting.procedure.send([])
        except StopIteration as stop:
            if waiting.owner is None:
                self._result = stop.value
            else:
                self._hand_to(waiting.owner, waiting.slot, stop.value)
            return
        waiting.results, waiting.awaited, waiting.killer = [None] * len(batch), len(batch), None
        procedures = []
        for slot, item in enumerate(batch):
            if isinstance(item, Job):
                self._ready.append(_Ticket(item, waiting, slot))
            else:
                procedures.append(_Waiting(item, waiting, slot))
        # Depth first, so that only a few procedures hold their partial results at a time.
        self._unstarted.extendleft(reversed(procedures))


def _as_slow(job: Job, late: Job) -> bool:
    """Whether it would repeat a fit that ran out of time, on about as many rows or more."""
    return (
        job.estimator is late.estimator
        and len(job.train) >= _SIMILAR_SIZE * len(late.train)
        and any(mine is theirs for mine in job.candidates for theirs in late.candidates)
    )


def _undeliverable(error: Exception) -> str:
    return (
        f"it could not be sent to a worker and back ({describe_error(error)}); run it with one "
        "job, and without a timeout, a scheduler or an executor"
    )
