"""What heldout raises and warns."""

import difflib
import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType

from heldout._util.text import escape_controls, shorten

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MAX_ERROR_LENGTH = 600  # Some libraries put a whole array or traceback in their message.


class HeldoutError(Exception):
    """Base of every error that heldout raises."""


class InputError(HeldoutError, ValueError):
    """Bad input. The message names the cause and the fix."""


class ModelError(HeldoutError):
    """A model failed, so what was asked of it does not exist."""


class HeldoutWarning(UserWarning):
    """Base of every warning that heldout gives."""


class SaveWarning(HeldoutWarning):
    """A result was computed and returned, but could not be written."""


def warn(message: str, category: type[HeldoutWarning] = HeldoutWarning) -> None:
    """Warn at the user's line, however deep inside heldout the cause was found."""
    frame: FrameType | None = sys._getframe()
    depth = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(escape_controls(message), category, stacklevel=depth)


def did_you_mean(name: object, known: Iterable[object]) -> str | None:
    names = {str(option).casefold(): str(option) for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), names, n=1)
    return f"Did you mean {names[nearest[0]]!r}?" if nearest else None


def suggest(name: object, known: Iterable[object]) -> str:
    """The sentence that follows an unknown name: the nearest one, or else the choices."""
    choices = {str(option).casefold(): option for option in known}.values()
    return did_you_mean(name, choices) or f"Choose from {listing(choices)}."


def listing(items: Iterable[object], *, most: int = 12) -> str:
    """Quoted names with commas, cut short when there are many."""
    names = [repr(str(item)) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def describe_error(error: BaseException) -> str:
    """Someone else's exception in one line."""
    text = shorten(" ".join(str(error).split()), _MAX_ERROR_LENGTH)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
