"""A model that skops would refuse or alter, taken apart into JSON and parts that skops stores well.

skops turns a dict's keys into text, follows no circular reference, and knows no pandas object or
SciPy distribution. Classes and functions stay with skops, so one list still names all the code.
"""

import copyreg
import json
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType, ModuleType
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

from heldout._run.saving import values
from heldout._util.errors import HeldoutError
from heldout._util.types import Json

_PRIMITIVES = (type(None), bool, int, float, str)
_DATA = (bytes, bytearray, np.generic, np.dtype, np.random.RandomState, np.random.Generator)
# The modules of scikit-learn's compiled classes, for which skops has its own routines.
_COMPILED = (
    "_loss",
    "sklearn._loss._loss",
    "sklearn.linear_model._sgd_fast",
    "sklearn.metrics._dist_metrics",
    "sklearn.neighbors._ball_tree",
    "sklearn.neighbors._kd_tree",
    "sklearn.tree._tree",
)
# skops writes a file for each NumPy number, in quadratic time. A vocabulary has 50,000.
_MAX_SCALARS = 1000


@dataclass
class Flattener:
    """Describes an object as pickle's protocol does, but in JSON."""

    # The stored name and state of an object of heldout's, and None for any other.
    describe_own: Callable[[Any], tuple[str, Any] | None]
    # Whether all that was seen is of a kind that skops stores faithfully.
    suits_skops: bool = True
    _parts: list[Any] = field(default_factory=list)
    # Each object is kept, so that no other can take its id.
    _seen: dict[int, tuple[int, Any]] = field(default_factory=dict)
    _open: set[int] = field(default_factory=set)
    _scalars: int = 0

    def flatten(self, model: Any) -> dict[str, Any]:
        return {"graph": json.dumps(self._node(model)).encode(), "parts": self._parts}

    def _node(self, value: Any) -> Any:
        if type(value) in _PRIMITIVES:
            return value
        if isinstance(value, np.generic) and type(value.item()) in _PRIMITIVES[1:]:
            self._scalars += 1
            self.suits_skops &= self._scalars <= _MAX_SCALARS
            return {"kind": "scalar", "dtype": value.dtype.str, "value": value.item()}
        if id(value) in self._seen:
            self.suits_skops &= id(value) not in self._open
            return {"kind": "same", "as": self._seen[id(value)][0]}
        number = len(self._seen)
        self._seen[id(value)] = number, value
        self._open.add(id(value))
        node = self._describe(value)
        self._open.remove(id(value))
        return node | {"id": number}

    def _nodes(self, items: Any) -> list[Any]:
        return [self._node(item) for item in items]

    def _describe(self, value: Any) -> Json:
        kind = type(value)
        if kind in (list, tuple):
            return {"kind": kind.__name__, "items": self._nodes(value)}
        if kind is dict:
            return {"kind": "dict", "pairs": self._pairs(value.items())}
        if kind is np.ndarray and value.dtype == object:
            self.suits_skops &= value.ndim == 1
            return {"kind": "objects", "shape": value.shape, "items": self._nodes(value.flat)}
        if kind is np.ma.MaskedArray:
            return {"kind": "masked", "items": self._nodes([value.data, value.mask])}
        if _is_data(value):
            return self._part(value)
        if isinstance(value, type | FunctionType):
            return self._code(value)
        if (own := self.describe_own(value)) is not None:
            self.suits_skops = False
            return {"kind": "own", "name": own[0], "state": self._node(own[1])}
        if (known := values.describe(value)) is not None:
            self.suits_skops = False
            return {"kind": "value", "name": known[0], "items": self._nodes(known[1])}
        return self._reduced(value)

    def _pairs(self, items: Any) -> list[list[Any]]:
        pairs = list(items)
        self.suits_skops &= any(
            all(type(key) in kinds for key, _ in pairs)
            for kinds in ((str, np.str_), (int, np.int32, np.int64))
        )
        return [self._nodes(pair) for pair in pairs]

    def _part(self, value: Any) -> Json:
        self._parts.append(value)
        return {"kind": "part", "index": len(self._parts) - 1}

    def _code(self, value: Any) -> Json:
        *owners, name = value.__qualname__.split(".")
        owner: Any = sys.modules.get(value.__module__)
        for step in owners:
            owner = getattr(owner, step, None)
        if getattr(owner, name, None) is not value:
            raise HeldoutError(
                f"{value.__module__}.{value.__name__} is not a named top-level function or class "
                "of a module"
            )
        return self._attribute(owner, name) if owners else self._part(value)

    def _attribute(self, owner: Any, name: str) -> Json:
        self.suits_skops = False
        return {"kind": "attribute", "owner": self._node(owner), "name": name}

    def _reduced(self, value: Any) -> Json:
        reduced: Any
        if type(value) is ZoneInfo:
            reduced = ZoneInfo, (value.key,)
        elif type(value) in copyreg.dispatch_table:
            reduced = copyreg.dispatch_table[type(value)](value)
        else:
            reduced = value.__reduce_ex__(4)
        if isinstance(reduced, str):
            return self._part(value)  # A compiled function, which is known by its name.
        padded: list[Any] = [*reduced, None, None, None]
        make, arguments, state, items, pairs = padded[:5]
        if make is getattr:
            return self._attribute(*arguments)
        keywords, blank = {}, getattr(make, "__name__", "") in ("__newobj__", "__newobj_ex__")
        if blank and make.__name__ == "__newobj_ex__":
            make, arguments, keywords = arguments
        elif blank:
            make, *arguments = arguments
        self.suits_skops &= _suits_skops(value, blank and not arguments, make, state)
        return {
            "kind": "blank" if blank else "call",
            "make": self._node(make),
            "arguments": self._nodes(arguments),
            "keywords": self._node(keywords),
            "items": self._nodes(items or ()),
            "pairs": self._pairs(pairs or ()),
            "state": self._node(state),
        }


def _is_data(value: Any) -> bool:
    if type(value) is np.ndarray or isinstance(value, (*_DATA, np.ufunc)):
        return True
    return bool(sparse.issparse(value)) or type(value).__module__ in _COMPILED


def _suits_skops(value: Any, blank: bool, make: Any, state: Any) -> bool:
    if type(value) in (Bunch, OrderedDict, defaultdict, partial, set):
        return True
    if isinstance(value, (*_PRIMITIVES, dict, list, set, tuple, np.ndarray)):
        return False
    if blank:
        return isinstance(state, dict | None) or hasattr(value, "__setstate__")
    return make is type(value) and state is None


@dataclass
class Rebuilder:
    """Puts together what a `Flattener` took apart. It imports nothing."""

    restore_own: Callable[[str, Any], Any]
    # Like `getattr`, but refuses what is not trusted.
    attribute: Callable[[Any, str], Any]
    _parts: list[Any] = field(default_factory=list)
    _built: dict[int, Any] = field(default_factory=dict)

    def rebuild(self, flat: dict[str, Any]) -> Any:
        self._parts = flat["parts"]
        return self._value(json.loads(flat["graph"]))

    def _values(self, nodes: list[Any]) -> list[Any]:
        return [self._value(node) for node in nodes]

    def _value(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if node["kind"] == "scalar":
            return np.array(node["value"], node["dtype"])[()]
        if node["kind"] == "same":
            return self._built[node["as"]]
        # It is known before it is filled, since its contents may refer to it.
        value = self._built[node["id"]] = self._create(node)
        if node["kind"] == "objects":
            for position, item in enumerate(node["items"]):
                value.reshape(-1)[position] = self._value(item)
        elif node["kind"] in ("list", "dict", "blank", "call"):
            self._fill(value, node)
        return value

    def _create(self, node: Json) -> Any:
        match node["kind"]:
            case "list":
                return []
            case "dict":
                return {}
            case "tuple":
                return tuple(self._values(node["items"]))
            case "objects":
                return np.empty(node["shape"], object)
            case "masked":
                return np.ma.MaskedArray(*self._values(node["items"]))
            case "part":
                return self._parts[node["index"]]
            case "attribute":
                return self.attribute(self._value(node["owner"]), node["name"])
            case "own":
                return self.restore_own(node["name"], self._value(node["state"]))
            case "value":
                return values.restore(node["name"], self._values(node["items"]))
        make, arguments = self._value(node["make"]), self._values(node["arguments"])
        keywords = self._value(node["keywords"])
        if node["kind"] == "blank":
            return make.__new__(make, *arguments, **keywords)
        return make(*arguments)

    def _fill(self, value: Any, node: Json) -> None:
        if isinstance(value, type | FunctionType | ModuleType):
            raise ValueError("a stored model may not alter a class, a function or a module")
        for item in node.get("items", ()):
            value.append(self._value(item))
        for key, item in map(self._values, node.get("pairs", ())):
            value[key] = item
        if (state := self._value(node.get("state"))) is None:
            return
        if hasattr(type(value), "__setstate__"):
            value.__setstate__(state)
            return
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        if attributes:
            vars(value).update(attributes)
        for name, item in slots.items():
            setattr(value, name, item)
