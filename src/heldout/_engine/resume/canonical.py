"""Digests that differ whenever two objects could behave differently.

`repr` is equal for some different estimators, and a pickle differs for some equal ones and leaves
out their code. Here a user's functions and classes count with their code and with the globals
that they use, and a library's by name and version.
"""

import copyreg
import dataclasses
import dis
import functools
import hashlib
import importlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from heldout._util.libraries import is_library, source_file

_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)
# What Python itself keeps on a class. It says nothing about behaviour, or changes with use.
_CLASS_BOOKKEEPING = frozenset(
    {"__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__firstlineno__", "__annotations__"}
    | {"__dataclass_fields__", "__dataclass_params__", "__orig_bases__", "__annotations_cache__"}
    | {"__annotate__", "__annotate_func__", "__classdictcell__"}
)


class Indescribable(Exception):
    """An object whose state cannot be read. Results that depend on it are never reused."""


class EstimatorDescriber:
    """Code is described once, as it is when first met: a counter that fits move does not count."""

    def __init__(self) -> None:
        self._code: dict[int, tuple[object, bytes]] = {}
        self._open: list[int] = []

    def digest(self, value: object) -> bytes:
        try:
            return self._digest(value)
        except Exception as error:
            self._open.clear()
            raise Indescribable(str(error)) from error

    def _digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN:
            return _hash([repr(value).encode(errors="backslashreplace")])
        if id(value) in self._code:
            return self._code[id(value)][1]
        if id(value) in self._open:
            return _hash([b"cycle", b"%d" % self._open[::-1].index(id(value))])
        self._open.append(id(value))
        digest = _hash(self._parts(value))
        self._open.pop()
        if isinstance(value, type | FunctionType | ModuleType):
            self._code[id(value)] = (value, digest)
        return digest

    def _parts(self, value: Any) -> Iterator[bytes]:
        kind = type(value)
        yield kind.__qualname__.encode()
        if kind is np.ndarray and value.dtype.kind not in "OT":
            yield f"{value.dtype}{value.shape}".encode()
            yield value.tobytes()
        elif kind in (set, frozenset):
            yield from sorted(map(self._digest, value))
        else:
            yield from map(self._digest, _members(value))


def _hash(parts: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8, "big"))
        digest.update(part)
    return digest.digest()


def _members(value: Any) -> Iterable[object]:
    """The objects that together make this one."""
    kind = type(value)
    if kind in (list, tuple):
        return list(value)
    if kind in (dict, MappingProxyType):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, type):
        return _class_members(value)
    if kind is FunctionType:
        return _function_members(value)
    if kind is MethodType:
        return value.__func__, value.__self__
    if kind is CodeType:
        arguments = (value.co_argcount, value.co_kwonlyargcount, value.co_varnames)
        return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable, arguments
    if isinstance(value, ModuleType):
        return _module_members(value)
    if isinstance(value, property):
        return value.fget, value.fset
    if kind is functools.cached_property:
        return (value.func,)
    if dataclasses.is_dataclass(value) and kind.__module__.startswith("heldout."):
        return kind, *(getattr(value, field.name) for field in dataclasses.fields(value))
    return _pickled_members(value)


def _pickled_members(value: Any) -> Iterable[object]:
    if "__wrapped__" in dir(value) and callable(value.__wrapped__):
        return type(value), value.__wrapped__
    reducer: Any = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        module = getattr(value, "__module__", None) or type(value).__module__
        return reduced, module, _version(module)
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _class_members(cls: type) -> Iterable[object]:
    name = (cls.__module__, cls.__qualname__)
    if is_library(cls.__module__):
        return *name, _version(cls.__module__)
    own = {key: member for key, member in vars(cls).items() if key not in _CLASS_BOOKKEEPING}
    # Slots are descriptors that Python made, and scikit-learn adds `set_fit_request` and its like.
    made = [k for k, v in own.items() if hasattr(type(v), "__objclass__") or _is_request(k)]
    return *name, cls.__bases__, {key: member for key, member in own.items() if key not in made}


def _is_request(name: str) -> bool:
    return name.startswith("set_") and name.endswith("_request")


def _function_members(function: FunctionType) -> Iterable[object]:
    # A wrapper takes the name of what it wraps, but keeps the globals of its own module.
    module = function.__globals__.get("__name__")
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    if is_library(module):
        named = getattr(sys.modules.get(module or ""), function.__qualname__, None) is function
        place = (module, function.__qualname__, function.__code__.co_firstlineno, _version(module))
        return place if named else (*place, held)
    names, imports = _names_used(function.__code__)
    scope = function.__globals__
    used = {name: scope[name] for name in names if name in scope}
    imported = [_imported(name, scope.get("__package__")) for name in imports]
    return function.__code__, function.__defaults__, function.__kwdefaults__, held, used, imported


def _names_used(code: CodeType) -> tuple[list[str], list[str]]:
    """The globals that some code reads, and the modules that it imports as it runs."""
    names, imports = [], []
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for i, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            names.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            imports.append("." * steps[i - 2].argval + step.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            more_names, more_imports = _names_used(inner)
            names, imports = names + more_names, imports + more_imports
    return names, imports


def _imported(name: str, package: str | None) -> ModuleType | None:
    try:
        return importlib.import_module(name, package)
    except ImportError:
        return None


def _module_members(module: ModuleType) -> Iterable[object]:
    if is_library(module.__name__):
        return module.__name__, _version(module.__name__)
    return module.__name__, {k: v for k, v in vars(module).items() if not k.startswith("__")}


@functools.cache
def _version(module: str | None) -> str:
    """Changes when the library is upgraded or installed again."""
    top = sys.modules.get((module or "").partition(".")[0])
    path = source_file(top)
    if top is None or path is None or not Path(path).exists():
        return ""
    if top.__name__ == "heldout":
        sources = sorted(Path(path).parent.rglob("*.py"))
        return _hash(source.read_bytes() for source in sources).hex()
    return f"{vars(top).get('__version__')}@{Path(path).stat().st_mtime_ns}"
