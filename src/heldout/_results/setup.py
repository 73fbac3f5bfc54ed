"""What a study knew of its data, plan and models, from which its methods paragraph is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from heldout._data.rows import Rows
from heldout._inference.design import Design
from heldout._inference.values import Value, scaled_for_pooling, value_of
from heldout._plans.timeline import Length
from heldout.metrics._costs import CostTable
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.metrics._thresholds import Rule
from heldout.stats import Comparison, Estimate


@dataclass(frozen=True, eq=False)
class DataSummary:
    """The rows of one data set, with counts of its features and of what it lacks."""

    rows: Rows
    # The rows that were left out for having no target.
    without_target: int = 0
    # None unless the features are a table.
    features: int | None = None
    missing_values: int | None = None
    incomplete_rows: int = 0
    # A file's columns that are no features and have no role.
    unused_columns: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class ModelSummary:
    """One model's learner, preprocessing and tuning."""

    # In words; None where that was not recorded.
    learner: str | None = None
    preprocessing: tuple[str, ...] = ()
    # Whether missing numbers are known to reach the learner.
    takes_missing: bool = False
    # Whether some part was fitted before the study.
    prefitted: bool = False
    # Whether each fit sets some of its training rows aside, for its `fit_params`.
    sets_rows_aside: bool = False
    takes_weights: bool | None = None
    gives_scores: bool = True
    candidates: int = 1
    tuning_metric: str | None = None
    # The inner plan, to follow "using".
    tuning_plan: str | None = None
    # What the search tries, in words; None where only the number of candidates was recorded.
    search: str | None = None
    # Whether the whole model was trained before the study, and judged as it is.
    trained: bool = False
    # The rounds without improvement after which it stopped.
    early_stopping: int | None = None
    # The classes of its learners that the weights do not reach.
    unweighted_parts: tuple[str, ...] = ()
    # Whether it holds a sampler.
    resampled: bool = False
    # Whether some fit failed with the weights, and was made without them.
    failed_with_weights: bool = False
    # The gap before its validation sets, and the horizon that they take over.
    gap: Length = 0
    horizon: Length | None = None
    # The window of its own tuning plan, on which it was refitted.
    window: Length | None = None
    # Whether it met the other models on their inner folds, and not on those of its own search.
    scored_with_rivals: bool = False


@dataclass(eq=False)
class InferenceLog:
    """The intervals and tests that a study made."""

    estimates: list[Estimate] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    # For each estimate with a value, the parts of the design that had none.
    values: list[Value] = field(default_factory=list)
    # Whether any pooled the ranks of scores within their folds, in place of the scores.
    ranked: bool = False
    # Whether any allowed for the random draws that corrupted the training rows.
    drawn: bool = False

    def add(self, estimate: Estimate, measure: Measure, sample: Sample, design: Design) -> None:
        self.estimates.append(estimate)
        if estimate.value is not None:
            # An estimate that left something out has a reason, so the rest need no second pass.
            found = value_of(measure, sample, design) if estimate.reason else Value(estimate.value)
            self.values.append(found)
            self.ranked = self.ranked or scaled_for_pooling(measure, sample, design) is not sample


@dataclass(frozen=True, eq=False)
class Setup:
    """All the facts behind a methods paragraph."""

    design: Design
    # To follow "using".
    plan: str
    measure: Measure
    costs: CostTable | None
    rule: Rule | None
    data: DataSummary
    # A separate test set.
    test: DataSummary | None
    models: Mapping[str, ModelSummary]
    log: InferenceLog = field(default_factory=InferenceLog)
    # The method of calibration.
    calibrate: str | None = None
