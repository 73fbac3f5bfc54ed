"""rare-class: classes with too few rows for the plan."""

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

MIN_ROWS, MIN_TEST_ROWS = 10, 5  # With fewer, one row moves a class's recall by over 10% or 20%.
MAX_NAMED = 5  # More classes would bury the advice.


def check(profile: DataProfile) -> Iterator[Finding]:
    rows, context = profile.rows, profile.context
    if rows.classes is None:
        return
    sizes, unit = units_per_class(rows), "row" if rows.groups is None else "group"
    folds = context.plan.k if isinstance(context.plan, KFold) else 0
    if (rare := (sizes > 0) & (sizes < max(MIN_ROWS, folds))).any():
        use = "to train and to test on" if sizes[rare].max() < MIN_ROWS else f"for {folds} folds"
        fix = _collect_more(profile, sizes, folds)
    else:
        tested = context.test.rows.truth if context.test else _tested(profile, context.splits)
        sizes, unit = np.bincount(tested, minlength=len(rows.classes)), "test row"
        if not (rare := sizes < MIN_TEST_ROWS).any():
            return
        use, fix = "for a reliable estimate", _test_more(profile)
    names = rows.classes.names
    counts = {names[i]: int(sizes[i]) for i in np.argsort(sizes, kind="stable") if rare[i]}
    listed = [f"{shorten(name, 40)!r} has {count_of(n, unit)}" for name, n in counts.items()]
    if len(listed) > MAX_NAMED:
        listed[MAX_NAMED - 1 :] = [f"{len(listed) - MAX_NAMED + 1:,} more classes have few"]
    message = f"The class {join_words(listed)}: too few {use}. {fix.sentence}"
    evidence = {"counts": counts, "unit": unit}
    yield Finding("rare-class", "warning", message, profile.role_columns("y"), evidence, fix.cure)


def _collect_more(profile: DataProfile, sizes: Array, folds: int) -> fixes.Fix:
    advice, classes, least = "collect more", profile.rows.classes, int(sizes[sizes > 0].min())
    if classes is not None and len(classes) != 2:
        advice += ", or merge classes"
        if classes.values.dtype.kind in "iuf" and profile.context.data.given_task is None:
            advice += ". If the target is a quantity, make the task regression"
    if not 2 <= least < folds:
        return fixes.Fix(advice)
    advice += f". Some of the {folds} folds test none of the smallest class"
    splits = fixes.try_plan(profile, profile.rows, KFold(least))
    present = np.count_nonzero(sizes)
    if splits and all(len(np.unique(_tested(profile, [split]))) == present for split in splits):
        cure = fixes.folds(profile, least)
        return fixes.Fix(f"{advice}; each would with {cure} instead", cure)
    return fixes.Fix(advice)


def _test_more(profile: DataProfile) -> fixes.Fix:
    context, rows = profile.context, profile.rows
    if profile.origin.name and context.plan_given and isinstance(context.plan, Holdout):
        # --folds is refused beside --holdout.
        for size in (size for size in (0.3, 0.4, 0.5) if size > context.plan.test_size):
            tested = _tested(profile, fixes.try_plan(profile, rows, Holdout(size)))
            if np.bincount(tested, minlength=len(rows.classes or ())).min() >= MIN_TEST_ROWS:
                cure = f"--holdout {size}"
                return fixes.Fix(f"cross-validate instead, or change the holdout to {cure}", cure)
        if profile.shuffles:
            return fixes.Fix("test every row, by cross-validation in place of the holdout")
    elif profile.shuffles and fixes.try_plan(profile, rows, KFold(k := feasible_folds(rows))):
        cure = fixes.folds(profile, k)
        return fixes.Fix(f"test every row with {cure} instead", cure)
    return fixes.Fix("test on more rows")


def _tested(profile: DataProfile, splits: Sequence[Split]) -> Array:
    """The classes of the rows that any of these splits tests."""
    tested = np.zeros(len(profile.rows), dtype=bool)
    for split in splits:
        tested[split.test] = True
    return np.asarray(profile.rows.truth[tested])
