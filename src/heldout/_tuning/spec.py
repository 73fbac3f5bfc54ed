"""A model with all that may be chosen about it, and what the choice is for."""

from dataclasses import dataclass

from heldout._data.classes import Classes
from heldout._engine.job import FitParams, Params
from heldout._models.predicting import gives_scores
from heldout._plans.plan import Plan
from heldout._util.types import Estimator
from heldout.metrics._costs import CostTable
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure
from heldout.metrics._thresholds import Rule


@dataclass(frozen=True, eq=False)
class ModelSpec:
    estimator: Estimator
    candidates: tuple[Params, ...] = ({},)
    # The inner plan; None takes the default.
    plan: Plan | None = None
    # What ranks the candidates; None takes the goal's measure.
    measure: Measure | None = None
    fit_params: FitParams = None
    # The user's own seed for the inner folds.
    inner_seed: int | None = None


@dataclass(frozen=True, eq=False)
class Objective:
    measure: Measure
    classes: Classes | None
    costs: CostTable | None = None
    rule: Rule | None = None

    def learns_threshold(self, estimator: Estimator) -> bool:
        binary = self.classes is not None and len(self.classes) == 2
        learned = self.rule is not None and self.rule.name != "fixed"
        return binary and learned and gives_scores(estimator, self.classes)

    def given_decision(self, estimator: Estimator) -> Decision:
        """How scores become calls when there is nothing to learn."""
        if self.rule is None or self.classes is None or not gives_scores(estimator, self.classes):
            return Decision()
        if self.rule.name == "fixed":
            return Decision(self.rule.value)
        multiclass = len(self.classes) > 2
        return Decision(costs=self.costs.matrix) if multiclass and self.costs else Decision()
