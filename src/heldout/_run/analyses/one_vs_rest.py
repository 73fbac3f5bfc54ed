"""The two-class problems behind a curve: one for each fold that is measured apart, and class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference import estimating
from heldout._inference.values import parts_of, scaled_for_pooling
from heldout._render.blocks import Paragraph
from heldout._run.estimates import RunEstimates
from heldout._run.record import DELIVERED
from heldout._util.errors import InputError
from heldout._util.text import count_of
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._ranking import AUC, AVERAGE_PRECISION, TWO_CLASSES
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import Estimate

C = TypeVar("C")


@dataclass(frozen=True, eq=False)
class WeightedCurves(Generic[C]):
    """The curves of each fold and class, with their weights in the mean, which add up to 1."""

    each: list[C]
    weights: list[float]
    folds: int
    undefined_folds: int


@dataclass(frozen=True, eq=False)
class OneVsRest:
    """One model's scores, for one class against the rest, or with no `label` for each in turn."""

    estimates: RunEstimates
    name: str
    label: str | None
    sample: Sample

    @classmethod
    def of(cls, estimates: RunEstimates, model: str | None, label: object = None) -> "OneVsRest":
        classes, name = estimates.record.classes, estimates.name(model)
        if classes is None:
            raise InputError(
                "a regression has no classes, so it has no such curve. See run.worst_rows()."
            )
        # Every curve pools the baseline's folds as this metric does.
        sample = estimates.sample_for(name, AVERAGE_PRECISION)
        if classes.positive is not None:
            if label is not None and classes.find(label, what="the label") != classes.positive:
                raise InputError(
                    "the scores are those of the positive class, "
                    f"{classes.names[classes.positive]!r}. Leave the label out."
                )
            return cls(estimates, name, classes.names[classes.positive], sample)
        if label is None:
            return cls(estimates, name, None, sample)
        code = classes.find(label, what="the label")
        return cls(estimates, name, classes.names[code], _against_rest(sample, code))

    @property
    def model(self) -> str:
        """The name to show. Where no choice was made, the delivered model is a named one."""
        record = self.estimates.record
        alias = self.name == DELIVERED and not record.selected
        return record.delivered if alias and record.delivered else self.name

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(self.estimates.record.results)

    def estimate(self, measure: Measure) -> Estimate:
        record = self.estimates.record
        if self.sample.classes is record.classes:
            return self.estimates.estimate(self.name, measure)
        return estimating.estimate(measure, self.sample, record.design, record.level)

    def curves(
        self, curve_of: Callable[[Array, Array, Array | None], C], measure: Measure = AUC
    ) -> WeightedCurves[C]:
        """They are averaged exactly as the measure is. Raises `Undefined` if there is none."""
        design = self.estimates.record.design
        parts, sample = parts_of(measure, design), scaled_for_pooling(measure, self.sample, design)
        folds = [fold for part in parts if (fold := _curve_per_class(sample.take(part), curve_of))]
        if not folds:
            raise Undefined("only one class is present" + ", in every fold" * (len(parts) > 1))
        weights = [1 / len(fold) / len(folds) for fold in folds for _ in fold]
        each = [curve for fold in folds for curve in fold]
        return WeightedCurves(each, weights, len(folds), len(parts) - len(folds))


def _against_rest(sample: Sample, code: int) -> Sample:
    score = sample.outputs.score
    outputs = Outputs(None, None if score is None else score[:, code], sample.outputs.probabilistic)
    return Sample((sample.truth == code).astype(np.intp), outputs, TWO_CLASSES, sample.weights)


def _curve_per_class(
    sample: Sample, curve_of: Callable[[Array, Array, Array | None], C]
) -> list[C]:
    score, present = sample.score, np.flatnonzero(np.bincount(sample.truth, sample.weights))
    if len(present) < 2:
        return []
    if score.ndim == 1:
        return [curve_of(sample.truth == sample.positive, score, sample.weights)]
    return [curve_of(sample.truth == code, score[:, code], sample.weights) for code in present]


def describe_curve(label: str | None, folds: int, undefined_folds: int) -> Paragraph:
    text = "The mean over the classes" if label is None else f"{label!r} against the rest"
    if folds > 1 or undefined_folds:
        text += f", averaged over {count_of(folds, 'fold')}"
    if undefined_folds:
        text += f"; {undefined_folds} more had only one class"
    return Paragraph(f"{text}.")


def lower_median(columns: list[Array]) -> Array:
    """The median without interpolation, which infinite thresholds would not survive."""
    return np.asarray(np.sort(columns, axis=0)[(len(columns) - 1) // 2])


def printed_points(count: int) -> list[int]:
    """The evenly spread positions that are printed of a long curve."""
    return sorted(set(np.linspace(0, count - 1, 11).round().astype(int).tolist()))
