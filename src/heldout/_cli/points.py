"""The points of `--at`."""

import ast
import re
from typing import Any

_WORDS = {"none": None, "null": None, "true": True, "false": False, "inf": float("inf")}
# A comma within brackets belongs to one value, as in (64,32).
_ITEM = re.compile(r"(?:[(\[][^)\]]*[)\]]|[^,])+")


def parse_points(text: str | None) -> list[Any] | None:
    """Numbers, None, True, False and tuples as Python reads them; anything else as text."""
    if text is None:
        return None
    values = [_value(item.strip()) for item in _ITEM.findall(text) if item.strip()]
    # Among shares, 1 is a share too: to scikit-learn, max_features=1 would be one column.
    shares = all(type(value) in (int, float) and 0 <= value <= 1 for value in values)
    fractions = any(isinstance(value, float) for value in values)
    return [float(value) for value in values] if shares and fractions else values


def _value(text: str) -> Any:
    if text.casefold() in _WORDS:
        return _WORDS[text.casefold()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text
