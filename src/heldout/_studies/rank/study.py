"""`rank`: which of several models does best over several data sets."""

import itertools
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from heldout._results.provenance import provenance
from heldout._run.run import Run
from heldout._studies.execution import Execution
from heldout._studies.options import study
from heldout._studies.rank.from_runs import scores_from_runs
from heldout._studies.rank.from_table import as_table, scores_from_table
from heldout._studies.rank.report import TEST_NAMES, Ranking
from heldout._studies.rank.result import RankedPair
from heldout._studies.rank.scores import Scores
from heldout._util.errors import InputError, suggest
from heldout._util.text import count_of, format_level
from heldout._util.types import Array
from heldout.stats import holm, wilcoxon
from heldout.stats._inputs import as_level
from heldout.stats._multiple_comparisons import (
    bonferroni_dunn_difference,
    friedman_tests,
    nemenyi_difference,
    nemenyi_p,
    ranks_within_rows,
)

# Below this, the distributions that the tests assume are rough.
_FEW_DATASETS = 10


@study
def rank(
    scores: Any,
    *,
    higher_is_better: bool | None = None,
    metric: str | None = None,
    models: str | Sequence[str] | None = None,
    dataset: str | None = None,
    model: str | None = None,
    post_hoc: str | None = None,
    level: float = 0.95,
    out: str | PathLike[str] | None = None,
) -> Ranking:
    """Rank models on each of several data sets, and test which differences are more than chance.

    `scores` is a table (a frame, a dict of columns or a file) with a row for each data set and a
    column for each model, which needs `higher_is_better`; or a list or dict of runs or folders.
    `dataset` and `model` are columns that hold those names; with both, `metric` holds the scores.
    `post_hoc` is "nemenyi" or "wilcoxon". Both are reported; it picks the one that decides.
    """
    execution, level = Execution({"out": out}), as_level(level)
    if post_hoc is not None and post_hoc not in TEST_NAMES:
        raise InputError(f"unknown post-hoc test {post_hoc!r}. {suggest(post_hoc, TEST_NAMES)}")
    if not isinstance(higher_is_better, bool | np.bool_ | None):
        raise InputError(f"higher_is_better must be True or False, not {higher_is_better!r}.")
    wanted = [models] if isinstance(models, str) else [*map(str, () if models is None else models)]
    choices: dict[str, Any] = {
        "metric": metric,
        "models": wanted,
        "higher_is_better": None if higher_is_better is None else bool(higher_is_better),
    }
    if not _are_runs(scores):
        found = scores_from_table(as_table(scores), dataset=dataset, model=model, **choices)
    elif dataset is None and model is None:
        found = scores_from_runs(scores, **choices)
        _refuse_overwriting(scores, out)
    else:
        raise InputError("--dataset and --model name columns of a table. Runs take --models.")
    return execution.finish(_ranking(found, post_hoc, level))


def _items(scores: Any) -> list[Any]:
    listed = scores.values() if isinstance(scores, Mapping) else scores
    return list(listed) if isinstance(scores, Mapping | list | tuple) else []


def _are_runs(scores: Any) -> bool:
    if isinstance(scores, Run) or (isinstance(scores, str | PathLike) and Path(scores).is_dir()):
        raise InputError("one run is one data set, and ranking needs several. Name more runs.")
    items = _items(scores)
    return bool(items) and all(isinstance(item, Run | str | PathLike) for item in items)


def _refuse_overwriting(runs: Any, out: str | PathLike[str] | None) -> None:
    folders = [Path(item).resolve() for item in _items(runs) if isinstance(item, str | PathLike)]
    if out is not None and Path(out).resolve() in folders:
        raise InputError(f"{out} holds one of the runs. Save the ranking in another folder.")


def _ranking(scores: Scores, post_hoc: str | None, level: float) -> Ranking:
    sets, count = len(scores.datasets), len(scores.models)
    if sets < 2 or count < 2:
        raise InputError(
            f"ranking needs at least 2 models and 2 data sets, but has {count_of(count, 'model')} "
            f"on {count_of(sets, 'data set')}. On one data set, `heldout evaluate` compares models."
        )
    # With two models Nemenyi's test is only a rough sign test.
    post_hoc = post_hoc or ("wilcoxon" if count == 2 else "nemenyi")
    ranks = ranks_within_rows(scores.values, higher_is_better=scores.higher_is_better)
    means = ranks.mean(axis=0)
    order = means.argsort(kind="stable").tolist()
    friedman, iman_davenport = friedman_tests(ranks)
    any_differ = count == 2 or friedman.p_value < 1 - level
    critical = nemenyi_difference(count, sets, level)
    return Ranking(
        metric=scores.metric,
        higher_is_better=scores.higher_is_better,
        level=level,
        post_hoc=post_hoc,
        datasets=tuple(scores.datasets),
        scores={scores.models[i]: tuple(scores.values[:, i].tolist()) for i in order},
        mean_ranks={scores.models[i]: float(means[i]) for i in order},
        friedman=friedman,
        iman_davenport=iman_davenport,
        critical_difference=critical,
        critical_difference_to_control=bonferroni_dunn_difference(count, sets, level),
        comparisons=_pairs(scores, ranks, order, post_hoc, 1 - level if any_differ else 0),
        notes=(*scores.notes, *_few_datasets_note(count, sets, critical, post_hoc, level)),
        provenance=provenance(seed=None, data=scores.source, fingerprint=None),
    )


def _pairs(
    scores: Scores, ranks: Array, order: list[int], post_hoc: str, alpha: float
) -> tuple[RankedPair, ...]:
    pairs = list(itertools.combinations(order, 2))
    gains = scores.values if scores.higher_is_better else -scores.values
    signed = [wilcoxon(gains[:, a], gains[:, b]) for a, b in pairs]
    adjusted = holm(np.array([test.p_value for test in signed])).tolist()
    gaps = [ranks[:, a] - ranks[:, b] for a, b in pairs]
    nemenyi = nemenyi_p(np.mean(gaps, axis=1), len(order), len(ranks)).tolist()
    found = []
    for (a, b), gap, test, p_holm, p_nemenyi in zip(
        pairs, gaps, signed, adjusted, nemenyi, strict=True
    ):
        assert test.p_value is not None
        # Wilcoxon's test weighs the sizes of the differences, and may side against the mean ranks.
        by_wilcoxon = p_holm, a if test.r_plus > test.r_minus else b
        p, leader = by_wilcoxon if post_hoc == "wilcoxon" else (p_nemenyi, a)
        wins, ties, losses = (int(rows.sum()) for rows in (gap < 0, gap == 0, gap > 0))
        found.append(
            RankedPair(
                *(scores.models[a], scores.models[b], float(gap.mean()), wins, ties, losses),
                *(p_nemenyi, test.p_value, p_holm),
                better=scores.models[leader] if p < alpha else None,
            )
        )
    return tuple(found)


def _few_datasets_note(
    count: int, sets: int, critical: float, post_hoc: str, level: float
) -> list[str]:
    least_wilcoxon_p = count * (count - 1) * 0.5**sets
    if least_wilcoxon_p >= 1 - level if post_hoc == "wilcoxon" else critical > count - 1:
        return [
            f"With {count} models on {sets} data sets, the {TEST_NAMES[post_hoc]} test cannot show "
            f"any difference at {format_level(level)}, whatever the scores. Add data sets."
        ]
    return [f"With only {sets} data sets, the p-values are rough."] if sets < _FEW_DATASETS else []
