"""The result of `evaluate` and of `score`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd
from numpy.typing import ArrayLike

from heldout._checks.finding import Finding
from heldout._inference import power as sample_size
from heldout._render.description import Description
from heldout._render.printable import printable
from heldout._render.result import to_json
from heldout._results.base import StudyResult
from heldout._results.requirements import Judged, check_requirement
from heldout._run import gate, tables
from heldout._run.analyses.calibration import Calibration, calibration_of
from heldout._run.analyses.confusion import Confusion, confusion_of
from heldout._run.analyses.cost_curve import CostCurve, cost_curve_of
from heldout._run.analyses.curves import OneVsRest
from heldout._run.analyses.decision_curve import DecisionCurve, decision_curve_of
from heldout._run.analyses.gains import Gains, gains_of
from heldout._run.analyses.importance import Importance
from heldout._run.analyses.precision_recall import PrecisionRecall, precision_recall_of
from heldout._run.analyses.roc import Roc, roc_of
from heldout._run.analyses.roc_hull import RocHull, roc_hull_of
from heldout._run.analyses.slices import Slices
from heldout._run.analyses.subgroups import Subgroups, restore_subgroups
from heldout._run.analyses.subgroups_by_column import SubgroupsByColumn, as_reported
from heldout._run.estimates import RunEstimates
from heldout._run.interval_table import interval_table
from heldout._run.model_evaluations import DeliveredEvaluation, ModelEvaluation
from heldout._run.prediction_intervals.coverage import PredictionIntervals
from heldout._run.prediction_intervals.stored import restore_coverage
from heldout._run.record import DELIVERED, Record
from heldout._run.slices.stored import restore_features, restore_slices, with_slices
from heldout._run.state import RunState
from heldout._run.stored_importance import restore_importance, with_importance
from heldout._run.stored_record import record_contents, restore_estimates
from heldout._run.views.description import describe
from heldout._run.views.methods import methods_of
from heldout._store.folder import ESTIMATOR_FILE, Contents, StoredFolder
from heldout._util.errors import HeldoutError, InputError, ModelError, warn
from heldout._util.types import Json, Task
from heldout.metrics._costs import Costs
from heldout.metrics._custom import Metric
from heldout.metrics._measure import Measure
from heldout.stats import Comparison, Estimate

if TYPE_CHECKING:
    from heldout._run.delivered import DeliveredModel

_JSON_KEYS = (
    *("format", "task", "rows", "classes", "positive", "metric", "level", "interval"),
    *("threshold_rule", "plan", "models", "delivered", "comparisons", "subgroups"),
    *("importance", "slices", "prediction_intervals", "findings", "notes", "provenance"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Run(StudyResult):
    """An immutable record of held-out predictions, and all that follows from them.

    Wherever `model` is left out, it means the delivered model, evaluated with its tuning and
    model selection included. Of predictions made elsewhere, it means the first model.
    """

    _state: RunState
    # The fitted model, or the folder that may hold one.
    _model: "DeliveredModel | StoredFolder | None" = None
    # As a stored run reported it.
    _plan: Json | None = None
    _kind: ClassVar[str] = "run"

    @property
    def _estimates(self) -> RunEstimates:
        return self._state.estimates

    @property
    def _record(self) -> Record:
        return self._state.record

    @property
    def task(self) -> Task:
        return self._record.task

    @property
    def rows(self) -> int:
        return self._record.row_count

    @property
    def classes(self) -> tuple[str, ...] | None:
        return None if self._record.classes is None else self._record.classes.shown_names

    @property
    def positive(self) -> str | None:
        return self._record.positive

    @property
    def metric(self) -> str:
        return self._record.measure.name

    @property
    def level(self) -> float:
        return self._record.level

    @property
    def interval(self) -> str:
        return self._record.interval

    @property
    def threshold_rule(self) -> str | None:
        return None if self._record.rule is None else str(self._record.rule)

    @property
    def plan(self) -> Mapping[str, Any]:
        if self._plan is not None:
            return dict(self._plan)
        record = self._record
        return {
            "description": record.plan,
            "splits": len(record.design.splits),
            "repeats": record.design.repeats,
            "training_share": record.training_share,
        }

    @property
    def models(self) -> Mapping[str, ModelEvaluation]:
        return self._state.models

    @property
    def delivered(self) -> DeliveredEvaluation:
        return self._state.delivered

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        """Every pair of models in the run's metric, with Holm's correction."""
        return self._state.comparisons

    @property
    def subgroups(self) -> Subgroups | SubgroupsByColumn | None:
        """Every metric for each value of `by`, if that was given. Several columns come by name."""
        return as_reported(self._state.subgroups)

    @property
    def importance(self) -> Importance | None:
        """How much worse the metric gets when each column is shuffled. None without explain=."""
        return self._state.importance

    @property
    def slices(self) -> Slices | None:
        """Where the loss is clearly worse, strongest first. None without explain= or features=."""
        return self._state.slices

    @property
    def prediction_intervals(self) -> PredictionIntervals | None:
        """How well `model.predict_interval` covers. None unless a regression model is delivered."""
        return self._state.prediction_intervals

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self._record.findings

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed or left out on the way in."""
        return self._record.notes

    @property
    def provenance(self) -> Json:
        """The command, seed, data fingerprint and library versions."""
        return dict(to_json(self._record.provenance))

    def estimate(
        self,
        metric: str | Metric | None = None,
        model: str | None = None,
        *,
        interval: str | None = None,
    ) -> Estimate:
        """A value and its confidence interval. `interval` may name a method without new fits."""
        return self._state.estimate(model, metric, interval)

    def compare(
        self, a: str, b: str, metric: str | Metric | None = None, *, interval: str | None = None
    ) -> Comparison:
        """A paired test of a minus b.

        It is about the two fitted models on new rows. It does not say that one algorithm is
        better than the other when they are trained on other rows, or with other seeds, unless
        `score` was given `seeds`.
        """
        return self._state.compare(a, b, metric, interval)

    def needed(
        self,
        a: str,
        b: str,
        metric: str | Metric | None = None,
        *,
        difference: float | None = None,
        power: float = 0.8,
    ) -> int:
        """The tested rows, or groups or blocks of time, that a test of a against b needs in all.

        The test then finds a true `difference`, by default the one seen, with the chance `power`.
        """
        pair = self.compare(a, b, metric)
        return sample_size.needed(pair, self._state.uncertainty(pair, metric), difference, power)

    def meets(self, requirement: str) -> bool:
        """Whether the interval shows this, as in "auc >= 0.8" or "new >= old - 0.005"."""
        return check_requirement(requirement, self._judged()).met

    def confusion(self, model: str | None = None) -> Confusion:
        """The confusion matrix of the held-out predictions."""
        if self.task == "regression":
            raise InputError("a regression has no confusion matrix. See run.worst_rows().")
        sample = self._estimates.sample(name := self._estimates.name(model))
        if (confusion := confusion_of(sample, self._record.design_of(name).repeats)) is None:
            raise InputError(
                "no threshold could be learned, so there are no predicted labels. Give a number."
            )
        return confusion

    def roc(self, model: str | None = None, *, label: object = None, corners: bool = False) -> Roc:
        """The ROC curve: a point for each distinct score, or with `corners` only where it bends.

        Among more than two classes it is `label` against the rest, or else the classes' mean.
        """
        return roc_of(OneVsRest.of(self._estimates, model, label), corners=corners)

    def precision_recall(
        self, model: str | None = None, *, label: object = None
    ) -> PrecisionRecall:
        """The precision-recall curve. `label` is as for `roc`."""
        return precision_recall_of(OneVsRest.of(self._estimates, model, label))

    def calibration(
        self, model: str | None = None, *, label: object = None, bins: int = 10
    ) -> Calibration:
        """The calibration curve: observed proportions in bins of predicted probability."""
        return calibration_of(OneVsRest.of(self._estimates, model, label), bins)

    def roc_hull(self, *, prevalence: float | None = None) -> RocHull:
        """The ROC convex hull: for which ratios of the two costs each model is the cheapest."""
        return roc_hull_of(self._estimates, prevalence)

    def cost_curve(
        self,
        model: str | None = None,
        *,
        costs: Costs | None = None,
        prevalence: float | None = None,
    ) -> CostCurve:
        """The cost per row at each threshold, under the run's costs or else under these."""
        return cost_curve_of(self._estimates, model, costs, prevalence)

    def decision_curve(
        self, model: str | None = None, *, thresholds: ArrayLike | None = None, label: object = None
    ) -> DecisionCurve:
        """The net benefit at each threshold probability: by default 0.01, 0.02 and so on to 0.99.

        Among more than two classes, `label` names the one to find.
        """
        return decision_curve_of(OneVsRest.of(self._estimates, model, label), thresholds)

    def gains(self, model: str | None = None, *, label: object = None) -> Gains:
        """Recall, precision and lift among the highest scores. `label` is as for the above."""
        return gains_of(OneVsRest.of(self._estimates, model, label))

    def worst_rows(self, model: str | None = None, *, n: int = 10) -> pd.DataFrame:
        """The rows with the largest errors, and with explain= or features= their features.

        See docs/predictions.md for what `error` is.
        """
        name = self._estimates.name(model)
        return printable(tables.worst_rows(self._estimates, name, n, self._state.features))

    def summary(self) -> pd.DataFrame:
        """For each model, the run's metric with its confidence interval, and the other metrics."""
        return tables.summary_table(self._estimates)

    def table(self, metrics: str | Metric | Iterable[str | Metric] | None = None) -> pd.DataFrame:
        """Models by metrics, as text: each value with its confidence interval, for a paper."""
        return interval_table(self._estimates, metrics)

    @property
    def predictions(self) -> pd.DataFrame:
        """Every held-out prediction. `row` is the position in the data."""
        return self._state.table(tables.predictions_table)

    @property
    def fits(self) -> pd.DataFrame:
        """Each model in each outer fold: what it chose, what it took, and how it did."""
        return self._state.table(tables.fits_table)

    @property
    def tuning(self) -> pd.DataFrame:
        """Each candidate's inner score in each outer fold. The best of them is optimistic."""
        return self._state.table(tables.tuning_table)

    @cached_property
    def model(self) -> "DeliveredModel":
        """The delivered model, refitted on all rows unless it was given as a trained model.

        A stored one is loaded at first use.
        """
        if (error := self._estimates.error(DELIVERED)) is not None:
            raise ModelError(f"there is no delivered model, because {error}")
        if self._model is None:
            raise InputError("this run scored predictions made elsewhere, so it holds no model.")
        if not isinstance(self._model, StoredFolder):
            return self._model
        from heldout._run.delivered import intervals_of, with_intervals
        from heldout._run.stored_model import restore_model

        if not (files := self._model_files()):
            raise InputError(f"{self._model.path} holds no model: it could not be saved.")
        model = restore_model(files, self._model.trust)
        # An earlier release stored no prediction intervals, but the errors that they come from.
        return model if intervals_of(model) else with_intervals(model, self._state.interval_table)

    def to_dict(self) -> Json:
        found = {key: to_json(getattr(self, key)) for key in _JSON_KEYS}
        if len(self._state.subgroups) > 1:
            found["subgroups"] = list(found["subgroups"].values())
        return found | {
            key: found[key] and found[key]["entries"] for key in ("importance", "slices")
        }

    def _judged(self) -> Judged:
        return gate.judged(self._state)

    def _describe(self) -> Description:
        return describe(self._state)

    def _methods(self) -> str:
        return methods_of(self._state, self._setup)

    def _contents(self) -> Contents:
        contents = with_slices(record_contents(self._estimates, self._model_files()), self._state)
        return with_importance(contents, self.importance)

    def _model_files(self) -> dict[str, bytes]:
        if self._model is None:
            return {}
        from heldout._run import stored_model

        if isinstance(stored := self._model, StoredFolder):
            names = (ESTIMATOR_FILE, stored_model.DETAILS_FILE)
            return {name: stored.file(name) for name in names if stored.has(name)}
        try:
            return stored_model.model_files(stored)
        except HeldoutError as reason:
            warn(f"The results are saved without the model, which cannot be stored: {reason}.")
            return {}

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        estimates, reported = restore_estimates(stored), stored.manifest.get("subgroups")
        subgroups = restore_subgroups(estimates, reported) if reported else ()
        state = RunState(estimates, subgroups, restore_importance(stored))
        state = replace(state, slices=restore_slices(stored), features=restore_features(stored))
        state = replace(state, stored_coverage=restore_coverage(stored))
        return cls(state, stored if state.record.fitted_here else None, stored.manifest["plan"])


def has_trained_on_all_rows(run: Run) -> bool:
    """Whether its delivered model did, with no separate test set and no window."""
    return run.plan["training_share"] != 1 and run._record.design.window_size is None


def measure_of(run: Run, metric: str | Metric | None) -> Measure:
    """The metric by this name as the run computes it, or with None the run's own."""
    return run._estimates.measure(metric)
