"""The fields and tables of a lesion study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from heldout._results.base import StudyResult
from heldout._studies.conditions.result import SharedFields, TableRow, frame_of
from heldout.stats import Estimate


@dataclass(frozen=True)
class Lesion(TableRow):
    """One model retrained without one part.

    `difference` is its value minus the full model's, and `low` and `high` bound that difference.
    """

    model: str
    without: str
    # "column", "columns", "step" or "variant".
    kind: str
    value: float | None
    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None
    # After Holm's correction for all the lesions of the study.
    p_adjusted: float | None
    # How the model does without the part: "worse", "better", or "unclear".
    effect: str
    columns: tuple[str, ...] = ()
    # The columns were held constant, and not dropped.
    held_constant: bool = False
    reason: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class LesionResult(SharedFields, StudyResult):
    """The fields and tables of a `LesionStudy`."""

    full: Mapping[str, Estimate]
    lesions: tuple[Lesion, ...]
    _kind: ClassVar[str] = "lesion"

    def to_frame(self) -> pd.DataFrame:
        """A row for each model without each part."""
        return frame_of(self.lesions, Lesion)

    summary = to_frame
