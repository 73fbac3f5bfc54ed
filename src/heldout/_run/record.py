"""The facts of a run. Every figure, table and picture is a pure function of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from heldout._checks.finding import Finding
from heldout._data.outputs import Outputs
from heldout._inference.design import Design
from heldout._util.types import Json
from heldout.metrics._costs import CostTable
from heldout.metrics._measure import Measure
from heldout.metrics._thresholds import Rule, parse_rule

BASELINE = "baseline"
# The whole procedure: tuning, and the choice among models, made afresh in each fold.
DELIVERED = "delivered"


@dataclass(frozen=True, eq=False)
class Fit:
    """One model on one split."""

    # The position of the chosen settings among the trial's candidates.
    winner: int = 0
    threshold: float | None = None
    # "fit_seconds", "tuning_seconds", "predict_seconds" (a row), "size" (bytes), and any others.
    usage: Mapping[str, float] = field(default_factory=dict)
    # Each candidate's inner score; empty without inner fits.
    inner_scores: tuple[float, ...] = ()
    # The run's metric on the training rows, if it was asked for.
    training_value: float | None = None


@dataclass(frozen=True, eq=False)
class ModelResult:
    """One model on every split. A model that failed anywhere has its error and nothing else."""

    description: str
    # For the design's observations.
    outputs: Outputs | None = None
    # One a split; empty for predictions made elsewhere.
    fits: tuple[Fit, ...] = ()
    candidates: tuple[Mapping[str, Any], ...] = ({},)
    tuning_metric: str | None = None
    error: str | None = None
    # For the observations of the record's extra design, unless one of those fits failed.
    extra_outputs: Outputs | None = None
    # The inner plan in words, if there were inner fits.
    tuning_plan: str | None = None
    # For the observations of the record's in-sample design, unless a fit gave none.
    in_sample_outputs: Outputs | None = None
    # The candidate and the threshold chosen on all the rows, where that choice was made.
    final_fit: Fit | None = None


@dataclass(frozen=True, eq=False)
class Final:
    """What was chosen on all the rows."""

    model: str
    params: Mapping[str, Any] = field(default_factory=dict)
    threshold: float | None = None
    # For each model that could be delivered and had inner fits on all the rows: its candidates'
    # inner scores in its trial's `tuning_metric`, NaN where one has none.
    inner_scores: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # For the same models, the best candidate's inner score in the run's metric, which chose among
    # them. Both are empty in a stored run that did not keep them.
    best_inner_scores: Mapping[str, float] = field(default_factory=dict)
    # The delivered model's own, for the observations of the record's in-sample design.
    in_sample_outputs: Outputs | None = None


@dataclass(frozen=True, eq=False)
class Record:
    # "evaluate" or "score".
    study: str
    design: Design
    # The plan, in words.
    plan: str
    results: Mapping[str, ModelResult]
    # For each split, the model whose predictions stand for the delivered one.
    choices: tuple[str, ...]
    # None when there is nothing to deliver.
    final: Final | None
    measure: Measure
    costs: CostTable | None = None
    threshold_rule: str | None = None
    # Whether a choice among models was made inside each fold.
    selected: bool = False
    level: float = 0.95
    interval: str = "default"
    findings: tuple[Finding, ...] = ()
    # What was guessed or left out.
    notes: tuple[str, ...] = ()
    # What is needed to repeat the run; see `provenance.py`.
    provenance: Json = field(default_factory=dict)
    # Splits beyond the plan's own, which only inform intervals, and the model picked in each.
    extra_design: Design | None = None
    extra_choices: tuple[str, ...] = ()
    # For each split, training rows that its models predicted as well. They give no estimate.
    in_sample_design: Design | None = None
    # Whether the first release stored it. That had one baseline for all metrics, and averaged
    # average precision over the folds; what is computed now must agree with what it reported.
    first_release: bool = False

    @property
    def own_models(self) -> list[str]:
        """The user's models that finished."""
        return [n for n, result in self.results.items() if n != BASELINE and result.error is None]

    @property
    def row_count(self) -> int:
        """The rows of the data, without those of a separate test set."""
        separate = self.study == "evaluate" and self.design.fixed
        return self.design.splits[0].train_size if separate else len(self.design.rows)

    @property
    def training_share(self) -> float | None:
        """The folds' training rows, as a share of the delivered model's. Each counts once."""
        if self.study != "evaluate":
            return None
        return 1.0 if self.design.fixed else self.design.training_share

    @property
    def rule(self) -> Rule | None:
        return None if self.threshold_rule is None else parse_rule(self.threshold_rule)
