"""How a study runs: its workers, its journal, and the saving of its result."""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from heldout._data.dataset import Dataset
from heldout._results.base import StudyResult
from heldout._store.lock import WORK, check_writable, claim, unwritable
from heldout._util.arguments import check_jobs, check_timeout
from heldout._util.errors import HeldoutError, SaveWarning, warn
from heldout._util.text import count_of, escape_controls

# The engine brings scikit-learn with it, which `score` and `rank` do without.
if TYPE_CHECKING:
    from heldout._engine.engine import Engine
    from heldout._engine.resume.journal import Ending, Journal

R = TypeVar("R", bound=StudyResult)

_JOURNAL = "journal"


class Execution:
    """Made before any work, so that a bad folder or worker count is refused first."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options, self.out = options, options.get("out")
        self._engine: Engine | None = None
        self._ending: Ending = "unsaved"
        check_jobs(options.get("n_jobs"))
        check_timeout(options.get("timeout"))
        if self.out is not None:
            check_writable(Path(self.out))
            # A model may change the working directory.
            self._folder = Path(self.out).absolute()

    @contextlib.contextmanager
    def engine(
        self, data: Dataset, expected_jobs: int, *, measures_time: bool = False
    ) -> Iterator["Engine"]:
        """Build the result and call `finish` inside this block, which holds the folder."""
        from heldout._engine.engine import Engine
        from heldout._engine.orphans.watching import is_command_line, no_orphans

        timeout = self._options.get("timeout")
        timeout = None if timeout is None else float(timeout)
        with (
            no_orphans(detach=True) if is_command_line() else contextlib.nullcontext(),
            self._journal(data, timeout, measures_time) as journal,
            Engine(
                data,
                expected_jobs=expected_jobs,
                n_jobs=self._options.get("n_jobs"),
                executor=self._options.get("executor"),
                timeout=timeout,
                progress=self._options.get("progress"),
                journal=journal,
            ) as engine,
        ):
            self._engine = engine
            yield engine

    @contextlib.contextmanager
    def _journal(
        self, data: Dataset, timeout: float | None, measures_time: bool
    ) -> Iterator["Journal | None"]:
        if self.out is None:
            yield None
            return
        from heldout._engine.resume.journal import Journal

        with claim(Path(self.out)) as work:
            try:
                journal = Journal(work / _JOURNAL, data, timeout, measures_time=measures_time)
            except OSError as error:
                raise unwritable(Path(self.out), error) from error
            try:
                yield journal
            finally:
                with contextlib.suppress(OSError):
                    journal.close(self._ending)
        if journal.recalled_fits:
            _tell_of_reuse(journal.recalled_fits, Path(self.out))

    def finish(self, result: R) -> R:
        """Save the result if that was asked for. A failed save never loses it."""
        if self.out is not None:
            moved = Path(self.out).absolute() != self._folder
            try:
                result.save(self._folder if moved else self.out)
                failed = any(f.code == "model-failed" for f in getattr(result, "findings", ()))
                lost = self._engine and self._engine.lost_jobs
                self._ending = "incomplete" if failed or lost else "complete"
            except HeldoutError as error:
                warn(f"The result is not saved: {error}", SaveWarning)
        return result


def _tell_of_reuse(fits: int, folder: Path) -> None:
    """Not a note of the result, which is that of a run into an empty folder."""
    line = (
        f"Reused {count_of(fits, 'earlier fit')}, with the times measured then. "
        f"To start afresh, delete {folder / WORK / _JOURNAL}."
    )
    # A standard error that is closed or full must not cost the run.
    with contextlib.suppress(AttributeError, OSError, ValueError):
        sys.stderr.write(escape_controls(line) + "\n")
