"""What nested cross-validation is given: the models, the objective and the outer folds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from heldout._data.classes import Classes
from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._engine.job import NO_ROWS, FitParams, OutputRequest, Variant
from heldout._models.estimators import example_models
from heldout._models.fitted_parts import prefitted_parts
from heldout._models.pairwise import is_pairwise
from heldout._models.predicting import can_give, gives_probabilities
from heldout._models.trained import TrainedModel
from heldout._plans.plan import Plan
from heldout._plans.timeline import Length
from heldout._tuning.results import TuningResult
from heldout._tuning.search import Grid, Search
from heldout._util.types import Array, Estimator, Params
from heldout.metrics._costs import CostTable
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure
from heldout.metrics._thresholds import Rule


@dataclass(frozen=True, eq=False)
class ModelSpec:
    """An estimator, with how its hyperparameters are searched."""

    estimator: Estimator
    search: Search = field(default_factory=Grid)
    # The inner plan; None takes the default.
    plan: Plan | None = None
    # What ranks the candidates; None takes the objective's measure.
    measure: Measure | None = None
    fit_params: FitParams = None
    # The user's own seed for the inner folds.
    inner_seed: int | None = None
    # Whether it came from a `Tuned` that had been fitted.
    was_fitted: bool = False
    # The rounds without improvement after which a booster stops.
    early_stopping: int | None = None

    @property
    def is_adaptive(self) -> bool:
        return not isinstance(self.search, Grid)

    @cached_property
    def first_candidates(self) -> tuple[Params, ...]:
        """Those that need no score to be proposed: all of a grid."""
        return next(self.search.propose(0))

    @cached_property
    def examples(self) -> list[Estimator]:
        """The estimator under each kind of candidate. A placeholder alone tells nothing."""
        return example_models(self.estimator, self.first_candidates)

    @cached_property
    def prefitted_parts(self) -> list[str]:
        return prefitted_parts(self.estimator, self.first_candidates, self.fit_params)

    @cached_property
    def most_capable(self) -> Estimator:
        """The example with the richest outputs. A candidate that lacks a needed one loses."""
        return max(
            self.examples, key=lambda m: (gives_probabilities(m), hasattr(m, "decision_function"))
        )

    @property
    def is_pairwise(self) -> bool:
        return any(map(is_pairwise, self.examples))


@dataclass(frozen=True, eq=False)
class Objective:
    """What is tuned for: a metric, and any costs, rule for the threshold and calibration."""

    measure: Measure
    classes: Classes | None
    costs: CostTable | None = None
    rule: Rule | None = None
    # The method of calibration.
    calibrate: str | None = None

    def calibrates(self, estimator: Estimator) -> bool:
        return self.calibrate is not None and not isinstance(estimator, TrainedModel)

    def has_output(self, estimator: Estimator, needs: str) -> bool:
        """Whether the model gives this, once it is calibrated."""
        return self.calibrates(estimator) or can_give(estimator, needs, self.classes)

    def learns_decision(self, estimator: Estimator) -> bool:
        """Whether the inner fits' outputs give it a calibrator or a threshold."""
        return self.calibrates(estimator) or self.learns_threshold(estimator)

    def learns_threshold(self, estimator: Estimator) -> bool:
        if isinstance(estimator, TrainedModel):
            return False
        binary = self.classes is not None and len(self.classes) == 2
        learned = self.rule is not None and self.rule.learned
        return binary and learned and self.has_output(estimator, "score")

    def given_decision(self, estimator: Estimator) -> Decision:
        """How scores become predicted labels when there is no threshold to learn."""
        if isinstance(estimator, TrainedModel):
            # Decided here, a row keeps its true costs when a study shuffles or corrupts its column.
            own, known = estimator.by_row, self.costs and self.costs.by_row
            if own and known and set(own.columns) <= set(known.columns):
                return Decision(by_row=own)
            return Decision(estimator.threshold)
        if self.rule is None or self.classes is None or not self.has_output(estimator, "score"):
            return Decision()
        if self.rule.name == "fixed":
            return Decision(self.rule.value)
        if self.rule.by_row and self.costs:
            return Decision(by_row=self.costs.by_row)
        multiclass = len(self.classes) > 2
        return Decision(costs=self.costs.matrix) if multiclass and self.costs else Decision()


@dataclass(frozen=True, eq=False)
class OuterFold:
    """One split of the data, with all that its inner fits and its refit share."""

    data: Dataset
    objective: Objective
    split: Split
    seed: int
    # What is left out before each inner test set, when the data has a time.
    gap: Length = 0
    shortcuts: bool = True
    variant: Variant | None = None
    request: OutputRequest = field(default_factory=OutputRequest)
    # By model, a choice made elsewhere that takes the place of tuning here.
    tuned: Mapping[str, TuningResult] = field(default_factory=dict)
    # Whether it trains the model that is delivered, on all the rows or on the last window.
    is_final: bool = False
    # The length of the plan's test periods, which inner test sets take over.
    horizon: Length | None = None

    def varied_data(self) -> Dataset:
        return self.data if self.variant is None else self.variant.apply(self.data)


def all_rows(size: int, window: Array | None = None) -> Split:
    """The split of a final fold, which tests nothing. It trains on the rows of any `window`."""
    return Split(0, 0, size, NO_ROWS, window)
