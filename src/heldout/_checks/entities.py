"""Columns that name things instead of measuring them: single rows, or groups of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heldout._checks.columns import Column
from heldout._core.rows import Rows
from heldout._core.types import Array

_ID_WORDS = {"id", "uuid", "guid", "uid", "pid", "identifier", "mrn", "ssn", "rownames", "unnamed"}
_SUFFIXES = {"id", "no", "nr", "nbr", "num", "number", "code", "key", "name", "ref"}
_ENTITIES = {
    *("patient", "subject", "participant", "person", "respondent", "individual", "speaker"),
    *("customer", "client", "user", "account", "member", "student", "employee", "household"),
    *("author", "writer", "player", "donor", "animal", "device", "session", "recording"),
    *("hospital", "clinic", "school", "site", "subj", "cust"),
}
FEWEST_ROWS, FEWEST_NAMED_GROUPS, FEWEST_UNNAMED_GROUPS = 20, 5, 20
_SAMPLED_ROWS, _PROBED_ROWS, _PROBED_COLUMNS = 20_000, 2_000, 40


@dataclass(frozen=True, eq=False)
class Entity:
    """A column whose values look like patients, speakers or customers."""

    column: Column
    named: bool
    # How much closer a group's rows are than other rows, over the other columns: 0 to 1.
    likeness: float

    @property
    def codes(self) -> Array:
        """A row without a value is a group of its own."""
        codes = pd.factorize(self.column.values)[0]
        return np.asarray(np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes))


def has_id_name(column: Column) -> bool:
    words = column.words
    return bool(words) and (words[-1] in _ID_WORDS or words[0] == "id")


def has_entity_name(column: Column) -> bool:
    """True of "patient", "PatientID" and "customer_no", but not of "customer_age"."""
    words = column.words
    if len(words) > 1 and words[-1] in _SUFFIXES:
        return words[-2] in _ENTITIES
    if len(words) > 1 and column.kind != "text":
        return False
    return bool(words) and words[-1].removesuffix("id") in _ENTITIES


def why_identifier(column: Column) -> str | None:
    """What shows that a column names single rows, or None if nothing does."""
    if not column.is_code or column.sizes.sum() < FEWEST_ROWS:
        return None
    distinct, filled = len(column.sizes), int(column.sizes.sum())
    if distinct < 0.9 * filled or filled < len(column.values) / 2:
        return None
    if column.kind == "text":
        # Longer texts are documents.
        return "has a different text in nearly every row" if column.words_per_text < 5 else None
    if distinct >= 0.99 * filled:
        compact = np.nanmax(column.values) - np.nanmin(column.values) < 2 * filled
        if compact or (np.diff(column.values) > 0).all():
            return "is a running number"
    named = has_id_name(column) or has_entity_name(column)
    return "is named like an identifier and differs in nearly every row" if named else None


def find_entities(
    columns: Sequence[Column], rows: Rows, originals: Array, rng: np.random.Generator
) -> list[Entity]:
    """Every column that is named like a group; failing those, the one that acts most like one."""
    target = Column("", "number" if rows.classes is None else "text", rows.truth.astype(float))
    classes = 0 if rows.classes is None else len(rows.classes)
    found = []
    for column in columns:
        if not column.is_code or len(columns) == 1:
            continue
        sizes = column.sizes
        named = (has_entity_name(column) and len(sizes) >= FEWEST_NAMED_GROUPS) or (
            has_id_name(column) and len(sizes) >= FEWEST_UNNAMED_GROUPS
        )
        if sizes[sizes > 1].sum() < (0.1 if named else 0.5) * len(rows):
            continue
        if not named and not _could_be_group(column, classes):
            continue
        others = [other for other in columns if other is not column][:_PROBED_COLUMNS]
        closeness, of_target = _closeness(column, others, target, originals, rng)
        likeness = float(np.mean(closeness))
        constant = sum(close > 0.95 for close in closeness)
        small, one_target = sizes.mean() < 20, of_target > 0.9
        # Large sets of rows that share their target, and nothing else, are a leak and no groups.
        alike = likeness >= (0.1 if one_target else 0.25)
        if named or alike or (small and (constant >= 2 or one_target)):
            found.append(Entity(column, named, likeness))
    found.sort(key=lambda entity: -entity.likeness)
    return [entity for entity in found if entity.named] or found[:1]


def _could_be_group(column: Column, classes: int) -> bool:
    sizes = column.sizes
    if len(sizes) < max(FEWEST_UNNAMED_GROUPS, 3 * classes) or sizes.max() > 0.12 * sizes.sum():
        return False
    if column.kind == "text":
        return column.words_per_text < 5
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    in_blocks = np.count_nonzero(np.diff(column.values)) < 1.1 * len(sizes)
    return bool(in_blocks or high - low < 1.2 * len(sizes) or low >= 10_000)


def _closeness(
    column: Column, others: Sequence[Column], target: Column, rows: Array, rng: np.random.Generator
) -> tuple[list[float], float]:
    """How much closer two rows of one value are than two of next values: by column, and in target.

    Rows of one age are alike, but so are rows a year apart. Patient 17 is not like patient 18.
    """
    own, same, following = _triples(column, target, _whole_groups(column, rows, rng), rng)
    strangers = rng.permutation(own) if column.kind == "text" else following
    # Rows that are alike only through their class are no group.
    truth = target.values
    fair = (truth[own] == truth[following]) | (truth[own] != truth[same]) | (target.kind != "text")
    by_column = [_gain(other, own[fair], same[fair], following[fair]) for other in others]
    return by_column, _gain(target, own, same, strangers)


def _whole_groups(column: Column, rows: Array, rng: np.random.Generator) -> Array:
    """A shuffled sample of the rows. Scattered rows would seldom share a group."""
    rows = rows[~np.isnan(column.values[rows])]
    if len(rows) > _SAMPLED_ROWS:
        codes, distinct = pd.factorize(column.values[rows])
        share = max(_SAMPLED_ROWS / len(rows), 200 / len(distinct))
        rows = rows[(rng.random(len(distinct)) < share)[codes]]
    return rng.permutation(rows)[:_SAMPLED_ROWS]


def _triples(
    column: Column, target: Column, rows: Array, rng: np.random.Generator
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
    pairs = rng.permutation(pairs)[: _PROBED_ROWS if len(pairs) >= FEWEST_ROWS else 0]
    following = np.cumsum(sizes)[level[pairs]] + rng.integers(sizes[level[pairs] + 1])
    return rows[pairs], rows[pairs + 1], rows[following]


def _gain(column: Column, own: Array, near: Array, far: Array) -> float:
    gaps = np.abs(column.values[np.stack([near, far, own[::-1]])] - column.values[own])
    gaps = gaps[:, ~np.isnan(gaps).any(axis=0)]
    # A column that hardly varies is constant within groups by chance.
    if np.count_nonzero(gaps[1]) < max(10, len(own) / 10):
        return 0.0
    within, between, at_random = (gaps > 0 if column.kind == "text" else gaps).sum(axis=1)
    # A column that rises with this one is constant within its values too, but by a small step.
    return max(float((between - within) / max(between, at_random / 2)), -1.0)
