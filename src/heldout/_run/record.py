"""The facts of a run. Every figure, table and picture is a pure function of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from heldout._checks.finding import Finding
from heldout._inference.design import Design
from heldout._tuning.results import FoldResult, ModelResult, TuningResult
from heldout._util.types import Json
from heldout.metrics._costs import CostTable
from heldout.metrics._measure import Measure
from heldout.metrics._thresholds import Rule, parse_rule

BASELINE = "baseline"
# The whole procedure: tuning, and the choice among models, made afresh in each fold.
DELIVERED = "delivered"


@dataclass(frozen=True, eq=False)
class Record:
    """The held-out predictions of every model, and how they came about."""

    # "evaluate" or "score".
    study: str
    design: Design
    # The plan, in words.
    plan: str
    results: Mapping[str, ModelResult]
    # For each split, the model whose predictions stand for the delivered one.
    choices: tuple[str, ...]
    # The model that was selected on all the rows; None when every eligible one has failed.
    delivered: str | None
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
    def final(self) -> FoldResult | None:
        """The delivered model's fit on all the rows."""
        return None if self.delivered is None else self.results[self.delivered].final

    @property
    def final_tunings(self) -> dict[str, TuningResult]:
        """Of the models that had inner fits on all the rows. The first release kept none."""
        finals = ((name, result.final) for name, result in self.results.items())
        return {name: final.tuning for name, final in finals if final and final.tuning.scores}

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
