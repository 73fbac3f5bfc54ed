"""What the order of the rows explains. Yesterday's value is a legitimate feature of a series."""

from functools import cached_property

import numpy as np

from heldout._checks.evidence import measures
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.measures import autocorrelation, correlation, ranks
from heldout._checks.evidence.patterns import has_thin_tails
from heldout._checks.evidence.predictors import Predictor
from heldout._checks.evidence.profile import DataProfile
from heldout._util.types import Array

MIN_ROWS, MAX_ROWS = 12, 20_000  # Fewer show no lag, and more only cost time.
MIN_EXCEPTIONS = 3  # Fewer rows that break a pattern may be slips.
MONOTONE, ONE_PERIOD = 0.99, 0.8  # Correlations with the order that leave room for such slips.
MAX_ERROR_RATIO = 1 / 3  # To beat the previous target, a column must have under this of its error.
MIN_SHIFTED = 0.2  # A lag moves more of the rows' ranks than this; a copy moves none.
MIN_DISTINCT, MIN_MATCHED = 0.8, 0.7  # Targets so varied do not recur so often by chance.


class RowOrder:
    """How the target moves along each order of the rows that may be one of time."""

    def __init__(self, profile: DataProfile) -> None:
        self._profile, self._truth, self._classes = profile, profile.rows.truth, profile.has_classes

    @cached_property
    def _time(self) -> Array | None:
        if (declared := self._profile.rows.time) is not None:
            return declared.codes
        time = None if self._profile.in_time else self._profile.time
        return time.column.values if time and time.column.kind != "text" else None

    @cached_property
    def _orders(self) -> list[Array]:
        """The first rows in each order that may be one of time: overall, and group by group."""
        rows = np.arange(len(self._truth))
        orders = [rows] if self._time is None else [rows, np.argsort(self._time, kind="stable")]
        if (groups := self._profile.groups) is not None:
            orders.append(orders[-1][np.argsort(groups[orders[-1]], kind="stable")])
        return [order[:MAX_ROWS] for order in orders]

    def _rises_along(self, order: Array) -> bool:
        return abs(correlation(ranks(self._truth[order]), np.arange(len(order)))) > MONOTONE

    @cached_property
    def _is_sample(self) -> bool:
        """Whether a target that rises through the rows would owe that to sorting, not to time."""
        if self._classes:
            return False
        if self._time is not None:
            return not self._rises_along(self._orders[1])
        return not self._profile.in_time and has_thin_tails(self._truth)

    @cached_property
    def _trend(self) -> Array | None:
        """The order of time, if the target only rises or only falls in it, as a total does."""
        order = self._orders[self._time is not None]
        return order if not self._is_sample and self._rises_along(order) else None

    @property
    def target_only_rises(self) -> bool:
        return self._trend is not None

    def both_only_rise(self, column: Feature) -> bool:
        """Two totals agree on the order of the rows, though neither was made from the other."""
        if self._trend is None:
            return False
        values = column.values[self._trend]
        values = values[~np.isnan(values)]
        steps = np.diff(values)
        if column.kind == "text":
            return bool(np.count_nonzero(steps) + 1 - len(np.unique(values)) < MIN_EXCEPTIONS)
        return bool(min(np.sum(steps > 0), np.sum(steps < 0)) < MIN_EXCEPTIONS)

    def is_one_period(self, marked: Array) -> bool:
        """Whether the marked rows stand together, in the table or in time, or in a few spells."""
        codes = marked.astype(np.intp)
        along = [] if self._is_sample and self._rises_along(self._orders[0]) else [codes]
        if self._time is not None:
            along.append(codes[np.argsort(self._time)])
        return any(autocorrelation(order, categorical=True) > ONE_PERIOD for order in along)

    def is_lag(self, predictor: Predictor) -> bool:
        """Whether the column holds the target of an earlier row, rather than that of its own."""
        values = predictor.column.values
        if predictor.form == "missing" or predictor.column in self._profile.identifiers:
            return False
        if self._classes:
            if predictor.form == "measurement":
                return False
        elif predictor.column.kind != "number":
            return False
        elif _holds_other_targets(values, self._truth):
            return True
        # An undeclared order may run backwards.
        orders = self._orders
        if self._profile.in_time:
            orders = orders[self._time is not None :]
        else:
            orders = [*orders, *(order[::-1] for order in orders)]
        return any(self._is_lag_along(values[order], self._truth[order]) for order in orders)

    def _is_lag_along(self, values: Array, truth: Array) -> bool:
        present = ~np.isnan(values)
        if present.sum() < MIN_ROWS:
            return False
        given = truth
        if self._classes:
            guess = np.where(present, measures.majority_class(values, truth), np.nan)
        else:
            # The column on the target's scale, by rank.
            guess = np.full(len(values), np.nan)
            sign = np.sign(correlation(ranks(values[present]), ranks(truth[present])))
            guess[present] = ranks(sign * values[present]) / present.sum()
            truth = ranks(truth) / len(truth)
        for lag in {1, _likeliest_lag(guess, truth)}:
            # A value that seldom changes is told from its lag only where it does.
            unequal = (np.stack([given[:-lag], given[lag:]]) != values[lag:])[:, present[lag:]]
            if not self._classes and unequal[1].sum() >= MIN_EXCEPTIONS and not unequal[0].any():
                return True
            misses = np.abs(np.stack([truth[:-lag], truth[lag:]]) - guess[lag:])[:, present[lag:]]
            earlier, own = (misses > 0 if self._classes else misses**2).sum(axis=1)
            # Ranks shift by one where the column lacks the last target, which is no lag.
            shifted = np.mean(misses[1] > 2 / len(truth)) > MIN_SHIFTED
            enough = own >= MIN_EXCEPTIONS if self._classes else shifted
            if enough and earlier < own / 2:
                return True
        return False

    def lag_predicts_as_well(self, predictor: Predictor) -> bool:
        """Whether the previous row's target is about as good a guess as this column."""
        # In a file that was sorted by the column, the previous row is no earlier one.
        resorted = predictor.column.is_sorted and self._is_sample
        for order in self._orders[resorted:]:
            truth = self._truth[order]
            if measures.is_sorted_by_target(truth, categorical=self._classes):
                continue
            scales = [truth] if self._classes else [ranks(truth), truth / np.abs(truth).max()]
            # The autocorrelation is 1 less half the mean squared step over the variance.
            error = min(1 - autocorrelation(scale, categorical=self._classes) for scale in scales)
            if (1 if self._classes else 2) * error * MAX_ERROR_RATIO < 1 - predictor.score:
                return True
        return False


def _holds_other_targets(values: Array, truth: Array) -> bool:
    """A lag in any order of the rows, where the targets are too varied to meet by chance."""
    distinct, values, own = np.unique(truth), values[:MAX_ROWS], truth[:MAX_ROWS]
    if len(distinct) < MIN_DISTINCT * len(truth):
        return False
    at = np.searchsorted(distinct, values).clip(max=len(distinct) - 1)
    return bool(np.mean((distinct[at] == values) & (values != own)) > MIN_MATCHED)


def _likeliest_lag(guess: Array, truth: Array) -> int:
    """Where the changes of the two line up best, such as 7 rows back, or one row for each store."""
    size = len(truth)
    first, second = (np.fft.rfft(np.nan_to_num(np.diff(v)), 2 * size) for v in (guess, truth))
    return int(np.argmax(np.fft.irfft(first * second.conj())[1 : size // 2])) + 1
