"""Misclassification costs, and the metric that follows from them."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from heldout._data.classes import CONVENTIONAL_PAIRS, Classes, label_text
from heldout._data.outputs import Outputs
from heldout._data.rows import CostColumns
from heldout._util.arguments import check_proportion
from heldout._util.errors import InputError, listing
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._row_costs import RowCosts
from heldout.metrics._sample import Sample, Undefined

_NO_COSTLY_MISTAKE = (
    "with these costs no mistake costs more than a correct prediction. "
    "Make fn greater than tp, or fp greater than tn; a gain is a negative cost."
)


@dataclass(frozen=True, kw_only=True)
class Costs:
    """The costs of false negatives, false positives and correct predictions. A gain is negative.

    A cost may name a column of X, as in `Costs(fn="amount", fp=10)`. Each row then has its own.
    For more than two classes, use `Costs.from_matrix`.
    """

    fn: float | str
    fp: float | str
    tp: float | str = 0
    tn: float | str = 0

    def __post_init__(self) -> None:
        for name in ("fn", "fp", "tp", "tn"):
            if not _names_a_column(getattr(self, name)):
                _check_cost(getattr(self, name), f"the cost {name}", " or the name of a column")
        if not (_may_exceed(self.fn, self.tp) or _may_exceed(self.fp, self.tn)):
            raise InputError(_NO_COSTLY_MISTAKE)

    @staticmethod
    def from_matrix(frame: Any) -> "Costs":
        """Costs from a pandas frame: true classes name its rows, predicted ones its columns.

        The result has `fn`, `fp`, `tp` and `tn` if the classes are 0/1, -1/1, false/true or no/yes,
        with the second as the positive one.
        """
        if not (hasattr(frame, "index") and hasattr(frame, "columns")):
            raise InputError(
                "a cost matrix must be a pandas frame with the true classes as its index and "
                "the predicted classes as its columns, so that no cost is taken by position."
            )
        true, predicted = (tuple(map(label_text, names)) for names in (frame.index, frame.columns))
        cells = frame.to_numpy(dtype=object).tolist()
        for row, costs in zip(true, cells, strict=True):
            for column, cost in zip(predicted, costs, strict=True):
                _check_cost(cost, f"the cost of predicting {column!r} for a true {row!r}")
        return _NamedCosts(true, predicted, cells)

    def _matrix(self, classes: Classes) -> Array:
        if len(classes) != 2:
            raise InputError(
                f"fn and fp describe two classes, but there are {len(classes)}. "
                "Give a matrix with --cost-matrix or Costs.from_matrix."
            )
        if classes.guessed:
            raise InputError(
                f"costs need the positive class named, since a wrong guess would swap fn and fp. "
                f"Set --positive (positive= in Python) to one of {listing(classes.names)}."
            )
        cells = [
            math.nan if isinstance(c, str) else c for c in (self.tn, self.fp, self.fn, self.tp)
        ]
        matrix = np.array(cells, dtype=np.float64).reshape(2, 2)
        return matrix if classes.positive == 1 else matrix[::-1, ::-1].copy()


def _binary_cost(true: int, predicted: int) -> Any:
    """A cell of a cost matrix, where 1 is the positive class. Only the labels can show which."""

    def cost(costs: "_NamedCosts") -> float:
        rows, columns = ([n.strip().casefold() for n in s] for s in (costs._true, costs._called))
        for pair in CONVENTIONAL_PAIRS:
            if sorted(rows) == sorted(columns) == sorted(pair):
                return costs._cells[rows.index(pair[true])][columns.index(pair[predicted])]
        raise AttributeError(
            f"a cost matrix for {listing(costs._true)} has no fn, fp, tp or tn: they need the two "
            "classes 0/1, -1/1, false/true or no/yes. Read the cost from the matrix's data frame."
        )

    return property(cost)


class _NamedCosts(Costs):
    """A matrix of costs. It names every class, so it needs no positive one."""

    # The true and the predicted classes, and the costs. Users' pickles hold these names.
    _true: tuple[str, ...]
    _called: tuple[str, ...]
    _cells: tuple[tuple[float, ...], ...]
    tn, fp, fn, tp = (_binary_cost(true, predicted) for true in (0, 1) for predicted in (0, 1))

    def __init__(self, true: tuple[str, ...], predicted: tuple[str, ...], cells: Any) -> None:
        cells = tuple(tuple(map(float, row)) for row in cells)
        self.__dict__.update(_true=true, _called=predicted, _cells=cells)

    def __repr__(self) -> str:
        return f"<Costs: a matrix for {listing(self._true)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _NamedCosts) and self.__dict__ == other.__dict__

    def __hash__(self) -> int:
        return hash((self._true, self._called, self._cells))

    def _matrix(self, classes: Classes) -> Array:
        rows, columns = _order(self._true, classes, "row"), _order(self._called, classes, "column")
        return np.array(self._cells)[np.ix_(rows, columns)]


def _order(names: tuple[str, ...], classes: Classes, side: str) -> list[int]:
    codes = [classes.find(name, what=f"the cost matrix's {side}") for name in names]
    for code, name in enumerate(classes.names):
        if codes.count(code) != 1:
            raise InputError(
                f"the cost matrix has {codes.count(code)} {side}s for the class {name!r}. "
                f"Give each class one {side}."
            )
    return [codes.index(code) for code in range(len(classes))]


def _check_cost(cost: object, what: str, otherwise: str = "") -> None:
    if not isinstance(cost, Real) or not math.isfinite(cost):
        found = "a value for each row" if np.ndim(cost) else repr(cost)  # type: ignore[arg-type]
        raise InputError(f"{what} must be a finite number{otherwise}, not {found}.")


def _names_a_column(cost: object) -> bool:
    return isinstance(cost, str) and bool(cost.strip())


def _may_exceed(mistake: float | str, correct: float | str) -> bool:
    if isinstance(mistake, str) or isinstance(correct, str):
        return mistake != correct
    return mistake > correct


def columns_named(costs: object) -> tuple[str, ...]:
    """The columns that a `costs` argument names."""
    if not isinstance(costs, Costs) or isinstance(costs, _NamedCosts):
        return ()
    return RowCosts(1, costs.fn, costs.fp, costs.tp, costs.tn).columns


def check_row_costs(costs: RowCosts, columns: CostColumns | None) -> None:
    if not any((stake > 0).any() for stake in costs.stakes(columns)):
        raise InputError(_NO_COSTLY_MISTAKE)


@dataclass(frozen=True, eq=False)
class CostTable:
    """Costs in class order, true classes as rows."""

    matrix: Array
    # The class proportions expected in use, where they differ from the data's.
    shares: Array | None = None
    # Where costs name columns. The matrix has NaN for those, and there are no `shares`.
    by_row: RowCosts | None = None

    def class_factors(self, sizes: Array) -> Array:
        """The weight of each class's rows that turns the data's proportions into `shares`."""
        if self.shares is None:
            return np.ones(len(sizes))
        if not sizes.all():
            raise Undefined("a cost at another prevalence needs rows of both classes")
        return np.asarray(self.shares * sizes.sum() / sizes)

    def losses(self, sample: Sample) -> Array:
        if self.by_row is not None:
            return self.by_row.charged(sample.truth, sample.prediction, sample.cost_columns)
        factors = self.class_factors(sample.confusion.sum(axis=1))
        return np.asarray((self.matrix * factors[:, None]).ravel()[sample.cell])

    def value(self, sample: Sample) -> float:
        if self.by_row is not None:
            return sample.mean(self.losses(sample))
        factors = self.class_factors(sample.confusion.sum(axis=1))
        return float(factors @ (self.matrix * sample.confusion).sum(axis=1) / sample.total)

    def of_constant_labels(self, sample: Sample) -> Array:
        """For each class, the cost per row of predicting it for all of these rows."""
        labels = (np.full(len(sample), code) for code in range(sample.class_count))
        return np.array([self.value(replace(sample, outputs=Outputs(own))) for own in labels])

    def influence(self, sample: Sample) -> Array:
        losses = self.losses(sample)
        if self.shares is None:
            return losses - sample.mean(losses)
        # With the proportions fixed, only the spread within each class is left to chance.
        means = np.bincount(sample.truth, losses * sample.weight) / sample.confusion.sum(axis=1)
        return np.asarray(losses - means[sample.truth])

    def measure(self) -> "CostMeasure":
        bounds = (float(self.matrix.min()), float(self.matrix.max()))
        if self.shares is not None:
            bounds = (self.shares @ self.matrix.min(axis=1), self.shares @ self.matrix.max(axis=1))
        return CostMeasure(
            "cost",
            self.value,
            higher_is_better=False,
            bounds=(-math.inf, math.inf) if self.by_row else bounds,
            influence=self.influence,
            loss=self.losses,
            family="row_cost" if self.by_row else "cost",
            table=self,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class CostMeasure(Measure):
    """The cost per row, with its table."""

    table: CostTable


def resolve_costs(
    costs: Costs | None, prevalence: float | None, classes: Classes | None
) -> CostTable | None:
    if costs is None:
        if prevalence is not None:
            raise InputError("a prevalence only changes the expected cost. Give costs with it.")
        return None
    if not isinstance(costs, Costs):
        raise InputError("costs must be Costs(fn=..., fp=...) or Costs.from_matrix(frame).")
    if classes is None:
        raise InputError("costs apply to classes, but the task is regression. Leave them out.")
    matrix = costs._matrix(classes)
    if columns_named(costs):
        if prevalence is not None:
            raise InputError(
                "a prevalence cannot be combined with costs that name a column. Leave it out, and "
                "give weights that make the classes as common as they are in use."
            )
        assert classes.positive is not None
        cells = (
            c if isinstance(c, str) else float(c) for c in (costs.fn, costs.fp, costs.tp, costs.tn)
        )
        return CostTable(matrix, by_row=RowCosts(classes.positive, *cells))
    if prevalence is None:
        return CostTable(matrix)
    proportion = check_proportion(prevalence, "the prevalence", example=0.05)
    if classes.positive is None or classes.guessed:
        raise InputError(
            "a prevalence is the proportion of the positive class. It needs two classes, "
            "and the positive one named with --positive (positive= in Python)."
        )
    return CostTable(matrix, np.where(np.arange(2) == classes.positive, proportion, 1 - proportion))
