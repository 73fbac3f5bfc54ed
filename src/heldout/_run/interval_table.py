"""Models by metrics, with a confidence interval in every cell, as a paper prints them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from heldout._render.summary import Summary
from heldout._run.estimates import RunEstimates
from heldout._run.record import BASELINE
from heldout._util.errors import InputError
from heldout.metrics._custom import Metric
from heldout.stats import Estimate

# Beyond these, a column is easier to read in scientific notation.
_MAX_PLACES, _MAX_FIXED = 7, 1e10
_WHOLE = ("display.max_columns", None, "display.max_colwidth", None)


class IntervalTable(Summary):
    """Its cells are wide: pandas would hide the middle columns, and cut off an upper bound."""

    def __repr__(self) -> str:
        with pd.option_context(*_WHOLE):
            return super().__repr__()

    def _repr_html_(self) -> Any:
        with pd.option_context(*_WHOLE):
            return super()._repr_html_()


def interval_table(
    estimates: RunEstimates, metrics: str | Metric | Iterable[str | Metric] | None
) -> pd.DataFrame:
    record = estimates.record
    if metrics is None:
        metrics = [record.measure.name, *estimates.measures]
    listed = [metrics] if isinstance(metrics, str) or not isinstance(metrics, Iterable) else metrics
    measures = {measure.name: measure for measure in map(estimates.measure, listed)}
    if not measures:
        raise InputError(f"name at least one metric, as in metrics=[{record.measure.name!r}].")
    columns = {}
    for title, measure in measures.items():
        found = {name: estimates.estimate(name, measure) for name in record.names}
        own = [estimate for name, estimate in found.items() if name != BASELINE]
        columns[title] = _cells(list(found.values()), _places(own) or _places(found.values()))
    return IntervalTable(columns, index=pd.Index(record.names, name="model"), dtype=object)


def _places(estimates: Iterable[Estimate]) -> list[int]:
    """The decimal places that show two digits of each interval's width."""
    widths = (e.high - e.low for e in estimates if e.low is not None and e.high is not None)
    return [1 - math.floor(math.log10(width)) for width in widths if 0 < width < math.inf]


def _cells(estimates: Sequence[Estimate], wanted: list[int]) -> list[str]:
    """All in the digits that the narrowest interval needs, or else the largest value's first 3."""
    sizes = [abs(e.value) for e in estimates if e.value and math.isfinite(e.value)]
    exponent = math.floor(math.log10(max(sizes, default=1)))
    places = max(wanted, default=2 - exponent)
    is_small = places > _MAX_PLACES and exponent < 0
    is_fixed = not is_small and max(sizes, default=1) < _MAX_FIXED

    def text(value: float) -> str:
        if is_fixed or not math.isfinite(value):
            return f"{round(value, places) + 0.0:,.{max(places, 0)}f}"
        return f"{value / 10.0**exponent:.{min(max(exponent + places, 0), 15)}f}e{exponent}"

    def cell(estimate: Estimate) -> str:
        if estimate.value is None:
            return "n/a"
        if estimate.low is None or estimate.high is None:
            return f"{text(estimate.value)} (n/a)"
        exact = estimate.method == "exact"
        interval = "exact" if exact else f"{text(estimate.low)} to {text(estimate.high)}"
        return f"{text(estimate.value)} ({interval})"

    return [cell(estimate) for estimate in estimates]
