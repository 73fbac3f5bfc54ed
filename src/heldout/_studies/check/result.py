"""The result of `check`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import pandas as pd

from heldout._checks.finding import SEVERITIES, Finding, finding_paragraph
from heldout._render.blocks import Block, Paragraph
from heldout._render.summary import Summary
from heldout._results.tabled import Storable
from heldout._store.folder import StoredFolder
from heldout._util.text import count_of, join_words
from heldout._util.types import Json, Task

UNSEEN = (
    "No check can see what happened before the data got here: features selected, scaled or "
    "filled in using all the rows, synthetic rows made from test rows, a leak spread over several "
    "columns, or a column that will not be known when the prediction is made. Nor can it tell "
    "whether new data will be like this data."
)


@dataclass(frozen=True, eq=False, repr=False)
class Checkup(Storable):
    """What the checks found in some data and its plan, the worst first."""

    task: Task
    rows: int
    positive: str | None
    metric: str
    # In words. Whether copies or groups are parted depends on it.
    plan: str
    findings: tuple[Finding, ...]
    # What was guessed or left out on the way in.
    notes: tuple[str, ...]
    provenance: Json
    # What no check can see.
    limits: str = UNSEEN

    _kind: ClassVar[str] = "check"

    def summary(self) -> pd.DataFrame:
        """A row a finding."""
        names = ["code", "severity", "columns", "message", "cure", "evidence"]
        return Summary([finding.to_dict() for finding in self.findings], columns=names)

    def _verdict(self) -> str:
        counts = Counter(finding.severity for finding in self.findings)
        if not counts:
            return "The checks found nothing."
        found = join_words([count_of(counts[kind], kind) for kind in SEVERITIES if counts[kind]])
        distrust = " Do not trust figures from this data until the errors above are fixed."
        return f"The checks found {found}.{distrust if counts['error'] else ''}"

    def _blocks(self) -> Sequence[Block]:
        task = self.task if self.task == "regression" else f"{self.task} classification"
        details = [
            f"Data: {count_of(self.rows, 'row')}, {task}.",
            *self.notes,
            f"Plan: {self.plan}.",
        ]
        return [
            *([finding_paragraph(finding)] for finding in self.findings),
            Paragraph(self._verdict(), "verdict"),
            [Paragraph(line) for line in details],
            Paragraph(self.limits),
        ]

    def __repr__(self) -> str:
        return str(self)

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        names = [item.name for item in fields(cls) if item.init and not item.name.startswith("_")]
        given = {name: stored.manifest[name] for name in names}
        given["findings"] = tuple(Finding(**finding) for finding in given["findings"])
        given["notes"] = tuple(given["notes"])
        return cls(**given)
