"""The fields and tables of a simulation: how far each estimator fell from the true loss."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from heldout._checks.finding import Finding
from heldout._render.blocks import Block, TextTable
from heldout._render.printable import printable
from heldout._render.result import Result, fields_from_json
from heldout._render.summary import Summary
from heldout._results.base import StudyResult
from heldout._store.folder import Contents, StoredFolder
from heldout._util.text import format_number
from heldout._util.types import Json

GENERATOR_DRIFTS = "generator-drifts"
ESTIMATORS = ("training", "holdout", "kfold", "best_tuning_score", "nested")


@dataclass(frozen=True)
class ReplicateEstimate:
    """One estimate on one data set. What is undefined is NaN."""

    replicate: int
    estimator: str
    # The test fraction or the number of folds.
    x: float | None
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    true_loss: float = math.nan
    reason: str | None = None
    # Only for the best tuning score: the mean true loss of the tuning folds' models that earned it.
    tuning_true_loss: float = math.nan

    @property
    def error(self) -> float:
        return self.estimate - self.true_loss


@dataclass(frozen=True)
class EstimatorErrors(Result):
    """Estimated minus true loss, so that below zero is optimistic.

    `coverage` is the proportion of the intervals that hold the true loss. `x` is the test
    fraction or the number of folds. What is undefined is None, and `reason` says why.
    """

    estimator: str
    x: float | None
    replicates: int
    bias: float | None = None
    bias_se: float | None = None
    variance: float | None = None
    median_bias: float | None = None
    iqr: float | None = None
    coverage: float | None = None
    reason: str | None = None

    def _blocks(self) -> Sequence[Block]:
        return [errors_table([self])]


def label_of(row: EstimatorErrors) -> str:
    if row.x is None:
        return row.estimator
    setting = f"{100 * row.x:.3g}%" if row.estimator == "holdout" else f"{row.x:.0f}"
    return f"{row.estimator} ({setting})"


def errors_table(rows: Iterable[EstimatorErrors]) -> TextTable:
    cells = [
        [
            label_of(row),
            _signed(row.bias, row.bias_se),
            format_number(row.bias_se, row.bias_se),
            format_number(row.variance, row.variance),
            _signed(row.median_bias, row.iqr and row.iqr / 10),
            format_number(row.iqr),
            "n/a" if row.coverage is None else f"{row.coverage:.0%}",
        ]
        for row in rows
    ]
    return TextTable(("estimator", "bias", "s.e.", "variance", "median", "IQR", "coverage"), cells)


def _signed(value: float | None, width: float | None) -> str:
    return ("+" if value and value > 0 else "") + format_number(value, width)


def estimates_of(
    estimates: Iterable[ReplicateEstimate], estimator: str, x: float | None
) -> list[ReplicateEstimate]:
    return [one for one in estimates if (one.estimator, one.x) == (estimator, x)]


def against_tuning_fits(estimates: Iterable[ReplicateEstimate]) -> list[ReplicateEstimate]:
    """The best tuning scores, with the loss of the very models that earned them as the truth.

    Training on fewer rows plays no part in this error. It is what picking the best score costs.
    """
    own = estimates_of(estimates, "best_tuning_score", None)
    return [replace(one, true_loss=one.tuning_true_loss) for one in own]


def describe_errors(
    estimates: Iterable[ReplicateEstimate], estimator: str, x: float | None
) -> EstimatorErrors:
    own = estimates_of(estimates, estimator, x)
    finite = [one for one in own if math.isfinite(one.error)]
    cause = next((one.reason for one in own if not math.isfinite(one.error)), None)
    if len(finite) < 2:
        return EstimatorErrors(estimator, x, len(finite), reason=cause)
    reasons = []
    if lost := len(own) - len(finite):
        reasons.append(f"{lost} of {len(own)} data sets have no estimate and are left out: {cause}")
    # A data set that gave an estimate but no interval counts as a miss.
    coverage: float | None = sum(r.low <= r.true_loss <= r.high for r in finite) / len(finite)
    if all(math.isnan(one.low) for one in finite):
        coverage = None
        cause = f" ({finite[0].reason})" if finite[0].reason else ""
        reasons.append(f"it has no interval{cause}, and so no coverage")
    errors = np.array([one.error for one in finite])
    lower, median, upper = np.quantile(errors, [0.25, 0.5, 0.75]).tolist()
    variance = float(errors.var(ddof=1))
    return EstimatorErrors(
        estimator,
        x,
        len(finite),
        bias=float(errors.mean()),
        bias_se=math.sqrt(variance / len(errors)),
        variance=variance,
        median_bias=median,
        iqr=upper - lower,
        coverage=coverage,
        reason="; ".join(reasons) or None,
    )


@dataclass(frozen=True, eq=False, repr=False)
class SimulationResult(StudyResult):
    """The fields and tables of a `Simulation`."""

    _kind: ClassVar[str] = "simulation"

    problem: str
    models: tuple[str, ...]
    task: str
    rows: int
    replicates: int
    test_rows: int
    metric: str
    loss: str
    level: float
    true_loss: float
    bayes_loss: float | None
    estimators: Mapping[str, EstimatorErrors]
    over: str | None
    sweep: tuple[EstimatorErrors, ...]
    findings: tuple[Finding, ...]
    provenance: Json
    tuning_optimism: EstimatorErrors | None = None
    _estimates: tuple[ReplicateEstimate, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """A row for each estimator, and one more for each further point of a sweep."""
        return Summary([vars(row) for row in self._table_rows])

    summary = to_frame

    @property
    def estimates(self) -> pd.DataFrame:
        """Every estimate on every data set, with its interval and the true loss."""
        return printable(pd.DataFrame([vars(one) for one in self._estimates]))

    @property
    def _table_rows(self) -> list[EstimatorErrors]:
        return list(dict.fromkeys([*self.estimators.values(), *self.sweep]))

    def _contents(self) -> Contents:
        return Contents(tables={"estimates": pa.Table.from_pylist([*map(vars, self._estimates)])})

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        estimates = tuple(ReplicateEstimate(**row) for row in stored.table("estimates").to_pylist())
        return cls(**fields_from_json(cls, stored.manifest), _estimates=estimates)
