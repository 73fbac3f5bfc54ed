"""Classes with too few rows for the plan."""

from collections.abc import Iterator, Sequence

import numpy as np

from heldout._checks import fixes
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding
from heldout._data.split import Split
from heldout._plans.defaults import feasible_folds
from heldout._plans.holdout import Holdout
from heldout._plans.kfold import KFold
from heldout._plans.stratification import units_per_class
from heldout._util.text import count_of, join_words, shorten
from heldout._util.types import Array

FEW_ROWS, FEW_TEST_ROWS, MAX_NAMED = 10, 5, 5


def check(profile: DataProfile) -> Iterator[Finding]:
    rows, plan = profile.rows, profile.context.plan
    if rows.classes is None:
        return
    sizes = units_per_class(rows)
    unit = "row" if rows.groups is None else "group"
    folds = plan.k if isinstance(plan, KFold) else 0
    if (rare := (sizes > 0) & (sizes < max(FEW_ROWS, folds))).any():
        least, cure = int(sizes[rare].min()), None
        advice = _how_to_get_more(profile)
        if 2 <= least < folds:
            advice += f" Some of the {folds} folds test none of the smallest class"
            splits = fixes.try_plan(profile, rows, KFold(least))
            if splits and all(_tested(profile, [split])[sizes > 0].all() for split in splits):
                cure = fixes.folds(profile, least)
            advice += f"; each would with {cure} instead." if cure else "."
        use = "to learn and to test well" if sizes[rare].max() < FEW_ROWS else f"for {folds} folds"
        yield _finding(profile, sizes, rare, unit, use, advice, cure)
    elif (rare := (tested := _tested_per_class(profile)) < FEW_TEST_ROWS).any():
        fix = _test_more(profile)
        yield _finding(profile, tested, rare, "test row", "to judge by", fix.sentence, fix.cure)


def _how_to_get_more(profile: DataProfile) -> str:
    classes = profile.rows.classes
    assert classes is not None
    if len(classes) == 2:
        return "Collect more."
    advice = "Collect more, or merge classes."
    if classes.values.dtype.kind in "iuf" and profile.context.data.given_task is None:
        advice += " If the target is a quantity, make the task regression."
    return advice


def _test_more(profile: DataProfile) -> fixes.Fix:
    context, rows = profile.context, profile.rows
    if profile.origin.name and context.plan_given and isinstance(context.plan, Holdout):
        # --folds is refused beside --holdout.
        for proportion in (
            proportion for proportion in (0.3, 0.4, 0.5) if proportion > context.plan.test_size
        ):
            splits = fixes.try_plan(profile, rows, Holdout(proportion))
            if splits and _tested(profile, splits).min() >= FEW_TEST_ROWS:
                cure = f"--holdout {proportion}"
                return fixes.Fix(f"cross-validate instead, or change the holdout to {cure}", cure)
        if profile.shuffles:
            return fixes.Fix("test every row, by cross-validation in place of the holdout")
    elif profile.shuffles and fixes.try_plan(profile, rows, KFold(k := feasible_folds(rows))):
        cure = fixes.folds(profile, k)
        return fixes.Fix(f"test every row with {cure} instead", cure)
    return fixes.Fix("test on more rows")


def _tested_per_class(profile: DataProfile) -> Array:
    context, rows = profile.context, profile.rows
    assert rows.classes is not None
    if context.test is not None:
        return np.bincount(context.test.rows.truth, minlength=len(rows.classes))
    return _tested(profile, context.splits)


def _tested(profile: DataProfile, splits: Sequence[Split]) -> Array:
    rows = profile.rows
    assert rows.classes is not None
    tested = np.zeros(len(rows), dtype=bool)
    for split in splits:
        tested[split.test] = True
    return np.bincount(rows.truth[tested], minlength=len(rows.classes))


def _finding(
    profile: DataProfile,
    sizes: Array,
    rare: Array,
    unit: str,
    use: str,
    advice: str,
    cure: str | None,
) -> Finding:
    assert profile.rows.classes is not None
    names = profile.rows.classes.names
    counts = {names[i]: int(sizes[i]) for i in np.argsort(sizes, kind="stable") if rare[i]}
    listed = [f"{shorten(name, 40)!r} has {count_of(n, unit)}" for name, n in counts.items()]
    if len(listed) > MAX_NAMED:
        listed[MAX_NAMED - 1 :] = [f"{len(listed) - MAX_NAMED + 1:,} more classes have few"]
    target = profile.origin.columns.get("y")
    return Finding(
        "rare-class",
        "warning",
        f"The class {join_words(listed)}: too few {use}. {advice}",
        () if target is None else (target,),
        {"counts": counts, "unit": unit},
        cure,
    )
