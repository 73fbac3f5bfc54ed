"""Helpers for declaring flags."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

Flag: TypeAlias = Callable[[Any], Any]
# A command's flags by name, as click passes them.
Given: TypeAlias = dict[str, Any]


def flags(*declared: Flag) -> Flag:
    """Several flags as one decorator, listed in --help in this order."""

    def apply(command: Any) -> Any:
        for flag in reversed(declared):
            command = flag(command)
        return command

    return apply


def split_list(values: str | Iterable[str] | None) -> list[str]:
    """The items of `a,b`, from one use of a flag or from several."""
    texts = [values] if isinstance(values, str) else values or ()
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]
