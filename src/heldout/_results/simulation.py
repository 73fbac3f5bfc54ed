"""What `simulate` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from heldout._core.finding import Finding
from heldout._core.layout import Block, Paragraph
from heldout._core.text import count_of, format_level, format_number, join_words
from heldout._core.types import Array, Json
from heldout._plots.simulation import draw_errors, draw_sweep
from heldout._results.estimator_errors import EstimatorErrors, Reading, as_grid, readings_of
from heldout._results.stored.folder import Contents, StoredFolder
from heldout._results.summary import Summary
from heldout._results.tabled import Tabled
from heldout.stats._proportions import critical_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GENERATOR_DRIFTS = "generator-drifts"
_SWEPT = {"test_size": "test share", "folds": "number of folds"}
# The standard deviation of normal errors is 0.74 interquartile ranges. This is twice that.
_HEAVY_TAILS = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Tabled):
    """How far each way of estimating a loss falls from the delivered model's true loss.

    `true_loss` is the mean over the data sets, and `bayes_loss` the least that any model can
    have, where that is known. `sweep` holds a line for each estimator and point of `over`.
    """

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
    _readings: tuple[Reading, ...] = field(default=())

    def __post_init__(self) -> None:
        object.__setattr__(self, "estimators", MappingProxyType(dict(self.estimators)))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_dict, (self.to_dict(), self._readings)

    def to_frame(self) -> pd.DataFrame:
        """A row for each estimator, and one more for each further point of a sweep."""
        return Summary([vars(line) for line in self._lines])

    @property
    def estimates(self) -> pd.DataFrame:
        """Every estimate on every data set, with its interval and the true loss."""
        return pd.DataFrame([vars(reading) for reading in self._readings])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The spread of each estimator's errors; with a sweep, how that changes along it."""
        label = f"estimated minus true {self.loss}"
        if self.over is None:
            errors = {line._label: self._errors(line) for line in self.estimators.values()}
            return draw_errors(errors, label, ax)
        series: dict[str, dict[float, Array]] = {}
        for line in self.sweep:
            series.setdefault(line.estimator, {})[line.x or 0] = self._errors(line)
        return draw_sweep(series, _SWEPT[self.over], label, ax, log=self.over == "folds")

    @property
    def _lines(self) -> list[EstimatorErrors]:
        return list(dict.fromkeys([*self.estimators.values(), *self.sweep]))

    def _errors(self, line: EstimatorErrors) -> Array:
        errors = np.array([r.error for r in readings_of(self._readings, line.estimator, line.x)])
        return np.extract(np.isfinite(errors), errors)

    def _blocks(self) -> Sequence[Block]:
        sweep: list[Block] = []
        if self.over is not None:
            sweep = [Paragraph(f"Along the {_SWEPT[self.over]}:"), as_grid(self.sweep)]
        return [
            Paragraph(self._verdict(), "verdict"),
            [finding._paragraph() for finding in self.findings],
            Paragraph(self._setting()),
            as_grid(self.estimators.values()),
            *sweep,
            [Paragraph(note) for note in self._notes()],
        ]

    def _verdict(self) -> str:
        if any(finding.code == GENERATOR_DRIFTS for finding in self.findings):
            return "These figures cannot be trusted until the generator is mended; see below."
        sides: dict[str, list[str]] = {}
        misses = {}
        for name, line in self.estimators.items():
            if line.bias is None or line.bias_se is None:
                continue
            side = "Optimistic on average" if line.bias < 0 else "Pessimistic on average"
            clear = abs(line.bias) > critical_value(self.level, line.replicates - 1) * line.bias_se
            sides.setdefault(side if clear else "No clear bias", []).append(name)
            misses[name] = float(np.median(np.abs(self._errors(line))))
        if not misses:
            return "Too few data sets gave an estimate to say anything."
        least = min(misses.values())
        closest = join_words([name for name, miss in misses.items() if miss == least])
        said = [f"{side}: {join_words(names)}." for side, names in sides.items()]
        return (
            f"{' '.join(said)} Typically closest to the truth: {closest}, within "
            f"{format_number(least)} of it on half of the data sets."
        )

    def _setting(self) -> str:
        floor = ""
        if self.bayes_loss is not None:
            floor = f", and no model can do better than {format_number(self.bayes_loss)}"
        return (
            f"{count_of(self.replicates, 'data set')} of {count_of(self.rows, 'row')} from "
            f"{self.problem}, fitted by {join_words(self.models, 'or')}. The delivered model's "
            f"true {self.loss} averages {format_number(self.true_loss)}{floor}. The figures "
            f"describe estimated minus true {self.loss}, so below zero is optimistic. Coverage "
            f"is that of {format_level(self.level)} intervals."
        )

    def _notes(self) -> list[str]:
        notes = [f"{line._label}: {line.reason}." for line in self._lines if line.reason]
        heavy = [
            name
            for name, line in self.estimators.items()
            if line.iqr and line.variance and line.variance**0.5 > _HEAVY_TAILS * line.iqr
        ]
        if heavy:
            notes.append(
                f"A few data sets dominate the bias and variance of {join_words(heavy)}. "
                "The median and the interquartile range (IQR) describe a typical one."
            )
        return notes

    def _contents(self) -> Contents:
        return Contents(tables={"estimates": pa.Table.from_pylist([*map(vars, self._readings)])})

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        readings = tuple(Reading(**row) for row in stored.table("estimates").to_pylist())
        return cls._from_dict(stored.manifest, readings)

    @classmethod
    def _from_dict(cls, stored: Json, readings: tuple[Reading, ...]) -> Self:
        own = cls._fields_from(stored)
        own["estimators"] = {n: EstimatorErrors(**line) for n, line in own["estimators"].items()}
        own["sweep"] = tuple(EstimatorErrors(**line) for line in own["sweep"])
        return cls(**own, _readings=readings)
