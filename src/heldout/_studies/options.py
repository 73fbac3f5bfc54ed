"""The keyword arguments that studies share, each with its type, default and help, declared once.

A study takes `**options: Unpack[...]` of the group that suits it, under `@study`.
"""

import functools
import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Any, ParamSpec, TypedDict, TypeVar, cast, get_args

from heldout._util.arguments import check_proportion, whole_number
from heldout._util.errors import InputError, suggest
from heldout.metrics._costs import Costs
from heldout.metrics._custom import Metric

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Option:
    """An option's help, and its default."""

    help: str
    default: Any = None


class BaseOptions(TypedDict, total=False):
    """Of every study that draws random numbers."""

    random_state: Annotated[
        int | None, Option("The seed of the splits, and of every model that has none.", 0)
    ]
    out: Annotated[str | PathLike[str] | None, Option("A folder to save the result in.")]


class ExecutionOptions(BaseOptions, total=False):
    """Where and how fits run. Only the seed changes a result."""

    shortcuts: Annotated[
        bool, Option("Share work among a grid's candidates where that changes no choice.", True)
    ]
    n_jobs: Annotated[
        int | None, Option("The number of worker processes; -1 is one for each core.")
    ]
    executor: Annotated[
        Any, Option("A Dask client or a `concurrent.futures` executor, in place of local workers.")
    ]
    progress: Annotated[
        bool | None,
        Option("Show progress on standard error; by default only in a terminal or a notebook."),
    ]
    timeout: Annotated[
        float | None,
        Option(
            "The seconds that one fit may take. A fit that runs longer is stopped, and its model "
            "fails. With a timeout, even one job runs in a worker process."
        ),
    ]


class PlanOptions(TypedDict, total=False):
    """Which rows are held out."""

    plan: Annotated[
        Any,
        Option(
            "How the rows are split: `kfold`, `holdout`, `leave_one_out`, `forward` or a "
            "scikit-learn splitter. By default it is 3 x 10 folds up to 2,000 rows, 10 folds up to "
            "200,000, and a holdout above."
        ),
    ]
    test: Annotated[
        Any, Option("A separate test set, as a `Data` or a pair (X, y), in place of a plan.")
    ]


class MetricOptions(TypedDict, total=False):
    """What predictions are judged by."""

    metric: Annotated[
        str | Metric | None,
        Option("The metric that is optimised and reported first: a name or a `Metric`."),
    ]
    costs: Annotated[
        Costs | None, Option("What each kind of error costs. It makes `cost` the default metric.")
    ]


class ThresholdOptions(MetricOptions, total=False):
    """How scores become predicted labels."""

    threshold: Annotated[
        float | str | None,
        Option(
            'A decision threshold, or a rule that learns one: "cost" (the default with costs), '
            '"youden", "recall=0.9", "specificity=0.9", "precision=0.9" or "top=0.05".'
        ),
    ]
    prevalence: Annotated[
        float | None,
        Option("The proportion of positive rows in use, for the cost and its threshold."),
    ]


class LevelOptions(TypedDict, total=False):
    """How sure a statement must be."""

    level: Annotated[float, Option("The confidence level of the intervals and tests.", 0.95)]


class IntervalOptions(LevelOptions, total=False):
    """How confidence intervals are computed."""

    interval: Annotated[
        str | None,
        Option(
            'Another method for the metric\'s confidence interval and tests: "bootstrap", '
            '"wilson", "clopper-pearson", "delong", "fold-t", "corrected-t" or "wald". `evaluate` '
            'also has "conservative-z" and "bates", which make further fits.'
        ),
    ]


class TuningOptions(TypedDict, total=False):
    """Of every study that tunes models."""

    tuning_plan: Annotated[
        Any,
        Option(
            "The inner plan of models that have none of their own. By default the outer folds "
            "share their inner fits where they can, and otherwise have 3 inner folds each."
        ),
    ]


class FittingOptions(
    ExecutionOptions, LevelOptions, ThresholdOptions, PlanOptions, TuningOptions, total=False
):
    """Of every study that fits models to the user's data."""

    checks: Annotated[bool, Option("Look for data leakage and other faults.", True)]


class Options(FittingOptions, IntervalOptions, total=False):
    """All of them."""


# What scikit-learn or the command line calls an argument, and what a study may call it.
_OTHER_NAMES = {
    "seed": ("random_state",),
    "cv": ("plan", "folds"),
    "folds": ("plan",),
    "scoring": ("metric",),
    "train_sizes": ("at",),
    "param_name": ("over",),
    "param_range": ("at",),
    "n_permutations": ("permutations",),
    "sample_weight": ("weights",),
}
_OF_THE_DATA = ("groups", "time", "series", "weights", "sample_weight", "positive", "task")


class UnknownArgumentError(InputError, TypeError):
    """Also a TypeError, as Python raises for an unknown argument."""


def _declared(group: Any) -> dict[str, tuple[Any, Option]]:
    return {name: get_args(hint) for name, hint in group.__annotations__.items()}


def with_defaults(options: Mapping[str, Any]) -> Options:
    """Every option, with the level and the seed checked."""
    full = {name: option.default for name, (_, option) in _declared(Options).items()} | {**options}
    full["level"] = check_proportion(full["level"], "the level", example=0.95)
    seed = full["random_state"]
    full["random_state"] = whole_number(0 if seed is None else seed, "the seed", least=0)
    return cast(Options, full)


def study(function: Callable[P, R]) -> Callable[P, R]:
    """Spell out a study's options in its signature and help, and refuse unknown arguments.

    A study describes an option in its own docstring where it means something more there.
    """
    signature, doc = inspect.signature(function), inspect.getdoc(function) or ""
    parameters = dict(signature.parameters)
    if (group := parameters.pop("options", None)) is not None:
        for name, (hint, option) in _declared(*get_args(group.annotation)).items():
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters[name] = inspect.Parameter(
                name, kind, default=option.default, annotation=hint
            )
            if f"\n    {name}: " not in doc:
                doc += "\n    " + "\n        ".join(textwrap.wrap(f"{name}: {option.help}", 88))

    @functools.wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        for name in keywords:
            if name not in parameters:
                hint = _hint(name, parameters)
                raise UnknownArgumentError(f"{function.__name__} has no argument {name!r}. {hint}")
        return function(*arguments, **keywords)

    checked.__doc__ = doc
    vars(checked)["__signature__"] = signature.replace(parameters=list(parameters.values()))
    return checked


def _hint(name: str, known: Collection[str]) -> str:
    if name in _OF_THE_DATA and "X" in known:
        own = _OTHER_NAMES.get(name, (name,))[0]
        return f"It belongs to the data: pass Data(X, y, {own}=...) as X."
    meant = (other for other in _OTHER_NAMES.get(name, ()) if other in known)
    return suggest(next(meant, name), sorted(known))
