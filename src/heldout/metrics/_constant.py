"""The best that can be said without looking at a row."""

import numpy as np

from heldout._core.classes import Classes
from heldout._core.outputs import Outputs
from heldout._core.types import Array
from heldout.metrics._costs import CostTable
from heldout.metrics._thresholds import Rule


def constant_outputs(
    truth: Array,
    weights: Array | None,
    classes: Classes | None,
    costs: CostTable | None = None,
    rule: Rule | None = None,
) -> Outputs:
    """One row of outputs: the mean, or the class shares with the best constant call."""
    weights = weights if weights is not None and weights.any() else None
    if classes is None:
        return Outputs(np.array([np.average(truth, weights=weights)]))
    sizes = np.bincount(truth, weights, len(classes))
    shares = sizes / sizes.sum()
    score = shares if classes.positive is None else shares[classes.positive]
    return Outputs(np.array([_call(shares, classes, costs, rule)]), np.array([score]), True)


def _call(shares: Array, classes: Classes, costs: CostTable | None, rule: Rule | None) -> int:
    if costs is not None:
        return int(np.argmin((shares if costs.shares is None else costs.shares) @ costs.matrix))
    if rule is not None and classes.positive is not None and rule.name in ("recall", "specificity"):
        # The only constant call that meets the requirement.
        return classes.positive if rule.name == "recall" else 1 - classes.positive
    return int(np.argmax(shares))
