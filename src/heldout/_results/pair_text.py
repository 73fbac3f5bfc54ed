"""What a verdict says of one model against the others."""

from collections.abc import Callable, Sequence

from heldout._inference.power import units_for
from heldout._inference.seeds import Uncertainty
from heldout._results.verdict import is_better
from heldout._util.text import count_of, format_number, join_words, shorten
from heldout.stats import Comparison

# More names than this would bury the sentence that lists them.
MAX_NAMES = 5
_POWER = 0.8
# A difference that needs more than this many times the data is too small to chase.
_MAX_TIMES = 100


def named(names: Sequence[str], last: str = "and") -> str:
    shown = [shorten(name, 40) for name in names]
    if len(names) > MAX_NAMES:
        shown[MAX_NAMES - 1 :] = [f"{len(names) - MAX_NAMES + 1} others"]
    return join_words(shown, last)


def against_others(
    pairs: Sequence[Comparison],
    higher_is_better: bool,
    uncertainty: Callable[[Comparison], Uncertainty | None],
    unit: str,
    family: int,
) -> list[str]:
    """Every pair has the same `a`. `family` counts the tests that Holm's correction allowed for."""
    tested = [(c, is_better(c, higher_is_better)) for c in pairs if c.p_value is not None]
    sentences = []
    if beaten := [c.b for c, better in tested if better]:
        sentences.append(f"It is better than {named(beaten)}.")
    if ahead := [c.b for c, better in tested if better is False]:
        sentences.append(f"On the test rows, though, {named(ahead)} did better.")
    if alike := [c for c, better in tested if better is None]:
        gap = max(max(abs(c.low or 0), abs(c.high or 0)) for c in alike)
        limit = f"; the difference could be up to {format_number(gap, gap)}" if gap else ""
        names = named([c.b for c in alike], "or")
        sentences.append(f"It does not differ significantly from {names}{limit}.")
        closest = min(alike, key=lambda pair: abs(pair.difference or 0))
        sentences += _more_data(closest, uncertainty(closest), unit, family, several=len(alike) > 1)
    return sentences


def _more_data(
    pair: Comparison, now: Uncertainty | None, unit: str, family: int, *, several: bool
) -> list[str]:
    if now is None or not pair.difference:
        return []
    settle = "would settle " + (f"the gap to {shorten(pair.b, 40)}." if several else "it.")
    if now.units < 2 or not now.variance:
        return [f"More seeds {settle}"] if now.seeds.between else []
    units = units_for(now, pair.difference, _POWER, pair.level)
    if units is not None and units <= now.units:
        # Only the correction for the other pairs stands in the way.
        units = units_for(now, pair.difference, _POWER, 1 - (1 - pair.level) / family)
    if units is not None and units <= now.units:
        return []
    if units is not None and units <= _MAX_TIMES * now.units:
        return [f"About {count_of(round(units, 2 - len(str(units))), unit)} {settle}"]
    if units is None and now.seeds.own:
        return [f"Only more seeds {settle}"]
    return [f"Not even {_MAX_TIMES} times the {unit}s {settle}"]
