"""Which features are shuffled, on which test rows, and where each row's new value comes from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from heldout._data.donated import count_columns
from heldout._data.features import column_names, is_texts
from heldout._data.split import Split
from heldout._engine.job import Shuffles
from heldout._inference.design import Design
from heldout._studies.experiment import Experiment
from heldout._util.seeds import derive_seed
from heldout._util.types import Array

# Each feature costs a prediction of whole rows, so with no bound the time would grow with the
# square of the columns.
MAX_FEATURES = 1_000
# The predictions for all the features together: for each row of the data, and at the most.
PREDICTIONS_PER_ROW, MAX_PREDICTIONS, MAX_SCORES = 100, 4_000_000, 16_000_000
# For one feature, unless the data has fewer rows.
MIN_PREDICTIONS = 500
# How often a row is shuffled, in all the repeats. A metric without influence values costs more.
MAX_SHUFFLES, MAX_JACKKNIFED_SHUFFLES = 5, 2
# A smaller fold takes its donors from all the tested rows.
MIN_DONORS = 20


@dataclass(frozen=True, eq=False)
class Shuffling:
    """The plan for all the folds."""

    names: list[str]
    # For each column, the position of its feature among the names.
    feature: Array
    # The rows that are shuffled. Its splits are some of the run's, whose positions are in `splits`.
    design: Design
    splits: list[int]
    # By shuffle and observation: the observation whose value it takes.
    donors: Array
    needs: str

    def requests(self) -> dict[int, Shuffles]:
        """By the position of the run's split."""
        row = self.design.row
        return {
            split: Shuffles(row[fold], row[self.donors[:, fold]], self.feature, self.needs)
            for split, fold in zip(self.splits, self.design.folds, strict=True)
        }


def plan_shuffling(experiment: Experiment) -> Shuffling | str:
    """Or the reason why nothing can be shuffled."""
    if experiment.is_pairwise:
        return "a precomputed kernel or distance matrix has no features"
    names, feature = _features(experiment.train.X)
    if not names:
        return "X has no columns"
    rng, measure = (
        np.random.default_rng(derive_seed(experiment.seed, "shuffles")),
        experiment.objective.measure,
    )
    whole, classes = experiment.design, len(experiment.objective.classes or ())
    budget = min(
        PREDICTIONS_PER_ROW * len(whole.rows), MAX_PREDICTIONS, MAX_SCORES // max(classes, 1)
    )
    distinct = len(np.unique(whole.row))
    most = MAX_SHUFFLES if measure.influence else MAX_JACKKNIFED_SHUFFLES
    allowed = min(max(budget // len(names), MIN_PREDICTIONS), most * distinct)
    splits = _sampled(whole, allowed, rng)
    if len({row for split in splits.values() for row in split.test[:2].tolist()}) < 2:
        return "one test row has no other to take a value from"
    design = Design(whole.rows, list(splits.values()), whole.fixed, part_of=whole)
    count = min(max(allowed // len(design.row), 1), most)
    donors = np.array([_donors(design, rng) for _ in range(count)])
    needs = "prediction" if measure.needs == "prediction" else "score"
    return Shuffling(names, feature, design, list(splits), donors, needs)


def _features(X: Any) -> tuple[list[str], Array]:
    """Each column is a feature, unless there are too many."""
    width = count_columns(X)
    if len(getattr(X, "shape", ())) < 2:
        name = getattr(X, "name", None) or ("text" if is_texts(X) else "X")
        return [str(name)], np.zeros(1, dtype=np.intp)
    names = [str(name) for name in column_names(X) or range(width)]
    if width <= MAX_FEATURES:
        return names, np.arange(width)
    if sparse.issparse(X):
        # Neighbouring words have nothing in common, and a rare one can matter but little.
        filled = np.bincount(X.tocsr().indices, minlength=width)
        single = np.sort(np.argsort(-filled, kind="stable")[: MAX_FEATURES - 1])
        feature = np.full(width, len(single))
        feature[single] = np.arange(len(single))
        return [*(names[i] for i in single), f"the other {width - len(single):,} columns"], feature
    size = -(-width // MAX_FEATURES)
    blocks = [names[start : start + size] for start in range(0, width, size)]
    return [f"{b[0]} to {b[-1]}" if b[1:] else b[0] for b in blocks], np.arange(width) // size


def _sampled(design: Design, most: int, rng: np.random.Generator) -> dict[int, Split]:
    """As many whole repeats as fit, or else some rows of the first. Rows need a weight to count."""
    counted = design.weight > 0
    fitting = np.count_nonzero(np.cumsum(np.bincount(design.repeat, counted)) <= most)
    kept = counted & (design.repeat < max(fitting, 1))
    if (extra := int(kept.sum()) - most) > 0:
        kept[rng.choice(np.flatnonzero(kept), extra, replace=False)] = False
    return {
        position: replace(split, test=split.test[kept[fold]])
        for position, (split, fold) in enumerate(zip(design.splits, design.folds, strict=True))
        if kept[fold].any()
    }


def _donors(design: Design, rng: np.random.Generator) -> Array:
    """A permutation within each fold that is large enough, with no value from the row's group.

    A shuffle within a group would leave a column that describes the group as it is.
    """
    groups = design.rows.groups
    unit = design.row if groups is None or design.units < 2 else groups.codes[design.row]
    donors = _from_other_units(unit, rng)
    for fold in design.folds:
        if fold.stop - fold.start >= MIN_DONORS and np.ptp(unit[fold]):
            donors[fold] = fold.start + _from_other_units(unit[fold], rng)
    return donors


def _from_other_units(unit: Array, rng: np.random.Generator) -> Array:
    donors, order = rng.permutation(len(unit)), np.argsort(unit, kind="stable")
    same = np.flatnonzero(unit[donors] == unit)
    start, stop = (np.searchsorted(unit[order], unit[same], side) for side in ("left", "right"))
    drawn = rng.integers(len(unit) - (stop - start))
    donors[same] = order[np.where(drawn < start, drawn, drawn + stop - start)]
    return donors
