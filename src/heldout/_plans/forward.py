"""Splits that train on the past and test on what follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from numbers import Number

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.rows import Rows
from heldout._data.spans import Span, parse_span
from heldout._data.split import Split
from heldout._plans.plan import Plan
from heldout._plans.timeline import Length, Timeline, in_words
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError
from heldout._util.text import count_of, join_words
from heldout._util.types import Array


def forward(
    k: int = 8,
    *,
    gap: int | str | timedelta = 0,
    window: int | str | timedelta | None = None,
    horizon: int | str | timedelta | None = None,
) -> Plan:
    """Test `k` successive periods, each on a model of the rows before it.

    Rows of one time are tested together, and no group is on both sides. Without a time, row order
    is the time. Each length is a number of rows, or a span such as "12h", "7D", "2W", "3M" or
    "1Y". Days and months are those of the data's own time zone.

    Args:
        k: The number of test periods.
        gap: What is left out of the training rows, just before each test period.
        window: How much to train on, ending where the gap begins; by default all earlier rows.
            The delivered model trains on the window that ends with the data.
        horizon: The length of a test period; the last one ends with the data. By default the
            rows are cut into k + 1 equal blocks, and all but the first are tested.
    """
    return Forward(
        whole_number(k, "the number of folds", least=1),
        as_length(gap, "the gap", least=0),
        None if window is None else as_length(window, "the window", least=1),
        None if horizon is None else as_length(horizon, "the horizon", least=1),
    )


def as_length(value: object, name: str, *, least: int) -> Length:
    # NumPy counts its timedelta among the integers.
    if value is None or (isinstance(value, Number) and not isinstance(value, np.timedelta64)):
        return whole_number(value, name, least=least)
    span = parse_span(value, name)
    if least and not span:
        raise InputError(f"{name} is {span.words}, which holds no rows. Use a longer span.")
    return span or 0


@dataclass(frozen=True, repr=False)
class Forward(Plan):
    """Forward chaining: `k` test periods, each with an expanding or a rolling training window."""

    k: int
    gap: Length = 0
    # A plan that was pickled without these finds them on the class.
    window: Length | None = None
    horizon: Length | None = None

    def __repr__(self) -> str:
        lengths = {"gap": self.gap, "window": self.window, "horizon": self.horizon}
        given = (f"{name}={own!r}" for name, own in lengths.items() if own is not None)
        return f"Forward(k={self.k}, {', '.join(given)})"

    def _splits(self, data: Dataset, seed: int) -> list[Split]:
        check_dates(self, data.rows)
        size = len(data)
        timeline = Timeline(data.rows)
        if self.horizon is None:
            cuts = timeline.cuts(size - size // (self.k + 1) * np.arange(self.k, 0, -1))
        else:
            cuts = timeline.periods(self.k, self.horizon)
        return [
            timeline.split(fold, start, stop, self.gap, self.window)
            for fold, (start, stop) in enumerate(pairwise([*cuts, size]))
        ]

    def _describe(self, rows: Rows, splits: Sequence[Split]) -> str:
        text, window = f"{count_of(self.k, 'forward split')} in time", None
        if self.horizon is not None:
            # Rows of one time stay together.
            exact = bool(splits) and all(len(split.test) == self.horizon for split in splits)
            about = "" if exact or isinstance(self.horizon, Span) else "about "
            text += f", {'each ' * (self.k > 1)}testing {about}{in_words(self.horizon)}"
        if self.window is not None:
            window = "up to " * _may_lack_history(rows, splits) + in_words(self.window)
        return text + time_suffix(rows, self.gap, window)

    @property
    def _gap(self) -> Length:
        return self.gap


def _may_lack_history(rows: Rows, splits: Sequence[Split]) -> bool:
    """Whether the first window reaches back to the start of the data, and so may not be full."""
    time = np.arange(len(rows)) if rows.time is None else rows.time.codes
    return not splits or bool(time[splits[0].train].min() == time.min())


def time_suffix(rows: Rows, gap: Length, window: str | None = None) -> str:
    """Which earlier rows are not trained on, as the end of a description."""
    parts = [f"a gap of {in_words(gap)}"] if gap else []
    parts += [f"a training window of {window}"] if window else []
    text = f", with {join_words(parts)}" if parts else ""
    return text + ("" if rows.groups is None else ", no group on both sides")


def horizon_of(plan: Plan | None) -> Length | None:
    return plan.horizon if isinstance(plan, Forward) else None


def window_of(plan: Plan | None) -> Length | None:
    return plan.window if isinstance(plan, Forward) else None


def needs_dates(plan: object) -> bool:
    lengths = (plan.gap, plan.window, plan.horizon) if isinstance(plan, Forward) else ()
    return any(isinstance(length, Span) for length in lengths)


def check_dates(plan: Plan | None, rows: Rows) -> None:
    """Refuse a span that these rows' time cannot measure."""
    for name in ("gap", "window", "horizon"):
        if isinstance(length := getattr(plan, name, None), Span):
            length.require_dates(rows.time, f"a {name}", "use a number of rows")


def latest_window(plan: Plan | None, rows: Rows) -> Array | None:
    """The rows that a model for the future trains on under this plan. None means all of them."""
    if (window := window_of(plan)) is None:
        return None
    latest = Timeline(rows).latest(window)
    return latest if len(latest) < len(rows) else None
