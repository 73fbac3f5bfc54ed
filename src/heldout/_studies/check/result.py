"""The fields and table of a data check."""

from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from heldout._checks.finding import Finding
from heldout._render.summary import Summary
from heldout._results.base import StudyResult
from heldout._util.types import Json, Task

UNSEEN = (
    "No check can see what happened before the data got here: features selected, scaled or "
    "filled in using all the rows, synthetic rows made from test rows, a leak spread over several "
    "columns, or a column that will not be known when the prediction is made. Nor can it tell "
    "whether new data will be like this data."
)


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult(StudyResult):
    """The fields and tables of a `Checkup`."""

    task: Task
    rows: int
    positive: str | None
    metric: str
    # In words. Whether copies or groups cross a split depends on it.
    plan: str
    findings: tuple[Finding, ...]
    # What was guessed or left out on the way in.
    notes: tuple[str, ...]
    provenance: Json
    # What no check can see.
    limits: str = UNSEEN
    _kind: ClassVar[str] = "check"

    def summary(self) -> pd.DataFrame:
        """A row for each finding."""
        names = ["code", "severity", "columns", "message", "cure", "evidence"]
        return Summary([finding.to_dict() for finding in self.findings], columns=names)
