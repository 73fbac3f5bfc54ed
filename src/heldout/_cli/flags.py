"""Helpers for declaring flags."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import click

from heldout._util.errors import InputError, warn
from heldout._util.text import join_words

Flag: TypeAlias = Callable[[Any], Any]
# A command's flags by name, as click passes them.
FlagValues: TypeAlias = dict[str, Any]
# Given twice, these look like a request for both, and either value alone would answer half of it.
_COULD_MEAN_BOTH = ("--by", "--group", "--metric", "--over", "--threshold")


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


def list_flag(*names: str, **attributes: Any) -> Flag:
    """A flag of `a,b` whose uses add up. The command gets them as one such text, or None."""

    def joined(ctx: click.Context, flag: click.Parameter, uses: tuple[str, ...]) -> str | None:
        return ",".join(dict.fromkeys(uses)) if uses else None

    return click.option(*names, multiple=True, callback=joined, **attributes)


def check_repeated_flags(command: click.Command, arguments: list[str]) -> None:
    """Of two values for a flag that takes one, click would keep the last in silence."""
    options = [flag for flag in command.params if isinstance(flag, click.Option)]
    collectors: list[click.Parameter] = [
        flag if flag.is_flag else click.Option([*flag.opts, str(flag.name)], multiple=True)
        for flag in options
    ]
    probe = click.Command(command.name, params=collectors)
    uses = probe.make_context(command.name, list(arguments), resilient_parsing=True).params
    for flag in options:
        if flag.is_flag or flag.multiple:
            continue
        values = list(dict.fromkeys(uses.get(str(flag.name)) or ()))
        if len(values) < 2:
            continue
        name = max(flag.opts, key=len)
        text = f"{name} takes one value, but was given {join_words(list(map(repr, values)))}."
        if name in _COULD_MEAN_BOTH:
            raise InputError(f"{text} Give it once.")
        # Scripts override a default by giving the flag again.
        warn(f"{text} The last, {uses[str(flag.name)][-1]!r}, is used.")
