"""The inner folds of each outer fold: shared with the other folds where that is possible."""

from collections.abc import Sequence

from heldout._data.dataset import Dataset
from heldout._plans.defaults import inner_plan
from heldout._plans.forward import Forward, latest_window, needs_dates, window_of
from heldout._plans.shared import InnerFit, InnerFold, InnerFolds, SharedFits, share_fits
from heldout._plans.timeline import Length
from heldout._tuning.spec import ModelSpec, Objective, OuterFold
from heldout._util.seeds import derive_seed
from heldout._util.types import Array


def needs_inner_fits(spec: ModelSpec, objective: Objective, *, competing: bool) -> bool:
    """A model that is `competing` with others needs an inner score even for a lone candidate."""
    return spec.search.size > 1 or competing or objective.learns_decision(spec.most_capable)


def can_share(spec: ModelSpec) -> bool:
    """A named plan is followed exactly, and an adaptive search differs from fold to fold."""
    return spec.plan is None and not spec.is_adaptive


def shared_fits(folds: Sequence[OuterFold]) -> list[SharedFits]:
    """Folds share nothing unless they see the same data, which noise drawn for each is not."""
    if len(folds) < 2:
        return []
    first = folds[0]
    if any(fold.data is not first.data or fold.variant != first.variant for fold in folds):
        return []
    return share_fits(first.varied_data().rows, {fold.split: fold.seed for fold in folds})


def validation_lengths(spec: ModelSpec, fold: OuterFold) -> tuple[Length, Length | None]:
    """The gap and the horizon of a fit's validation set: its tuning plan's, or else the fold's."""
    plan = spec.plan
    if isinstance(plan, Forward) and (needs_dates(plan) or plan.window or plan.horizon):
        return plan.gap or fold.gap, plan.horizon or fold.horizon
    return fold.gap, fold.horizon


def rows_to_refit(spec: ModelSpec, fold: OuterFold) -> Array:
    """A model that was tuned on windows is refitted on the last one."""
    train = fold.split.train
    if window_of(spec.plan) is None:
        return train
    window = latest_window(spec.plan, fold.varied_data().rows.take(train))
    return train if window is None else train[window]


def search_seed(spec: ModelSpec, fold: OuterFold) -> int:
    return fold.seed if spec.inner_seed is None else spec.inner_seed


def own_inner_folds(spec: ModelSpec, data: Dataset, fold: OuterFold) -> InnerFolds:
    """Those of a fold that shares none. `data` is the fold's varied data."""
    train, seed = fold.split.train, derive_seed(search_seed(spec, fold), "inner")
    own = data.take(train)
    return tuple(
        InnerFold(
            InnerFit(
                train[split.train],
                train[split.test],
                derive_seed(fold.seed, "inner", split.repeat, split.fold),
            )
        )
        for split in inner_plan(spec.plan, own, fold.gap, fold.horizon).splits(own, seed)
    )


def inner_folds_of_last(spec: ModelSpec, folds: Sequence[OuterFold]) -> InnerFolds:
    """Those on which `nested_cv` tunes the model in the last of these folds."""
    last = folds[-1]
    for shared in shared_fits(folds) if can_share(spec) else ():
        if last.split in shared.inner_folds:
            return shared.inner_folds[last.split]
    return own_inner_folds(spec, last.varied_data(), last)
