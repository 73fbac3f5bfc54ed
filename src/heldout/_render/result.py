"""What every result can do: print, show in a notebook, and become JSON."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from heldout._render.blocks import Block, to_html, to_text
from heldout._util.frozen import freeze
from heldout._util.text import stable_repr
from heldout._util.types import Json


class Result:
    """Base of the frozen dataclasses that heldout returns. Public fields are the JSON's keys."""

    def __post_init__(self) -> None:
        """A frozen dataclass only guards its fields. This guards what is inside them."""
        for name, value in vars(self).items():
            if not name.startswith("_"):
                vars(self)[name] = freeze(value)

    def __setstate__(self, state: Any) -> None:
        # Arrays come out of a pickle or a deep copy writeable.
        vars(self).update(state)
        Result.__post_init__(self)

    def to_dict(self) -> Json:
        """Strict JSON. What is undefined is None, with a `reason` beside it."""
        names = [field.name for field in fields(self) if not field.name.startswith("_")]  # type: ignore[arg-type]
        found = {name: to_json(getattr(self, name)) for name in names}
        if found.get("reason", "") is None:
            del found["reason"]
        return found

    def _blocks(self) -> Sequence[Block]:
        raise NotImplementedError

    def __str__(self) -> str:
        return to_text(self._blocks())

    def _repr_html_(self) -> str:
        return to_html(self._blocks())


def to_json(value: Any) -> Any:
    """Plain JSON values. NaN becomes None, an infinity its name, an unknown object its repr."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(value) if _are_finite_numbers(value) else [to_json(item) for item in value]
    return getattr(value, "__qualname__", None) or stable_repr(value)


def _are_finite_numbers(values: Sequence[Any]) -> bool:
    """Without a call for each, since a confusion matrix can hold a million."""
    kinds = set(map(type, values))
    return kinds == {int} or (kinds == {float} and math.isfinite(sum(values)))


def fields_from_json(cls: Any, stored: Json) -> dict[str, Any]:
    """A result's public fields from its `to_dict()`, each as the type that the class declares."""
    hints = _public_fields(cls)
    return {name: _from_json(hint, stored[name]) for name, hint in hints.items() if name in stored}


@functools.cache
def _public_fields(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {one.name: hints[one.name] for one in fields(cls) if not one.name.startswith("_")}


def _from_json(hint: Any, value: Any) -> Any:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is UnionType:
        # Each option leaves alone what is not its own.
        return functools.reduce(lambda found, option: _from_json(option, found), inner, value)
    if origin is tuple and isinstance(value, list):
        return tuple(_from_json(inner[0], item) for item in value)
    if origin is Mapping and isinstance(value, dict):
        return {key: _from_json(inner[1], item) for key, item in value.items()}
    if isinstance(value, dict) and is_dataclass(hint) and isinstance(hint, type):
        return hint(**fields_from_json(hint, value))
    return float(value) if hint is float and value in ("inf", "-inf") else value
