"""The queue: it drives procedures, and runs the jobs they yield."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from heldout._core.data import Data
from heldout._engine.job import Job, Outcome, Procedure
from heldout._engine.progress import Progress
from heldout._engine.workers import WorkerDied, start_workers, transport_failure

T = TypeVar("T")
_KILLER = "its worker process died twice on the same job (a crash, or too little memory)"


@dataclass(eq=False)
class _Running:
    """A procedure that waits for its current batch."""

    index: int
    procedure: Procedure[Any]
    outcomes: list[Any] = field(default_factory=list)
    awaited: int = 0


@dataclass(eq=False)
class _Ticket:
    job: Job
    owner: _Running
    slot: int
    # Its worker has died once. It runs again alone, so that a second death is its own doing.
    suspect: bool = False


class Engine:
    """Runs procedures on one data set. Use it as a context manager.

    `expected_jobs` only sizes the progress bar.
    """

    def __init__(
        self,
        data: Data,
        *,
        expected_jobs: int = 0,
        n_jobs: int | None = None,
        executor: Any = None,
        progress: bool | None = False,
    ) -> None:
        self._workers = start_workers(data, n_jobs, executor)
        self._progress = Progress(expected_jobs, progress)
        self._ready: deque[_Ticket] = deque()
        self._flying: dict[Future[Any], _Ticket] = {}
        self._answers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        """End the progress bar and the workers, once there is nothing more to run."""
        self._progress.close()
        self._workers.close()

    def run(self, procedures: Iterable[Procedure[T]]) -> list[T]:
        """Each procedure's answer, in order. They start only as workers fall idle."""
        self._answers = {}
        waiting = enumerate(procedures)
        while self._fill(waiting):
            # The timeout lets Ctrl-C through on every platform.
            for future in wait(self._flying, timeout=0.5, return_when=FIRST_COMPLETED).done:
                self._land(future)
        return [self._answers[index] for index in range(len(self._answers))]

    def _fill(self, waiting: Iterator[tuple[int, Procedure[Any]]]) -> bool:
        """Hand out jobs until the workers are busy. False when nothing is left to wait for."""
        while len(self._flying) < self._workers.capacity:
            if not self._ready:
                if (following := next(waiting, None)) is None:
                    break
                self._resume(_Running(*following), None)
            elif self._flying and (self._ready[0].suspect or self._suspect_is_flying()):
                break
            else:
                self._launch(self._ready.popleft())
        return bool(self._flying)

    def _suspect_is_flying(self) -> bool:
        return next(iter(self._flying.values())).suspect

    def _launch(self, ticket: _Ticket) -> None:
        try:
            self._flying[self._workers.submit(ticket.job)] = ticket
        except Exception as error:
            self._deliver(ticket, transport_failure(ticket.job, error))

    def _land(self, future: "Future[Any]") -> None:
        ticket = self._flying.pop(future)
        try:
            outcome = self._workers.collect(future)
        except WorkerDied:
            if not ticket.suspect:
                ticket.suspect = True
                self._ready.appendleft(ticket)
                return
            outcome = Outcome.failure(ticket.job, _KILLER)
        except Exception as error:
            outcome = transport_failure(ticket.job, error)
        self._deliver(ticket, outcome)

    def _deliver(self, ticket: _Ticket, outcome: Outcome) -> None:
        self._progress.advance()
        owner = ticket.owner
        owner.outcomes[ticket.slot] = outcome
        owner.awaited -= 1
        if not owner.awaited:
            self._resume(owner, owner.outcomes)

    def _resume(self, running: _Running, outcomes: Any) -> None:
        try:
            jobs = running.procedure.send(outcomes)
            while not jobs:
                jobs = running.procedure.send([])
        except StopIteration as stop:
            self._answers[running.index] = stop.value
            return
        running.outcomes, running.awaited = [None] * len(jobs), len(jobs)
        self._ready.extend(_Ticket(job, running, slot) for slot, job in enumerate(jobs))
