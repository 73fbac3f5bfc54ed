"""The constant prediction that does best in a metric, which is what the baseline predicts."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from heldout._data.outputs import Outputs
from heldout._data.rows import Rows
from heldout._util.types import Array, Task
from heldout.metrics._clustering import OF_INFORMATION, OF_PAIRS
from heldout.metrics._confusion import LIKELIHOOD_RATIOS
from heldout.metrics._costs import CostTable
from heldout.metrics._forecasting import MAPE, RMSLE, quantile_of
from heldout.metrics._losses import k_of
from heldout.metrics._mase import MASE, best_for_mase
from heldout.metrics._measure import Measure
from heldout.metrics._row_costs import RowCosts
from heldout.metrics._sample import Sample
from heldout.metrics._sweep import ends_of_ties
from heldout.metrics._thresholds import Rule

# The metrics whose best constant is known, by that constant. For the others it is searched for.
_AUCS = ("auc", "auc_weighted", "auc_hand_till", "auc_ovo_weighted")
_OF_PROBABILITIES = ("log_loss", "brier", "ece", "d2_log_loss_score", "d2_brier_score")
_OF_PARTITIONS = tuple(measure.name for measure in (*OF_INFORMATION, *OF_PAIRS))
_KNOWN = {
    "mean": ("mse", "rmse", "r2", "explained_variance"),
    "median": ("mae", "wape", "d2_absolute_error_score"),
    "proportions": (*_AUCS, "average_precision", *_OF_PROBABILITIES),
    "commonest": ("accuracy", "error", "precision", "f1", "jaccard_micro"),
    "cheapest": ("cost",),
    # Every constant label does as well as another.
    "any": ("balanced_accuracy", "recall", "recall_macro", "kappa", "mcc", *_OF_PARTITIONS),
}
_KNOWN_IF_BINARY = {
    "positive": ("precision", "recall", "f1", "jaccard", "positive_likelihood_ratio"),
    "negative": ("specificity", "npv", "negative_likelihood_ratio"),
}
# A constant's value in these is the same on any rows, so it is known without error.
EXACT = (
    "recall",
    "specificity",
    "balanced_accuracy",
    "recall_macro",
    "kappa",
    "mcc",
    *_AUCS,
    *(measure.name for measure in (*OF_INFORMATION, *LIKELIHOOD_RATIOS)),
)

# Each try is a pass over the rows, so the search is coarse, and is then refined this closely.
_GRID, _MAX_LABELS_TRIED, _PRECISION = np.linspace(0, 1, 21), 20, 1e-3
# Losses that differ by rounding alone are tied.
_TOLERANCE = 1e-12
# In standard errors. The best of many probabilities often gains two by chance.
_CLEARLY = 3.0


@dataclass(frozen=True, eq=False)
class Constant:
    """One row of outputs, to be given for every row, and what a report calls it."""

    outputs: Outputs
    description: str
    # Where costs depend on the row: they, and the probability by which every row is decided.
    by_row: tuple[RowCosts, float] | None = None

    def repeated(self, count: int) -> Outputs:
        return self.outputs.take(np.zeros(count, dtype=np.intp))

    def for_rows(self, rows: Rows) -> Outputs:
        outputs = self.repeated(len(rows))
        if self.by_row is None:
            return outputs
        costs, probability = self.by_row
        return replace(outputs, prediction=costs.cheapest(probability, rows.cost_columns))


def kind_of_constant(measure: Measure, task: Task) -> str | None:
    """Metrics of one kind have the same best constant. None where it must be searched for."""
    if measure.custom:
        return None
    if k_of(measure.name):
        return "proportions"
    if measure.name in (MAPE.name, RMSLE.name, MASE.name) or quantile_of(measure.name):
        return measure.name
    known = (_KNOWN_IF_BINARY if task == "binary" else {}) | _KNOWN
    return next((kind for kind, names in known.items() if measure.name in names), None)


def best_constant(
    measure: Measure, rows: Rows, costs: CostTable | None = None, rule: Rule | None = None
) -> Constant:
    """Costs and a threshold rule decide the label where the metric does not."""
    if rows.weights is not None and not rows.weights.any():
        rows = replace(rows, weights=None)
    kind = kind_of_constant(measure, rows.task)
    if rows.classes is None:
        return _best_number(measure, rows, kind)
    sizes = np.bincount(rows.truth, rows.weights, len(rows.classes))
    shares, positive = sizes / sizes.sum(), rows.classes.positive
    score = np.array([shares if positive is None else shares[positive]])
    default = Outputs(np.array([_default_label(rows, shares, costs, rule)]), score, True)
    if kind == "proportions":
        return Constant(default, "the class proportions")
    if measure.needs != "prediction":
        return _best_probabilities(measure, rows, default)
    if positive is not None and kind in _KNOWN_IF_BINARY:
        label = positive if kind == "positive" else 1 - positive
        description = f"the class {rows.classes.names[label]!r}"
    elif kind == "commonest":
        label, description = int(shares.argmax()), "the commonest class"
    elif kind == "cheapest" and costs and costs.by_row:
        assumed = _assumed_probability(rows, costs.by_row, float(shares[positive]))
        return Constant(
            default, "the cheaper class for each row's own costs", (costs.by_row, assumed)
        )
    elif kind == "cheapest":
        return Constant(default, "the class of least cost")
    elif kind == "any":
        return Constant(default, "one class")
    else:
        labels = np.argsort(-shares, kind="stable")[:_MAX_LABELS_TRIED]
        label = labels[_first_best(measure, rows, [Outputs(np.array([one])) for one in labels])]
        description = f"the class with the best {measure.name}"
    return Constant(replace(default, prediction=np.array([label])), description)


def _default_label(rows: Rows, shares: Array, costs: CostTable | None, rule: Rule | None) -> int:
    positive = rows.classes.positive if rows.classes else None
    if costs is not None and costs.by_row is not None:
        return int(np.argmin(costs.of_constant_labels(Sample.of(rows, Outputs()))))
    if costs is not None:
        return int(np.argmin((shares if costs.shares is None else costs.shares) @ costs.matrix))
    if rule and positive is not None and rule.required_rate in ("recall", "specificity"):
        # The only constant label that meets the requirement.
        return positive if rule.required_rate == "recall" else 1 - positive
    return int(np.argmax(shares))


def _assumed_probability(rows: Rows, costs: RowCosts, prevalence: float) -> float:
    """The prevalence, unless one probability for all the rows is clearly cheaper.

    That happens where the costs go with the class, and even a constant label could then beat it.
    """
    saved, wasted = costs.stakes(rows.cost_columns)
    weight = 1.0 if rows.weights is None else rows.weights
    # What flagging each row does save. A row's label flips at its break-even probability.
    saving = weight * np.where(rows.truth == costs.positive, saved, -wasted)
    (flips,) = np.nonzero(saved * wasted > 0)
    if not len(flips):
        return prevalence
    even = wasted[flips] / (saved + wasted)[flips]
    order = np.argsort(even)
    even, last = even[order], ends_of_ties(even[order])
    totals = np.append(0, (saving * np.sign(saved))[flips][order].cumsum()[last])
    edges, best = np.concatenate([[0], even[last], [1]]), int(totals.argmax())
    cheapest = float(edges[best] + edges[best + 1]) / 2
    own, usual = (costs.expected_saving(p, rows.cost_columns) >= 0 for p in (cheapest, prevalence))
    change = own.astype(np.float64) - usual
    # The variance that chance gives, since the observed one is too small where luck was good.
    variance = prevalence * (1 - prevalence) * np.sum((change * weight * (saved + wasted)) ** 2)
    return cheapest if saving @ change > _CLEARLY * math.sqrt(variance) else prevalence


def _best_number(measure: Measure, rows: Rows, kind: str | None) -> Constant:
    def outputs(number: float) -> Outputs:
        return Outputs(np.array([number], dtype=np.float64))

    def quantiles(at: Array | float) -> Array:
        if rows.weights is None:
            return np.asarray(np.quantile(rows.truth, at))
        return np.asarray(np.quantile(rows.truth, at, weights=rows.weights, method="inverted_cdf"))

    mean = float(np.average(rows.truth, weights=rows.weights))
    if kind == "mean":
        return Constant(outputs(mean), "the mean")
    if kind == "median":
        return Constant(outputs(float(quantiles(0.5))), "the median")
    if kind and (share := quantile_of(kind)):
        best = np.quantile(rows.truth, share, weights=rows.weights, method="inverted_cdf")
        return Constant(outputs(float(best)), f"the {share:g} quantile")
    if kind == RMSLE.name and rows.truth.min() > -1:
        best = np.expm1(np.average(np.log1p(rows.truth), weights=rows.weights))
        return Constant(outputs(float(best)), "the mean on the logarithmic scale")
    if kind == MAPE.name and rows.truth.all():
        weights = (1 if rows.weights is None else rows.weights) / np.abs(rows.truth)
        best = np.quantile(rows.truth, 0.5, weights=weights, method="inverted_cdf")
        return Constant(outputs(float(best)), "the median weighted by inverse size")
    if kind == MASE.name and (median := best_for_mase(rows)) is not None:
        return Constant(outputs(median), "the median weighted by each series' inverse scale")
    best = _search(measure, rows, outputs, mean, quantiles(_GRID))
    return Constant(outputs(best), f"the constant with the best {measure.name}")


def _best_probabilities(measure: Measure, rows: Rows, default: Outputs) -> Constant:
    assert default.score is not None
    if default.score.ndim == 1:

        def outputs(probability: float) -> Outputs:
            return replace(default, score=np.array([probability]))

        best = outputs(_search(measure, rows, outputs, float(default.score[0]), _GRID))
    else:
        count = default.score.shape[1]
        certain = np.eye(count)[np.argsort(-default.score[0])[:_MAX_LABELS_TRIED]]
        scores = [default.score[0], np.full(count, 1 / count), *certain]
        tried = [replace(default, score=score[None]) for score in scores]
        best = tried[_first_best(measure, rows, tried)]
    return Constant(best, f"the constant probabilities with the best {measure.name}")


def _search(
    measure: Measure, rows: Rows, outputs: Callable[[float], Outputs], default: float, grid: Array
) -> float:
    """The best of a grid, refined between its neighbours. A tie goes to the default."""
    from scipy.optimize import minimize_scalar

    tried = [default, *np.unique(grid).tolist()]
    best = tried[_first_best(measure, rows, [outputs(number) for number in tried])]
    low = max((number for number in tried if number < best), default=best)
    high = min((number for number in tried if number > best), default=best)
    if low == high:
        return best
    with warnings.catch_warnings(action="ignore"):
        refined = minimize_scalar(
            lambda number: _loss(measure, rows, outputs(number)),
            bounds=(low, high),
            options={"xatol": (high - low) * _PRECISION},
        ).x
    return (best, float(refined))[_first_best(measure, rows, [outputs(best), outputs(refined)])]


def _first_best(measure: Measure, rows: Rows, tried: Sequence[Outputs]) -> int:
    with warnings.catch_warnings(action="ignore"):
        losses = np.array([_loss(measure, rows, outputs) for outputs in tried])
    return int(np.argmax(np.isclose(losses, losses.min(), rtol=_TOLERANCE, atol=0)))


def _loss(measure: Measure, rows: Rows, one: Outputs) -> float:
    value = measure.value_or_nan(Sample.of(rows, one.take(np.zeros(len(rows), dtype=np.intp))))
    return math.inf if math.isnan(value) else -measure.sign * value
