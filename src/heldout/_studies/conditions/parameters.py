"""Fixing a model's parameter, which then leaves its grid while the rest is still tuned."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sklearn import clone

from heldout._engine.job import identity
from heldout._models.logistic import with_inverses
from heldout._models.parameter_names import takes_parameter
from heldout._models.training_functions.estimator import TrainingFunction, parameter_names
from heldout._studies.conditions.subsets import is_number
from heldout._tuning.spec import ModelSpec
from heldout._util.errors import InputError, describe_error, listing
from heldout._util.types import Params

# What scikit-learn's searches, and `Tuned`, call the candidates that they try.
_GRIDS = ("param_grid", "param_distributions", "search_spaces", "grid")
# A grid's own values make the curve, unless they are too few to show a shape or too many to read.
_MIN_POINTS, _MAX_POINTS = 5, 12
_DECADES = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
_PROPORTIONS = [0.1, 0.25, 0.5, 0.75, 1.0]
_USUAL_POINTS: dict[str, list[Any]] = {
    "C": _DECADES,
    "alpha": _DECADES,
    "ccp_alpha": [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1],
    "degree": [1, 2, 3, 4, 5],
    "gamma": [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0],
    "l1_ratio": [0.0, 0.25, 0.5, 0.75, 1.0],
    "l2_regularization": _DECADES,
    "learning_rate": [0.01, 0.03, 0.1, 0.3, 1.0],
    "max_depth": [1, 2, 3, 5, 8, 12, 20],
    "max_features": _PROPORTIONS,
    "max_iter": [10, 30, 100, 300, 1000],
    "max_leaf_nodes": [2, 4, 8, 16, 32, 64],
    "max_samples": _PROPORTIONS,
    "min_samples_leaf": [1, 2, 5, 10, 20, 50, 100],
    "min_samples_split": [2, 5, 10, 20, 50, 100],
    "n_estimators": [3, 10, 30, 100, 300],
    "n_neighbors": [1, 3, 5, 11, 25, 51],
    "subsample": _PROPORTIONS,
    "var_smoothing": [1e-9, 1e-7, 1e-5, 1e-3, 0.1, 10.0],
}


def short_name(name: str) -> str:
    return name.rsplit("__", 1)[-1]


def full_name(name: str, known: Iterable[str], model: str) -> str | None:
    """The name itself, or the only one that ends in it, as `model__C` ends in `C`."""
    known = list(known)
    matches = [name] if name in known else [full for full in known if full.endswith(f"__{name}")]
    if len(matches) > 1:
        raise InputError(f"in {model}, {name!r} could mean {listing(matches)}. Name one in full.")
    return matches[0] if matches else None


def with_params(spec: ModelSpec, params: Params) -> ModelSpec:
    """The model with these parameters fixed, and its grid without them."""
    if isinstance(spec.estimator, TrainingFunction):
        spec.estimator.warn_of_misspelled(params)
    try:
        estimator = clone(spec.estimator).set_params(**clone(dict(params), safe=False))
    except Exception as error:
        raise InputError(f"{listing(params)} cannot be set: {describe_error(error)}") from error
    for name in params:
        _refuse_replaced_step(name, [key for c in spec.first_candidates for key in c])
        _leave_searches(estimator, name)
    return with_estimator(spec, estimator, fixed=params)


def _refuse_replaced_step(name: str, searched: Iterable[str]) -> None:
    for step in searched:
        if name.startswith(f"{step}__"):
            raise InputError(
                f"the grid replaces the step {step!r}, so {name!r} cannot be held fixed. "
                "Take that step out of the grid."
            )


def _leave_searches(estimator: Any, name: str) -> None:
    """A search within the model, such as `GridSearchCV`, would tune the parameter back."""
    for key, grid in estimator.get_params().items():
        searcher = key.removesuffix(short_name(key))
        inner = name.removeprefix(f"{searcher}estimator__")
        if short_name(key) not in _GRIDS or inner == name:
            continue
        grids = grid if isinstance(grid, list | tuple) else [grid]
        if not all(isinstance(one, Mapping) for one in grids):
            continue
        _refuse_replaced_step(inner, [searched for one in grids for searched in one])
        left = [
            {k: v for k, v in one.items() if not f"{k}__".startswith(f"{inner}__")} for one in grids
        ]
        estimator.set_params(**{key: left[0] if isinstance(grid, Mapping) else left})


def with_estimator(spec: ModelSpec, estimator: Any, fixed: Iterable[str]) -> ModelSpec:
    """The model with another estimator, tuned over what is left of the grid."""
    prefixes = tuple(f"{name}__" for name in with_inverses(estimator, fixed))
    listed = spec.estimator.get_params().keys()

    def keep(candidate: Params) -> Params:
        own = parameter_names(estimator, candidate)
        kept = {k: v for k, v in candidate.items() if f"{k}__" not in prefixes}
        # A value stays if the estimator has it, or a step that the grid itself puts in may.
        steps = tuple(f"{key}__" for key in kept if key in own)
        unlisted = {k for k in kept.keys() - listed if takes_parameter(estimator, k, kept[k])}
        return {k: v for k, v in kept.items() if k in own or k.startswith(steps) or k in unlisted}

    return replace(spec, estimator=estimator, search=spec.search.restricted(keep))


def default_values(names: Mapping[str, str], specs: Mapping[str, ModelSpec]) -> list[Any]:
    """Where to measure the parameter, which has these names by model."""
    model, name = next(iter(names.items()))
    current = specs[model].estimator.get_params().get(name)
    in_grid = {identity(c[name]): c[name] for c in specs[model].first_candidates if name in c}
    usual = _USUAL_POINTS.get(short_name(name))
    if len(in_grid) >= _MIN_POINTS and (usual is None or len(in_grid) <= _MAX_POINTS):
        return list(in_grid.values())
    if usual is not None:
        return usual
    if isinstance(current, bool):
        return [False, True]
    if is_number(current) and current > 0:
        if isinstance(current, int):
            return [max(current // 4, 1) * 2**power for power in range(5)]
        return [float(f"{current * 10.0**power:.6g}") for power in range(-2, 3)]
    if len(in_grid) > 1:
        return list(in_grid.values())
    raise InputError(
        f"{short_name(name)!r} has no usual range (it is now {current!r}). "
        "List the values to try with `at` (--at)."
    )
