"""Numbers and users' text, as people read them."""

import math
import re
from collections.abc import Mapping, Sequence

# Control codes, and the marks that reorder the text around them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_MAX_PLACES, _MAX_FIXED = 7, 1e10  # Beyond these, scientific notation is easier to read.
_MIN_P = 0.001  # The tests' approximations do not support the digits of a smaller p-value.


def escape_controls(text: object) -> str:
    """Text whose control codes are shown, not obeyed."""
    return _ACTIVE.sub(lambda match: ascii(match.group())[1:-1], str(text))


def escape_formula(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula. Signed numbers stay numbers."""
    risky = text.lstrip(" ").startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text.strip(" "))
    return "'" + text if risky and text not in ("+", "-") else text


def shorten(text: str, most: int) -> str:
    """Cut from the middle: long names tend to differ at their ends."""
    if len(text) <= most:
        return text
    tail = (most - 1) // 3
    return f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def stable_repr(value: object) -> str:
    """A repr on one line, without the memory addresses that change from run to run."""
    return re.sub(r" at 0x[0-9a-fA-F]*", "", " ".join(repr(value).split()))


def count_of(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def join_words(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def format_number(value: float | None, width: float | None = None) -> str:
    """A number with the digits that an interval of this width supports, or else three."""
    if value is None or math.isnan(value):
        return "n/a"
    if math.isinf(value):
        return str(value)
    if width and math.isfinite(width):
        places = 1 - math.floor(math.log10(width))
    else:
        places = 2 - math.floor(math.log10(abs(value))) if value else 0
    rounded = round(value, places) + 0.0
    if rounded and (places > _MAX_PLACES or abs(rounded) >= _MAX_FIXED):
        digits = math.floor(math.log10(abs(rounded))) + places
        return f"{rounded:.{min(max(digits, 0), 15)}e}"
    return f"{rounded:,.{max(places, 0) if places <= _MAX_PLACES else 0}f}"


def format_p(p: float | None) -> str:
    if p is None:
        return "n/a"
    return f"<{_MIN_P}" if p < _MIN_P else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_text(p: float | None) -> str:
    return f"p < {_MIN_P}" if p is not None and p < _MIN_P else f"p = {format_p(p)}"


def format_level(level: float) -> str:
    return f"{100 * level:.10g}%"


def format_proportion(value: float) -> str:
    """A percentage that never rounds a few to none, or most to all."""
    if 0 < value < 0.001 or 0.999 < value < 1:
        return "under 0.1%" if value < 0.5 else "over 99.9%"
    return f"{value:.1%}" if 0 < value < 0.01 or 0.99 < value < 1 else f"{value:.0%}"


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return "n/a"
    for unit, size in (("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{_short(seconds / size)} {unit}"
    return f"{seconds * 1e9:.0f} ns" if seconds else "0"


def format_bytes(size: float | None) -> str:
    if size is None:
        return "n/a"
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{_short(size / scale)} {unit}"
    return f"{size:.0f} B"


def _short(value: float) -> str:
    return f"{value:.1f}" if value < 9.95 else f"{value:.0f}"


def format_params(params: Mapping[str, object]) -> str:
    """Hyperparameters without their pipeline steps, where that leaves them distinct."""
    names = [name.rsplit("__", 1)[-1] for name in params]
    if len(set(names)) < len(names):
        names = list(params)
    values = map(format_param_value, params.values())
    return ", ".join(f"{name}={value}" for name, value in zip(names, values, strict=True))


def format_param_value(value: object) -> str:
    return shorten(f"{value:.4g}" if isinstance(value, float) else str(value), 40)
