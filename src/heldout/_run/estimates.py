"""A record's estimates and comparisons, each computed when it is first asked for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations

from heldout._checks.finding import Finding
from heldout._data.outputs import Outputs, join_outputs
from heldout._inference import estimating, over_seeds
from heldout._inference.baseline import Baseline
from heldout._inference.design import Design
from heldout._inference.diagnostics import unreliable_intervals
from heldout._inference.methods import WITH_OWN_SPLITS
from heldout._inference.point_estimate import ExtraPredictions, PointEstimate
from heldout._inference.refit import InSample, Refit
from heldout._inference.seeds import SeedVariance
from heldout._inference.values import on_one_scale
from heldout._render.blocks import TextTable
from heldout._results.seed_values import SeedValues, seed_values
from heldout._run.record import BASELINE, DELIVERED, Record
from heldout._util.errors import InputError, ModelError, suggest
from heldout._util.text import format_level
from heldout._util.types import Json
from heldout.metrics._custom import Metric
from heldout.metrics._direction import tried_on
from heldout.metrics._measure import Measure
from heldout.metrics._ranking import AVERAGE_PRECISION
from heldout.metrics._registry import find_measure, measures_for
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import Comparison, Estimate
from heldout.stats._results import format_interval, format_value, reversed_pair

_CHANCE_AUC = 0.5


class RunEstimates:
    """Computes and keeps the estimates and comparisons of a record's models."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.measures = measures_for(record.task, record.costs)
        self.measures[record.measure.name] = record.measure
        if record.first_release and (pooled := self.measures.get("average_precision")):
            self.measures[pooled.name] = replace(pooled, by_fold=True)
            self.record = replace(record, measure=self.measures[record.measure.name])
        self._tried: list[tuple[Metric, Measure]] = []
        self._samples: dict[str, Sample] = {}
        self._on_one_scale: dict[str, Sample] = {}
        self._refits: dict[tuple[str, bool], Refit] = {}
        self._fold_values: dict[str, list[float]] = {}
        self._estimates: dict[tuple[str, Measure, str], Estimate] = {}
        self._comparisons: dict[tuple[str, str, Measure, str], Comparison] = {}
        self._families: dict[tuple[Measure, str], dict[frozenset[str], Comparison]] = {}
        self._extras: dict[str, ExtraPredictions | None] = {}
        self._seed_values: dict[str, SeedValues | None] = {}
        self._seed_variances: dict[tuple[frozenset[str], str], SeedVariance] = {}
        # Influence values are as large as the predictions, so only those of the run's metric stay.
        self._points = estimating.Points()

    def keep_reported(self, reported: Json, fold_values: dict[str, list[float]]) -> None:
        """Keep the numbers that a stored run reported, whatever today's methods would give."""
        self._fold_values = fold_values
        for name, entry in reported["models"].items():
            self._seed_values[name] = SeedValues(**entry["seeds"]) if "seeds" in entry else None
        # A custom metric's function is not stored, so these could not be computed again.
        for names, *variance in reported["details"].get("seed_variances", ()):
            self._seed_variances[frozenset(names), reported["metric"]] = SeedVariance(*variance)
        for name, entry in (*reported["models"].items(), (DELIVERED, reported["delivered"])):
            for metric, stored in entry["metrics"].items():
                if metric in self.measures:
                    measure = self.measures[metric]
                    own = (self.resolve(name), measure, self._method(measure))
                    self._estimates[own] = Estimate(**stored)
        for stored in (*reported["comparisons"], reported["delivered"]["versus_baseline"]):
            if stored is not None:
                pair = Comparison(**stored | {"p_adjusted": None})
                a, b = self.resolve(pair.a), pair.b
                how = (self.record.measure, self.record.interval)
                self._comparisons[a, b, *how] = pair
                self._comparisons.setdefault((b, a, *how), reversed_pair(pair))

    def measure(self, metric: str | Metric | None) -> Measure:
        if metric is None:
            return self.record.measure
        if isinstance(metric, str) and metric in self.measures:
            return self.measures[metric]
        found = find_measure(metric, self.record.task, self.record.costs)
        if isinstance(metric, Metric):
            # Once for each, so that it warns once. A user's function need not be hashable.
            if not any(own is metric for own, _ in self._tried):
                self._tried.append((metric, tried_on(found, self.record.design.rows)))
            return next(tried for own, tried in self._tried if own is metric)
        known = self.measures.get(found.name, found)
        return found if known.custom else known

    def name(self, model: str | None) -> str:
        """None means the delivered model."""
        if model is None or model == DELIVERED:
            return DELIVERED
        if model not in self.record.results:
            raise InputError(f"there is no model {model!r}. {suggest(model, self.record.results)}")
        return model

    @cached_property
    def _always_chosen(self) -> str | None:
        record = self.record
        chosen = {*record.choices, *record.extra_choices}
        chosen |= {record.delivered} if record.delivered else set()
        return chosen.pop() if len(chosen) == 1 else None

    def resolve(self, name: str) -> str:
        """Where every fold chose the same model, the delivered one is that model."""
        return (self._always_chosen or name) if name == DELIVERED else name

    def error(self, name: str) -> str | None:
        results = self.record.results
        if name != DELIVERED:
            return None if results[name].error is None else f"{name} failed: {results[name].error}"
        if self.record.final is not None:
            return None
        return next(self.error(other) for other in results if results[other].error is not None)

    def sample(self, name: str) -> Sample:
        if (error := self.error(name)) is not None:
            raise ModelError(error)
        name, design = self.resolve(name), self.record.design_of(name)
        if name not in self._samples:
            if name != DELIVERED:
                outputs = self.record.results[name].outputs
            else:
                outputs = _joined([self.sample(n).outputs for n in self.record.choices], design)
            assert outputs is not None
            self._samples[name] = design.sample(outputs)
        return self._samples[name]

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline(self.record.design, self.record.costs, self.record.rule)

    def is_stored_baseline(self, measure: Measure) -> bool:
        """The baseline is another constant in each metric. Its stored one is for the run's.

        A naive one is the same in all.
        """
        if self.record.design.rows.baseline is not None:
            return True
        return self.record.first_release or measure is self.measures[self.record.measure.name]

    def sample_for(self, name: str, measure: Measure) -> Sample:
        if name != BASELINE or self.is_stored_baseline(measure):
            return self.sample(name)
        return self.baseline.sample(measure)

    def scores_on_one_scale(self, name: str) -> Sample:
        """The scores of all the folds as average precision pools them."""
        if name not in self._on_one_scale:
            sample = self.sample_for(name, AVERAGE_PRECISION)
            self._on_one_scale[name] = on_one_scale(sample, self.record.design_of(name))
        return self._on_one_scale[name]

    def _refit(self, name: str, measure: Measure) -> Refit | None:
        """What is known of the model's fit on all the rows, which its intervals are about."""
        record = self.record
        if name == BASELINE:
            return None if record.design.rows.baseline else self._baseline_refit
        if name == DELIVERED and record.delivered is not None:
            name = record.delivered
        result = record.results[name]
        if record.has_test_set or result.trained:
            return None
        learned = record.threshold_adds_variance(measure)
        if (name, learned) not in self._refits:
            # The first release's intervals knew nothing of the final fit.
            final = None if record.first_release else result.final
            # An adaptive search hardly ever chooses alike twice, so it counts as one candidate.
            winner = (lambda fit: 0) if result.is_adaptive else result.winner
            thresholds = (fit.tuning.threshold for fit in result.fits)
            self._refits[name, learned] = Refit(
                self.sample(name),
                tuple(map(winner, result.fits)),
                tuple(one for one in thresholds if learned and one is not None),
                None if final is None else winner(final),
                final.tuning.threshold if final and learned else None,
                self._in_sample(name),
            )
        return self._refits[name, learned]

    @cached_property
    def _baseline_refit(self) -> Refit:
        return Refit(self.sample(BASELINE), constant=not self.record.first_release)

    def _in_sample(self, name: str) -> InSample | None:
        design, final = self.record.in_sample_design, self.record.results[name].final
        if design is None or (outputs := self.record.results[name].in_sample_outputs) is None:
            return None
        own = final.in_sample_outputs if final else None
        sample = partial(design.sample, scaled_as=self.record.design)
        return InSample(design, sample(outputs), sample(own) if own else None)

    def fold_values(self, name: str) -> list[float]:
        """The run's metric in each split; NaN where it has no value."""
        if name not in self._fold_values:
            sample, measure = self.sample(name), self.record.measure
            folds = self.record.design_of(name).folds
            self._fold_values[name] = [measure.value_or_nan(sample.take(fold)) for fold in folds]
        return self._fold_values[name]

    def seed_values(self, name: str) -> SeedValues | None:
        """The run's metric under each seed, if there are several."""
        design = self.record.design_of(name)
        if name == BASELINE or not design.has_seeds:
            return None
        if name not in self._seed_values:
            values = over_seeds.values_by_seed(self.record.measure, self.sample(name), design)
            self._seed_values[name] = seed_values(values)
        return self._seed_values[name]

    def seed_variance(self, measure: Measure, *names: str) -> SeedVariance:
        """Of one model's estimate, or of the difference between two."""
        if not self.record.design.has_seeds:
            return SeedVariance()
        key = frozenset(map(self.resolve, names)), measure.name
        if key in self._seed_variances and measure is self.record.measure:
            return self._seed_variances[key]
        try:
            first, *other = (self._point(name, measure) for name in names)
            return over_seeds.of_pair(first, *other) if other else over_seeds.of_point(first)
        except Undefined:
            return SeedVariance()

    def _point(self, name: str, measure: Measure) -> PointEstimate:
        sample = self.sample_for(name, measure)
        design = self._design(measure, self._method(measure), name)
        known = self.record.level, self._extra(name), self._refit(name, measure)
        return self._points_for(measure).get(measure, sample, design, *known)

    def _extra(self, name: str) -> ExtraPredictions | None:
        if (name := self.resolve(name)) not in self._extras:
            self._extras[name] = self._join_extra(name)
        return self._extras[name]

    def _join_extra(self, name: str) -> ExtraPredictions | None:
        record = self.record
        names = record.extra_choices if name == DELIVERED else [name]
        outputs = [own for n in names if (own := record.results[n].extra_outputs) is not None]
        if (design := record.extra_design) is None or len(outputs) < len(names):
            return None
        joined = _joined(outputs, design) if name == DELIVERED else outputs[0]
        return ExtraPredictions(
            design, design.sample(joined, record.design), record.interval not in WITH_OWN_SPLITS
        )

    def _method(self, measure: Measure, interval: str | None = None) -> str:
        """The run's interval method is for its own metric; the others keep their default."""
        record = self.record
        if interval is None:
            return record.interval if measure.name == record.measure.name else estimating.DEFAULT
        fitted = estimating.method_name(interval) == record.interval
        return estimating.check_method(interval, measure, record.design, own_splits=fitted)

    def _design(self, measure: Measure, method: str, *names: str) -> Design:
        """Labels at cross-fitted thresholds are cross-validated, though the scores are not.

        Where the models differ in their seeds, it has those of the first.
        """
        record = self.record
        if BASELINE in names and record.design.rows.baseline and method == estimating.DEFAULT:
            return record.design.for_naive_forecasts
        own = [record.is_trained(name) for name in names if name != BASELINE]
        if own and all(own) and method == estimating.DEFAULT:
            return self._of_trained
        scored = not record.fitted_here and record.task == "binary"
        learned = scored and record.rule is not None and record.rule.learned
        cross_fitted = learned and measure.needs == "prediction" and method == estimating.DEFAULT
        design = record.design_of(names[0])
        return design.as_refitted if cross_fitted else design

    def design_of(self, name: str) -> Design:
        """The one that this model's intervals rest on."""
        return self._of_trained if self.record.is_trained(name) else self.record.design_of(name)

    @cached_property
    def _of_trained(self) -> Design:
        """One model made all the predictions, so no training set adds to their variance."""
        return replace(self.record.design, fixed=True)

    def _points_for(self, measure: Measure) -> estimating.Points:
        return self._points if measure is self.record.measure else estimating.Points()

    def estimate(self, name: str, measure: Measure, interval: str | None = None) -> Estimate:
        record, method = self.record, self._method(measure, interval)
        if (error := self.error(name)) is not None:
            return Estimate(None, None, None, record.level, "none", error)
        if (key := (self.resolve(name), measure, method)) not in self._estimates:
            sample, design = self.sample_for(name, measure), self._design(measure, method, name)
            known = self._extra(name), self._refit(name, measure), self._points_for(measure)
            self._estimates[key] = estimating.estimate(
                measure, sample, design, record.level, method, *known
            )
        return self._estimates[key]

    def compare(self, a: str, b: str, measure: Measure, interval: str | None = None) -> Comparison:
        """One pair, with no correction for the others."""
        return self._compare(
            a, b, measure, self._method(measure, interval), self._points_for(measure)
        )

    def _compare(
        self, a: str, b: str, measure: Measure, method: str, points: estimating.Points
    ) -> Comparison:
        record = self.record
        if (error := self.error(a) or self.error(b)) is not None:
            nothing = (None, None, None, None)
            return Comparison(*nothing, "none", record.level, a, b, measure.name, reason=error)
        if (key := (self.resolve(a), self.resolve(b), measure, method)) not in self._comparisons:
            samples = self.sample_for(a, measure), self.sample_for(b, measure)
            extras = self._extra(a), self._extra(b)
            refits = self._refit(a, measure), self._refit(b, measure)
            design, of_b = self._design(measure, method, a, b), self._design(measure, method, b, a)
            self._comparisons[key] = estimating.compare(
                measure, *samples, design, record.level, method, extras, refits, points, of_b
            )
        return replace(self._comparisons[key], a=a, b=b)

    def all_pairs(
        self, measure: Measure, interval: str | None = None
    ) -> Mapping[frozenset[str], Comparison]:
        """The comparisons of the models that finished, with Holm's correction, by their names."""
        method = self._method(measure, interval)
        if (measure, method) not in self._families:
            finished = [name for name in self.record.results if self.error(name) is None]
            points = self._points_for(measure)
            family = [
                self._compare(*pair, measure, method, points) for pair in combinations(finished, 2)
            ]
            self._families[measure, method] = {
                frozenset((pair.a, pair.b)): pair for pair in estimating.with_holm(family)
            }
        return self._families[measure, method]

    def informative_auc(self, name: str) -> Estimate | None:
        """The model's AUC, where that shows skill that the run's own metric may not."""
        if "auc" not in self.measures or self.record.measure.name == "auc":
            return None
        auc = self.estimate(name, self.measures["auc"])
        return auc if auc.low is not None and auc.low > _CHANCE_AUC else None

    def interval_findings(self) -> list[Finding]:
        """Why the main confidence intervals may cover too rarely. No switch turns this off."""
        record = self.record
        names = [DELIVERED] if record.fitted_here else record.own_models
        names = [name for name in names if self.error(name) is None]
        return unreliable_intervals(
            record.measure,
            {name: self.sample(name) for name in names},
            self.design_of(DELIVERED),
            {name: self.estimate(name, record.measure) for name in names},
            {name: self._extra(name) for name in names},
            designs={name: self.design_of(name) for name in names},
        )


def _joined(outputs: Sequence[Outputs], design: Design) -> Outputs:
    """Each fold's part of the outputs that were picked for it."""
    return join_outputs([own.take(fold) for own, fold in zip(outputs, design.folds, strict=True)])


class MetricEstimates(Mapping[str, Estimate]):
    """One model's estimates by metric."""

    def __init__(self, estimates: RunEstimates, name: str) -> None:
        self._estimates, self._name = estimates, name

    def __getitem__(self, metric: str) -> Estimate:
        return self._estimates.estimate(self._name, self._estimates.measures[metric])

    def __iter__(self) -> Iterator[str]:
        return iter(self._estimates.measures)

    def __len__(self) -> int:
        return len(self._estimates.measures)

    def __repr__(self) -> str:
        return repr(dict(self))


def metrics_table(metrics: Mapping[str, Estimate]) -> TextTable:
    level = format_level(next(iter(metrics.values())).level)
    rows = [[name, format_value(e), format_interval(e)] for name, e in metrics.items()]
    return TextTable(["metric", "value", f"{level} interval"], rows)
