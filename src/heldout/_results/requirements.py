"""A requirement such as "new >= old - 0.005". It is parsed, and never run as code."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from heldout._util.errors import InputError, listing, suggest
from heldout._util.text import format_level, format_number
from heldout.stats import Comparison, Estimate
from heldout.stats._results import format_value

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_SIGNED = re.compile(rf"[+-]?\s*{_NUMBER}", re.ASCII)
_MARGIN = re.compile(rf"(.*?\S)\s*([+-])\s*([+-]?{_NUMBER})", re.ASCII | re.DOTALL)
_NUMBERED_NAME = re.compile(r".*\w(?<!\d[eE])-(?!0\.)\d[\d.]*", re.DOTALL)
_QUOTED = re.compile(r"""(["'])(.*)\1""", re.DOTALL)
_CALL = re.compile(r"([^()]+?)\s*\(\s*(.*?)\s*\)", re.DOTALL)
# A quote that opens a name hides the signs within it.
_TOKENS = re.compile(r"""(?<![^\s(<>=])(?:"[^"]*"|'[^']*')|([<>]=?|[≤≥])""")
_SIGNS = {"≤": "<=", "≥": ">="}
_EXAMPLES = 'Write it as in "auc >= 0.8", "recall(new) >= 0.9" or "new >= old - 0.005".'


@dataclass(frozen=True)
class Names:
    """What a requirement may name. A metric of None is the result's own."""

    models: Collection[str]
    # The one that a metric alone is about, if any.
    usual_model: str | None
    # A metric's own name and whether higher is better. It raises InputError if there is none.
    metric: Callable[[str | None], tuple[str, bool]]


@dataclass(frozen=True)
class Judged(Names):
    """A result's names, and its numbers by model and metric."""

    estimate: Callable[[str, str], Estimate]
    compare: Callable[[str, str, str], Comparison]


class Outcome(NamedTuple):
    """Whether a requirement is met, and a sentence on why."""

    met: bool
    text: str


class _Side(NamedTuple):
    """A model's metric plus a number, or with no model the number alone."""

    model: str | None
    metric: str | None
    number: float = 0.0


def split_requirement(requirement: object) -> tuple[str, str, str]:
    """Its left side, its sign and its right side. This needs no result, so it can come first."""
    if not isinstance(requirement, str):
        raise InputError(f"a requirement is text, not {requirement!r}. {_EXAMPLES}")
    signs = [token for token in _TOKENS.finditer(requirement) if token[1]]
    if len(signs) == 1:
        left, right = requirement[: signs[0].start()].strip(), requirement[signs[0].end() :].strip()
        if left and right and "=" not in (left[-1], right[0]):
            return left, _SIGNS.get(signs[0][1], signs[0][1]), right
    raise InputError(
        f"the requirement {requirement!r} must have two sides, with one of >=, <=, > and < between "
        f"them. {_EXAMPLES}"
    )


def read_sides(requirement: str, names: Names) -> tuple[_Side, str, _Side]:
    """This needs no estimates, so it can refuse an unknown name before any fitting."""
    first, sign, second = split_requirement(requirement)
    try:
        return _side(first, names), sign, _side(second, names)
    except InputError as error:
        raise InputError(f"in the requirement {requirement!r}, {error}") from None


def _parsed(requirement: str, names: Names) -> tuple[_Side, str, _Side]:
    """With a model on the left."""
    left, sign, right = read_sides(requirement, names)
    if left.model is None:
        left, sign, right = right, sign.translate(str.maketrans("<>", "><")), left
    if left.model is None or left[:2] == right[:2]:
        raise InputError(
            f"the requirement {requirement!r} does not depend on the data. {_EXAMPLES}"
        )
    if right.model is not None and left.metric != right.metric:
        raise InputError(
            f"the requirement {requirement!r} compares {left.metric} with {right.metric}. Give "
            f"both sides one metric, as in {left.metric}({right.model})."
        )
    return left, sign, right


def _side(text: str, judged: Names) -> _Side:
    """Names may hold hyphens and digits, so a side that reads in two ways is refused."""
    readings = [_Side(None, None, _number(text))] if _SIGNED.fullmatch(text) else []
    splits = [(text, 0.0)]
    # "gpt-5" is more likely a misspelt name than "gpt" less 5.
    if (margin := _MARGIN.fullmatch(text)) and not _NUMBERED_NAME.fullmatch(text):
        splits.append((margin[1], _number(margin[3]) * (1 if margin[2] == "+" else -1)))
    for name, number in splits:
        # A model that has this very name is meant, and not another one less a number.
        readings += [_Side(*term, number) for term in _terms(name, judged)]
        if readings:
            break
    if len(readings) > 1:
        raise InputError(
            f"{text!r} can be read in two ways. Put a model's name in quotes, give a metric its "
            "model as in auc(new), or write a number as in 1.00."
        )
    if readings:
        return readings[0]
    name = splits[-1][0]
    if call := _CALL.fullmatch(name):
        judged.metric(_unquoted(call[1]))
        name = _unquoted(call[2])
        raise InputError(f"there is no model {name!r}. {suggest(name, judged.models)}")
    spaces = " A margin needs a space before its sign." * bool(_NUMBERED_NAME.fullmatch(name))
    raise InputError(
        f"{name!r} is not a model, a metric of this result or a number. The models are "
        f"{listing(judged.models)}.{spaces} {_EXAMPLES}"
    )


def _number(text: str) -> float:
    if not math.isfinite(number := float("".join(text.split()))):
        raise InputError(f"the number {text} is too large.")
    return number


def _unquoted(text: str) -> str:
    return quoted[2] if (quoted := _QUOTED.fullmatch(text)) else text


def _terms(text: str, judged: Names) -> list[tuple[str, str]]:
    """Each model and metric that the text could name."""

    def metric(name: str) -> str | None:
        try:
            return judged.metric(name)[0]
        except InputError:
            return None

    named = next((name for name in (text, _unquoted(text)) if name in judged.models), None)
    terms = [] if named is None else [(named, judged.metric(None)[0])]
    if (call := _CALL.fullmatch(text)) and _unquoted(call[2]) in judged.models:
        terms += [(_unquoted(call[2]), own)] if (own := metric(_unquoted(call[1]))) else []
    elif own := metric(text):
        if judged.usual_model is not None:
            terms.append((judged.usual_model, own))
        elif not terms:
            raise InputError(f"{text!r} does not say whose. Name one of {listing(judged.models)}.")
    return list(dict.fromkeys(terms))


def check_requirement(requirement: str, judged: Judged) -> Outcome:
    left, sign, right = _parsed(requirement, judged)
    assert left.model is not None
    assert left.metric is not None
    found: Estimate | Comparison
    if right.model is None:
        found, subject = judged.estimate(left.model, left.metric), left.model
    else:
        found = judged.compare(left.model, right.model, left.metric)
        subject = f"{left.model} minus {right.model}"
    better = "higher" if judged.metric(left.metric)[1] else "lower"
    about = f"For {subject}, {left.metric} ({better} is better)"
    if found.low is None or found.high is None:
        return Outcome(False, f"Not met: {requirement}. {about} has no interval: {found.reason}.")
    bound, rising = right.number - left.number + 0.0, sign.startswith(">")
    near, far = (found.low, found.high) if rising else (found.high, found.low)
    margin = (near - bound) if rising else (bound - near)
    met = margin > 0 or (margin == 0 and sign.endswith("="))
    # With enough digits to show on which side of the bound each end lies.
    width = min(filter(None, [found.high - found.low, 10 * abs(margin)]), default=None)
    ends = f"{format_number(found.low, width)} to {format_number(found.high, width)}"
    side, other = ("above", "below") if rising else ("below", "above")
    if met:
        why = f"which lies wholly {'at or ' * (margin == 0)}{side} {bound:.10g}"
    elif (far < bound) if rising else (far > bound):
        why = f"which lies wholly {other} {bound:.10g}"
    else:
        why = f"which holds {bound:.10g}, so the data cannot tell"
    why += f" ({found.reason})" if found.reason else ""
    return Outcome(
        met,
        f"{'Met' if met else 'Not met'}: {requirement}. {about} is {format_value(found)}, with the "
        f"{format_level(found.level)} confidence interval {ends}, {why}.",
    )
