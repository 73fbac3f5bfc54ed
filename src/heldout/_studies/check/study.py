"""The checks on their own, with no model fitted."""

from typing import Any, NoReturn, Unpack

from sklearn.base import BaseEstimator

from heldout._checks.finding import worst_first
from heldout._studies.check.report import Checkup
from heldout._studies.execution import Execution
from heldout._studies.experiment import prepare
from heldout._studies.options import BaseOptions, MetricOptions, PlanOptions, study
from heldout._studies.setup import setup_of


class _AnyModel(BaseEstimator):  # type: ignore[misc]
    """Suits every X, task and metric, so that `prepare` settles those as it does for a study."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> NoReturn:
        raise AssertionError("the checks fit nothing")

    predict = predict_proba = fit


class CheckOptions(BaseOptions, MetricOptions, PlanOptions, total=False):
    """The shared options that the checks take."""


@study
def check(X: Any, y: Any = None, **options: Unpack[CheckOptions]) -> Checkup:
    """Look for data leakage and other faults, as `evaluate` does before it fits anything.

    Args:
        X: Features, or a `Data`.
        y: The target, unless X is a `Data`.
        plan: The plan that the data is meant for; by default that of `evaluate`.
        metric: The metric that the data is meant for.
        random_state: The seed of the splits, and of the rows sampled from a large table.
    """
    execution, experiment = Execution(options), prepare(_AnyModel(), X, y, options)
    data, classes = experiment.train, experiment.objective.classes
    result = Checkup(
        task=data.task,
        rows=len(data),
        positive=None
        if not classes or classes.positive is None
        else classes.names[classes.positive],
        metric=experiment.objective.measure.name,
        plan=experiment.describe_plan(),
        findings=worst_first(experiment.check_data()),
        notes=experiment.notes,
        provenance=experiment.provenance(),
        _setup=setup_of(experiment, {}),
    )
    return execution.finish(result)
