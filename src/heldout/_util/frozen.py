"""Containers that cannot be edited, and still compare, print and serialise as plain ones."""

from types import MappingProxyType
from typing import Any, NoReturn

import numpy as np

_SCALARS = frozenset({type(None), bool, int, float, str})


def _refuse(self: object, *arguments: Any, **options: Any) -> NoReturn:
    raise TypeError("a result is frozen. To edit this part of it, take its copy().")


class FrozenDict(dict[Any, Any]):
    """A dict that refuses every edit."""

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return freeze, (dict(self),)


class FrozenList(list[Any]):
    """A list that refuses every edit."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return freeze, (list(self),)


def freeze(value: Any) -> Any:
    """A deep copy of dicts, lists, sets and arrays that cannot be edited. Other objects stay."""
    kind = type(value)
    if kind in _SCALARS or kind in (FrozenDict, FrozenList):
        return value
    if isinstance(value, np.ndarray):
        own = value.copy()
        own.flags.writeable = False
        # Unlike its owner, a view cannot be made writeable again.
        return own.view()
    if isinstance(value, dict | MappingProxyType):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    if kind is list:
        return FrozenList(map(freeze, value))
    if kind is tuple:
        # A row of a confusion matrix is long, and needs no call for each count.
        return value if _SCALARS.issuperset(map(type, value)) else tuple(map(freeze, value))
    return frozenset(value) if kind is set else value
