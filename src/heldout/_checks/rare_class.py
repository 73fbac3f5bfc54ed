"""Classes with too few rows for the plan."""

from collections.abc import Iterator

import numpy as np

from heldout._checks.survey import Survey
from heldout._core.finding import Finding
from heldout._core.text import count_of, join_words, shorten
from heldout._core.types import Array
from heldout._plans.dealing import units_per_class
from heldout._plans.kfold import KFold

FEW_ROWS, FEW_TEST_ROWS, MOST_NAMED = 10, 5, 5


def check(survey: Survey) -> Iterator[Finding]:
    rows, plan = survey.rows, survey.context.plan
    if rows.classes is None:
        return
    sizes = units_per_class(rows)
    unit = "row" if rows.groups is None else "group"
    folds = plan.k if isinstance(plan, KFold) else 0
    if (rare := (sizes > 0) & (sizes < max(FEW_ROWS, folds))).any():
        least, cure = int(sizes[rare].min()), None
        advice = "Collect more, or merge classes."
        if 2 <= least < folds:
            cure = survey.origin.option(f"--folds {least}", f"plan=kfold({least})")
            advice += f" Some of the {folds} folds test none; each would with {cure}."
        yield _finding(survey, sizes, rare, unit, "to learn and to test", advice, cure)
    elif (rare := (tested := _tested_per_class(survey)) < FEW_TEST_ROWS).any():
        cure = None
        if plan is not None and not survey.context.in_time:
            cure = survey.origin.option("--folds 10", "plan=kfold(10)")
        advice = f"Test every row with {cure}." if cure else "Test on more rows."
        yield _finding(survey, tested, rare, "test row", "to judge by", advice, cure)


def _tested_per_class(survey: Survey) -> Array:
    context, rows = survey.context, survey.rows
    assert rows.classes is not None
    if context.test is not None:
        return np.bincount(context.test._rows.truth, minlength=len(rows.classes))
    tested = np.zeros(len(rows), dtype=bool)
    for split in context.splits:
        tested[split.test] = True
    return np.bincount(rows.truth[tested], minlength=len(rows.classes))


def _finding(
    survey: Survey, sizes: Array, rare: Array, unit: str, use: str, advice: str, cure: str | None
) -> Finding:
    assert survey.rows.classes is not None
    names = survey.rows.classes.names
    counts = {names[i]: int(sizes[i]) for i in np.argsort(sizes, kind="stable") if rare[i]}
    listed = [f"{shorten(name, 40)!r} has {count_of(n, unit)}" for name, n in counts.items()]
    if len(listed) > MOST_NAMED:
        listed[MOST_NAMED - 1 :] = [f"{len(listed) - MOST_NAMED + 1:,} more classes have few"]
    target = survey.origin.columns.get("y")
    return Finding(
        "rare-class",
        "warning",
        f"The class {join_words(listed)}: too few {use}. {advice}",
        () if target is None else (target,),
        {"counts": counts, "unit": unit},
        cure,
    )
