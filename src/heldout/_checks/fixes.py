"""The fix for a finding: a flag, or Python when the data came from no file.

A fix that changes the splits is tried first, so that following it never ends in a refusal.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.profile import DataProfile
from heldout._data.dataset import Dataset
from heldout._data.features import is_frame
from heldout._data.rows import CodedColumn, Rows
from heldout._data.split import Split
from heldout._plans.defaults import (
    FORWARD_FOLDS,
    feasible_folds,
    inner_plan,
    outer_plan,
    with_row_order_as_time,
)
from heldout._plans.forward import Forward, horizon_of
from heldout._plans.kfold import KFold
from heldout._plans.plan import Plan, time_gap
from heldout._plans.splitter import Splitter
from heldout._plans.stratification import units_per_class
from heldout._util.errors import InputError
from heldout._util.text import count_of

_FORWARD_PLANS = tuple(Forward(k) for k in (FORWARD_FOLDS, 4, 2))
AMPLE_GROUPS = 1_000  # With this many of two classes, no fold can lack them.


@dataclass(frozen=True)
class Fix:
    """What to do, as the end of a sentence, and the flags or the Python code that do it."""

    advice: str
    cure: str | None = None

    @property
    def sentence(self) -> str:
        return f"{self.advice[0].upper()}{self.advice[1:]}."


def drop(profile: DataProfile, column: Feature, *, with_others: int = 0) -> Fix:
    """`with_others` counts the further columns that the user is told to leave out."""
    X = profile.context.data.X
    if len(profile.columns) <= 1 + with_others:
        return Fix("replace it with other features")
    if profile.origin.name and "," in column.name:
        # The flag would take it for two names.
        return Fix("remove it from the file")
    if hasattr(X, "iloc") and is_frame(X):
        code = f"X.drop(columns=[{column.label!r}])"
    elif is_frame(X):
        code = f"X.drop({column.label!r})"
    elif getattr(X, "ndim", 0) == 2:
        code = f"{_indexable(profile)}[:, np.arange(X.shape[1]) != {column.label}]"
    else:
        return Fix("leave it out of X")
    cure = profile.origin.option(f"--drop {shlex.quote(column.name)}", code)
    return Fix(f"leave it out with {cure}", cure)


def group(profile: DataProfile, column: Feature) -> Fix:
    if column.missing:
        lacking = count_of(column.missing, "row")
        return Fix(f"fill in the {lacking} without a value, and then declare it as the groups")
    rows = replace(profile.rows, groups=_coded(column))
    fix = _declare(profile, column, "groups", rows, [KFold(feasible_folds(rows))])
    return fix or Fix("declare it as the groups, with a plan that needs fewer of them")


def group_in_time(profile: DataProfile, column: Feature) -> Fix | None:
    """None if the groups recur so much that forward splits would have nothing left to train on."""
    rows = replace(profile.rows, groups=_coded(column))
    return None if column.missing else _declare(profile, column, "groups", rows, [])


def series(profile: DataProfile, column: Feature) -> Fix:
    """It changes no split, so there is nothing to try first."""
    code = f"series={_values(profile, column)}"
    cure = profile.origin.option(f"--series {shlex.quote(column.name)}", code)
    if column.missing:
        lacking = count_of(column.missing, "row")
        return Fix(f"fill in the {lacking} without a value, and then declare them with {cure}")
    return Fix(f"declare them with {cure}")


def time(profile: DataProfile, column: Feature) -> Fix:
    if column.kind == "text":
        return Fix("convert it from text to dates, and then declare it as the time")
    if column.missing:
        lacking = count_of(column.missing, "row")
        return Fix(f"fill in or remove the {lacking} without a value, and then declare it the time")
    rows = replace(profile.rows, time=_coded(column))
    fix = _declare(profile, column, "time", rows, _FORWARD_PLANS)
    return fix or _without_forward_splits(profile, rows)


def forward(profile: DataProfile) -> Fix:
    """For declared times, or for the order of the rows."""
    for plan in _FORWARD_PLANS:
        if try_plan(profile, profile.rows, plan):
            if profile.origin.name and profile.rows.time is None:
                return Fix("number the rows in a new column, and declare that as the time")
            cure = f"plan=forward({'' if plan.k == FORWARD_FOLDS else plan.k})"
            return Fix(f"use {cure}", cure)
    return _without_forward_splits(profile, profile.rows)


def folds(profile: DataProfile, k: int) -> str:
    return profile.origin.option(f"--folds {k}", f"plan=kfold({k})")


def goes_with_time(profile: DataProfile, groups: Feature, time: Feature) -> bool:
    """Whether both can be declared. They cannot when every group recurs, as in a panel."""
    if groups.missing or time.missing or time.kind == "text":
        return True
    rows = replace(profile.rows, groups=_coded(groups), time=_coded(time))
    return bool(try_plan(profile, rows, _given(profile)))


def try_plan(profile: DataProfile, rows: Rows, plan: Plan | None) -> Sequence[Split]:
    """The splits under this plan or the default, or none if models could not be tuned on them."""
    data, seed = profile.context.data.replace(rows=rows), profile.context.seed
    try:
        chosen = outer_plan(plan, data)
        data = with_row_order_as_time(data, chosen)
        splits = chosen.splits(data, seed)
        smallest = data.take(min(splits, key=lambda split: split.train_size).train)
        tuning = inner_plan(None, smallest, time_gap(chosen) or 0, horizon_of(chosen))
        inner = tuning.splits(smallest, seed)
    except InputError:
        return []
    return splits if _can_learn(data, splits) and _can_learn(smallest, inner) else []


def _runs(profile: DataProfile, rows: Rows, plan: Plan | None) -> bool:
    # Splitting a million rows by group takes seconds, and then cannot fail.
    shuffled = rows.time is None and (plan is None or isinstance(plan, KFold))
    needed = AMPLE_GROUPS + getattr(plan, "k", 0)
    if shuffled and np.sort(units_per_class(rows))[-2:].min() >= needed:
        return True
    return bool(try_plan(profile, rows, plan))


def _can_learn(data: Dataset, splits: Sequence[Split]) -> bool:
    """Whether the training rows of every split hold two classes."""
    rows = data.rows
    if rows.classes is None:
        return all(split.train_size > 1 for split in splits)
    total = np.bincount(rows.truth)
    for split in splits:
        if split.listed_train is None:
            trained = total - np.bincount(rows.truth[split.test], minlength=len(total))
        else:
            trained = np.bincount(rows.truth[split.listed_train])
        if np.count_nonzero(trained) < 2:
            return False
    return True


def _without_forward_splits(profile: DataProfile, rows: Rows) -> Fix:
    ungrouped = replace(rows, groups=None)
    if rows.groups is not None and try_plan(profile, ungrouped, Forward(1)):
        return Fix("split by time in place of the groups, which recur and so rule out doing both")
    return Fix("collect later rows to test on: the earliest here are too few or too alike to learn")


def _given(profile: DataProfile) -> Plan | None:
    return profile.context.plan if profile.context.plan_given else None


def _coded(column: Feature) -> CodedColumn:
    codes, values = pd.factorize(column.values, sort=True)
    return CodedColumn(codes, values)


def _declare(
    profile: DataProfile, column: Feature, role: str, rows: Rows, plans: Sequence[KFold | Forward]
) -> Fix | None:
    """The column as the groups or the time, with the current plan or else the first that runs."""
    given, values = _given(profile), _values(profile, column)
    # The roles that the data already has must stay.
    kept = [
        r for r in ("groups", "time", "series", "weights") if getattr(profile.rows, r) is not None
    ]
    roles = ", ".join([f"{role}={values}", *(f"{other}={other}" for other in kept)])
    flag = "--time" if role == "time" else "--group"
    flags, code = [f"{flag} {shlex.quote(column.name)}"], [f"Data(X, y, {roles})"]
    if role == "time" and isinstance(given, KFold) and given.repeats > 1:
        flags.append("--repeats 1")
    if profile.has_splitter or not _runs(profile, rows, given):
        plan = next((plan for plan in plans if _runs(profile, rows, plan)), None)
        # --folds is refused beside --holdout.
        if not plan or (profile.origin.name and not isinstance(given, KFold | Splitter | None)):
            return None
        flags.append(f"--folds {plan.k}")
        code.append(f"plan={'kfold' if isinstance(plan, KFold) else 'forward'}({plan.k})")
    cure = profile.origin.option(" ".join(flags), ", ".join(code))
    replaces = given is not None and len(flags if profile.origin.name else code) > 1
    verb = "use" if role == "time" else "keep the rows of each together with"
    return Fix(f"{verb} {cure}" + ", replacing the value that you gave" * replaces, cure)


def _values(profile: DataProfile, column: Feature) -> str:
    """The column, as Python code."""
    X = profile.context.data.X
    if sparse.issparse(X):
        return f"{_indexable(profile)}[:, [{column.label}]].toarray()"
    if isinstance(X, list):
        return f"[row[{column.label!r}] for row in X]"
    return f"X[{column.label!r}]" if is_frame(X) else f"{_indexable(profile)}[:, {column.label}]"


def _indexable(profile: DataProfile) -> str:
    return "X.tocsr()" if sparse.issparse(profile.context.data.X) else "X"
