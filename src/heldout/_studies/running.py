"""The arguments that say how a study runs, as against what it computes."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from heldout._core.arguments import check_jobs
from heldout._core.data import Data
from heldout._core.errors import HeldoutError, SaveWarning, warn
from heldout._core.folder import check_writable, claim, unwritable
from heldout._results.stored.folder import Storable

# The engine brings scikit-learn with it, which `score` and `rank` do without.
if TYPE_CHECKING:
    from heldout._engine.engine import Engine
    from heldout._engine.resume.journal import Journal

R = TypeVar("R", bound=Storable)


@dataclass(eq=False)
class Running:
    """Made before any work, so that a bad folder or worker count is refused first."""

    n_jobs: int | None = None
    executor: Any = None
    out: str | PathLike[str] | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        self._saved = False
        check_jobs(self.n_jobs)
        if self.out is not None:
            check_writable(Path(self.out))

    @contextlib.contextmanager
    def engine(self, data: Data, expected_jobs: int) -> Iterator["Engine"]:
        """Build the result and call `finish` inside this block, which holds the folder."""
        from heldout._engine.engine import Engine

        with (
            self._journal(data) as journal,
            Engine(
                data,
                expected_jobs=expected_jobs,
                n_jobs=self.n_jobs,
                executor=self.executor,
                progress=self.progress,
                journal=journal,
            ) as engine,
        ):
            yield engine

    @contextlib.contextmanager
    def _journal(self, data: Data) -> Iterator["Journal | None"]:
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
                journal.close()
                if path.exists() and (self._saved or not path.stat().st_size):
                    path.unlink()

    def finish(self, result: R) -> R:
        """Save the result if that was asked for. A failed save never loses it."""
        if self.out is not None:
            try:
                result.save(self.out)
                self._saved = True
            except HeldoutError as error:
                warn(f"The result is not saved: {error}", SaveWarning)
        return result
