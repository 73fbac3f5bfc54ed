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
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from heldout._util.libraries import is_library, source_file

_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)
_CODE = (type, FunctionType, ModuleType)
# Code that uses these may read any global of its module.
_ANY_GLOBAL = frozenset({"globals", "eval", "exec"})
# Code that uses these may run any module.
_ANY_MODULE = frozenset(
    {"__import__", "import_module", "spec_from_file_location", "run_path", "run_module"}
)
# Texts that a library evaluates among its caller's globals: "y ~ bend(x)", or "age > @LIMIT".
_IN_FORMULA, _IN_QUERY = re.compile(r"[^\W\d]\w*"), re.compile(r"@([^\W\d]\w*)")
# What Python itself keeps on a class. It says nothing about behaviour, or changes with use.
_CLASS_BOOKKEEPING = frozenset(
    {"__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__firstlineno__", "__annotations__"}
    | {"__dataclass_fields__", "__dataclass_params__", "__orig_bases__", "__annotations_cache__"}
    | {"__annotate__", "__annotate_func__", "__classdictcell__"}
)


class Indescribable(Exception):
    """An object whose state cannot be read. Results that depend on it are never reused."""


@dataclasses.dataclass(frozen=True)
class Description:
    """An object's digest, and the texts in it, which may name files or environment variables."""

    digest: bytes
    texts: frozenset[str]


@dataclasses.dataclass(frozen=True)
class _Shared:
    """Code, or the value of a global. Many objects may refer to it, and it to them."""

    value: object


@dataclasses.dataclass
class _Node:
    """An object up to the shared ones that it refers to."""

    digest: bytes = b""
    references: list[object] = dataclasses.field(default_factory=list)
    texts: set[str] = dataclasses.field(default_factory=set)
    # The globals of a user's function.
    scope: dict[str, object] | None = None


class EstimatorDescriber:
    """Code is described once, as it is when first met: a counter that fits move does not count.

    A digest does not depend on what was described before it, so the order of models is free.
    """

    def __init__(self) -> None:
        self._shared: dict[int, tuple[object, _Node]] = {}
        self._open: list[int] = []

    def describe(self, value: object) -> Description:
        try:
            nodes = [root := _Node()]
            root.digest = self._digest(value, root)
            numbers: dict[int, int] = {}
            links = []
            for node in self._with_evaluated_globals(nodes):
                for other in node.references:
                    if id(other) not in numbers:
                        numbers[id(other)] = len(nodes)
                        nodes.append(self._node(other))
                    links.append(numbers[id(other)])
        except Exception as error:
            self._open.clear()
            raise Indescribable(str(error)) from error
        digest = digest_of([*(node.digest for node in nodes), repr(links).encode()])
        return Description(digest, frozenset().union(*(node.texts for node in nodes)))

    def _with_evaluated_globals(self, nodes: list[_Node]) -> Iterator[_Node]:
        """The nodes, as they are added, and one for each global that a formula or a query names."""
        names: set[str] = set()
        scopes: dict[int, dict[str, object]] = {}
        done: set[tuple[int, str]] = set()
        for node in nodes:
            yield node
            names.update(*map(_evaluated_names, node.texts))
            if node.scope is not None:
                scopes[id(node.scope)] = node.scope
            if node is not nodes[-1]:
                continue
            for key, scope in scopes.items():
                for name in sorted(names.intersection(scope)):
                    if (key, name) not in done:
                        done.add((key, name))
                        nodes.append(named := _Node())
                        named.digest = self._digest((name, _global(scope[name])), named)

    def _node(self, value: object) -> _Node:
        if id(value) not in self._shared:
            node = _Node()
            node.digest = digest_of(self._parts(value, node))
            if type(value) is FunctionType and not is_library(value.__globals__.get("__name__")):
                node.scope = value.__globals__
            self._shared[id(value)] = (value, node)
        return self._shared[id(value)][1]

    def _digest(self, value: Any, node: _Node) -> bytes:
        if type(value) in _PLAIN:
            if type(value) is str:
                node.texts.add(value)
            return digest_of([repr(value).encode(errors="backslashreplace")])
        if type(value) is _Shared:
            node.references.append(value.value)
            return b"global"
        if isinstance(value, _CODE):
            node.references.append(value)
            return value.__name__.encode()
        if id(value) in self._open:
            return digest_of([b"cycle", b"%d" % self._open[::-1].index(id(value))])
        self._open.append(id(value))
        digest = digest_of(self._parts(value, node))
        self._open.pop()
        return digest

    def _parts(self, value: Any, node: _Node) -> Iterator[bytes]:
        kind = type(value)
        yield kind.__qualname__.encode()
        if kind is np.ndarray and value.dtype.kind not in "OT":
            yield f"{value.dtype}{value.shape}".encode()
            yield value.tobytes()
        elif kind in (set, frozenset):
            # Sorted first, since the order of the references counts.
            for member in sorted(value, key=lambda member: self._digest(member, _Node())):
                yield self._digest(member, node)
        else:
            yield from (self._digest(member, node) for member in _members(value))


def digest_of(parts: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8, "big"))
        digest.update(part)
    return digest.digest()


def _members(value: Any) -> Iterable[object]:
    """The objects that together make this one."""
    kind = type(value)
    if kind is tuple and len(value) > 1 and hasattr(type(value[1]), "get_params"):
        return _label(value[0]), *value[1:]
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
        # As one text, since a variable named like a file does not name the file.
        names = repr(
            (value.co_argcount, value.co_kwonlyargcount, value.co_varnames, value.co_names)
        )
        return value.co_code, value.co_consts, value.co_exceptiontable, names
    if isinstance(value, PurePath):
        return kind, str(value)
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
    kind = type(value)
    if kind in (staticmethod, classmethod):
        return (value.__func__,)
    reducer: Any = copyreg.dispatch_table.get(kind)
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        # It is pickled by name, as a cached function is.
        if "__wrapped__" in dir(value):
            return kind, value.__wrapped__
        module = getattr(value, "__module__", None) or kind.__module__
        state = None if is_library(kind.__module__) else vars(value)
        return reduced, module, _version(module), state
    members = [list(part) if isinstance(part, Iterator) else part for part in reduced]
    if len(members) > 2 and type(state := members[2]) is dict:
        members[2] = {_label(name): member for name, member in state.items()}
    if hasattr(kind, "get_params") and not is_library(kind.__module__):
        # A clone is made from these, whatever its `__getstate__` leaves out.
        members.append([getattr(value, name, None) for name in inspect.signature(kind).parameters])
    return members


def _label(name: object) -> object:
    """The name of a step or of an attribute, such as "model" or "weights", names no folder."""
    return (..., name.encode()) if type(name) is str and name.isidentifier() else name


def _class_members(cls: type) -> Iterable[object]:
    name = (cls.__module__, cls.__qualname__)
    if is_library(cls.__module__):
        return *name, _version(cls.__module__)
    own = {key: member for key, member in vars(cls).items() if key not in _CLASS_BOOKKEEPING}
    # Slots are descriptors that Python made, and scikit-learn adds `set_fit_request` and its like.
    made = [k for k, v in own.items() if hasattr(type(v), "__objclass__") or _is_request(k)]
    kept = {key: member for key, member in own.items() if key not in made}
    return *name, type(cls), cls.__bases__, kept


def _is_request(name: str) -> bool:
    return name.startswith("set_") and name.endswith("_request")


def _function_members(function: FunctionType) -> Iterable[object]:
    # A wrapper takes the name of what it wraps, but keeps the globals of its own module.
    module = function.__globals__.get("__name__")
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    defaults = (function.__defaults__, function.__kwdefaults__)
    if is_library(module):
        named = getattr(sys.modules.get(module or ""), function.__qualname__, None) is function
        place = (module, function.__qualname__, function.__code__.co_firstlineno, _version(module))
        return place if named else (*place, held, defaults)
    scope, codes = function.__globals__, list(_with_inner_code(function.__code__))
    if computed := _ANY_MODULE.intersection(name for code in codes for name in code.co_names):
        raise Indescribable(f"{function.__name__} loads code with {min(computed)}")
    names, imports = _names_used(codes)
    if _ANY_GLOBAL.intersection(names):
        names = [name for name in scope if not name.startswith("__")]
    used = {name: _global(scope[name]) for name in names if name in scope}
    imported = [_imported(name, scope.get("__package__")) for name in imports]
    return module, function.__code__, defaults, vars(function), held, used, imported


def _evaluated_names(text: str) -> list[str]:
    is_formula = "~" in text and not text.startswith("~/")
    return (_IN_FORMULA if is_formula else _IN_QUERY).findall(text)


def _global(value: object) -> object:
    return value if type(value) in _PLAIN else _Shared(value)


def _with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _with_inner_code(inner)


def _names_used(codes: Iterable[CodeType]) -> tuple[list[str], list[str]]:
    """The globals that some code reads, and the modules that it may import as it runs."""
    names, imports = [], []
    for code in codes:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for i, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                names.append(step.argval)
            elif step.opname == "IMPORT_NAME":
                dots, module, taken = "." * steps[i - 2].argval, step.argval, steps[i - 1].argval
                # `import a.b` gives a, and in `from a import b`, b may be a module.
                others = [f"{module}.{one}".lstrip(".") for one in taken or ()]
                imports += [dots + one for one in (module, *(others or module.split(".")[:1]))]
    return names, imports


def _imported(name: str, package: str | None) -> ModuleType | None:
    try:
        return importlib.import_module(name, package)
    except ImportError:
        return None


def _module_members(module: ModuleType) -> Iterable[object]:
    if is_library(module.__name__):
        return module.__name__, _version(module.__name__)
    # Sorted, since a package gains its modules in the order in which they are imported.
    names = sorted(n for n in vars(module) if not n.startswith("__") or n == "__getattr__")
    return module.__name__, {name: _global(vars(module)[name]) for name in names}


@functools.cache
def _version(module: str | None) -> str:
    """Changes when the library is upgraded or installed again, or this module of it is edited."""
    name = (module or "").partition(".")[0]
    top = sys.modules.get(name)
    path = source_file(top)
    if name == "heldout" and path is not None:
        return _sources_digest(Path(path).parent)
    files = filter(None, (path, source_file(sys.modules.get(module or ""))))
    saved = [Path(file).stat().st_mtime_ns for file in files if Path(file).exists()]
    return f"{vars(top).get('__version__')}@{saved}" if top and saved else ""


@functools.cache
def _sources_digest(package: Path) -> str:
    return digest_of(source.read_bytes() for source in sorted(package.rglob("*.py"))).hex()
