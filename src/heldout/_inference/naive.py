"""The forecaster's baselines: each series' latest training value, or that of a season earlier."""

from functools import cached_property

import numpy as np

from heldout._data.history import NONE, History, season_of
from heldout._data.outputs import Outputs, join_outputs
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._util.types import Array


def describe_naive(rows: Rows) -> str:
    """To follow "predicts"."""
    whose = "the" if rows.series is None else "each series'"
    text = f"{whose} latest training {'value' if rows.classes is None else 'class'}"
    if (season := season_of(rows)) is None:
        return text
    spans = f"a whole number of {season.unit}s" if season.count == 1 else None
    return f"{text} that lies {spans or f'a multiple of {season.words}'} earlier"


class NaiveForecast:
    """It is the same in every metric, and sees each split's training rows alone."""

    def __init__(self, design: Design) -> None:
        self._design, self._rows, self._history = design, design.rows, History(design.rows)

    @cached_property
    def _cells(self) -> list[Array]:
        return [self._history.latest(split.train, split.test) for split in self._design.splits]

    def without_history(self) -> list[tuple[Split, Array]]:
        """The test rows that cannot be forecast, in each split that has some."""
        pairs = zip(self._design.splits, self._cells, strict=True)
        return [(split, split.test[own == NONE]) for split, own in pairs if NONE in own]

    def outputs(self) -> Outputs:
        """For the design's observations, which must all have a history."""
        pairs = zip(self._design.splits, self._cells, strict=True)
        return join_outputs([self._forecast(split.train, split.test, own) for split, own in pairs])

    def in_sample(self, split: Split) -> tuple[Array, Outputs]:
        """The training rows that have earlier ones, with their forecasts."""
        cells = self._history.latest(train := split.train, train)
        rows = train[cells != NONE]
        return rows, self._forecast(train, rows, cells[cells != NONE])

    def _forecast(self, train: Array, wanted: Array, cells: Array) -> Outputs:
        assert NONE not in cells
        values = self._history.values(train)
        if (classes := self._rows.classes) is None:
            return Outputs(values[cells])
        following = self._following(train, values, self._history.leads(cells, wanted))
        scores = following if classes.positive is None else following[:, classes.positive]
        return Outputs(values[cells], scores[values[cells]], True)

    def _following(self, train: Array, values: Array, leads: Array) -> Array:
        """How often each class followed each on the training rows, as far ahead as is forecast.

        Certainty in the latest class would have a log loss that any model beats.
        """
        assert self._rows.classes is not None
        count, truth = len(self._rows.classes), self._rows.truth[train]
        lead = np.random.default_rng(0).choice(leads, len(train)) if len(leads) else 1
        cells = self._history.latest(train, train, lead)
        pairs = (values[cells] * count + truth)[cells != NONE]
        counts = np.bincount(pairs, minlength=count**2).reshape(count, count)
        # One more row, of the class proportions, for a class that was seldom the latest.
        smoothed = counts + np.bincount(truth, minlength=count) / len(train)
        return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))
