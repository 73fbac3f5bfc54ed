"""The model to beat: in each split, the constant that does best on the training rows."""

from dataclasses import dataclass, field, replace

import numpy as np

from heldout._data.outputs import Outputs, join_outputs
from heldout._inference.design import Design
from heldout._util.types import Array
from heldout.metrics._constant import Constant, best_constant, kind_of_constant
from heldout.metrics._costs import CostTable
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.metrics._thresholds import Rule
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
        own = join_outputs([constant.outputs for constant in self.constants(measure)])
        return own.take(self.design.fold[observed])

    def of_run(self, measure: Measure, constants: list[Constant]) -> tuple[Outputs, str]:
        """The outputs in the run's own metric, which meet any required rate, and their name."""
        outputs, rule, classes = self.outputs(constants), self.rule, self.design.rows.classes
        usual = outputs, constants[0].description
        if rule is None or rule.required_rate is None or rule.value is None:
            return usual
        if measure.needs != "prediction" or classes is None or classes.positive is None:
            return usual
        sample = self.design.sample(outputs)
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


def _evenly(truth: Array, rate: float) -> Array:
    """That proportion of each class's rows: what guessing gives on average, without its luck."""
    place = np.empty(len(truth))
    for code in np.unique(truth):
        place[truth == code] = np.arange(np.count_nonzero(truth == code))
    return np.asarray(np.ceil((place + 1) * rate) > np.ceil(place * rate))
