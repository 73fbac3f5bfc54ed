"""The model to beat: in each split, the constant that does best on the training rows."""

from dataclasses import dataclass, field, replace

import numpy as np

from heldout._data.outputs import Outputs, join_outputs
from heldout._inference.design import Design
from heldout._util.types import Array
from heldout.metrics._confusion import PRECISION
from heldout.metrics._constant import Constant, best_constant, kind_of_constant
from heldout.metrics._costs import CostTable
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure
from heldout.metrics._row_costs import RowCosts
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._thresholds import Rule, learn_threshold
from heldout.stats._proportions import critical_value, wilson_bounds

# Learning one number from n rows costs about 2/n of the loss. Five times that is a fault.
_MAX_EXCESS_LOSS = 10


@dataclass(frozen=True, eq=False)
class Baseline:
    """The best constant of each split, for any metric."""

    design: Design
    costs: CostTable | None = None
    rule: Rule | None = None
    _by_kind: dict[object, list[Constant]] = field(default_factory=dict)
    _by_measure: dict[Measure, list[Constant]] = field(default_factory=dict)
    _latest: dict[Measure, Sample] = field(default_factory=dict)
    _latest_scores: dict[bytes, Array] = field(default_factory=dict)

    def constants(self, measure: Measure) -> list[Constant]:
        """One per split. For predictions made elsewhere it is that of all the rows."""
        if measure not in self._by_measure:
            self._by_measure[measure] = self._best_constants(measure)
        return self._by_measure[measure]

    def _best_constants(self, measure: Measure) -> list[Constant]:
        rows, splits = self.design.rows, self.design.splits
        if not self.design.pooled:
            if (kind := kind_of_constant(measure, rows.task) or measure) not in self._by_kind:
                self._by_kind[kind] = [
                    best_constant(measure, rows.take(split.train), self.costs, self.rule)
                    for split in splits
                ]
            if not self._are_misleading(measure, constants := self._by_kind[kind]):
                return constants
        return [best_constant(measure, rows, self.costs, self.rule)] * len(splits)

    def sample(self, measure: Measure) -> Sample:
        """Only the latest is kept, since one for each metric would fill memory on a large table."""
        if measure not in self._latest:
            self._latest.clear()
            self._latest[measure] = self.design.sample(self.outputs(self.constants(measure)))
        return self._latest[measure]

    def outputs(self, constants: list[Constant]) -> Outputs:
        """For the design's observations."""
        if constants[0].by_row is not None:
            rows, pairs = self.design.rows, zip(constants, self.design.splits, strict=True)
            return join_outputs([own.for_rows(rows.take(split.test)) for own, split in pairs])
        own = join_outputs([constant.outputs for constant in constants])
        if own.score is None or own.score.ndim == 1:
            return own.take(self.design.fold)
        labels = replace(own, score=None).take(self.design.fold)
        return replace(labels, score=self._class_scores(own.score))

    def _class_scores(self, by_split: Array) -> Array:
        """A score for each row and class is large, and most metrics have the same ones."""
        fold = self.design.fold
        if (by_split == by_split[0]).all():
            return np.broadcast_to(by_split[0], (len(fold), by_split.shape[1]))
        if (key := by_split.tobytes()) not in self._latest_scores:
            self._latest_scores.clear()
            self._latest_scores[key] = by_split[fold]
        return self._latest_scores[key]

    def outputs_of_part(self, measure: Measure, observed: Array) -> Outputs:
        """For some of the design's observations, without the work for all."""
        if (constants := self.constants(measure))[0].by_row is not None:
            return self.sample(measure).outputs.take(observed)
        own = join_outputs([constant.outputs for constant in constants])
        return own.take(self.design.fold[observed])

    def of_run(self, measure: Measure, constants: list[Constant]) -> tuple[Outputs, str]:
        """The outputs in the run's metric, which obey a required rate or share, and their name."""
        outputs, rule, classes = self.outputs(constants), self.rule, self.design.rows.classes
        usual = outputs, constants[0].description
        if rule is None or rule.value is None or not rule.learned:
            return usual
        if measure.needs != "prediction" or classes is None or classes.positive is None:
            return usual
        sample = self.design.sample(outputs)
        if constants[0].by_row is not None and rule.required_rate != "precision":
            return _by_costs_alone(rule, sample, constants[0].by_row[0])
        if rule.top_share is not None:
            if measure is PRECISION:
                return usual  # That of any random share, and without the rounding to whole rows.
            flagged = _evenly(self.design.rows.truth, rule.top_share)[self.design.row]
            guessed = np.where(flagged, classes.positive, 1 - classes.positive)
            name = f"{classes.names[classes.positive]!r} for a random {100 * rule.top_share:.4g}%"
            return replace(outputs, prediction=guessed), f"{name} of the rows"
        label = classes.positive if rule.required_rate == "recall" else 1 - classes.positive
        of_precision = rule.required_rate == "precision"
        precise = of_precision and sample.mean(sample.truth != label) >= rule.value
        if precise or np.all(sample.prediction == label):
            return usual
        name = repr(classes.names[label])
        if of_precision:
            return replace(outputs, prediction=np.full(len(sample), label)), f"the class {name}"
        # Guessing at that rate meets it with no skill. A model is granted a rate that the data
        # cannot tell from the required one, so the baseline is too.
        size = self.design.size(sample.truth == label)
        rate = wilson_bounds(rule.value, size, critical_value(0.95))[0] if size else 1.0
        guessed = np.where(_evenly(self.design.rows.truth, rate)[self.design.row], label, 1 - label)
        return replace(outputs, prediction=guessed), f"{name} for a random {rate:.0%} of the rows"

    def _are_misleading(self, measure: Measure, constants: list[Constant]) -> bool:
        """What a fold tests, its training rows lack, so the folds' constants lean the wrong way.

        Pooled, they can seem far worse than one constant, and noise would beat them.
        """
        design = self.design
        if len(constants) == 1 or measure.by_fold:
            return False
        if design.rows.time is not None:
            # The past is no complement of the future, and all the rows would show it the future.
            return measure.of_ranks
        if measure.loss is None and measure.needs != "prediction":
            return True
        sample = design.sample(self.outputs(constants))
        if measure.needs != "prediction" or len(tried := np.unique(sample.prediction)) == 1:
            return False
        own = measure.sign * measure.value_or_nan(sample)

        def alone(prediction: float) -> float:
            outputs = Outputs(np.full(len(sample), prediction))
            return measure.sign * measure.value_or_nan(replace(sample, outputs=outputs))

        if design.rows.classes is not None:
            return not any(alone(label) < own for label in tried)
        if kind_of_constant(measure, "regression") == "mean":
            return False
        # A median can jump between two humps, and a correlation sees nothing but the leaning.
        one = alone(float(np.median(sample.prediction)))
        return measure.loss is None or one - own > _MAX_EXCESS_LOSS * abs(one) / len(design.rows)


def _by_costs_alone(rule: Rule, sample: Sample, costs: RowCosts) -> tuple[Outputs, str]:
    """The rule applied to what flagging each row is expected to save, at the prevalence."""
    prevalence = sample.mean(sample.truth == sample.positive)
    saving = costs.expected_saving(prevalence, sample.cost_columns)
    # Equal costs must not keep it from the rate or the share, so their ties fall at random.
    ranks = np.lexsort((np.random.default_rng(0).random(len(sample)), saving)).argsort()
    ranked = replace(sample, outputs=Outputs(score=ranks.astype(np.float64)))
    description = f"the positive class for the rows with most at stake, under the rule {rule}"
    try:
        labelled = Decision(learn_threshold(rule, ranked)).apply(ranked.outputs, sample.classes)
    except Undefined:
        return sample.outputs, description
    return replace(sample.outputs, prediction=labelled.prediction), description


def _evenly(truth: Array, rate: float) -> Array:
    """That proportion of each class's rows: what guessing gives on average, without its luck."""
    place = np.empty(len(truth))
    for code in np.unique(truth):
        place[truth == code] = np.arange(np.count_nonzero(truth == code))
    return np.asarray(np.ceil((place + 1) * rate) > np.ceil(place * rate))
