"""From scores made elsewhere to calls."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from heldout._data.outputs import Outputs
from heldout._inference.baseline import Baseline
from heldout._inference.design import Design
from heldout._run.thresholds import BestThreshold
from heldout._studies.score.cross_fitting import CrossFitter
from heldout._studies.score.table import ValidatedPredictions
from heldout._util.errors import InputError, warn
from heldout._util.text import join_words
from heldout.metrics._costs import CostTable
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Undefined
from heldout.metrics._thresholds import Rule, resolve_rule

_DEFAULT_RULE = Rule("fixed", 0.5)


@dataclass(frozen=True, eq=False)
class ThresholdedModel:
    description: str
    outputs: Outputs
    threshold: float | None = None
    best: BestThreshold | None = None


@dataclass(frozen=True, eq=False)
class Thresholder:
    design: Design
    costs: CostTable | None
    # None leaves a model its own calls, or else the class of the highest score.
    rule: Rule | None
    level: float
    seed: int

    @classmethod
    def of(
        cls,
        validated: ValidatedPredictions,
        costs: CostTable | None,
        threshold: object,
        level: float,
        seed: int,
    ) -> "Thresholder":
        rows, outputs = validated.design.rows, validated.outputs
        rule = resolve_rule(threshold, rows.classes, costs)
        for name, own in outputs.items():
            if rule is not None and own.score is None:
                raise InputError(
                    f"a threshold needs scores, but {name!r} holds predicted labels. Leave it out."
                )
            if rule is not None and rows.task == "multiclass" and not own.probabilistic:
                raise InputError(
                    f"an expected cost needs probabilities, which {name!r} does not hold. "
                    "Leave the threshold out."
                )
        only_scores = all(own.prediction is None for own in outputs.values())
        if rule is None and rows.task == "binary" and only_scores:
            rule = _DEFAULT_RULE
        return cls(validated.design, costs, rule, level, seed)

    @cached_property
    def _fitter(self) -> CrossFitter:
        return CrossFitter(self.design, self.costs, self.seed)

    def apply(self, name: str, outputs: Outputs) -> ThresholdedModel:
        if outputs.score is None:
            return ThresholdedModel("predictions", outputs, best=self._best(outputs))
        what = "probabilities" if outputs.probabilistic else "scores"
        if outputs.score.ndim == 2:
            return ThresholdedModel(what, self._among_classes(outputs), best=self._best(outputs))
        threshold, thresholded = self._at_threshold(name, outputs)
        least = (
            (threshold, thresholded)
            if threshold is not None and self.rule == Rule("cost")
            else None
        )
        return ThresholdedModel(what, thresholded, threshold, self._best(outputs, least))

    def _best(
        self, outputs: Outputs, known: tuple[float, Outputs] | None = None
    ) -> BestThreshold | None:
        if self.costs is None:
            return None
        return self._fitter.best_threshold(outputs, self.level, known)

    def _among_classes(self, outputs: Outputs) -> Outputs:
        assert outputs.score is not None
        if self.rule is not None and self.costs is not None:
            return Decision(costs=self.costs.matrix).apply(outputs, self.design.rows.classes)
        if outputs.prediction is not None:
            return outputs
        return replace(outputs, prediction=outputs.score.argmax(axis=1))

    def _at_threshold(self, name: str, outputs: Outputs) -> tuple[float | None, Outputs]:
        if self.rule is None:
            return None, outputs
        if self.rule.name == "fixed":
            return self.rule.value, Decision(self.rule.value).apply(
                outputs, self.design.rows.classes
            )
        try:
            return self._fitter.cross_fit(self.rule, outputs)
        except Undefined as reason:
            warn(f"{name} has no threshold for {self.rule}, and so makes no calls: {reason}.")
            return None, replace(outputs, prediction=None)

    def baseline(self, measure: Measure) -> ThresholdedModel:
        """It knows the truth of these very rows, which can only flatter it."""
        baseline = Baseline(self.design, self.costs, self.rule)
        outputs, description = baseline.of_run(measure, baseline.constants(measure))
        return ThresholdedModel(description, outputs, best=self._best(outputs))

    def notes(self, outputs: Mapping[str, Outputs]) -> list[str]:
        notes = []
        raw = [n for n, own in outputs.items() if own.score is not None and not own.probabilistic]
        if raw:
            notes.append(
                f"The scores of {join_words(raw)} are no probabilities, so they get no log loss "
                "or Brier score"
                + (", and 0.5 may not suit them." if self.rule is _DEFAULT_RULE else ".")
            )
        likeliest = self.design.rows.task == "multiclass" and self.rule is None
        if self.costs and likeliest and any(own.prediction is None for own in outputs.values()):
            notes.append("Rows are called as the likeliest class; the rule 'cost' may cost less.")
        return notes
