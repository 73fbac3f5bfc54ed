"""From scores to predicted labels."""

from dataclasses import dataclass, replace

import numpy as np

from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Decision:
    """Predicts by a threshold or by least expected cost. With neither, the model's labels stand."""

    threshold: float | None = None
    # True classes as rows.
    costs: Array | None = None

    @property
    def uses_scores(self) -> bool:
        return self.threshold is not None or self.costs is not None

    def apply(self, outputs: Outputs, classes: Classes | None) -> Outputs:
        score = outputs.score
        if score is None or classes is None:
            return outputs
        if self.threshold is not None:
            assert classes.positive is not None
            predicted = np.where(score >= self.threshold, classes.positive, 1 - classes.positive)
            return replace(outputs, prediction=predicted)
        if self.costs is not None and score.ndim == 2:
            return replace(outputs, prediction=np.argmin(score @ self.costs, axis=1))
        return outputs
