"""test-drift: feature columns that are distributed differently in a separate test set."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from heldout._checks.evidence import binned_shift
from heldout._checks.evidence.drift import MIN_PSI, NEW, OTHER, DriftSearch, Move
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding
from heldout._data.classes import label_text
from heldout._util.text import count_of, format_number, format_proportion, join_words, shorten
from heldout._util.types import Array, Json

CODE = "test-drift"
# The message describes a few columns and names a few more. The evidence describes more of them.
MAX_DESCRIBED, MAX_NAMED, MAX_IN_EVIDENCE = 3, 8, 50
# A kind of change names a move if it accounts for this part of the stability index.
MIN_PART = 1 / 3
# A shift also takes the ranks away from their middle, so it counts as one unless that is far more.
_SPREAD_OVER_LOCATION = 1.5
_MIDDLE = (0.1, 0.9)


class Change(NamedTuple):
    """How a column moved: a statistic, and its value in the training rows and in the test set."""

    kind: str
    statistic: str
    values: list[Any]
    texts: list[str]


def check(profile: DataProfile) -> Iterator[Finding]:
    if (test := profile.context.test) is None:
        return
    search = DriftSearch(profile, test)
    if not (moves := search.moves()):
        return
    changes = [(move, _change(move, search)) for move in moves[:MAX_IN_EVIDENCE]]
    sentences = [
        f"The test set differs from the training rows in {len(moves):,} of "
        f"{count_of(search.width, 'column')}{', judged by a sample of rows' * search.is_sample}.",
        *(
            f"In {_name(move)}, {change.statistic} went from {' to '.join(change.texts)}."
            for move, change in changes[:MAX_DESCRIBED]
        ),
    ]
    if others := [_name(move) for move in moves[MAX_DESCRIBED:MAX_NAMED]]:
        others += [f"{len(moves) - MAX_NAMED:,} more"] * (len(moves) > MAX_NAMED)
        sentences.append(f"{join_words(others)} also moved.")
    sentences.append(
        "Check that both sets were recorded alike, in the same units and spellings. If the change "
        "is real, the estimate holds for data like the test set. Training on such rows may help."
    )
    evidence = {"min_psi": MIN_PSI, "moves": [_facts(*pair) for pair in changes]}
    columns = tuple(move.column.name for move in moves)
    yield Finding(CODE, "warning", " ".join(sentences), columns, evidence)


def _name(move: Move) -> str:
    label = shorten(repr(move.column.label), 40)
    return label if isinstance(move.column.label, str) else f"column {label}"


def _facts(move: Move, change: Change) -> Json:
    facts = {"column": move.column.name, "change": change.kind, "statistic": change.statistic}
    facts |= dict(zip(("training", "test"), change.values, strict=True))
    return facts | {"psi": move.psi, "p_adjusted": move.p_adjusted}


def _change(move: Move, search: DriftSearch) -> Change:
    terms, values = binned_shift.stability_terms(move.counts), move.column.values
    if terms[-1] >= MIN_PART * move.psi or not move.counts[:, :-1].sum(axis=1).all():
        return _share("missing", "missing values", np.isnan(values), search)
    if move.column.kind == "text":
        return _of_categories(move, terms, search)
    if len(move.column.sizes) > 2 and (change := _location_or_spread(move, search)):
        return change
    # Of two values, the higher one is usually the event.
    shown = int(terms[:-1].argmax())
    if len(move.column.sizes) <= 2:
        shown = int(move.bins[np.nanargmax(values)])
    within = move.bins == shown
    _, (low, high) = _in_units(move, [values[within].min(), values[within].max()])
    what = f"the value {low}" if low == high else f"values between {low} and {high}"
    return _share("shares" if low == high else "shape", what, within, search)


def _share(kind: str, what: str, among: Array, search: DriftSearch) -> Change:
    pairs = zip(search.sides, search.halves, strict=True)
    shares = [float(np.average(among[half], weights=side.weights)) for side, half in pairs]
    return Change(kind, f"the share of {what}", shares, [format_proportion(s) for s in shares])


def _of_categories(move: Move, terms: Array, search: DriftSearch) -> Change:
    def commonest(among: Array) -> tuple[int, str]:
        code = int(np.bincount(move.column.values[among].astype(int)).argmax())
        return code, repr(shorten(label_text(move.categories[code]), 30))

    shares = binned_shift.shares_of(move.counts)
    if terms[NEW] >= MIN_PART * move.psi and shares[1, NEW] > shares[0, NEW]:
        new = move.bins == NEW
        new[search.halves[0]] = False
        return _share("new-categories", f"new categories such as {commonest(new)[1]}", new, search)
    within = move.bins == (shown := int(np.abs(shares[1] - shares[0])[:-1].argmax()))
    code, name = commonest(within)
    if shown >= OTHER:
        return _share("shares", f"rare categories such as {name}", within, search)
    return _share("shares", name, move.column.values == code, search)


def _location_or_spread(move: Move, search: DriftSearch) -> Change | None:
    counts = move.counts[None]
    scores = binned_shift.contrasts(counts, ordered=True)
    location, spread = binned_shift.standardised_differences(counts, scores)[0, -2:]
    # The index is about the sum of such squares, until the two sides hardly overlap.
    if max(location, spread) ** 2 < MIN_PART * min(move.psi, 1):
        return None
    if spread > _SPREAD_OVER_LOCATION * location:
        ends = _quantiles(move, search, _MIDDLE)
        (a, b, c, d), texts = _in_units(move, ends.ravel())
        ranges = [f"({texts[i]} to {texts[i + 1]})" for i in (0, 2)]
        change = Change("spread", "the middle 80% of the values", [[a, b], [c, d]], ranges)
    else:
        change = Change("location", "the median", *_in_units(move, _quantiles(move, search, 0.5)))
    # Where many rows share a value, the quantiles may stay where they were.
    return change if change.texts[0] != change.texts[1] else None


def _quantiles(move: Move, search: DriftSearch, at: Any) -> Array:
    found = []
    for side, half in zip(search.sides, search.halves, strict=True):
        values = move.column.values[half]
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        below = np.cumsum(side.weights[order])
        found.append(values[order][np.searchsorted(below, np.multiply(at, below[-1]))])
    return np.array(found)


def _in_units(move: Move, numbers: Any) -> tuple[list[Any], list[str]]:
    """As JSON values, and as texts with enough digits to tell them apart."""
    if move.column.kind == "date":
        moments = (np.asarray(numbers) * 86_400).round().astype("M8[s]")
        unit = "D" if np.ptp(numbers) >= 1 or not (moments.view(np.int64) % 86_400).any() else "m"
        texts = moments.astype(f"M8[{unit}]").astype(str).tolist()
        return texts, texts
    values, gaps = np.asarray(numbers).tolist(), np.diff(np.unique(numbers))
    width = float(gaps.max()) if len(gaps) else None
    whole = move.column.is_discrete
    texts = [label_text(v) if whole else format_number(v, width) for v in values]
    return values, [text + " days" * move.in_days for text in texts]
