"""From scores to predicted labels."""

from dataclasses import dataclass, replace

import numpy as np

from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._data.rows import CostColumns
from heldout._util.errors import ModelError
from heldout._util.types import Array
from heldout.metrics._calibrator import Calibrator
from heldout.metrics._row_costs import RowCosts

# Margins for more than two classes count as scores only where they are to be calibrated.
TO_CALIBRATE = ("score", "margins")


def as_float32(threshold: float) -> float:
    """The float32 that prints as the threshold, widened. Without one, the threshold itself.

    Scores are widened to float64, which puts a float32 of 0.7 just under 0.7. A learned threshold
    has more digits, and must not be rounded onto the score below it.
    """
    with np.errstate(over="ignore"):
        single = np.float32(threshold)
    return float(single) if float(str(single)) == threshold else float(threshold)


def reaches(score: Array, threshold: float) -> Array:
    reached = np.asarray(score >= threshold)
    single = as_float32(threshold)
    return reached | (score == single) if single < threshold else reached


@dataclass(frozen=True, eq=False)
class Decision:
    """Predicts by a threshold or by least expected cost. With neither, the model's labels stand.

    A calibrator comes first, and then the most probable class takes the place of those labels.
    """

    threshold: float | None = None
    # True classes as rows.
    costs: Array | None = None
    by_row: RowCosts | None = None
    calibrator: Calibrator | None = None

    @property
    def uses_scores(self) -> bool:
        parts = (self.threshold, self.costs, self.by_row, self.calibrator)
        return any(part is not None for part in parts)

    def needs(self, wanted: tuple[str, ...] = ("prediction", "score")) -> tuple[str, ...]:
        """What to ask of the model, for these outputs once they are decided."""
        if self.calibrator is not None:
            return TO_CALIBRATE
        return ("score",) if self.uses_scores else wanted

    def apply(
        self, outputs: Outputs, classes: Classes | None, cost_columns: CostColumns | None = None
    ) -> Outputs:
        """A decision `by_row` needs the rows' `cost_columns`."""
        if self.calibrator is not None and outputs.score is not None:
            outputs = self.calibrator.apply(outputs.score)
        score = outputs.score
        if score is None or classes is None:
            return outputs
        if self.by_row is not None:
            if not outputs.probabilistic:
                raise ModelError("it gave no probabilities, which a row's expected cost needs")
            # A trained model may be judged with the other class as the positive one.
            probability = score if classes.positive == self.by_row.positive else 1 - score
            return replace(outputs, prediction=self.by_row.cheapest(probability, cost_columns))
        if self.threshold is not None:
            assert classes.positive is not None
            flagged = reaches(score, self.threshold)
            predicted = np.where(flagged, classes.positive, 1 - classes.positive)
            return replace(outputs, prediction=predicted)
        if self.costs is not None and score.ndim == 2:
            return replace(outputs, prediction=np.argmin(score @ self.costs, axis=1))
        return outputs
