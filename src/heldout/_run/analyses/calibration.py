"""Whether probabilities mean what they say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from heldout._data.outputs import Outputs
from heldout._inference import estimating
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.result import Result
from heldout._run.analyses.one_vs_rest import OneVsRest
from heldout._run.plots import classifier_curves
from heldout._util.arguments import whole_number
from heldout._util.text import format_level
from heldout._util.types import Array
from heldout.metrics._confusion import PRECISION
from heldout.metrics._ranking import TWO_CLASSES
from heldout.metrics._sample import Sample, Undefined

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = ("predicted", "observed", "low", "high", "rows")


@dataclass(frozen=True, eq=False)
class Calibration(Result):
    """Bins of about equal weight: the mean probability, and the share that came true.

    With no `label`, the probability is that of each row's likeliest class. `error` is the mean
    gap between the two. Chance alone keeps it above 0, so judge a gap by its bin's interval.
    """

    model: str
    label: str | None
    level: float
    predicted: Array
    observed: Array
    low: Array
    high: Array
    rows: Array
    error: float | None = None
    reason: str | None = None
    _models: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: getattr(self, name) for name in _COLUMNS})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Pass the axes of another model's curve to draw both together."""
        line = classifier_curves.Line(self.model, self._models, self.predicted, self.observed)
        bounds = (self.low, self.high)
        return classifier_curves.draw_calibration(ax, line, bounds, self.label, self.reason)

    def _blocks(self) -> Sequence[Block]:
        if self.reason is not None:
            return [Paragraph(f"{self.model} has no calibration curve: {self.reason}.")]
        of = "its likeliest class" if self.label is None else repr(self.label)
        rows = [
            [f"{said:.3f}", f"{seen:.3f}", f"{low:.3f} to {high:.3f}", f"{count:,.0f}"]
            for said, seen, low, high, count in self.to_frame().to_numpy()
        ]
        header = ["predicted", "observed", f"{format_level(self.level)} interval", "rows"]
        return [
            Paragraph(f"Calibration of {self.model} for {of}: the mean gap is {self.error:.3f}."),
            TextTable(header, rows, text_columns=0),
        ]


def calibration_of(one_vs_rest: OneVsRest, bins: int) -> Calibration:
    bins, record = whole_number(bins, "the number of bins", least=1), one_vs_rest.estimates.record
    result = Calibration(one_vs_rest.model, one_vs_rest.label, record.level, *[np.empty(0)] * 5)  # type: ignore[arg-type]
    result = replace(result, _models=tuple(record.results))
    try:
        said, happened = _claims(one_vs_rest.sample)
    except Undefined as reason:
        return replace(result, reason=str(reason))
    weight, design = one_vs_rest.sample.weight, record.design
    place = _bins(said, weight, bins)
    sizes, lines = np.bincount(place, weight), []
    for i in np.flatnonzero(sizes):
        # The share that came true in a bin is the precision of calling that bin's rows.
        inside = place == i
        calls = Sample(
            happened, Outputs(inside.astype(np.intp)), TWO_CLASSES, one_vs_rest.sample.weights
        )
        seen = estimating.estimate(PRECISION, calls, design, record.level)
        mean = np.average(said[inside], weights=weight[inside])
        lines.append((mean, seen.value, seen.low, seen.high, design.once @ (inside & (weight > 0))))
    columns = dict(zip(_COLUMNS, np.array(lines, dtype=float).T, strict=True))
    gaps = np.abs(columns["predicted"] - columns["observed"])
    return replace(result, **columns, error=float(np.average(gaps, weights=sizes[sizes > 0])))


def _claims(sample: Sample) -> tuple[Array, Array]:
    p = sample.probability
    if p.ndim == 1:
        return p, (sample.truth == sample.positive).astype(np.intp)
    return p.max(axis=1), (p.argmax(axis=1) == sample.truth).astype(np.intp)


def _bins(said: Array, weight: Array, count: int) -> Array:
    """Equal probabilities share a bin, so the order of the rows never matters."""
    inverse = np.unique(said, return_inverse=True)[1]
    sizes = np.bincount(inverse, weight)
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    return np.asarray(np.minimum(middles * count + 1e-9, count - 1).astype(np.intp)[inverse])
