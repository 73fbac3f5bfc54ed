"""MASE: each error over its series' naive error on the training rows (Hyndman and Koehler 2006)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from heldout._data.classes import label_text
from heldout._data.history import naive_errors, season_of, series_codes
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._util.types import Array
from heldout.metrics._measure import Measure, mean_loss
from heldout.metrics._sample import Sample, Scales, Undefined

NEEDS_HISTORY = "it scales errors by the training rows in order of time, and there are none"


def _scaled_errors(sample: Sample) -> Array:
    if sample.scales is None:
        raise Undefined(NEEDS_HISTORY)
    return np.asarray(np.abs(sample.truth - sample.prediction) / sample.scales.values)


MASE = mean_loss("mase", _scaled_errors)


def is_mase(measure: Measure | None) -> bool:
    return measure is not None and measure.name == MASE.name and not measure.custom


def has_scales(rows: Rows) -> bool:
    return rows.time is not None and rows.classes is None


class SplitScales:
    """The scale of every series in each split, worked out when MASE first asks for it."""

    def __init__(self, rows: Rows, splits: Sequence[Split]) -> None:
        self._rows = rows
        self._splits = {(split.repeat, split.fold): split for split in splits}
        self._known: dict[Split, Array] = {}

    def of(self, splits: Sequence[Split]) -> Scales | None:
        """For the test rows of these splits, or of others that are numbered as they are."""
        return Scales(partial(self._values, splits)) if has_scales(self._rows) else None

    def _values(self, splits: Sequence[Split]) -> Array:
        series, parts = series_codes(self._rows), []
        for tested in splits:
            if (split := self._splits[tested.repeat, tested.fold]) not in self._known:
                self._known[split] = naive_errors(self._rows.take(split.train))
            parts.append(scales := self._known[split][series[tested.test]])
            if not (usable := scales > 0).all():
                first = int(np.argmin(usable))
                raise Undefined(self._why(split, int(tested.test[first]), scales[first]))
        return np.concatenate(parts)

    def _why(self, split: Split, row: int, scale: float) -> str:
        series, season = self._rows.series, season_of(self._rows)
        whose = "the target"
        if series is not None:
            whose = f"the series {label_text(series.values[series.codes[row]])!r}"
        if scale == 0:
            lack = "never changes" + (f" over {season.words}" if season else "")
        else:
            lack = f"has no two values a multiple of {season.words} apart" if season else ""
            lack = lack or "has fewer than two times"
        where = f" of fold {split.fold}" * (len(self._splits) > 1)
        return f"{whose} {lack} in the training rows{where}, so its errors have no scale"


def scales_for_choosing(rows: Rows, train: Array, tested: Rows) -> Scales | None:
    """Where only an order of predictions is wanted. A series without a scale counts for nothing."""
    return Scales(partial(_or_infinite, rows, train, tested)) if has_scales(rows) else None


def _or_infinite(rows: Rows, train: Array, tested: Rows) -> Array:
    scales = naive_errors(rows.take(train))[series_codes(tested)]
    if not (scales > 0).any():
        raise Undefined("no series has a scale in the training rows")
    return np.where(scales > 0, scales, np.inf)


def best_for_mase(rows: Rows) -> float | None:
    """The constant that does best on these training rows, if any of them has a scale."""
    if not has_scales(rows):
        return None
    scales = naive_errors(rows)[series_codes(rows)]
    weights = (1 if rows.weights is None else rows.weights) / np.where(scales > 0, scales, np.inf)
    if not weights.any():
        return None
    return float(np.quantile(rows.truth, 0.5, weights=weights, method="inverted_cdf"))
