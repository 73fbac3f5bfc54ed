"""The arguments of `evaluate` that the other studies of a user's data take too."""

from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from typing import Any, TypedDict

from heldout._data.fingerprint import fingerprint
from heldout._results.provenance import provenance
from heldout._studies.execution import ExecutionOptions
from heldout._studies.experiment import Experiment, prepare
from heldout._util.errors import InputError, suggest
from heldout._util.types import Json
from heldout.metrics._costs import Costs
from heldout.metrics._custom import Metric

# What the command line, or scikit-learn, calls these arguments.
_OTHER_NAMES = {
    "seed": "random_state",
    "cv": "plan",
    "folds": "plan",
    "scoring": "metric",
    "train_sizes": "at",
    "param_name": "over",
    "param_range": "at",
    "n_permutations": "permutations",
}


class Options(TypedDict, total=False):
    plan: Any
    test: Any
    metric: str | Metric | None
    costs: Costs | None
    threshold: float | str | None
    prevalence: float | None
    tuning_plan: Any
    checks: bool
    level: float
    random_state: int | None
    shortcuts: bool
    n_jobs: int | None
    executor: Any
    out: str | PathLike[str] | None
    progress: bool | None
    timeout: float | None


class IntervalOptions(Options, total=False):
    interval: str | None


def settle_options(
    models: Any, X: Any, y: Any, options: Mapping[str, Any], *, also: tuple[str, ...]
) -> tuple[Experiment, ExecutionOptions, bool]:
    """What to compute, how to run it, and whether to check the data first.

    `also` names the study's arguments beyond `Options`.
    """
    known = sorted({*Options.__optional_keys__, *also})
    for name in options:
        if name not in known:
            raise InputError(f"there is no argument {name!r}. {_hint(name, known)}")
    given = dict(options)
    execution = ExecutionOptions(
        **{field.name: given.pop(field.name, None) for field in fields(ExecutionOptions)}
    )
    checks = given.pop("checks", True)
    return prepare(models, X, y, **given), execution, checks


def _hint(name: str, known: list[str]) -> str:
    if name in ("groups", "time", "weights", "positive", "task"):
        return f"It belongs to the data: pass Data(X, y, {name}=...) as X."
    return suggest(_OTHER_NAMES[name] if _OTHER_NAMES.get(name) in known else name, known)


def provenance_of(experiment: Experiment) -> Json:
    source = experiment.own.origin.name
    return provenance(seed=experiment.seed, data=source, fingerprint=fingerprint(experiment.data))
