"""What a run's text and report are made from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType

import pandas as pd

from heldout._inference.power import from_interval
from heldout._inference.seeds import Uncertainty
from heldout._render.printable import printable
from heldout._render.style import COLOUR_COUNT
from heldout._run.analyses.importance import Importance
from heldout._run.analyses.slices import Slices
from heldout._run.analyses.subgroups import Subgroups, subgroups_of
from heldout._run.estimates import RunEstimates
from heldout._run.model_evaluations import (
    DeliveredEvaluation,
    ModelEvaluation,
    delivered_evaluation,
    model_evaluation,
)
from heldout._run.prediction_intervals.coverage import (
    PredictionIntervals,
    coverage_of,
    with_picture,
)
from heldout._run.prediction_intervals.held_out import delivers_regression, table_of
from heldout._run.prediction_intervals.table import IntervalTable
from heldout._run.record import DELIVERED, Record
from heldout._run.row_features import RowFeatures
from heldout.metrics._custom import Metric
from heldout.stats import Comparison, Estimate

# Curves sort every score. Beyond this many in all, fewer models are plotted.
MAX_PLOTTED_SCORES = 2_000_000


@dataclass(frozen=True, eq=False)
class RunState:
    """A run's record and all that is derived from it, by name. `Run` is its public face."""

    estimates: RunEstimates
    # As a stored run reported them.
    stored_subgroups: tuple[Subgroups, ...] = ()
    # With `explain` only. A stored run has the features of its worst rows.
    importance: Importance | None = None
    slices: Slices | None = None
    features: RowFeatures | None = None
    stored_coverage: PredictionIntervals | None = None
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def record(self) -> Record:
        return self.estimates.record

    @property
    def metric(self) -> str:
        return self.record.measure.name

    @cached_property
    def models(self) -> Mapping[str, ModelEvaluation]:
        names = self.record.results
        return MappingProxyType({name: model_evaluation(self.estimates, name) for name in names})

    @cached_property
    def delivered(self) -> DeliveredEvaluation:
        return delivered_evaluation(self.estimates, self.models)

    @cached_property
    def subgroups(self) -> tuple[Subgroups, ...]:
        """One for each column."""
        return self.stored_subgroups or subgroups_of(self.estimates)

    @cached_property
    def interval_table(self) -> IntervalTable | str | None:
        """A delivered regression model's prediction intervals, or why the run can set none."""
        return table_of(self.estimates) if delivers_regression(self.record) else None

    @cached_property
    def prediction_intervals(self) -> PredictionIntervals | None:
        if (table := self.interval_table) is None:
            return None
        found = self.stored_coverage or coverage_of(self.estimates, table)
        return with_picture(found, self.estimates, table)

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        return tuple(self.estimates.all_pairs(self.record.measure).values())

    def estimate(
        self, model: str | None, metric: str | Metric | None = None, interval: str | None = None
    ) -> Estimate:
        estimates = self.estimates
        return estimates.estimate(estimates.name(model), estimates.measure(metric), interval)

    def compare(
        self, a: str, b: str, metric: str | Metric | None = None, interval: str | None = None
    ) -> Comparison:
        """With Holm's correction for all pairs, of which the whole procedure is in none."""
        estimates, measure = self.estimates, self.estimates.measure(metric)
        comparison = estimates.compare(estimates.name(a), estimates.name(b), measure, interval)
        family = estimates.all_pairs(measure, interval) if DELIVERED not in (a, b) else {}
        member = family.get(frozenset((a, b)))
        return replace(comparison, p_adjusted=member.p_adjusted if member else None)

    def uncertainty(
        self, pair: Comparison, metric: str | Metric | None = None
    ) -> Uncertainty | None:
        """What a sample size for one of this run's comparisons is worked out from."""
        design, measure = self.record.design, self.estimates.measure(metric)
        seeds = self.estimates.seed_variance(measure, pair.a, pair.b)
        return from_interval(pair, design.units, design.degrees_of_freedom, seeds)

    def own_uncertainty(self, name: str) -> Uncertainty | None:
        """That of one model's estimate in the run's metric."""
        design, seeds = self.record.design, self.estimates.seed_variance(self.record.measure, name)
        return from_interval(self.estimate(name), design.units, design.degrees_of_freedom, seeds)

    def table(self, build: Callable[[RunEstimates], pd.DataFrame]) -> pd.DataFrame:
        """A copy of a table that is built once, with the user's own names of the folds."""
        if build.__name__ not in self._tables:
            table = build(self.estimates)
            if labels := self.record.fold_labels:
                table["fold"] = table["fold"].map(dict(enumerate(labels)))
            self._tables[build.__name__] = printable(table)
        return self._tables[build.__name__].copy()

    @cached_property
    def ranked_models(self) -> list[str]:
        """The user's models that finished, from the best estimate to the worst."""
        values = {name: self.estimate(name).value for name in self.record.own_models}
        sign = self.record.measure.sign
        return sorted(values, key=lambda name: (values[name] is None, -sign * (values[name] or 0)))

    @property
    def main_model(self) -> str:
        """The model that the verdict is about: the delivered one, or else the best."""
        return (self.record.fitted_here and self.record.delivered) or self.ranked_models[0]

    @property
    def main_predictions(self) -> str:
        """Whose predictions stand for it: with a choice in each fold, the whole procedure's."""
        return DELIVERED if self.record.selected and self.record.delivered else self.main_model

    @property
    def scores_per_model(self) -> int:
        columns = len(self.record.classes or ()) if self.record.task == "multiclass" else 1
        return len(self.record.design.row) * columns

    @cached_property
    def plotted_models(self) -> list[str]:
        """Those whose curves are drawn."""
        most = min(COLOUR_COUNT, max(MAX_PLOTTED_SCORES // self.scores_per_model, 1))
        return self.best_models(most)

    def best_models(self, most: int) -> list[str]:
        """The main model and the best others, in the run's order."""
        best = list(dict.fromkeys([self.main_model, *self.ranked_models]))[:most]
        return [name for name in self.record.own_models if name in best]
