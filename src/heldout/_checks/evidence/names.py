"""What a column's name suggests. A name lowers the evidence needed, and is none by itself."""

import re

from heldout._checks.evidence.columns import Feature
from heldout._data.identifier_words import GROUP_WORDS, ID_WORDS

_SUFFIXES = {"id", "no", "nr", "nbr", "num", "number", "code", "key", "name", "ref"}
_ROW_WORDS = {"row", "obs", "observation", "index", "idx", "case", "record", "serial"}
_DATES = {"date", "datetime", "timestamp"}
YEARS = {"year", "yr"}
_PERIODS = {"time", "quarter", "month", "week", "day", "hour", "minute", "period", "trend"}
BIRTH = {"birth", "birthday", "birthdate", "born", "dob"}
_SCALES = {
    *("age", "dose", "distance", "dist", "depth", "length", "size", "temperature", "height"),
    *("weight", "price", "amount", "income", "salary", "population"),
}
_EARLIER = {
    *("lag", "lagged", "prev", "previous", "prior", "last", "past", "yesterday", "ago"),
    *("pre", "before", "baseline", "initial", "old", "forecast", "expected", "planned"),
    *("earlier", "former", "start", "starting", "pretest"),
}
SCORES = {"score", "points", "mark", "marks", "grade", "rating", "percent", "percentile", "count"}
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def has_id_name(column: Feature) -> bool:
    first, last = column.words[:1], _last_word(column)
    joined = last.startswith("id") and last.removeprefix("id") in _SUFFIXES
    return last in ID_WORDS or first == ["id"] or joined


def has_group_name(column: Feature) -> bool:
    """True of "patient", "PatientID" and "customer_no", but not of "customer_age"."""
    words = column.words
    if len(words) > 1 and words[-1] in _SUFFIXES:
        return words[-2] in GROUP_WORDS
    alone = len(words) == 1 or column.kind == "text"
    return alone and _last_word(column).removesuffix("id") in GROUP_WORDS


def has_identifier_name(column: Feature) -> bool:
    return has_id_name(column) or has_group_name(column)


def has_serial_name(column: Feature) -> bool:
    """True of "row", "case_no" and "docno"."""
    last = _last_word(column)
    return last in _ROW_WORDS | _SUFFIXES or last.endswith(("no", "num", "id"))


def has_date_name(column: Feature) -> bool:
    return _last_word(column) in _DATES


def has_time_name(column: Feature) -> bool:
    """True of durations as well as of points in time."""
    return column.words == ["t"] or not (_DATES | YEARS | _PERIODS).isdisjoint(column.words)


def has_quantity_name(column: Feature) -> bool:
    return has_time_name(column) or not _SCALES.isdisjoint(column.words)


def _last_word(column: Feature) -> str:
    return column.words[-1] if column.words else ""


def _tokens(name: str) -> set[str]:
    return {token.lower() for token in _TOKEN.findall(name)}


def is_named_as_earlier(column: Feature, target: str) -> bool:
    """True of "baseline_kg" for "weight", of "pop_2019" for "pop", and of "wage74" for "wage75"."""
    own, wanted = _tokens(column.name), _tokens(target)
    if not _EARLIER.isdisjoint(own - wanted):
        return True
    stem = {token for token in wanted if not token.isdigit()}
    years, latest = (
        [int(t) for t in tokens if t.isdigit() and len(t) in (2, 4)] for tokens in (own, wanted)
    )
    if not stem:
        # A target that came from no file has no name to share.
        return any(1900 <= year < 2100 for year in years)
    return bool(stem <= own and years) and (not latest or max(years) < max(latest))


def is_named_after(column: Feature, target: str) -> bool:
    """True of "price_eur" for "price", but not of "price_lag", nor of "wage74" for "wage75"."""
    own, wanted = _tokens(column.name), _tokens(target)
    more = own - wanted
    return bool(wanted) and wanted <= own and not any(t in _EARLIER or t.isdigit() for t in more)
