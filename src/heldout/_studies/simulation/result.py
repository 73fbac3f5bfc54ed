"""What `simulate` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import cloudpickle
import numpy as np
import pandas as pd
import pyarrow as pa

from heldout._checks.finding import Finding, finding_paragraph
from heldout._render.blocks import Block, Paragraph
from heldout._render.printable import printable
from heldout._render.summary import Summary
from heldout._results.tabled import Tabled
from heldout._store.folder import Contents, StoredFolder
from heldout._studies.simulation.estimator_errors import (
    EstimatorErrors,
    ReplicateEstimate,
    against_tuning_fits,
    as_grid,
    readings_of,
)
from heldout._studies.simulation.plot import draw_errors, draw_sweep
from heldout._util.text import count_of, format_level, format_number, join_words
from heldout._util.types import Array, Json
from heldout.stats._proportions import critical_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GENERATOR_DRIFTS = "generator-drifts"
_BEST_SCORE = "best_tuning_score"
_AGAINST_OWN_FITS = "best_tuning_score, against\nthe tuning folds' models"
_SWEPT = {"test_size": "test share", "folds": "number of folds"}
# The standard deviation of normal errors is 0.74 interquartile ranges. This is twice that.
_HEAVY_TAILS = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Tabled):
    """How far each way of estimating a loss falls from the delivered model's true loss.

    `true_loss` is the mean over the data sets, and `bayes_loss` the least that any model can
    have, where that is known. `sweep` holds a line for each estimator and point of `over`.
    `tuning_optimism` sets the best tuning score against the true loss of the tuning folds' own
    models. It is None where nothing is tuned.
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
    tuning_optimism: EstimatorErrors | None = None
    _readings: tuple[ReplicateEstimate, ...] = field(default=())

    def __reduce__(self) -> tuple[Any, ...]:
        state = cloudpickle.dumps({"methods": self.methods})
        return self._from_dict, (self.to_dict(), self._readings), state

    def to_frame(self) -> pd.DataFrame:
        """A row for each estimator, and one more for each further point of a sweep."""
        return Summary([vars(line) for line in self._lines])

    @property
    def estimates(self) -> pd.DataFrame:
        """Every estimate on every data set, with its interval and the true loss."""
        return printable(pd.DataFrame([vars(reading) for reading in self._readings]))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The spread of each estimator's errors; with a sweep, how that changes along it."""
        label = f"estimated minus true {self.loss}"
        if self.over is None:
            errors = {}
            for name, line in self.estimators.items():
                errors[line._label] = self._errors(line)
                if name == _BEST_SCORE and self.tuning_optimism is not None:
                    errors[_AGAINST_OWN_FITS] = _finite_errors(against_tuning_fits(self._readings))
            return draw_errors(errors, label, ax)
        series: dict[str, dict[float, Array]] = {}
        for line in self.sweep:
            series.setdefault(line.estimator, {})[line.x or 0] = self._errors(line)
        return draw_sweep(series, _SWEPT[self.over], label, ax, log=self.over == "folds")

    @property
    def _lines(self) -> list[EstimatorErrors]:
        return list(dict.fromkeys([*self.estimators.values(), *self.sweep]))

    def _errors(self, line: EstimatorErrors) -> Array:
        return _finite_errors(readings_of(self._readings, line.estimator, line.x))

    def _blocks(self) -> Sequence[Block]:
        sweep: list[Block] = []
        if self.over is not None:
            sweep = [Paragraph(f"Along the {_SWEPT[self.over]}:"), as_grid(self.sweep)]
        return [
            Paragraph(self._verdict(), "verdict"),
            *map(Paragraph, self._tuning_lesson()),
            [finding_paragraph(finding) for finding in self.findings],
            Paragraph(self._setting()),
            as_grid(self.estimators.values()),
            *sweep,
            [Paragraph(note) for note in self._notes()],
        ]

    @property
    def _drifts(self) -> bool:
        return any(finding.code == GENERATOR_DRIFTS for finding in self.findings)

    def _is_biased(self, line: EstimatorErrors) -> bool:
        if line.bias is None or line.bias_se is None:
            return False
        return abs(line.bias) > critical_value(self.level, line.replicates - 1) * line.bias_se

    def _tuning_lesson(self) -> list[str]:
        """Two errors pull the best tuning score opposite ways, and their sum can hide both."""
        own, overall = self.tuning_optimism, self.estimators[_BEST_SCORE]
        if self._drifts or own is None or own.bias is None or overall.bias is None:
            return []
        gap = (
            f"{format_number(abs(own.bias), own.bias_se)} "
            f"{'below' if own.bias < 0 else 'above'} the true {self.loss} of the tuning folds' own "
            f"models (s.e. {format_number(own.bias_se, own.bias_se)})"
        )
        sentences = [
            "The best tuning score is the best of several noisy scores, so expect it to be "
            "optimistic.",
            self._against_nested(),
        ]
        shown = own.bias < 0 and self._is_biased(own)
        sentences.append(f"It is {gap}.")
        if (handicap := overall.bias - own.bias) > 0:
            sentences.append(
                "Those models train on fewer rows than the delivered one and are worse by "
                f"{format_number(handicap, own.bias_se)}, which hides optimism in the table below."
            )
        if not shown:
            sentences.append(
                f"So these {own.replicates:,} data sets do not prove it against the truth. That "
                "takes more replicates, or more optimism: from more candidates or fewer rows."
            )
        return [" ".join(filter(None, sentences))]

    def _against_nested(self) -> str:
        """The two share each data set's luck, which cancels in their difference."""
        best, nested = (
            np.array([one.estimate for one in readings_of(self._readings, line.estimator, line.x)])
            for line in (self.estimators[_BEST_SCORE], self.estimators["nested"])
        )
        gaps = np.extract(np.isfinite(nested - best), nested - best)
        if len(gaps) < 2:
            return ""
        error = float(gaps.std(ddof=1)) / len(gaps) ** 0.5
        return (
            f"It looks better than nested on {np.count_nonzero(gaps > 0)} of {len(gaps)} data "
            f"sets, and on average {'better' if gaps.mean() > 0 else 'worse'} by "
            f"{format_number(abs(gaps.mean()), error)} (s.e. {format_number(error, error)})."
        )

    def _verdict(self) -> str:
        if self._drifts:
            return "These figures cannot be trusted until the generator is mended; see below."
        sides: dict[str, list[str]] = {}
        misses = {}
        for name, line in self.estimators.items():
            if line.bias is None or line.bias_se is None:
                continue
            side = "Optimistic on average" if line.bias < 0 else "Pessimistic on average"
            sides.setdefault(side if self._is_biased(line) else "No clear bias", []).append(name)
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
        readings = tuple(ReplicateEstimate(**row) for row in stored.table("estimates").to_pylist())
        return cls._from_dict(stored.manifest, readings)

    @classmethod
    def _from_dict(cls, stored: Json, readings: tuple[ReplicateEstimate, ...]) -> Self:
        optimism = stored.get("tuning_optimism")
        own = cls._fields_from(
            stored | {"tuning_optimism": optimism and EstimatorErrors(**optimism)}
        )
        own["estimators"] = {n: EstimatorErrors(**line) for n, line in own["estimators"].items()}
        own["sweep"] = tuple(EstimatorErrors(**line) for line in own["sweep"])
        return cls(**own, _readings=readings)


def _finite_errors(readings: Sequence[ReplicateEstimate]) -> Array:
    errors = np.array([reading.error for reading in readings])
    return np.extract(np.isfinite(errors), errors)
