"""How a study runs: its workers, its journal, and the saving of its result."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from heldout._data.dataset import Dataset
from heldout._results.base import StudyResult
from heldout._store.lock import check_writable, claim, unwritable
from heldout._util.arguments import check_jobs, check_timeout
from heldout._util.errors import HeldoutError, SaveWarning, warn

# The engine brings scikit-learn with it, which `score` and `rank` do without.
if TYPE_CHECKING:
    from heldout._engine.engine import Engine
    from heldout._engine.resume.journal import Journal

R = TypeVar("R", bound=StudyResult)


class Execution:
    """Made before any work, so that a bad folder or worker count is refused first."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options, self.out = options, options.get("out")
        self._engine: Engine | None = None
        # Whether the result is saved and complete, so that the journal has nothing left to spare.
        self._done = False
        check_jobs(options.get("n_jobs"))
        check_timeout(options.get("timeout"))
        if self.out is not None:
            check_writable(Path(self.out))
            # A model may change the working directory.
            self._folder = Path(self.out).absolute()

    @contextlib.contextmanager
    def engine(self, data: Dataset, expected_jobs: int) -> Iterator["Engine"]:
        """Build the result and call `finish` inside this block, which holds the folder."""
        from heldout._engine.engine import Engine
        from heldout._engine.orphans.watching import is_command_line, no_orphans

        timeout = self._options.get("timeout")
        with (
            no_orphans(detach=True) if is_command_line() else contextlib.nullcontext(),
            self._journal(data) as journal,
            Engine(
                data,
                expected_jobs=expected_jobs,
                n_jobs=self._options.get("n_jobs"),
                executor=self._options.get("executor"),
                timeout=None if timeout is None else float(timeout),
                progress=self._options.get("progress"),
                journal=journal,
            ) as engine,
        ):
            self._engine = engine
            yield engine

    @contextlib.contextmanager
    def _journal(self, data: Dataset) -> Iterator["Journal | None"]:
        if self.out is None:
            yield None
            return
        from heldout._engine.resume.journal import Journal

        with claim(Path(self.out)) as work:
            path = work / "journal"
            try:
                journal = Journal(path, data)
            except OSError as error:
                raise unwritable(Path(self.out), error) from error
            try:
                yield journal
            finally:
                with contextlib.suppress(OSError):
                    journal.close()
                    if self._done or not path.stat().st_size:
                        path.unlink()

    def finish(self, result: R) -> R:
        """Save the result if that was asked for. A failed save never loses it."""
        if self.out is not None:
            moved = Path(self.out).absolute() != self._folder
            try:
                result.save(self._folder if moved else self.out)
                failed = any(f.code == "model-failed" for f in getattr(result, "findings", ()))
                self._done = not failed and not (self._engine and self._engine.lost_jobs)
            except HeldoutError as error:
                warn(f"The result is not saved: {error}", SaveWarning)
        return result
