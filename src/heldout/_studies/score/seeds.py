"""Which line predicts which row under each training seed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heldout._data.classes import label_text
from heldout._data.columns import refuse_first
from heldout._data.origin import Origin
from heldout._data.rows import CodedColumn
from heldout._studies.score.repeats import times_seen
from heldout._util.errors import InputError
from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Seeds:
    """Each line's seed, numbered from 0. Every seed has every row once."""

    codes: Array
    labels: tuple[str, ...]
    # Seeds by rows.
    line: Array

    @classmethod
    def of(cls, seeds: CodedColumn, rows: CodedColumn, origin: Origin, position: Array) -> Self:
        labels = tuple(map(label_text, seeds.values))
        refuse_first(
            times_seen(seeds.codes * len(rows.values) + rows.codes) > 0,
            f"{origin.column('rows')} names a row for the second time under one seed",
            "Give each model its own column, and each training run or repeat its own seed.",
            origin,
            position,
        )
        if len(rows.codes) < len(labels) * len(rows.values):
            seed = int(np.bincount(seeds.codes).argmin())
            row = np.setdiff1d(rows.codes, rows.codes[seeds.codes == seed])[0]
            raise InputError(
                f"the seed {labels[seed]} has no line for the row "
                f"{label_text(rows.values[row])!r}. Every seed must predict the same rows, so add "
                "that line or remove the row for all."
            )
        return cls(
            seeds.codes, labels, np.lexsort((rows.codes, seeds.codes)).reshape(len(labels), -1)
        )

    def with_values(self, is_empty: Array) -> tuple[int, ...]:
        """The seeds under which not every line is empty."""
        return tuple(np.flatnonzero(~is_empty[self.line].all(axis=1)).tolist())

    def stand_ins(self, present: tuple[int, ...]) -> Array:
        """Each line itself, or under an absent seed its row's line under a present one."""
        lines = np.arange(len(self.codes))
        lines[np.delete(self.line, present, axis=0)] = self.line[present[0]]
        return lines
