"""What can be told of a user's function, partial or callable object from the outside."""

import contextlib
import dis
import functools
import importlib
import inspect
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from heldout._util.errors import InputError, describe_error


def unwrapped(function: Any) -> Any:
    return unwrapped(function.func) if isinstance(function, functools.partial) else function


def function_name(function: Any) -> str:
    function = unwrapped(function)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def is_function(model: Any) -> bool:
    return callable(model) and not isinstance(model, type) and not hasattr(model, "fit")


def accepts(bind: Callable[..., object], *arguments: str) -> bool:
    try:
        bind(*arguments)
    except TypeError:
        return False
    return True


def is_training_function(model: Any) -> bool:
    """Whether it needs more than the one argument of a function that changes an estimator."""
    if not is_function(model):
        return False
    signature = inspect.signature(model)
    return not accepts(signature.bind, "estimator") and accepts(signature.bind_partial, "X", "y")


def build(builder: Callable[[], Any], name: str) -> Any:
    try:
        return builder()
    except Exception as error:
        raise InputError(
            f"calling {name} with no arguments failed: {describe_error(error)}"
        ) from error


def defining_module(value: Any) -> str | None:
    """Of a function, a method or a partial of one. None for anything else."""
    function = unwrapped(value)
    is_python = inspect.isfunction(function) or inspect.ismethod(function)
    return function.__module__ if is_python else None


def values_used(function: Any) -> dict[str, Any]:
    """By name, what it takes from outside: globals, its closure, defaults and bound arguments."""
    if isinstance(function, functools.partial):
        return values_used(function.func) | {"args": function.args} | function.keywords
    if not inspect.isfunction(function):
        return dict(getattr(getattr(function, "__self__", function), "__dict__", {}))
    code, known = function.__code__, function.__globals__
    used = {name: known[name] for name in _global_names(code) if name in known}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # The variable has no value yet.
            used[name] = cell.cell_contents
    parameters = inspect.signature(function).parameters.values()
    return used | {p.name: p.default for p in parameters if p.default is not p.empty}


def _global_names(code: CodeType) -> Iterator[str]:
    """Those of its inner functions too. `co_names` would also list the attributes that it reads."""
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def import_torch_for(function: Any) -> None:
    """An `import torch` in the function's body would come too late for its first fit's seed."""
    names = getattr(getattr(unwrapped(function), "__code__", None), "co_names", ())
    if any(name.partition(".")[0] == "torch" for name in names):
        with contextlib.suppress(ImportError):
            importlib.import_module("torch")
