"""The fields and tables of a resource study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from heldout._results.base import StudyResult
from heldout._studies.conditions.result import SharedFields, TableRow, frame_of


@dataclass(frozen=True)
class Usage(TableRow):
    """One model on x training rows. Times are seconds, and sizes bytes."""

    model: str
    x: int
    value: float | None
    low: float | None
    high: float | None
    # Tuning and the fit that follows it; and that fit alone.
    learn_seconds: float | None = None
    fit_seconds: float | None = None
    # A call with one row; and each row of a large call.
    row_seconds: float | None = None
    bulk_seconds: float | None = None
    size: float | None = None
    peak_memory: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Payback(TableRow):
    """A model against the procedure that it replaces, one use being one row."""

    model: str
    speedup: float
    bulk_speedup: float
    # The uses that repay the training; and that also repay a reference call a training row.
    break_even_uses: int | None
    break_even_uses_with_labels: int | None
    reason: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class ResourceResult(SharedFields, StudyResult):
    """The fields and tables of a `ResourceStudy`."""

    points: tuple[Usage, ...]
    # By model and resource: the power of the training rows that it grows as.
    growth: Mapping[str, Mapping[str, float | None]]
    # By resource: the models that no other beats on both it and quality, cheapest first.
    frontier: Mapping[str, Sequence[str]]
    # "resident", or "traced" where the system cannot report native memory.
    memory_method: str
    reference_seconds: float | None
    paybacks: tuple[Payback, ...]
    _kind: ClassVar[str] = "resources"

    def to_frame(self) -> pd.DataFrame:
        """A row for each model at each size."""
        return frame_of(self.points, Usage)

    summary = to_frame
