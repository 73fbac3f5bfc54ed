"""The fields and table of a permutation test."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from heldout._checks.finding import Finding
from heldout._render.summary import Summary
from heldout._results.base import StudyResult
from heldout._util.types import Json


@dataclass(frozen=True, eq=False, repr=False)
class PermutationResult(StudyResult):
    """The fields and tables of a `PermutationTest`."""

    _kind: ClassVar[str] = "permutation_test"

    task: str
    rows: int
    models: tuple[str, ...]
    plan: str
    shuffling: str
    metric: str
    value: float
    permutations: int
    as_good: int
    p_value: float
    level: float
    permuted: tuple[float | None, ...]
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]
    provenance: Json

    def to_frame(self) -> pd.DataFrame:
        """The metric's value on the real labels, in the first row, and on each permutation."""
        labels = ["real", *["permuted"] * self.permutations]
        values = np.array([self.value, *self.permuted], dtype=float)
        return Summary({"labels": labels, "value": values})

    summary = to_frame
