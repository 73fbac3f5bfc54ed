"""From scores to predicted labels. A learned threshold is cross-fitted: it never sees its row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from heldout._data.outputs import Outputs
from heldout._data.rows import Rows
from heldout._inference import estimating
from heldout._inference.baseline import Baseline
from heldout._inference.design import Design
from heldout._plans.stratification import assign_groups, rows_of_parts
from heldout._run.thresholds import BestThreshold
from heldout._util.errors import InputError, warn
from heldout._util.seeds import derive_seed
from heldout._util.text import join_words
from heldout._util.types import Array
from heldout.metrics._costs import CostTable
from heldout.metrics._decision import Decision, reaches
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._thresholds import Rule, learn_threshold, resolve_rule
from heldout.stats import Estimate

_DEFAULT_RULE = Rule("fixed", 0.5)
# Each threshold is then learned on 90% of the rows, nearly as many as the final one.
_CROSS_FIT_FOLDS = 10
# Each fold costs a pass over all the rows, so those of leave-one-out would be too slow.
_MAX_GIVEN_FOLDS = 50


@dataclass(frozen=True, eq=False)
class ThresholdedModel:
    """A model's outputs with predicted labels, the threshold behind them, and the cheapest one."""

    description: str
    outputs: Outputs
    threshold: float | None
    best: BestThreshold | None


def threshold_rule(
    threshold: object, rows: Rows, outputs: Mapping[str, Outputs], costs: CostTable | None
) -> Rule | None:
    rule = resolve_rule(threshold, rows.classes, costs)
    only_scores = all(own.prediction is None for own in outputs.values())
    if rule is None and only_scores and costs and costs.by_row:
        rule = resolve_rule("cost", rows.classes, costs)
    if rule is None:
        return _DEFAULT_RULE if rows.task == "binary" and only_scores else None
    for name, own in outputs.items():
        if own.score is None:
            raise InputError(
                f"a threshold needs scores, but {name!r} holds predicted labels. "
                "Give scores, or leave the threshold out."
            )
        if rule.by_row and not own.probabilistic:
            raise InputError(
                f"each row's expected cost needs probabilities, but the scores of {name!r} are not "
                "all from 0 to 1. Give probabilities, or a threshold, which labels all rows alike "
                "and still charges each its own costs."
            )
        if rows.task == "multiclass" and not own.probabilistic:
            raise InputError(
                f"an expected cost needs probabilities, which {name!r} does not hold. "
                "Leave the threshold out."
            )
    return rule


@dataclass(frozen=True, eq=False)
class Thresholder:
    """Applies one threshold rule to each model, and finds the threshold of least cost."""

    design: Design
    costs: CostTable | None
    # None keeps a model's own predicted labels, or else takes the class of the highest score.
    rule: Rule | None
    level: float
    seed: int

    def for_design(self, design: Design) -> "Thresholder":
        """For a model that may have fewer seeds."""
        return self if design is self.design else replace(self, design=design)

    def apply(self, name: str, outputs: Outputs) -> ThresholdedModel:
        if outputs.score is None:
            return ThresholdedModel("predictions", outputs, None, self._best(outputs))
        what = "probabilities" if outputs.probabilistic else "scores"
        threshold, labelled = self._label(name, outputs, outputs.score)
        cheapest = threshold is not None and self.rule == Rule("cost")
        best = self._best(outputs, (threshold, labelled) if cheapest else None)
        return ThresholdedModel(what, labelled, threshold, best)

    def baseline(self, measure: Measure) -> ThresholdedModel:
        """It is fitted to these very rows, so any bias is in its favour."""
        baseline = Baseline(self.design, self.costs, self.rule)
        outputs, description = baseline.of_run(measure, baseline.constants(measure))
        return ThresholdedModel(description, outputs, None, self._best(outputs))

    def notes(self, outputs: Mapping[str, Outputs]) -> Iterator[str]:
        raw = [n for n, own in outputs.items() if own.score is not None and not own.probabilistic]
        if raw:
            caveat = " The threshold 0.5 may not suit them." if self.rule is _DEFAULT_RULE else ""
            yield (
                f"The scores of {join_words(raw)} are not probabilities, so they get no log loss "
                f"or Brier score.{caveat}"
            )
        by_argmax = self.design.rows.task == "multiclass" and self.rule is None
        if self.costs and by_argmax and any(own.prediction is None for own in outputs.values()):
            yield "The most probable class is predicted. The threshold rule 'cost' may cost less."

    def _label(self, name: str, outputs: Outputs, score: Array) -> tuple[float | None, Outputs]:
        """The threshold, if there is one, and the outputs with predicted labels."""
        rule, classes = self.rule, self.design.rows.classes
        if rule is None:
            if score.ndim == 2 and outputs.prediction is None:
                return None, replace(outputs, prediction=score.argmax(axis=1))
            return None, outputs
        if score.ndim == 2:
            assert self.costs is not None
            return None, Decision(costs=self.costs.matrix).apply(outputs, classes)
        if rule.by_row and self.costs:
            costs = self.design.sample(outputs).cost_columns
            return None, Decision(by_row=self.costs.by_row).apply(outputs, classes, costs)
        if rule.name == "fixed":
            return rule.value, Decision(rule.value).apply(outputs, classes)
        try:
            return self._cross_fit(rule, outputs)
        except Undefined as reason:
            warn(f"{name} has no threshold for {rule}, and so no predicted labels: {reason}.")
            return None, replace(outputs, prediction=None)

    def _best(
        self, outputs: Outputs, known: tuple[float | None, Outputs] | None = None
    ) -> BestThreshold | None:
        """`known` is the cross-fit of the rule of least cost, if that has been made already."""
        if self.costs is None:
            return None
        design, measure = self.design, self.costs.measure()
        try:
            if design.rows.task != "binary":
                raise Undefined("a threshold needs two classes")
            if self.costs.by_row is not None:
                raise Undefined("the costs name a column, so each row has a threshold of its own")
            threshold, cross_fitted = known or self._cross_fit(Rule("cost"), outputs)
        except Undefined as reason:
            no_cost = Estimate(None, None, None, self.level, "none", str(reason))
            return BestThreshold(None, None, no_cost, str(reason))
        apparent = design.sample(Decision(threshold).apply(outputs, design.rows.classes))
        cost = estimating.estimate(
            measure, design.sample(cross_fitted), design.as_refitted, self.level
        )
        return BestThreshold(threshold, self.costs.value(apparent), cost)

    def _cross_fit(self, rule: Rule, outputs: Outputs) -> tuple[float, Outputs]:
        """The threshold learned on all rows, and the outputs with cross-fitted labels."""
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

    def _predict(self, rule: Rule, train: Sample, score: Array) -> Array:
        try:
            threshold = learn_threshold(rule, train, self.costs)
        except Undefined:
            # Having seen one class only, a rule can only predict that class.
            seen = np.bincount(train.truth, train.weights, minlength=2)
            return np.full(len(score), seen.argmax())
        return np.where(reaches(score, threshold), train.positive, 1 - train.positive)

    def _test_folds(self, sample: Sample) -> list[Array]:
        """The observations of each fold: the user's folds if they can be used, or else new ones."""
        design = self.design
        if self._can_use_given_folds:
            return [np.arange(fold.start, fold.stop) for fold in design.folds]
        if design.rows.groups is not None:
            return rows_of_parts(self._fold_of_groups[design.row])
        once = np.unique(design.row, return_index=True)[1]
        # Starting from sorted rows makes the folds the same whatever the order of the file.
        order = np.lexsort((sample.weight[once], sample.truth[once], sample.score[once]))
        order = self._rng().permutation(order)
        order = order[np.argsort(sample.truth[once][order], kind="stable")]
        fold = np.empty(len(order), dtype=np.intp)
        fold[order] = np.arange(len(order)) % min(_CROSS_FIT_FOLDS, design.units)
        return rows_of_parts(fold[design.row])

    @cached_property
    def _can_use_given_folds(self) -> bool:
        """Each must leave both classes to learn from, and no group may span two of them."""
        design, rows = self.design, self.design.rows
        if not design.repeats < len(design.splits) <= _MAX_GIVEN_FOLDS:
            return False
        counted = np.ones(len(rows), dtype=bool) if rows.weights is None else rows.weights > 0
        sizes = np.bincount(rows.truth, counted, 2)
        tested = [np.bincount(rows.truth[s.test], counted[s.test], 2) for s in design.splits]
        return bool(np.all(np.array(tested) < sizes)) and not count_split_groups(design)

    @cached_property
    def _fold_of_groups(self) -> Array:
        count = min(_CROSS_FIT_FOLDS, self.design.units)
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
