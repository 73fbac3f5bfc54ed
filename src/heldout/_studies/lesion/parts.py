"""From the `parts` argument of a lesion study to what each lesion takes away."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from sklearn import clone
from sklearn.pipeline import Pipeline

from heldout._data.features import column_names
from heldout._data.schema import match_name
from heldout._models.estimators import check_estimator
from heldout._models.training_functions.estimator import parameter_names
from heldout._models.training_functions.inspection import is_training_function
from heldout._studies.conditions.parameters import (
    full_name,
    short_name,
    with_estimator,
    with_params,
)
from heldout._studies.experiment import Experiment
from heldout._studies.models import make_specs, name_models
from heldout._tuning.spec import ModelSpec
from heldout._util.errors import InputError, describe_error, suggest

STEP, VARIANT = "step:", "variant:"
# Where scikit-learn's composites list their named members.
_MEMBERS = ("steps", "transformers", "transformer_list", "estimators")


@dataclass(frozen=True, eq=False)
class Part:
    """What one ablation takes away or replaces."""

    name: str
    # "column", "columns", "step" or "variant".
    kind: str
    positions: tuple[int, ...] = ()
    # For a step or a variant: what stands in for each model that it applies to.
    specs: Mapping[str, ModelSpec] = field(default_factory=dict)


def columns_of(X: Any) -> list[Any]:
    """Names, or for an array positions. Texts and images have none."""
    names = column_names(X)
    if names is not None:
        return names
    return list(range(X.shape[1])) if getattr(X, "ndim", None) == 2 else []


def find_parts(parts: Any, experiment: Experiment) -> list[Part]:
    finder = _Finder(experiment, columns_of(experiment.train.X))
    if parts is None:
        if not finder.columns:
            raise InputError("X has no columns to remove. Name steps or variants in `parts`.")
        found = [finder.of_columns(str(name), [i]) for i, name in enumerate(finder.columns)]
    elif isinstance(parts, Mapping):
        found = [replace(finder.find(part), name=str(name)) for name, part in parts.items()]
    else:
        single = isinstance(parts, str) or not isinstance(parts, Iterable) or hasattr(parts, "fit")
        found = [finder.find(part) for part in ([parts] if single else parts)]
    if not found:
        raise InputError("`parts` is empty. Name some, or leave it out for each column in turn.")
    seen = set()
    for part in found:
        if part.name in seen:
            raise InputError(f"two parts are named {part.name!r}. Give each a name of its own.")
        seen.add(part.name)
    return found


@dataclass(frozen=True, eq=False)
class _Finder:
    """Turns each way of naming a part into a `Part`."""

    experiment: Experiment
    columns: list[Any]

    def find(self, part: Any) -> Part:
        if isinstance(part, str):
            return self._of_text(part)
        if isinstance(part, Mapping):
            return self._of_params(part)
        if hasattr(part, "fit") or is_training_function(part):
            return self._of_model(getattr(part, "__name__", type(part).__name__), part)
        if callable(part):
            return self._of_function(part)
        members = part if isinstance(part, Iterable) else [part]
        positions = [self._position(member) for member in members]
        return self.of_columns("+".join(str(self.columns[i]) for i in positions), positions)

    def _of_text(self, text: str) -> Part:
        """A column's own name always wins over the signs that it may hold."""
        if match_name(text, self.columns) is not None:
            return self.find([text])
        name, equals, rest = (piece.strip() for piece in text.partition("="))
        if equals and name:
            return replace(self._of_text(rest), name=name)
        if text.startswith(VARIANT):
            model = text.removeprefix(VARIANT)
            return self._of_model(model.rpartition(":")[2], model)
        if "+" in text:
            return self.find([member.strip() for member in text.split("+")])
        step = text.removeprefix(STEP)
        if specs := self._without_step(step):
            return Part(step, "step", specs=specs)
        steps = [short_name(s) for c in self.experiment.specs.values() for s in _steps(c)]
        if text.startswith(STEP):
            hint = suggest(step, steps) if steps else "None of them is a pipeline."
            raise InputError(f"no model has a step {step!r}. {hint}")
        if text.isdecimal():
            return self.find([text])
        raise InputError(f"{text!r} is no column or step. {suggest(text, self.columns + steps)}")

    def _position(self, column: Any) -> int:
        if not self.columns:
            raise InputError("X has no columns to remove. Name steps or variants in `parts`.")
        if (found := match_name(column, self.columns)) is not None:
            return self.columns.index(found)
        if not isinstance(column, Integral) or isinstance(column, bool):
            raise InputError(f"there is no column {column!r}. {suggest(column, self.columns)}")
        if not 0 <= int(column) < len(self.columns):
            last = len(self.columns) - 1
            raise InputError(f"there is no column {column}. Positions run from 0 to {last}.")
        return int(column)

    def of_columns(self, name: str, positions: list[int]) -> Part:
        if self.experiment.is_pairwise:
            raise InputError(
                "X is a precomputed kernel or distance matrix, whose columns are rows and cannot "
                "be removed. Name steps or variants in `parts`."
            )
        distinct = tuple(sorted(set(positions)))
        if not distinct:
            raise InputError("a set of columns is empty. Name at least one column in it.")
        if len(distinct) == len(self.columns):
            raise InputError(
                f"removing {name!r} would remove the last column, and leave nothing to learn "
                "from. Keep a column, or compare with the baseline of `evaluate`."
            )
        return Part(name, "column" if len(distinct) == 1 else "columns", distinct)

    def _without_step(self, step: str) -> dict[str, ModelSpec]:
        found = {}
        for model, spec in self.experiment.specs.items():
            steps = _steps(spec)
            if (name := full_name(step, steps, model)) is None:
                continue
            if steps[name] is None:
                raise InputError(
                    f"the step {step!r} is what predicts in {model}, so it cannot be removed. "
                    "Name another step, or compare another learner as a variant."
                )
            found[model] = with_params(spec, {name: steps[name]})
        return found

    def _of_params(self, params: Mapping[str, Any]) -> Part:
        found = {}
        for model, spec in self.experiment.specs.items():
            known = parameter_names(spec.estimator, params)
            named = {full_name(key, known, model) or key: v for key, v in params.items()}
            for key in named.keys() - set(known):
                hint = suggest(key, map(short_name, known))
                raise InputError(f"{model} has no parameter {key!r}. {hint}")
            found[model] = with_params(spec, named)
        name = ", ".join(f"{key}={value}" for key, value in params.items())
        return Part(name, "variant", specs=found)

    def _of_model(self, name: str, model: Any) -> Part:
        own = self.experiment
        (variant,) = make_specs(
            name_models({name: model}), own.train, own.objective, tuning_plan=None, seed=own.seed
        ).values()
        found = {m: replace(variant, plan=variant.plan or c.plan) for m, c in own.specs.items()}
        return Part(name, "variant", specs=found)

    def _of_function(self, change: Any) -> Part:
        name, found = getattr(change, "__name__", "variant"), {}
        for model, spec in self.experiment.specs.items():
            try:
                changed = change(clone(spec.estimator))
            except Exception as error:
                raise InputError(
                    f"the variant {name!r} failed on {model} ({describe_error(error)}). "
                    "It must take an estimator and return one."
                ) from error
            check_estimator(changed, name)
            before, after = spec.estimator.get_params(), changed.get_params()
            # Left in the grid, a parameter that the function set would be tuned back.
            fixed = [
                key
                for key in {key for candidate in spec.first_candidates for key in candidate}
                if repr(before.get(key)) != repr(after.get(key))
            ]
            found[model] = with_estimator(spec, changed, fixed)
        return Part(name, "variant", specs=found)


def _steps(spec: ModelSpec) -> dict[str, str | None]:
    """Every step at any depth, with what replaces it; None for one that cannot go."""
    estimator, found = spec.estimator, dict[str, str | None]()
    owners = {"": estimator} | {f"{key}__": v for key, v in estimator.get_params().items()}
    for prefix, owner in owners.items():
        if not hasattr(owner, "get_params") or isinstance(owner, type):
            continue
        own = owner.get_params(deep=False)
        for listed in (own[key] for key in _MEMBERS if isinstance(own.get(key), list)):
            for name, member, *_ in listed:
                if not isinstance(owner, Pipeline):
                    found[prefix + name] = "drop"
                else:
                    predicts = name == listed[-1][0] and (not prefix or hasattr(member, "predict"))
                    found[prefix + name] = None if predicts else "passthrough"
    return found
