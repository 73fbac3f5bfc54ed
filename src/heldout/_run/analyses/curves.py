"""What a classifier's curves share: their two-class problems, their table and their plot."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference import estimating
from heldout._inference.design import NO_VARIANCE, Design
from heldout._inference.values import parts_of, scaled_for_pooling
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.result import Result
from heldout._render.style import (
    GREY,
    Colour,
    chosen_colour,
    chosen_label,
    distinct_labels,
    model_styles,
    new_axes,
    plain_label,
)
from heldout._run.estimates import RunEstimates
from heldout._run.record import DELIVERED
from heldout._util.errors import InputError
from heldout._util.text import count_of
from heldout._util.types import Array, Axes
from heldout.metrics._measure import Measure
from heldout.metrics._ranking import AUC, AVERAGE_PRECISION, TWO_CLASSES
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import Estimate

C = TypeVar("C")
# What a model without skill, or with perfect calibration, would draw.
REFERENCE_LINE: dict[str, Any] = {"color": GREY, "linewidth": 1.2, "linestyle": ":"}
# More points than pixels only make a report larger.
_MAX_POINTS = 2000


@dataclass(frozen=True, eq=False)
class Curve(Result):
    """One model's curve. Where it has none, its arrays are empty and `reason` says why."""

    _title: ClassVar[str]
    model: str
    reason: str | None = field(default=None, kw_only=True)
    _models: tuple[str, ...] = field(kw_only=True)

    def _point_blocks(self) -> Sequence[Block]:
        raise NotImplementedError

    def _blocks(self) -> Sequence[Block]:
        if self.reason is not None:
            return [Paragraph(f"{self.model} has no {self._title}: {self.reason}.")]
        return self._point_blocks()

    def _write_reason(self, ax: Axes) -> Axes:
        text = textwrap.fill(f"{plain_label(self.model)}: {self.reason}", 60)
        height = 0.9 - 0.08 * len(ax.texts)
        ax.text(0.03, height, text, transform=ax.transAxes, color=GREY, fontsize="small")
        return ax


@dataclass(frozen=True, eq=False)
class MeanCurve(Curve):
    """A curve that may be a mean over folds, and with no `label` over the classes."""

    label: str | None
    folds: int = field(default=0, kw_only=True)
    undefined_folds: int = field(default=0, kw_only=True)
    # Whether `folds` counts training seeds.
    _of_seeds: bool = field(default=False, kw_only=True)

    def _table(self, area: str, header: list[str], rows: list[list[str]], size: int) -> list[Block]:
        """Some of the points, under what the curve is a mean of."""
        text = f"{self.label!r} against the rest"
        if self.label is None:
            # It has neither thresholds nor a band.
            text, header, rows = "The mean over the classes", header[1:3], [r[1:3] for r in rows]
        if self.folds > 1 or self.undefined_folds:
            text += f", averaged over {count_of(self.folds, 'seed' if self._of_seeds else 'fold')}"
        if self.undefined_folds:
            text += f"; {self.undefined_folds} more had only one class"
        lines = [f"The {self._title} of {self.model} has {area}.", f"{text}."]
        lines.append(f"{len(rows)} of its {size:,} points:")
        return [[Paragraph(line) for line in lines], TextTable(header, rows, text_columns=0)]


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

    @property
    def design(self) -> Design:
        return self.estimates.design_of(self.name)

    @property
    def on_training_rows(self) -> tuple[Sample, Sample] | None:
        """The folds' models' and the final model's scores for the same rows, where both exist."""
        record = self.estimates.record
        own = record.results.get((record.delivered or "") if self.name == DELIVERED else self.name)
        folds, final = (
            own and own.in_sample_outputs,
            own and own.final and own.final.in_sample_outputs,
        )
        if record.in_sample_design is None or record.has_test_set or not folds or not final:
            return None
        first, second = map(record.in_sample_design.sample, (folds, final))
        if self.sample.classes is record.classes:
            return first, second
        assert record.classes is not None
        code = record.classes.names.index(self.label)
        return _against_rest(first, code), _against_rest(second, code)

    def one_label(self, title: str) -> str:
        """For a curve that has no mean over the classes."""
        if self.label is None:
            assert self.sample.classes is not None
            raise InputError(
                f"a {title} is of one class against the rest. Name it, as in "
                f"label={self.sample.classes.names[0]!r}."
            )
        return self.label

    def estimate(self, measure: Measure) -> Estimate:
        record = self.estimates.record
        if self.sample.classes is record.classes:
            return self.estimates.estimate(self.name, measure)
        return estimating.estimate(measure, self.sample, self.design, record.level)

    def curves(
        self, curve_of: Callable[[Array, Array, Array | None], C], measure: Measure = AUC
    ) -> WeightedCurves[C]:
        """A curve for each class that is present, in each fold."""
        return self.weighted(lambda sample: curve_per_class(sample, curve_of), measure)

    def weighted(
        self, curves_of: Callable[[Sample], list[C]], measure: Measure = AUC
    ) -> WeightedCurves[C]:
        """They are averaged exactly as the measure is. Raises `Undefined` if there is none."""
        design = self.estimates.record.design_of(self.name)
        parts, sample = parts_of(measure, design), scaled_for_pooling(measure, self.sample, design)
        folds = [fold for part in parts if (fold := curves_of(sample.take(part)))]
        if not folds:
            raise Undefined("only one class is present" + ", in every fold" * (len(parts) > 1))
        weights = [1 / len(fold) / len(folds) for fold in folds for _ in fold]
        each = [curve for fold in folds for curve in fold]
        return WeightedCurves(each, weights, len(folds), len(parts) - len(folds))


def _against_rest(sample: Sample, code: int) -> Sample:
    score = sample.outputs.score
    outputs = Outputs(None, None if score is None else score[:, code], sample.outputs.probabilistic)
    return Sample((sample.truth == code).astype(np.intp), outputs, TWO_CLASSES, sample.weights)


def curve_per_class(sample: Sample, curve_of: Callable[[Array, Array, Array | None], C]) -> list[C]:
    score, present = sample.score, np.flatnonzero(np.bincount(sample.truth, sample.weights))
    if len(present) < 2:
        return []
    if score.ndim == 1:
        return [curve_of(sample.truth == sample.positive, score, sample.weights)]
    return [curve_of(sample.truth == code, score[:, code], sample.weights) for code in present]


def effective_size(design: Design, among: Array, contributions: Array | None) -> float:
    """How many independent rows these count as. `contributions` are influence values."""
    size = design.size(among)
    if contributions is not None:
        by_row = design.row_variance(contributions * among)
        by_unit = design.variance(contributions * among)
        design_effect = by_unit / by_row if by_row > NO_VARIANCE else np.inf
        size = max(size / max(design_effect, 1), min(size, design.unit_count(among)))
    return size / design.variance_inflation


def wilson_distances(rate: Array, size: float | Array, z: float) -> tuple[Array, Array]:
    """From each rate down and up to its Wilson bounds."""
    shrinkage = z * z / size
    shift = shrinkage * (0.5 - rate) / (1 + shrinkage)
    half = np.sqrt(shrinkage * rate * (1 - rate) + shrinkage * shrinkage / 4) / (1 + shrinkage)
    return np.maximum(half - shift, 0), np.maximum(half + shift, 0)


def lower_median(columns: list[Array]) -> Array:
    """The median without interpolation, which infinite thresholds would not survive."""
    return np.asarray(np.sort(columns, axis=0)[(len(columns) - 1) // 2])


def printed_points(count: int) -> list[int]:
    """The evenly spread positions that are printed of a long curve."""
    return sorted(set(np.linspace(0, count - 1, 11).round().astype(int).tolist()))


def line_style(
    model: str,
    models: Sequence[str],
    remark: str | None = None,
    *,
    marker: bool = False,
    color: Colour | None = None,
    label: str | None = None,
) -> dict[str, Any]:
    """`models` are all of the run's, so that each keeps its colour in every plot.

    `color` and `label` are those that were passed to the plot.
    """
    names = [*dict.fromkeys([*models, model])]
    text = distinct_labels(names, 22)[names.index(model)] + (f" ({remark})" if remark else "")
    style: dict[str, Any] = model_styles(models)[model] | ({} if marker else {"marker": None})
    style["color"] = chosen_colour(color, style["color"])
    return style | {"label": text if label is None else chosen_label(label)}


def unit_square(ax: Axes | None, x: str, y: str, *, diagonal: bool = True) -> Axes:
    ax = new_axes(ax, (6.4, 4.6))
    if diagonal and not ax.lines:
        ax.plot([0, 1], [0, 1], **REFERENCE_LINE)
    ax.set(xlabel=x, ylabel=y, xlim=(-0.015, 1.015), ylim=(-0.015, 1.015))
    return ax


def thinned(x: Array, y: Array, *more: Array) -> list[Array]:
    """The points that draw the same line: the first and the last in each tiny cell."""
    if len(x) <= _MAX_POINTS:
        return [x, y, *more]
    cells = [np.floor((v - v.min()) / (np.ptp(v) or 1) * _MAX_POINTS / 2) for v in (x, y)]
    moves = np.any(np.diff(cells) != 0, axis=0)
    kept = np.append(True, moves) | np.append(moves, True)
    return [values[kept] for values in (x, y, *more)]
