"""What a model predicted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Outputs:
    """The predictions and scores of one model for some rows."""

    # Class codes, or the numbers of a regression.
    prediction: Array | None = None
    # Binary: one number a row, higher for the positive class. Multiclass: one column a class.
    score: Array | None = None
    # Whether the scores are probabilities.
    probabilistic: bool = False

    def take(self, rows: Array | slice) -> "Outputs":
        return Outputs(
            None if self.prediction is None else self.prediction[rows],
            None if self.score is None else self.score[rows],
            self.probabilistic,
        )


def join_outputs(blocks: Sequence[Outputs]) -> Outputs:
    """Blocks end to end. What any block lacks, the whole lacks."""

    def joined(parts: list[Array | None]) -> Array | None:
        present = [part for part in parts if part is not None]
        return np.concatenate(present) if len(present) == len(parts) else None

    return Outputs(
        joined([block.prediction for block in blocks]),
        joined([block.score for block in blocks]),
        all(block.probabilistic for block in blocks),
    )
