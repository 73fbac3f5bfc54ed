"""The facts of a run. Every estimate, table and plot is a pure function of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from heldout._checks.finding import Finding
from heldout._data.classes import Classes
from heldout._inference.design import Design
from heldout._run.thresholds import BestThreshold
from heldout._tuning.results import FoldResult, ModelResult, TuningResult
from heldout._util.types import Json, Task
from heldout.metrics._costs import CostTable
from heldout.metrics._measure import Measure
from heldout.metrics._thresholds import Rule

BASELINE = "baseline"
# The whole procedure: tuning, and the choice among models, made afresh in each fold.
DELIVERED = "delivered"


@dataclass(frozen=True, eq=False)
class Record:
    """The held-out predictions of every model, and how they came about."""

    # True of `evaluate`. False of `score`, which takes predictions that were made elsewhere.
    fitted_here: bool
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
    rule: Rule | None = None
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
    # Only of predictions made elsewhere: by model, where there are costs, and the user's own
    # names of the folds.
    best_thresholds: Mapping[str, BestThreshold] = field(default_factory=dict)
    fold_labels: tuple[object, ...] = ()
    # Of the models that lack some of the design's seeds: the repeats that they have.
    own_seeds: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    def design_of(self, name: str) -> Design:
        """The one whose observations this model, or the delivered one, has outputs for."""
        own = self.own_seeds.get((self.delivered or name) if name == DELIVERED else name)
        return self.design if own is None else self.design.of_repeats(own)

    @property
    def task(self) -> Task:
        return self.design.rows.task

    @property
    def classes(self) -> Classes | None:
        return self.design.rows.classes

    @property
    def positive(self) -> str | None:
        classes = self.classes
        return None if not classes or classes.positive is None else classes.names[classes.positive]

    @property
    def has_test_set(self) -> bool:
        """Whether the models were tested on a separate test set, and not refitted afterwards."""
        return self.fitted_here and self.design.fixed

    @property
    def names(self) -> list[str]:
        """All that has an estimate of its own, with the whole procedure if that chose a model."""
        return [DELIVERED] * self.selected + [*self.results]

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
    def fitted_models(self) -> list[str]:
        """Those of them that were not trained before the study."""
        return [name for name in self.own_models if not self.results[name].trained]

    def is_trained(self, name: str) -> bool:
        """Whether this model, or the delivered one, was judged as it is."""
        own = self.delivered if name == DELIVERED else name
        return own is not None and self.results[own].trained

    @property
    def delivers_trained(self) -> bool:
        return self.is_trained(DELIVERED)

    @property
    def compared_on_test_rows(self) -> list[str]:
        """The trained models that were chosen, or passed over, for their estimates."""
        own = {name: self.results[name] for name in self.own_models}
        fair = [name for name, one in own.items() if one.trained and not one.has_seen_test_rows]
        return fair if self.selected and len(fair) + bool(self.fitted_models) > 1 else []

    @property
    def row_count(self) -> int:
        """The rows of the data, without those of a separate test set."""
        return self.design.splits[0].train_size if self.has_test_set else len(self.design.rows)

    @property
    def training_share(self) -> float | None:
        """The folds' training rows, as a proportion of the delivered model's. Each counts once."""
        if not self.fitted_here:
            return None
        return 1.0 if self.design.fixed else self.design.share_of_final

    def threshold_adds_variance(self, measure: Measure) -> bool:
        """Whether the threshold is learned, and for another aim than this metric.

        The cost is flat near its best threshold, and biased low on the rows that chose that.
        """
        return self.rule is not None and self.rule.learned and self.rule.name != measure.family

    def threshold(self, name: str) -> float | None:
        """The one that was given, or that the rule picks on all the rows."""
        final = self.final if name == DELIVERED else self.results[name].final
        return final.tuning.threshold if final else None
