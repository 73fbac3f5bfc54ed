"""What a learning curve's x stands for: its points, and each model's condition at each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from heldout._data.split import Split
from heldout._engine.job import OutputRequest, Variant
from heldout._models.training_functions.estimator import parameter_names
from heldout._studies.conditions import parameters
from heldout._studies.conditions.columns import has_cells
from heldout._studies.conditions.runner import Condition
from heldout._studies.conditions.subsets import (
    NestedSubsets,
    is_number,
    listed_points,
    nested_subsets,
)
from heldout._studies.curve.corruption import FeatureNoise, LabelNoise, MissingCells
from heldout._studies.experiment import Experiment
from heldout._util.errors import InputError, suggest, warn
from heldout._util.seeds import derive_seed
from heldout._util.text import join_words

BUILT_IN = ("size", "noise", "missing")
# For a parameter that is itself called "size", "noise" or "missing".
PARAMETER = "parameter:"
SIZE_POINTS = 6
_PROPORTIONS = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5]
_DEVIATIONS = [0.0, 0.25, 0.5, 0.75, 1.0]
_SIDES = {"both": "training and testing", "train": "training only", "test": "testing only"}


@dataclass(frozen=True, eq=False)
class Sweep:
    """A curve's x axis, and each model's condition at each of its points."""

    over: str
    x_label: str
    xs: list[Any]
    conditions: Mapping[str, list[Condition]]
    subsets: NestedSubsets | None = None
    notes: tuple[str, ...] = ()

    @property
    def ordered(self) -> bool:
        return all(map(is_number, self.xs))


def make_sweep(
    experiment: Experiment, over: str, at: Any, noise: str | None, where: str | None
) -> Sweep:
    if not isinstance(over, str):
        raise InputError(f"`over` is size, noise, missing or a parameter's name; not {over!r}.")
    for name, value, known in (("noise", noise, ("labels", "features")), ("where", where, _SIDES)):
        if value is not None and value not in tuple(known):
            raise InputError(f"`{name}` cannot be {value!r}. {suggest(value, known)}")
    if noise is not None and over != "noise":
        raise InputError("`noise` (--noise) is for a curve over noise. Leave it out.")
    if over == "missing" or noise == "features":
        return _over_cells(experiment, over, at, where or "both")
    if where is not None and (over, where) != ("noise", "train"):
        raise InputError(
            "`where` (--where) is for missing values and for noise in the features; test labels "
            "are never corrupted. Leave it out."
        )
    if over == "noise":
        return _over_labels(experiment, at)
    if over != "size":
        return _over_parameter(experiment, over.removeprefix(PARAMETER), at)
    subsets = nested_subsets(experiment, at, default_points=SIZE_POINTS)
    conditions = {
        model: [Condition(model, spec, train=subsets.rows_at(i)) for i in range(len(subsets.sizes))]
        for model, spec in experiment.specs.items()
    }
    return Sweep(over, "training rows", list(subsets.sizes), conditions, subsets)


def _amounts(at: Any, default: list[float]) -> list[float]:
    amounts = default if at is None else listed_points(at)
    for amount in amounts:
        if not is_number(amount) or not 0 <= amount <= 1:
            raise InputError(
                f"a proportion or an amount of noise lies from 0 to 1, such as 0.2; not {amount!r}."
            )
    return sorted({float(amount) for amount in amounts})


def _corrupted(
    experiment: Experiment, amounts: list[float], kind: Callable[..., Variant], *more: str
) -> dict[str, list[Condition]]:
    def at_amount(amount: float) -> Callable[[Split], Variant | None]:
        def on_split(split: Split) -> Variant | None:
            seed = derive_seed(experiment.fold(split).seed, "corruption")
            return kind(amount, seed, split.train, *more) if amount else None

        return on_split

    # Damage to test rows alone is drawn row by row, so the rows' own variance covers it.
    trains = "test" not in more
    return {
        model: [Condition(model, spec, at_amount(x), drawn=trains and x > 0) for x in amounts]
        for model, spec in experiment.specs.items()
    }


def _over_labels(experiment: Experiment, at: Any) -> Sweep:
    if experiment.objective.classes is None:
        default, label = _DEVIATIONS, "noise in the training targets, in standard deviations"
    else:
        default, label = _PROPORTIONS, "proportion of training labels changed to another class"
    amounts = _amounts(at, default)
    return Sweep("noise", label, amounts, _corrupted(experiment, amounts, LabelNoise))


def _over_cells(experiment: Experiment, over: str, at: Any, where: str) -> Sweep:
    if experiment.is_pairwise:
        raise InputError(
            "X is a precomputed kernel or distance matrix, which has no features to corrupt. "
            "Let the model compute it from the features, or put the noise in the labels."
        )
    if not has_cells(experiment.train.X):
        raise InputError(
            "only a data frame or a dense array can have its features corrupted. "
            "Convert X to one, or put the noise in the labels."
        )
    missing = over == "missing"
    amounts = _amounts(at, _PROPORTIONS if missing else _DEVIATIONS)
    what = "proportion of values removed" if missing else "feature noise in standard deviations"
    conditions = _corrupted(experiment, amounts, MissingCells if missing else FeatureNoise, where)
    return Sweep(over, f"{what}, in {_SIDES[where]}", amounts, conditions)


def _over_parameter(experiment: Experiment, name: str, at: Any) -> Sweep:
    specs = experiment.specs
    known = {model: parameter_names(c.estimator, [name]) for model, c in specs.items()}
    found = {model: parameters.full_name(name, known[model], model) for model in specs}
    names = {model: full for model, full in found.items() if full is not None}
    if not names:
        own = [key for keys in known.values() for key in keys]
        choices = [*BUILT_IN, *(own if "__" in name else map(parameters.short_name, own[::-1]))]
        raise InputError(
            f"{name!r} is not size, noise, missing or a parameter of "
            f"{join_words(list(specs), 'or')}. {suggest(name, choices)}"
        )
    values = parameters.default_values(names, specs) if at is None else listed_points(at)
    values = list({repr(value): value for value in values}.values())
    if all(map(is_number, values)):
        values.sort()
    conditions = {
        model: [
            Condition(model, parameters.with_params(specs[model], {full: v}), request=_training_too)
            for v in values
        ]
        for model, full in names.items()
    }
    notes = tuple(
        f"{m} has no parameter {name!r}, so it is left out." for m in found if not found[m]
    )
    for note in notes:
        warn(note)
    return Sweep("parameter", name, values, conditions, notes=notes)


def _training_too(split: Split) -> OutputRequest:
    return OutputRequest(training_outputs=True)
