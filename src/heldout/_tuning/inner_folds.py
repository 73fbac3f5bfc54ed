"""The inner folds of each outer fold: shared with the other folds where that is possible."""

from collections.abc import Sequence

from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._plans.defaults import inner_plan
from heldout._plans.shared import InnerFit, InnerFold, InnerFolds, SharedFits, share_fits
from heldout._tuning.spec import ModelSpec, Objective, OuterFold
from heldout._util.seeds import derive_seed


def needs_inner_fits(spec: ModelSpec, objective: Objective, *, competing: bool) -> bool:
    """A model that is `competing` with others needs an inner score even for a lone candidate."""
    return spec.search.size > 1 or competing or objective.learns_threshold(spec.most_capable)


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


def search_seed(spec: ModelSpec, fold: OuterFold) -> int:
    return fold.seed if spec.inner_seed is None else spec.inner_seed


def inner_splits(spec: ModelSpec, train: Dataset, fold: OuterFold) -> dict[Split, int]:
    """The splits of a fold's training rows, each with the seed of its fits."""
    seed = search_seed(spec, fold)
    splits = inner_plan(spec.plan, train, fold.gap).splits(train, derive_seed(seed, "inner"))
    return {split: derive_seed(fold.seed, "inner", split.repeat, split.fold) for split in splits}


def own_inner_folds(spec: ModelSpec, data: Dataset, fold: OuterFold) -> InnerFolds:
    train = fold.split.train
    return tuple(
        InnerFold(InnerFit(train[split.train], train[split.test], seed))
        for split, seed in inner_splits(spec, data.take(train), fold).items()
    )
