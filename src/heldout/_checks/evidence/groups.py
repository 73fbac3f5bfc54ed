"""Columns that mark groups of rows, such as patients, speakers or customers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from heldout._checks.evidence import names
from heldout._checks.evidence.association import ranks
from heldout._checks.evidence.columns import Feature
from heldout._data.rows import Rows
from heldout._util.types import Array

MIN_PAIRS, MIN_NAMED_GROUPS, MIN_PANEL_GROUPS, MIN_UNNAMED_GROUPS = 20, 5, 15, 20
# The share of the target's variance that lies between the groups, for each kind of candidate.
NAMED_EFFECT, UNNAMED_EFFECT, PANEL_EFFECT = 0.03, 0.1, 0.3
# The same for a feature, where the name suggests groups but the target shows none.
FEATURE_EFFECT = 0.3
_LUCK = 0.001
_SAMPLED_ROWS, _PROBED_ROWS, _PROBED_COLUMNS = 20_000, 2_000, 40


@dataclass(frozen=True, eq=False)
class GroupColumn:
    """A column whose values look like patients, speakers or customers."""

    column: Feature
    named: bool
    # How much closer a group's rows are than other rows, over the other columns: 0 to 1.
    similarity: float


def find_group_columns(
    columns: Sequence[Feature], rows: Rows, originals: Array, rng: np.random.Generator
) -> list[GroupColumn]:
    """The columns that act like groups and are named so; failing those, the likeliest other."""
    target = Feature("", "number" if rows.classes is None else "text", rows.truth.astype(float))
    classes = 0 if rows.classes is None else len(rows.classes)
    found = []
    for column in columns:
        if not column.is_discrete or len(columns) == 1:
            continue
        sizes, named = column.sizes, _is_named_like_group(column)
        if sizes[sizes > 1].sum() < (0.1 if named else 0.5) * len(rows):
            continue
        if not named and not _could_be_group(column, classes):
            continue
        others = [other for other in columns if other is not column][:_PROBED_COLUMNS]
        sample = _whole_groups(column, originals, rng)
        effect = _group_effect(column, target, sample, _LUCK)
        if effect < (NAMED_EFFECT if named else UNNAMED_EFFECT):
            effects = (_group_effect(column, o, sample, _LUCK / len(others)) for o in others)
            # Without an effect on the target, a name or the table's layout must suggest groups.
            if not (
                (named or column.in_blocks) and any(effect >= FEATURE_EFFECT for effect in effects)
            ):
                continue
        if len(sizes) <= classes and effect > 0.99:
            # It is the class under another name.
            continue
        closeness, of_target = _similarities(column, others, target, sample, rng)
        similarity = float(np.mean(closeness))
        constant = sum(close > 0.95 for close in closeness)
        small, one_target = sizes.mean() < 20, of_target > 0.9
        # Large sets of rows that share their target, and nothing else, are a leak and no groups.
        alike = similarity >= (0.1 if one_target else 0.25) or (
            small and (constant >= 2 or one_target)
        )
        panel = effect >= PANEL_EFFECT and _is_balanced_panel(column)
        if named or panel or (alike and len(sizes) >= MIN_UNNAMED_GROUPS):
            found.append(GroupColumn(column, named, similarity))
    found.sort(key=lambda entity: -entity.similarity)
    return [entity for entity in found if entity.named] or found[:1]


def _is_named_like_group(column: Feature) -> bool:
    sizes = column.sizes
    if names.has_group_name(column):
        if len(sizes) < MIN_NAMED_GROUPS:
            return False
        # A count, of stays in hospital or years of school, piles up on one value.
        return column.kind == "text" or bool(sizes.max() < sizes.sum() * max(0.25, 3 / len(sizes)))
    return names.has_id_name(column) and len(sizes) >= MIN_PANEL_GROUPS


def _could_be_group(column: Feature, classes: int) -> bool:
    sizes = column.sizes
    if len(sizes) < max(MIN_PANEL_GROUPS, 3 * classes) or sizes.max() > 0.12 * sizes.sum():
        return False
    if names.has_quantity_name(column) or column.holds_written_dates:
        return False
    if column.kind == "text":
        return column.words_per_text < 5
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    return bool(column.in_blocks or high - low < 1.2 * len(sizes) or low >= 10_000)


def _is_balanced_panel(column: Feature) -> bool:
    """Whether its values come in blocks, most of them of the full length."""
    sizes = column.sizes
    return bool(column.in_blocks and sizes.max() > 2 and np.mean(sizes == sizes.max()) > 0.5)


def _group_effect(groups: Feature, column: Feature, rows: Array, alpha: float) -> float:
    """The share of a column's variance that lies between the groups, or 0 if it may be luck.

    Where the groups' numbers may be a quantity, such as years of school, a steady rise with them
    does not count: each group is compared with the mean of the two beside it.
    """
    rows = rows[~np.isnan(column.values[rows])]
    _, level, sizes = np.unique(groups.values[rows], return_inverse=True, return_counts=True)
    count, freedom = len(sizes), len(rows) - len(sizes)
    if count < 3 or freedom < 3:
        return 0.0
    values = column.values[rows]
    if column.kind == "text":
        codes = pd.factorize(values)[0]
        parts = [(codes == code) * 1.0 for code in np.argsort(-np.bincount(codes))[:3]]
    else:
        parts = [ranks(values)]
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


def _similarities(
    column: Feature,
    others: Sequence[Feature],
    target: Feature,
    rows: Array,
    rng: np.random.Generator,
) -> tuple[list[float], float]:
    """How much closer two rows of one value are than two of next values: by column, and in target.

    Rows of one age are alike, but so are rows a year apart. Patient 17 is not like patient 18.
    """
    own, same, following = _triples(column, target, rows, rng)
    strangers = rng.permutation(own) if column.kind == "text" else following
    # Rows that are alike only through their class are no group.
    truth = target.values
    fair = (truth[own] == truth[following]) | (truth[own] != truth[same]) | (target.kind != "text")
    by_column = [_similarity(other, own[fair], same[fair], following[fair]) for other in others]
    return by_column, _similarity(target, own, same, strangers)


def _whole_groups(column: Feature, rows: Array, rng: np.random.Generator) -> Array:
    """A shuffled sample of the rows. Scattered rows would seldom share a group."""
    rows = rows[~np.isnan(column.values[rows])]
    if len(rows) > _SAMPLED_ROWS:
        codes, distinct = pd.factorize(column.values[rows])
        proportion = max(_SAMPLED_ROWS / len(rows), 200 / len(distinct))
        rows = rows[(rng.random(len(distinct)) < proportion)[codes]]
    return rng.permutation(rows)[:_SAMPLED_ROWS]


def _triples(
    column: Feature, target: Feature, rows: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Rows, with another of the same value and one of the next. Texts are ordered by target."""
    _, level, sizes = np.unique(column.values[rows], return_inverse=True, return_counts=True)
    if column.kind == "text":
        means = np.bincount(level, target.values[rows]) / sizes
        by_target = np.lexsort((rng.random(len(sizes)), means))
        level, sizes = np.argsort(by_target)[level], sizes[by_target]
    order = np.argsort(level, kind="stable")
    rows, level = rows[order], level[order]
    pairs = np.flatnonzero((level[1:] == level[:-1]) & (level[1:] < len(sizes) - 1))
    pairs = rng.permutation(pairs)[: _PROBED_ROWS if len(pairs) >= MIN_PAIRS else 0]
    following = np.cumsum(sizes)[level[pairs]] + rng.integers(sizes[level[pairs] + 1])
    return rows[pairs], rows[pairs + 1], rows[following]


def _similarity(column: Feature, own: Array, near: Array, far: Array) -> float:
    gaps = np.abs(column.values[np.stack([near, far, own[::-1]])] - column.values[own])
    gaps = gaps[:, ~np.isnan(gaps).any(axis=0)]
    # A column that hardly varies is constant within groups by chance.
    if np.count_nonzero(gaps[1]) < max(10, len(own) / 10):
        return 0.0
    within, between, at_random = (gaps > 0 if column.kind == "text" else gaps).sum(axis=1)
    # A column that rises with this one is constant within its values too, but by a small step.
    return max(float((between - within) / max(between, at_random / 2)), -1.0)
