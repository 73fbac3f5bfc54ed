"""Thresholds for scores made elsewhere, each learned on other rows than it is judged on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference import estimating
from heldout._inference.design import Design
from heldout._plans.stratification import assign_groups, rows_of_parts
from heldout._run.thresholds import BestThreshold
from heldout._util.seeds import derive_seed
from heldout._util.types import Array
from heldout.metrics._costs import CostTable
from heldout.metrics._decision import Decision
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._thresholds import Rule, learn_threshold

CROSS_FIT_FOLDS = 10
# Each part costs a pass over all the rows, so the folds of leave-one-out cannot serve.
_MAX_GIVEN_FOLDS = 50


@dataclass(frozen=True, eq=False)
class CrossFitter:
    design: Design
    costs: CostTable | None
    seed: int

    def cross_fit(self, rule: Rule, outputs: Outputs) -> tuple[float, Outputs]:
        """The threshold learned on all rows, and the outputs with cross-fitted calls."""
        design, sample = self.design, self.design.sample(outputs)
        overall = learn_threshold(rule, sample, self.costs)
        if design.units < 2:
            raise Undefined(f"one {design.unit_name} leaves no other to learn a threshold on")
        predicted = np.empty(len(sample), dtype=np.intp)
        for test in self._test_folds(sample):
            held_out = np.zeros(len(sample), dtype=bool)
            held_out[design.unit[test]] = True
            train = sample.take(~held_out[design.unit])
            predicted[test] = self._predict(rule, train, sample.score[test])
        return overall, replace(outputs, prediction=predicted)

    @cached_property
    def _refitted(self) -> Design:
        """The scores are fixed, but the thresholds were learned on rows that overlap."""
        return replace(self.design, fixed=False) if self.design.fixed else self.design

    def best_threshold(
        self, outputs: Outputs, level: float, known: tuple[float, Outputs] | None = None
    ) -> BestThreshold:
        """`known` is what `calls` gave for the rule of least cost, if that has been asked."""
        assert self.costs is not None
        design = self.design
        if design.rows.task != "binary":
            return BestThreshold._lacking("a threshold needs two classes", level)
        try:
            threshold, cross_fitted = known or self.cross_fit(Rule("cost"), outputs)
        except Undefined as reason:
            return BestThreshold._lacking(str(reason), level)
        apparent = design.sample(Decision(threshold).apply(outputs, design.rows.classes))
        measure = self.costs.measure()
        cost = estimating.estimate(measure, design.sample(cross_fitted), self._refitted, level)
        return BestThreshold(threshold, self.costs.value(apparent), cost)

    def _predict(self, rule: Rule, train: Sample, score: Array) -> Array:
        try:
            threshold = learn_threshold(rule, train, self.costs)
        except Undefined:
            # Having seen one class only, a rule can only call that class.
            seen = np.bincount(train.truth, train.weights, minlength=2)
            return np.full(len(score), seen.argmax())
        return np.where(score >= threshold, train.positive, 1 - train.positive)

    def _test_folds(self, sample: Sample) -> list[Array]:
        """The observations of each part: the user's folds if they can serve, or else new ones."""
        design = self.design
        if self._can_use_given_folds:
            return [np.arange(fold.start, fold.stop) for fold in design.folds]
        if design.rows.groups is not None:
            return rows_of_parts(self._fold_of_groups[design.row])
        once = np.unique(design.row, return_index=True)[1]
        # Starting from sorted rows makes the parts the same whatever the order of the file.
        order = np.lexsort((sample.weight[once], sample.truth[once], sample.score[once]))
        order = self._rng().permutation(order)
        order = order[np.argsort(sample.truth[once][order], kind="stable")]
        part = np.empty(len(order), dtype=np.intp)
        part[order] = np.arange(len(order)) % min(CROSS_FIT_FOLDS, design.units)
        return rows_of_parts(part[design.row])

    @cached_property
    def _can_use_given_folds(self) -> bool:
        """Each must leave both classes to learn from, and no group may reach into another."""
        design, rows = self.design, self.design.rows
        if not design.repeats < len(design.splits) <= _MAX_GIVEN_FOLDS:
            return False
        counted = np.ones(len(rows), dtype=bool) if rows.weights is None else rows.weights > 0
        sizes = np.bincount(rows.truth, counted, 2)
        tested = [np.bincount(rows.truth[s.test], counted[s.test], 2) for s in design.splits]
        return bool(np.all(np.array(tested) < sizes)) and not count_split_groups(design)

    @cached_property
    def _fold_of_groups(self) -> Array:
        count = min(CROSS_FIT_FOLDS, self.design.units)
        return assign_groups(self.design.rows, [1 / count] * count, self._rng()).astype(np.int8)

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.seed, "cross-fitting"))


def count_split_groups(design: Design) -> int:
    """How many groups are tested in more than one fold of a repeat."""
    if design.rows.groups is None:
        return 0
    groups, split_groups = design.rows.groups.codes, set()
    tested: dict[int, list[Array]] = {}
    for split in design.splits:
        tested.setdefault(split.repeat, []).append(np.unique(groups[split.test]))
    for folds in tested.values():
        split_groups |= set(np.flatnonzero(np.bincount(np.concatenate(folds)) > 1).tolist())
    return len(split_groups)
