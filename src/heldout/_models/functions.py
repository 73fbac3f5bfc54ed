"""What can be told of a user's function, partial or callable object from the outside."""

import contextlib
import functools
import importlib
import inspect
from collections.abc import Callable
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


def import_torch_for(function: Any) -> None:
    """An `import torch` in the function's body would come too late for its first fit's seed."""
    names = getattr(getattr(unwrapped(function), "__code__", None), "co_names", ())
    if any(name.partition(".")[0] == "torch" for name in names):
        with contextlib.suppress(ImportError):
            importlib.import_module("torch")
