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
from heldout._plans.forward import Forward
from heldout._plans.kfold import KFold
from heldout._plans.plan import Plan, time_gap
from heldout._plans.splitter import Splitter
from heldout._plans.stratification import units_per_class
from heldout._util.errors import InputError
from heldout._util.text import count_of, shorten

_FORWARD_PLANS = tuple(Forward(k) for k in (FORWARD_FOLDS, 4, 2))


@dataclass(frozen=True)
class Fix:
    # What to do, as the end of a sentence.
    advice: str
    # The flags or the Python that do it, if any do.
    cure: str | None = None

    @property
    def sentence(self) -> str:
        return f"{self.advice[0].upper()}{self.advice[1:]}."


def quoted(column: Feature) -> str:
    """A column as the subject of a message."""
    return f"Column {shorten(repr(column.label), 60)}"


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
    plans: list[Plan | None] = (
        [] if isinstance(profile.context.plan, Splitter) else [_given(profile)]
    )
    rows = replace(profile.rows, groups=_coded(column))
    plan = KFold(feasible_folds(rows))
    if role := _role(profile, column, rows, [*plans, plan], "--group", "groups"):
        return Fix(f"keep the rows of each together with {role.advice}", role.cure)
    return Fix("declare it as the groups, under a plan that they are numerous enough for")


def group_in_time(profile: DataProfile, column: Feature) -> Fix | None:
    """None if the groups recur so much that forward splits would have nothing left to train on."""
    if column.missing or isinstance(profile.context.plan, Splitter):
        return None
    rows = replace(profile.rows, groups=_coded(column))
    role = _role(profile, column, rows, [_given(profile)], "--group", "groups")
    return role and Fix(f"keep the rows of each together with {role.advice}", role.cure)


def time(profile: DataProfile, column: Feature) -> Fix:
    if column.kind == "text":
        return Fix("convert it from text to dates, and then declare it as the time")
    if column.missing:
        lacking = count_of(column.missing, "row")
        return Fix(f"fill in or remove the {lacking} without a value, and then declare it the time")
    plans: list[Plan | None] = (
        [] if isinstance(profile.context.plan, Splitter) else [_given(profile)]
    )
    rows = replace(profile.rows, time=_coded(column))
    plans += _FORWARD_PLANS
    if role := _role(profile, column, rows, plans, "--time", "time"):
        return Fix(f"use {role.advice}", role.cure)
    return _without_forward_splits(profile, rows)


def forward(profile: DataProfile) -> Fix:
    """For declared times, or for the order of the rows."""
    for plan in _FORWARD_PLANS:
        if try_plan(profile, profile.rows, plan):
            if profile.origin.name and profile.rows.time is None:
                return Fix("number the rows in a new column, and declare that as the time")
            cure = "plan=forward()" if plan == Forward(FORWARD_FOLDS) else _as_text(plan)[1]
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
    data = profile.context.data.replace(rows=rows)
    try:
        chosen = outer_plan(plan, data)
        data = with_row_order_as_time(data, chosen)
        splits = chosen.splits(data, profile.context.seed)
        smallest = data.take(min(splits, key=lambda split: split.train_size).train)
        inner = inner_plan(None, smallest, time_gap(chosen) or 0).splits(
            smallest, profile.context.seed
        )
    except InputError:
        return []
    return splits if _can_learn(data, splits) and _can_learn(smallest, inner) else []


def _has_groups_to_spare(rows: Rows, plan: Plan | None) -> bool:
    """Dealing a million rows by group takes seconds, and then cannot fail."""
    if rows.time is not None or not (plan is None or isinstance(plan, KFold)):
        return False
    return bool(np.sort(units_per_class(rows))[-2:].min() >= 1000 + getattr(plan, "k", 0))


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


def _role(
    profile: DataProfile,
    column: Feature,
    rows: Rows,
    plans: Sequence[Plan | None],
    flag: str,
    argument: str,
) -> Fix | None:
    """The column in its role, with the first of the plans that then runs."""
    given, X = _given(profile), profile.context.data.X
    values = f"X[{column.label!r}]" if is_frame(X) else f"{_indexable(profile)}[:, {column.label}]"
    if sparse.issparse(X):
        values = f"{_indexable(profile)}[:, [{column.label}]].toarray()"
    elif isinstance(X, list):
        values = f"[row[{column.label!r}] for row in X]"
    # The roles that the data already has must stay.
    kept = [
        role for role in ("groups", "time", "weights") if getattr(profile.rows, role) is not None
    ]
    roles = ", ".join([f"{argument}={values}", *(f"{role}={role}" for role in kept)])
    flags, code = [f"{flag} {shlex.quote(column.name)}"], [f"Data(X, y, {roles})"]
    if argument == "time" and isinstance(given, KFold) and given.repeats > 1:
        flags.append("--repeats 1")
    for plan in plans:
        if not (_has_groups_to_spare(rows, plan) or try_plan(profile, rows, plan)):
            continue
        if plan is not given:
            if profile.origin.name and not isinstance(given, KFold | Splitter | None):
                # --folds is refused beside --holdout.
                return None
            more_flags, more_code = _as_text(plan)
            flags, code = [*flags, more_flags], [*code, more_code]
        cure = profile.origin.option(" ".join(flags), ", ".join(code))
        replaces = given is not None and (len(flags) if profile.origin.name else len(code)) > 1
        return Fix(cure + ", replacing the value that you gave" * replaces, cure)
    return None


def _as_text(plan: Plan | None) -> tuple[str, str]:
    assert isinstance(plan, KFold | Forward)
    return (
        f"--folds {plan.k}",
        f"plan={'kfold' if isinstance(plan, KFold) else 'forward'}({plan.k})",
    )


def _indexable(profile: DataProfile) -> str:
    return "X.tocsr()" if sparse.issparse(profile.context.data.X) else "X"
