"""Which hyperparameters an estimator takes. Its `get_params` need not list them all."""

import inspect
from collections.abc import Iterable
from difflib import get_close_matches

from heldout._models.boosters.registry import library_of
from heldout._models.estimators import with_params
from heldout._models.training_functions.estimator import TrainingFunction
from heldout._util.errors import InputError, suggest
from heldout._util.types import Estimator, Params

# A name this like a booster's own is taken for a slip, which the booster would ignore in silence.
_MISSPELLED = 0.8


def check_parameters(estimator: Estimator, candidates: Iterable[Params]) -> None:
    """Refuse a name that the estimator does not have."""
    if isinstance(estimator, TrainingFunction):
        names = list(dict.fromkeys(name for params in candidates for name in params))
        estimator.check_keywords(names)
        estimator.warn_of_misspelled(names)
        return
    listed, accepted = estimator.get_params(), set[str]()
    for params in candidates:
        # A candidate may put in a part that brings parameters of its own.
        parts = {k: v for k, v in params.items() if any(n.startswith(f"{k}__") for n in params)}
        parts |= {k: v for k, v in params.items() if k in listed and isinstance(v, list)}
        names = [name for name in params if parts or (name not in listed and name not in accepted)]
        model = _with_parts(estimator, parts) if parts else estimator
        for name in names:
            if not takes_parameter(model, name, params[name]):
                raise _unknown(model, name)
        accepted.update(() if parts else names)


def _with_parts(estimator: Estimator, parts: Params) -> Estimator:
    """Outer parts first, since they bring the names of the inner ones."""
    for name in sorted(parts, key=len):
        if name in estimator.get_params():
            estimator = with_params(estimator, {name: parts[name]})
    return estimator


def takes_parameter(estimator: Estimator, name: str, value: object = None) -> bool:
    listed = estimator.get_params()
    if name in listed:
        return True
    path, _, own = name.rpartition("__")
    owner = listed.get(path) if path else estimator
    if hasattr(owner, "get_params"):
        # CatBoost lists only what was set, and LightGBM and XGBoost take any keyword at all.
        if own in (declared := _declared(owner)):
            return True
        if library_of(owner) is not None and get_close_matches(own, declared, cutoff=_MISSPELLED):
            return False
    try:
        # As in `GridSearchCV`, the estimator itself is the judge.
        with_params(with_params(estimator, {name: value}), {})
    except Exception:
        return False
    return True


def _declared(owner: Estimator) -> list[str]:
    parameters = inspect.signature(type(owner)).parameters.values()
    named = [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    if (library := library_of(owner)) is None:
        return list(owner.get_params(deep=False))
    return [*owner.get_params(deep=False), *named, *library.keyword_parameters()]


def _unknown(estimator: Estimator, name: str) -> InputError:
    listed = estimator.get_params()
    owners = {"": estimator} | {f"{k}__": v for k, v in listed.items() if library_of(v)}
    known = [*listed, *(path + own for path, part in owners.items() for own in _declared(part))]
    same_ending = [other for other in known if other.endswith(f"__{name}")]
    hint = f"Did you mean {same_ending[0]!r}?" if same_ending else suggest(name, known)
    return InputError(f"{type(estimator).__name__} has no parameter {name!r}. {hint}")
