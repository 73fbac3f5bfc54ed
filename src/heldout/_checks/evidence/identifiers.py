"""Columns that identify single rows, or groups of rows such as patients or customers."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import special

from heldout._checks.evidence import measures, names
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.measures import ALPHA, MIN_SAMPLE, MOST, NEARLY_ALL, SMOOTH, ranks
from heldout._data.rows import Rows
from heldout._util.types import Array

MIN_ROWS = 20  # Fewer rows may all differ, or fewer pairs agree, by chance.
# The less else suggests groups (a name, then a panel's layout), the more of them it takes.
MIN_NAMED_GROUPS, MIN_PANEL_GROUPS, MIN_UNNAMED_GROUPS = 5, 15, 20
# The intraclass correlation needed: of the target for each of those kinds, or else of a feature.
NAMED_ICC, PANEL_ICC, UNNAMED_ICC, FEATURE_ICC = 0.03, 0.3, 0.1, 0.3
# Proportions of the rows that must share a value, and that one value may hold: counts pile up.
NAMED_REPEATS, UNNAMED_REPEATS, NAMED_LARGEST, UNNAMED_LARGEST = 0.1, 0.5, 0.25, 0.12
# Unnamed groups need rows this similar, or less so if they share their target.
MIN_SIMILARITY, MIN_SIMILARITY_WITH_TARGET = 0.25, 0.1
CONSTANT = 0.95  # The similarity of a column that is fixed within groups, such as sex.
PAIRS_PER_CHANGE = 10  # A column that changes less often is constant within groups by chance.
GROUPS_PER_CLASS = 3  # Fewer unnamed values may just be subdivisions of the classes.
SMALL_GROUP = 20  # Larger sets of rows that share only their target are a leak, not groups.
# Whole numbers pass for group labels if they leave few gaps in their range, or are long.
MAX_SPAN_PER_GROUP, LONG_NUMBER = 1.2, 10_000
MAX_ROWS, MAX_PAIRS, MAX_COLUMNS, MIN_SAMPLED_GROUPS = 20_000, 2_000, 40, 200  # Sampled for speed.
# Times of day, durations, amounts and percentages that were left as text.
_QUANTITY = re.compile(r"\d+:\d\d(:\d\d)?(\.\d+)?( ?[AP]M)?|[$€£][\d,.]+|-?[\d,.]+ ?[%$€£]")


def why_identifier(column: Feature, rows: Rows) -> str | None:
    """What shows that a column identifies single rows, or None if nothing does."""
    if not column.is_discrete or (filled := int(column.sizes.sum())) < MIN_ROWS:
        return None
    if len(column.sizes) < MOST * filled or filled < MOST * len(column.values):
        return None
    if column.kind == "text":
        quantities = all(_QUANTITY.fullmatch(text) for text in column.examples)
        if quantities or column.holds_written_dates or column.holds_documents:
            return None
        return "has a different text in nearly every row"
    named = names.has_identifier_name(column)
    if len(column.sizes) >= NEARLY_ALL * filled and _numbers_the_rows(column, rows, named):
        return "is a running number"
    return "is named like an identifier and differs in nearly every row" if named else None


def _numbers_the_rows(column: Feature, rows: Rows, named: bool) -> bool:
    """Years, ages and doses may also run in steps of one, and are features."""
    low, high, steps = np.nanmin(column.values), np.nanmax(column.values), np.diff(column.values)
    compact, rising = high - low < 2 * column.sizes.sum(), bool((steps > 0).all())
    if named or (names.has_serial_name(column) and not names.has_quantity_name(column)):
        return bool(compact or rising)
    if names.has_quantity_name(column) or not (compact or (rising and np.ptp(steps) == 0)):
        return False
    if low in (0, 1) and compact:
        return True
    along, classes = rows.truth[np.argsort(column.values)], rows.classes is not None
    return (
        measures.autocorrelation(along if classes else ranks(along), categorical=classes) < SMOOTH
    )


def find_group_columns(
    columns: Sequence[Feature],
    target: Feature,
    classes: int,
    rows: Array,
    rng: np.random.Generator,
    is_declared: Callable[[Feature], bool],
) -> list[Feature]:
    """The columns that act like groups and are named so; failing those, the likeliest other."""
    found = {}
    for column in (column for column in columns if column.is_discrete and not is_declared(column)):
        sizes, named = column.sizes, _is_named_like_group(column)
        repeated = sizes[sizes > 1].sum()
        if repeated < (NAMED_REPEATS if named else UNNAMED_REPEATS) * len(column.values):
            continue
        if not named and not _could_be_group(column, classes):
            continue
        others = [other for other in columns[: MAX_COLUMNS + 1] if other is not column][
            :MAX_COLUMNS
        ]
        sample = _sample_whole_groups(column, rows, rng)
        icc = _intraclass_correlation(column, target, sample, ALPHA)
        if icc < (NAMED_ICC if named else UNNAMED_ICC):
            iccs = (_intraclass_correlation(column, o, sample, ALPHA / len(others)) for o in others)
            # Without an effect on the target, a name or the table's layout must suggest groups.
            if not ((named or column.in_blocks) and any(one >= FEATURE_ICC for one in iccs)):
                continue
        if len(sizes) <= classes and icc > NEARLY_ALL:
            continue  # It is the class under another name.
        by_column, of_target = _similarities(column, others, target, sample, rng)
        similarity, one_target = float(np.mean(by_column)), of_target > MOST
        constants = sum(one > CONSTANT for one in by_column)
        alike = similarity >= (MIN_SIMILARITY_WITH_TARGET if one_target else MIN_SIMILARITY)
        alike |= sizes.mean() < SMALL_GROUP and (constants >= 2 or one_target)
        # A balanced panel's values come in blocks, most of them of the full length.
        panel = icc >= PANEL_ICC and column.in_blocks and 2 < sizes.max() == np.median(sizes)
        if named or panel or (alike and len(sizes) >= MIN_UNNAMED_GROUPS):
            found[column] = similarity
    likeliest = sorted(found, key=lambda column: -found[column])
    return [column for column in likeliest if _is_named_like_group(column)] or likeliest[:1]


def _is_named_like_group(column: Feature) -> bool:
    sizes = column.sizes
    if not names.has_group_name(column):
        return names.has_id_name(column) and len(sizes) >= MIN_PANEL_GROUPS
    if len(sizes) < MIN_NAMED_GROUPS:
        return False
    # A count, of stays in hospital or years of school, piles up on one value.
    largest = sizes.sum() * max(NAMED_LARGEST, 3 / len(sizes))
    return column.kind == "text" or bool(sizes.max() < largest)


def _could_be_group(column: Feature, classes: int) -> bool:
    count, sizes = len(column.sizes), column.sizes
    if (
        count < max(MIN_PANEL_GROUPS, GROUPS_PER_CLASS * classes)
        or sizes.max() > UNNAMED_LARGEST * sizes.sum()
    ):
        return False
    if names.has_quantity_name(column) or column.holds_written_dates:
        return False
    if column.kind == "text":
        return not column.holds_documents
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    return bool(column.in_blocks or high - low < MAX_SPAN_PER_GROUP * count or low >= LONG_NUMBER)


def _intraclass_correlation(groups: Feature, column: Feature, rows: Array, alpha: float) -> float:
    """The proportion of a column's variance that lies between the groups, or 0 if not significant.

    Where the groups' numbers may be a quantity, such as years of school, a steady rise with them
    does not count: each group is compared with the mean of the two beside it.
    """
    rows = rows[~np.isnan(column.values[rows])]
    _, level, sizes = np.unique(groups.values[rows], return_inverse=True, return_counts=True)
    count, freedom = len(sizes), len(rows) - len(sizes)
    if count < 3 or freedom < 3:
        return 0.0
    if column.kind == "text":
        codes = pd.factorize(column.values[rows])[0]
        parts = [(codes == code) * 1.0 for code in np.argsort(-np.bincount(codes))[:3]]
    else:
        parts = [ranks(column.values[rows])]
    labelled = groups.kind == "text" or names.has_id_name(groups) or names.has_serial_name(groups)
    best = 0.0
    for part in parts:
        means = np.bincount(level, part) / sizes
        within = np.sum((part - means[level]) ** 2) / freedom
        if labelled or (groups.in_blocks and not names.has_quantity_name(groups)):
            gaps, noise, scale, tested = means - part.mean(), 1 / sizes, 1.0, count - 1.0
        else:
            gaps, noise = np.diff(means, 2) / 2, np.convolve(1 / sizes, [0.25, 1, 0.25], "valid")
            # Successive gaps share a mean, which halves what they tell.
            scale, tested = 1.5, (count - 2) / 2
        ratio = np.mean(gaps**2 / noise) / within
        between = np.sum(gaps**2 / noise - within) / np.sum(scale / noise)
        if between > 0 and special.fdtrc(tested, freedom, ratio) < alpha / len(parts):
            best = max(best, float(between / (between + within)))
    return best


def _sample_whole_groups(column: Feature, rows: Array, rng: np.random.Generator) -> Array:
    """A shuffled sample of the rows. Scattered rows would seldom share a group."""
    rows = rows[~np.isnan(column.values[rows])]
    if len(rows) > MAX_ROWS:
        codes, distinct = pd.factorize(column.values[rows])
        proportion = max(MAX_ROWS / len(rows), MIN_SAMPLED_GROUPS / len(distinct))
        rows = rows[(rng.random(len(distinct)) < proportion)[codes]]
    return rng.permutation(rows)[:MAX_ROWS]


def _similarities(
    column: Feature, others: list[Feature], target: Feature, rows: Array, rng: np.random.Generator
) -> tuple[list[float], float]:
    """How much closer two rows of one value are than two of next values: by column, and in target.

    Rows of one age are alike, but so are rows a year apart. Patient 17 is not like patient 18.
    """
    _, level, sizes = np.unique(column.values[rows], return_inverse=True, return_counts=True)
    truth = target.values
    if column.kind == "text":
        # Texts have no next value, so they are put in order of their mean target.
        by_target = np.lexsort((rng.random(len(sizes)), np.bincount(level, truth[rows]) / sizes))
        level, sizes = np.argsort(by_target)[level], sizes[by_target]
    order = np.argsort(level, kind="stable")
    rows, level = rows[order], level[order]
    pairs = np.flatnonzero((level[1:] == level[:-1]) & (level[1:] < len(sizes) - 1))
    pairs = rng.permutation(pairs)[: MAX_PAIRS if len(pairs) >= MIN_ROWS else 0]
    own, same = rows[pairs], rows[pairs + 1]
    following = rows[np.cumsum(sizes)[level[pairs]] + rng.integers(sizes[level[pairs] + 1])]
    unrelated = rng.permutation(own) if column.kind == "text" else following
    # Rows that are alike only through their class are no group.
    fair = (truth[own] == truth[following]) | (truth[own] != truth[same]) | (target.kind != "text")
    by_column = [_similarity(other, own[fair], same[fair], following[fair]) for other in others]
    return by_column, _similarity(target, own, same, unrelated)


def _similarity(column: Feature, own: Array, near: Array, far: Array) -> float:
    gaps = np.abs(column.values[np.stack([near, far, own[::-1]])] - column.values[own])
    gaps = gaps[:, ~np.isnan(gaps).any(axis=0)]
    if np.count_nonzero(gaps[1]) < max(MIN_SAMPLE, len(own) / PAIRS_PER_CHANGE):
        return 0.0
    within, between, at_random = (gaps > 0 if column.kind == "text" else gaps).sum(axis=1)
    # A column that rises with this one is constant within its values too, but by a small step.
    return max(float((between - within) / max(between, at_random / 2)), -1.0)
