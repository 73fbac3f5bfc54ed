"""The checks on their own, with no model fitted."""

from os import PathLike
from typing import Any, NoReturn

from sklearn.base import BaseEstimator

from heldout._checks.finding import worst_first
from heldout._checks.registry import check_before
from heldout._data.fingerprint import fingerprint
from heldout._results.provenance import provenance
from heldout._studies.check.result import Checkup
from heldout._studies.execution import ExecutionOptions
from heldout._studies.experiment import prepare
from heldout._studies.setup import setup_of
from heldout.metrics._costs import Costs
from heldout.metrics._custom import Metric


class _AnyModel(BaseEstimator):  # type: ignore[misc]
    """Suits every X, task and metric, so that `prepare` settles those as it does for a study."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> NoReturn:
        raise AssertionError("the checks fit nothing")

    predict = predict_proba = fit


def check(
    X: Any,
    y: Any = None,
    *,
    plan: Any = None,
    test: Any = None,
    metric: str | Metric | None = None,
    costs: Costs | None = None,
    random_state: int | None = 0,
    out: str | PathLike[str] | None = None,
) -> Checkup:
    """Look for leaks and other faults, as `evaluate` does before it fits anything.

    Args:
        X: Features, or a `Data`.
        y: The target, unless X is a `Data`.
        plan: The plan that the data is meant for; by default that of `evaluate`.
        test: A separate test set, as a `Data` or a pair (X, y), in place of a plan.
        metric: The metric that the data is meant for.
        costs: What each kind of call costs, which makes `cost` the default metric.
        random_state: The seed of the splits, and of the rows sampled from a large table.
        out: A folder to save the result in.
    """
    execution = ExecutionOptions(out=out)
    experiment = prepare(
        _AnyModel(),
        X,
        y,
        plan=plan,
        test=test,
        metric=metric,
        costs=costs,
        random_state=random_state,
    )
    data, classes = experiment.own, experiment.objective.classes
    result = Checkup(
        task=data.task,
        rows=len(data),
        positive=None
        if not classes or classes.positive is None
        else classes.names[classes.positive],
        metric=experiment.objective.measure.name,
        plan=experiment.describe_plan(),
        findings=worst_first(check_before(experiment.check_context())),
        notes=experiment.notes,
        provenance=provenance(
            seed=experiment.seed, data=data.origin.name, fingerprint=fingerprint(experiment.data)
        ),
        _setup=setup_of(experiment, {}),
    )
    return execution.finish(result)
