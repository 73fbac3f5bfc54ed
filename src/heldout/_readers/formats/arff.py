"""Weka's ARFF, dense and sparse, with its dates in the patterns of Java's SimpleDateFormat."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from heldout._data.schema import ColumnKind
from heldout._readers.column_types.dates import MONTH_OF
from heldout._readers.formats import limits
from heldout._readers.formats.content import FileContent
from heldout._readers.raw_table import SPACES, RawTable, SparseColumn, quoted
from heldout._util.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_TOKEN = re.compile(rf"""{_QUOTED}|[^\s,{{}}%'"][^\s,{{}}%]*|%.*|\S""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_MAX_DIGITS = 9  # Of a sparse row's index. int() refuses very long numbers.
_PIECE = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|.")
_ZONE = r"(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|[A-Z]{1,5}"
_WORDS = {"E": "[a-z]+", "G": "AD", "a": "[AP]M", "z": _ZONE, "Z": _ZONE, "X": _ZONE}
_NUMBERS = "yMLdDuHkKhmsS"
# Hours ahead of UTC. Names that several zones share, such as IST and CST, are left out.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
# Each letter for the hour, with its first value and how many it has.
_HOURS = {"H": (0, 24), "k": (1, 24), "K": (0, 12), "h": (1, 12)}


class _JavaDatePattern:
    """A SimpleDateFormat pattern. It raises ValueError for what it cannot read."""

    def __init__(self, pattern: str) -> None:
        pieces = [found[0] for found in _PIECE.finditer(pattern)]
        self._letters = [piece[0].replace("L", "M") for piece in pieces if _is_field(piece)]
        self._short_year = "y" in pieces or "yy" in pieces
        regex = "".join(map(_regex, pieces, [*pieces[1:], " "]))
        self._regex = re.compile(regex, re.IGNORECASE | re.ASCII)

    def standardise(self, text: str) -> str:
        """In a spelling that has one meaning. Two-digit years are left for their column."""
        if not (found := self._regex.fullmatch(text)):
            raise ValueError("it does not fit the pattern")
        fields = dict(zip(self._letters, found.groups(), strict=True))
        year, month = fields.get("y", "1970"), fields.get("M", "1")
        short = self._short_year and len(year) == 2
        moment = datetime(
            int(year) + 2000 * short,
            int(month) if month.isdigit() else MONTH_OF.get(month.lower(), 0),
            int(fields.get("d", 1)),
            _hour(fields),
            int(fields.get("m", 0)),
            int(fields.get("s", 0)),
            1000 * int(fields.get("S", 0)),
        )
        if "D" in fields:
            first = moment.replace(month=1, day=1)
            if (moment := first + timedelta(int(fields["D"]) - 1)).year != first.year:
                raise ValueError("the year has no such day")
        zone = _offset(fields.get("z") or fields.get("Z") or fields.get("X") or "Z")
        if short:
            name = next(name for name, number in MONTH_OF.items() if number == moment.month)
            return f"{name} {moment.day}, {year} {moment.time()}{zone}"
        return moment.isoformat() + zone


def _is_field(piece: str) -> bool:
    return piece[0].isascii() and piece[0].isalpha()


def _is_number(piece: str) -> bool:
    return piece[0] in _NUMBERS and not (piece[0] in "ML" and len(piece) > 2)


def _regex(piece: str, following: str) -> str:
    if not _is_field(piece):
        quoted = piece[0] == "'" and len(piece) > 2
        return re.escape((piece[1:-1] if quoted else piece).replace("''", "'"))
    if _is_number(piece):
        # The number of letters matters only where two numbers touch.
        return rf" *(\d{{{len(piece)}}})" if _is_number(following) else r" *(\d{1,6})"
    if piece[0] in "ML":
        return f"({'|'.join(MONTH_OF)})"
    if piece[0] not in _WORDS:
        raise ValueError(f"{piece!r} is not read; a year is 'yyyy' and a day is 'dd'")
    return f"({_WORDS[piece[0]]})"


def _hour(fields: dict[str, str]) -> int:
    afternoon = 12 * (fields.get("a", "").upper() == "PM")
    for letter, (first, count) in _HOURS.items():
        if letter in fields:
            if not first <= (hour := int(fields[letter])) < first + count:
                raise ValueError(f"there is no hour {hour}")
            return hour % count + afternoon * (count == 12)
    return afternoon


def _offset(zone: str) -> str:
    if found := re.search(r"([+-])(\d\d?):?(\d\d)?$", zone):
        return f"{found[1]}{found[2]:0>2}:{found[3] or '00'}"
    if zone.upper() not in _ZONES:
        raise ValueError(f"write the zone {zone!r} as an offset, such as +0530")
    return f"{_ZONES[zone.upper()]:+03}:00"


class _LineError(Exception):
    """What is wrong with the line that is being read."""


@dataclass(frozen=True)
class _Attribute:
    """A column as an @attribute line declares it."""

    name: str
    kind: ColumnKind
    # What a sparse row means by leaving the attribute out.
    default: str | None = None
    levels: frozenset[str] | None = None
    pattern: _JavaDatePattern | None = None

    def cell(self, token: str) -> str | None:
        if token == "?":
            return None
        value = _unquote(token)
        if self.levels is not None and value not in self.levels:
            raise _LineError(f"has {quoted(value)}, which {quoted(self.name)} does not declare")
        if self.pattern is None:
            return value
        try:
            return self.pattern.standardise(value)
        except (ValueError, OverflowError) as error:
            raise _LineError(
                f"has {quoted(value)}, not a date as {quoted(self.name)} declares ({error})"
            ) from None


def read_arff(file: FileContent) -> RawTable:
    number = 0

    def content() -> Iterator[str]:
        nonlocal number
        for line in file.lines():
            number += 1
            if (line := line.strip(SPACES)) and not line.startswith("%"):
                yield line

    lines, numbers = content(), list[int]()
    try:
        attributes = _header(lines, file.name)
        columns = [SparseColumn(attribute.default) for attribute in attributes]
        for line in lines:
            for position, token in _row(_tokens(line), len(attributes)):
                columns[position].add(len(numbers), attributes[position].cell(token))
            numbers.append(number)
            limits.check_shape(file.name, len(numbers), len(columns), limits.MAX_SPARSE_CELLS)
    except _LineError as error:
        raise InputError(f"line {number} of {file.name} {error}. Correct the line.") from None
    # Every row that leaves an attribute out gets a copy of its first value.
    limits.check_size(file.name, len(numbers) * sum(len(a.default or "") for a in attributes))
    return RawTable(
        file.name,
        [attribute.name for attribute in attributes],
        [column.filled(len(numbers)) for column in columns],
        np.array(numbers),
        declared={attribute.name: attribute.kind for attribute in attributes},
    )


def _header(lines: Iterator[str], name: str) -> list[_Attribute]:
    attributes: dict[str, _Attribute] = {}
    for line in lines:
        if line.lower().startswith("@data") and attributes:
            return list(attributes.values())
        if found := _ATTRIBUTE.fullmatch(line):
            attribute = _attribute(_unquote(found[1]), _tokens(found[2]))
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise _LineError(f"repeats the column name {quoted(attribute.name)}")
            limits.check_shape(name, 1, len(attributes))
        elif not line.lower().startswith("@relation"):
            raise _LineError("should declare an @attribute with a name and a type")
    raise _LineError("is the last, but no @data line has come, so the file may be cut off")


def _attribute(name: str, tokens: list[str]) -> _Attribute:
    word = tokens[0].lower() if tokens else ""
    if word.partition("[")[0] in ("numeric", "real", "integer"):
        return _Attribute(name, "number", "0")
    if word == "string":
        return _Attribute(name, "text")
    if word == "date":
        try:
            pattern = _JavaDatePattern(_unquote(tokens[1])) if tokens[1:] else None
        except ValueError as error:
            raise _LineError(f"gives {quoted(name)} a date pattern in which {error}") from None
        return _Attribute(name, "date", "1970-01-01T00:00:00Z", pattern=pattern)
    if word == "{" and "}" in tokens[2:]:
        levels = [_unquote(value) for value in _values(tokens[1 : tokens.index("}")])] or [""]
        return _Attribute(name, "text", levels[0], frozenset(levels))
    raise _LineError(f"gives {quoted(name)} a type that is not numeric, string, date or {{a,b}}")


def _tokens(text: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(text) if not token.startswith("%")]
    if "'" in tokens or '"' in tokens:
        raise _LineError("opens a quote that is not closed")
    return tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _values(tokens: list[str]) -> list[str]:
    """Commas or spaces set values apart."""
    return [token for token in tokens if token != ","]


def _row(tokens: list[str], width: int) -> list[tuple[int, str]]:
    """Each value with the position of its attribute."""
    values = _values(tokens)
    if "{" in values[1:]:
        raise _LineError("has a row weight in braces; weights belong in a column, for --weight")
    if values[:1] != ["{"]:
        if len(values) != width:
            raise _LineError(f"has {len(values):,} values, but {width:,} are declared")
        return list(enumerate(values))
    if values[-1] != "}" or len(values) % 2:
        raise _LineError("is not a complete sparse row, such as {0 1.5, 3 yes}")
    indexes = values[1:-1:2]
    positions = [int(i) if i.isdecimal() and len(i) <= _MAX_DIGITS else width for i in indexes]
    if max(positions, default=0) >= width or len(set(positions)) < len(positions):
        raise _LineError(f"must number its values from 0 to {width - 1}, each once")
    return list(zip(positions, values[2:-1:2], strict=True))
