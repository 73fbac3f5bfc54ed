"""What a user, or a fitted model, knows about a file before it is read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from heldout._data.origin import ReadSettings
from heldout._data.schema import Column, ColumnKind, match_name
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError

FileKind: TypeAlias = ColumnKind | Literal["duration"]
DATE_ORDERS = ("day-first", "month-first", "year-first")
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass(frozen=True)
class ReadOptions:
    """Overrides of what the reader would guess. Each field is a keyword of `read_data`."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip_rows: int | None = None
    quotes: bool = True
    sheet: str | int | None = None
    missing: Sequence[str] = ()
    text: Sequence[str] = ()
    numbers: Sequence[str] = ()
    dates: str | None = None
    exact_labels: bool = False

    def __post_init__(self) -> None:
        for name in ("missing", "text", "numbers"):
            object.__setattr__(self, name, as_texts(getattr(self, name)))
        if self.separator is not None:
            object.__setattr__(self, "separator", _separator(self.separator))
        if self.decimal is not None:
            if self.decimal not in _DECIMALS:
                raise InputError(f"the decimal mark is 'point' or 'comma', not {self.decimal!r}.")
            object.__setattr__(self, "decimal", _DECIMALS[self.decimal])
        if self.header not in (None, True, False) or type(self.header) is int:
            raise InputError(
                f"header must be True or False, not {self.header!r}. "
                "To skip lines above the header, use skip_rows."
            )
        if self.dates not in (None, *DATE_ORDERS):
            raise InputError(
                f"dates are 'day-first', 'month-first' or 'year-first', not {self.dates!r}."
            )
        if self.skip_rows is not None:
            whole_number(self.skip_rows, "the number of rows to skip", least=0)
        if self.encoding is not None:
            _check_encoding(self.encoding)


def as_texts(values: object) -> tuple[str, ...]:
    """One value or several."""
    if isinstance(values, str) or not isinstance(values, Collection):
        values = () if values is None else (values,)
    return tuple(str(value) for value in values)


def _separator(given: str) -> str:
    mark = _SEPARATORS.get(given, str(given))
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
        raise InputError(f"the separator must be a character such as ';', or 'tab', not {given!r}.")
    return mark


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"there is no encoding {encoding!r}. Use one such as utf-8, cp1252 or shift-jis."
        ) from None


@dataclass(frozen=True)
class ExpectedColumns:
    """The columns of the training table. A file of a few rows is too small to infer them from."""

    kinds: Mapping[str, FileKind] = field(default_factory=dict)
    # What else the training table knew of each of them.
    columns: Mapping[str, Column] = field(default_factory=dict)
    # The columns that a file without a header may have, from the fullest to the barest.
    layouts: Sequence[Sequence[str]] = ()
    training: ReadSettings = field(default_factory=ReadSettings)
    # Columns that will be wanted as they were written. Naming them spares a second reading.
    keep: Sequence[str] = ()
    # The first column names the rows, whatever it holds and whether or not it has a name.
    has_row_labels: bool = False
    # For a model of arrays, which has no columns to say what they held.
    array: bool = False
    # Columns of scores, in which true and false among numbers count as 1 and 0.
    scores: Sequence[str] = ()

    @classmethod
    def like(
        cls, columns: Sequence[Column], training: ReadSettings, keep: Sequence[str] = ()
    ) -> "ExpectedColumns":
        """New rows for a model of these columns. The target, or all the rest, may be absent."""
        kinds = {str(column.name): _kind_in_file(column) for column in columns}
        named = {str(column.name): column for column in columns}
        full, target = training.columns, training.target
        layouts = (
            full,
            tuple(name for name in full if name != target),
            tuple(name for name in full if name in kinds or name == target),
            tuple(kinds),
        )
        distinct = [layout for layout in dict.fromkeys(layouts) if layout]
        return cls(kinds, named, distinct, training, keep, array=not columns)

    def kept(self, present: Sequence[str]) -> set[str | None]:
        """The columns of a file that `keep` names. A target may be called "last"."""
        return {match_name(n, present) or (present[-1] if n == "last" else None) for n in self.keep}

    def names_for(self, present: Sequence[str]) -> dict[str, str]:
        """The name here of each of a file's columns that is expected."""
        exact = set(present) & set(self.kinds)
        spare = [name for name in present if name not in exact]
        loose = {match_name(name, spare): name for name in self.kinds if name not in exact}
        return {name: name for name in exact} | {k: v for k, v in loose.items() if k is not None}


def _kind_in_file(column: Column) -> FileKind:
    if column.duration:
        return "duration"
    levels = column.categories
    if not levels or any(isinstance(level, str) for level in levels):
        return column.kind
    return "boolean" if isinstance(levels[0], bool) else "number"
