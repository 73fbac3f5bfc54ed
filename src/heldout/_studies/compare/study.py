"""`compare`: which system is better, from a score for each item."""

import hashlib
from collections.abc import Mapping
from itertools import combinations
from os import PathLike
from typing import Any

import numpy as np

from heldout._data.columns import as_column, as_identifiers
from heldout._data.indexes import check_index_order, indexes_of
from heldout._data.origin import Origin
from heldout._inference import item_scores
from heldout._inference.estimating import with_holm
from heldout._inference.item_scores import ItemScores
from heldout._inference.seeds import Uncertainty
from heldout._results.pair_text import named
from heldout._results.provenance import provenance
from heldout._results.seed_values import seed_values
from heldout._studies.compare.report import ComparisonStudy
from heldout._studies.compare.result import METRIC, SystemMean
from heldout._studies.compare.table import ScoreTable, by_system
from heldout._studies.execution import Execution
from heldout._studies.options import study
from heldout._util.errors import InputError, warn
from heldout._util.text import count_of
from heldout.metrics._sample import Undefined
from heldout.stats import Comparison
from heldout.stats._inputs import as_level

# With fewer independent units, a variance is too rough for the stated level to be trusted.
_FEW_UNITS = 10


@study
def compare(
    scores: Any,
    *,
    higher_is_better: bool | None = None,
    items: Any = None,
    groups: Any = None,
    seeds: Any = None,
    models: Any = None,
    level: float = 0.95,
    out: str | PathLike[str] | None = None,
) -> ComparisonStudy:
    """Compare systems that have a score for each item, such as each question of a benchmark.

    Every array has one value a line, and lines pair by position. An item may have several lines,
    for its samples and its seeds. Every item counts equally, however many it has.

    Args:
        scores: A dict or a frame with a column of scores for each system. They may be 0/1 or
            graded. With `models`, it is one column.
        higher_is_better: True for scores such as correctness, and False for errors or costs.
        items: Each line's item. By default, every line is an item of its own.
        groups: Each line's topic or document. Items of one group are not independent.
        seeds: Each line's training seed. The claims are then about methods, not fitted models.
        models: Each line's system, if the table is long.
        level: The confidence level of the intervals and tests.
        out: A folder to save the result in.
    """
    roles = {"items": items, "groups": groups, "seeds": seeds, "models": models}
    table = _table(scores, {role: column for role, column in roles.items() if column is not None})
    return compare_table(table, higher_is_better=higher_is_better, level=level, out=out)


def _table(scores: Any, roles: Mapping[str, Any]) -> ScoreTable:
    if isinstance(scores, Mapping):
        given = list(scores.items())
    elif hasattr(scores, "columns"):
        given = [(name, scores[name]) for name in scores.columns]
    elif np.ndim(scores) == 1:
        given = [(getattr(scores, "name", None) or METRIC, scores)]
    else:
        raise InputError('scores must name its systems, as in {"A": a, "B": b}, or be a frame.')
    if len(by_name := {str(name): column for name, column in given}) < len(given) or not given:
        raise InputError("scores must hold at least one system, and each name only once.")
    size = len(as_column(given[0][1], f"column {next(iter(by_name))!r}"))
    columns = {name: as_column(own, f"column {name!r}", size) for name, own in by_name.items()}
    parts = {f"scores {name!r}": column for name, column in by_name.items()}
    notes = check_index_order(indexes_of({**parts, **roles}))
    for role, column in roles.items():
        name = str(getattr(column, "name", None))
        if name in columns and np.array_equal(columns[name], column):
            raise InputError(
                f"column {name!r} is given as {role}= and also as a system. Give only the systems' "
                'columns as scores, as in frame[["A", "B"]].'
            )
    by_role = {role: as_identifiers(column, role, size) for role, column in roles.items()}
    return ScoreTable(Origin(), columns, by_role, notes)


def compare_table(
    table: ScoreTable,
    *,
    higher_is_better: bool | None = None,
    level: float = 0.95,
    out: str | PathLike[str] | None = None,
) -> ComparisonStudy:
    execution, level = Execution({"out": out}), as_level(level)
    if not isinstance(higher_is_better, bool | np.bool_):
        ways = table.origin.option(
            "--higher-is-better or --lower-is-better", "higher_is_better=True or False"
        )
        raise InputError(f"only you know which scores are the better ones. Give {ways}.")
    systems = by_system(table)
    first, metric = next(iter(systems.values())), METRIC
    if "models" in table.roles:
        (metric,) = table.scores
    tests = [_test(a, b, systems, metric, level) for a, b in combinations(systems, 2)]
    result = ComparisonStudy(
        metric=metric,
        higher_is_better=bool(higher_is_better),
        level=level,
        lines=len(table),
        items=len(first.by_item),
        groups=len(first.clusters) if "groups" in table.roles else None,
        models={name: _mean(scores, level) for name, scores in systems.items()},
        comparisons=with_holm([comparison for comparison, _ in tests]),
        notes=(*table.notes, *_notes(table, systems)),
        provenance=provenance(
            seed=None,
            data=table.origin.name,
            fingerprint=_fingerprint(systems),
            files=table.origin.files,
        ),
        _uncertainties=[uncertainty for _, uncertainty in tests],
    )
    return execution.finish(result)


def _mean(scores: ItemScores, level: float) -> SystemMean:
    mean, by_seed = scores.mean, scores.by_seed
    seeds = seed_values({seed: by_seed.values[i] for i, seed in enumerate(by_seed.labels)})
    try:
        low, high, method, *_ = item_scores.interval(scores, level)
    except Undefined as reason:
        return SystemMean(mean, None, None, level, "none", str(reason), seeds)
    return SystemMean(mean, min(low, mean), max(high, mean), level, method, seeds=seeds)


def _test(
    a: str, b: str, systems: Mapping[str, ItemScores], metric: str, level: float
) -> tuple[Comparison, Uncertainty | None]:
    first, second = systems[a], systems[b]
    difference, about = first.mean - second.mean, (level, a, b, metric)
    try:
        uncertainty = item_scores.of_pair(first, second)
    except Undefined as reason:
        return Comparison(difference, None, None, None, "none", *about, reason=str(reason)), None
    low, high, method, _, p = item_scores.paired_test(first, second, uncertainty, level)
    return Comparison(difference, low, high, p, method, *about), uncertainty


def _notes(table: ScoreTable, systems: Mapping[str, ItemScores]) -> list[str]:
    first, notes = next(iter(systems.values())), []
    if any(one.count > one.table.size for one in systems.values()):
        notes.append(
            "An item's several lines count as samples from one fitted model. If they come from "
            f"training runs, give {table.origin.option('--seed-column', 'seeds=')}."
        )
    if 1 < len(first.clusters) < _FEW_UNITS:
        units = count_of(len(first.clusters), "group" if "groups" in table.roles else "item")
        notes.append(f"With only {units}, the intervals and p-values are rough.")
        warn(notes[-1])
    elif skewed := [name for name, one in systems.items() if item_scores.is_too_skewed(one)]:
        notes.append(
            f"A few extreme scores weigh on the mean of {named(skewed)}, so its interval may be "
            "too narrow on their side."
        )
    return notes


def _fingerprint(systems: Mapping[str, ItemScores]) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(next(iter(systems.values())).clusters.codes).data)
    for scores in systems.values():
        digest.update(np.ascontiguousarray(scores.table).data)
    return digest.hexdigest()
