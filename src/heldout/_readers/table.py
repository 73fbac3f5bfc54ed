"""The one reader behind every command: a file as a table."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike

import pandas as pd
import pyarrow as pa

from heldout._data.origin import ReadSettings
from heldout._data.schema import find_column, match_name
from heldout._readers.cleanup import clean_up, default_names, refuse_totals
from heldout._readers.column_types.converter import convert_columns
from heldout._readers.formats.content import open_file
from heldout._readers.formats.detection import read_raw_table
from heldout._readers.options import ExpectedColumns, ReadOptions
from heldout._readers.raw_table import TEXT, Cells, RawTable, quoted
from heldout._util.errors import InputError, suggest, warn

EXAMPLE_PREFIX, EXAMPLE_TARGET = "example:", "target"
_EXAMPLES = ("breast-cancer", "diabetes", "wine", "digits")


@dataclass(frozen=True, eq=False)
class Table:
    """A file as a frame of typed columns, with what is needed to report on its rows."""

    frame: pd.DataFrame
    name: str
    # Turns a row's position into words such as "line 12".
    locate: Callable[[int], str]
    # What was guessed or dropped.
    notes: tuple[str, ...] = ()
    # The index columns that pandas or R wrote. They are never features.
    row_names: tuple[str, ...] = ()
    # Why a column could only be read as text: a word among numbers, or an ambiguous spelling.
    errors: Mapping[str, str] = field(default_factory=dict)
    # Gives a column as the file has it. None if the table came from no file.
    raw_column: Callable[[str], Cells] | None = None
    # The columns of numbers whose values keep all that their text said, or that got a note.
    lossless: Collection[str] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    reading: ReadSettings = field(default_factory=ReadSettings)
    # The levels of the ordered categories that the file states, lowest first.
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The guesses of which the first note tells.
    guesses: tuple[str, ...] = ()
    # For dates that became UTC: the name of their zone, or None where each cell has its offset.
    zones: Mapping[str, str | None] = field(default_factory=dict)

    def with_order(self, name: str, column: pd.Series) -> pd.Series:
        """A column as ordered categories, if the file has it so and it is spelled as there."""
        if name not in self.levels or not column.dropna().isin(self.levels[name]).all():
            return column
        return column.astype(pd.CategoricalDtype(self.levels[name], ordered=True))

    def find(self, name: str, *, as_text: bool = False) -> str:
        """The column that a user means. One with an error is refused, unless text will do."""
        names = self.frame.columns.tolist()
        if len(names) == 1 and self.reading.separator and match_name(name, names) is None:
            raise InputError(
                f"column {name!r} is not in {self.name}, whose only column is {quoted(names[0])}. "
                "If it has more, name their separator, as in --separator space."
            )
        found = str(find_column(name, names, self.name))
        if not as_text:
            self.require([found])
        return found

    def as_written(self, column: str) -> pd.Series:
        if self.raw_column is None:
            return self.frame[column]
        return self.raw_column(column).cast(TEXT).to_pandas()

    def require(self, columns: Iterable[str], other_fix: str = "") -> None:
        """Refuse the first of these columns that has an error."""
        for column in columns:
            if column in self.errors:
                raise InputError(f"in {self.name}, {self.errors[column]} {other_fix}".rstrip())


def read_table(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    expected: ExpectedColumns | None = None,
    *,
    name: str | None = None,
) -> Table:
    """Read a file, an example, or standard input for "-", and warn of what was guessed.

    Messages call a file by `name`, or else by the last part of its path.
    """
    if str(path).startswith(EXAMPLE_PREFIX):
        return _read_example(str(path))
    options, expected = options or ReadOptions(), expected or ExpectedColumns()
    training = expected.training
    options = replace(options, missing=tuple(dict.fromkeys([*training.missing, *options.missing])))
    file = open_file(path, name)

    def read_and_clean(expected: ExpectedColumns) -> tuple[RawTable, tuple[str, ...]]:
        text = partial(_text_positions, options=options, expected=expected)
        raw = read_raw_table(file, options, training, text)
        return raw, clean_up(raw, expected)

    raw, row_names = read_and_clean(expected)
    kept = expected.kept(raw.names)
    # Only delimited text is cheap to read again, and only it can be too large to keep.
    held = {
        column: cells
        for column, cells in zip(raw.names, raw.columns, strict=True)
        if column in kept or raw.separator is None
    }

    def raw_column(column: str) -> Cells:
        if column not in held:
            again, _ = read_and_clean(replace(expected, keep=[column]))
            held[column] = again.columns[again.names.index(column)]
        return held[column]

    convert_columns(raw, options, expected)
    refuse_totals(raw)
    notes = (f"Read {raw.name} with {'; '.join(raw.guesses)}.",) if raw.guesses else ()
    for note in notes:
        warn(note)
    orders = set(raw.date_orders.values()) - {"year-first"}
    settings = ReadSettings(
        columns=tuple(raw.names),
        missing=tuple(options.missing),
        separator=raw.separator,
        decimal=options.decimal or ("," if "," in raw.decimals else None),
        dates=options.dates or (orders.pop() if len(orders) == 1 else None),
        date_orders=raw.date_orders,
        encoding=raw.encoding,
        quotes=raw.quotes,
    )
    frame = pa.table(raw.columns, names=raw.names).to_pandas()
    # The table keeps `raw.locate`, which must not keep a second copy of the data alive.
    raw.columns, raw.ordinals = [], {}
    return Table(
        frame,
        raw.name,
        raw.locate,
        notes,
        row_names,
        raw.errors,
        raw_column,
        raw.lossless,
        options,
        settings,
        raw.levels,
        tuple(raw.guesses),
        raw.zones,
    )


def _text_positions(
    names: Sequence[str], options: ReadOptions, expected: ExpectedColumns
) -> set[int]:
    if not any(names):
        if expected.layouts:
            # Which column is which is not known yet.
            return set(range(len(names)))
        names = default_names(len(names))
    known = expected.names_for(names)
    asked = {match_name(name, names) for name in options.text} | expected.kept(names)
    asked |= {name for name in known if expected.kinds[known[name]] not in ("number", "boolean")}
    return {
        i for i, name in enumerate(names) if name in asked or (expected.has_row_labels and not i)
    }


def read_cost_matrix(path: str | PathLike[str]) -> pd.DataFrame:
    """The header names the predicted classes, and the first column the true ones."""
    table = read_table(path, ReadOptions(header=True), ExpectedColumns(has_row_labels=True))
    frame = table.frame
    words = frame.iloc[:, 1:].select_dtypes(exclude="number")
    if frame.shape[1] != len(frame) + 1 or words.isin(list(frame.columns)).all().any():
        raise InputError(
            f"{path} is not a cost matrix. It needs a header of predicted classes, and a row for "
            "each true class that starts with its name."
        )
    table.require(frame.columns[1:])
    return frame.set_index(frame.columns[0])


def _read_example(path: str) -> Table:
    """One of the data sets that ship inside scikit-learn."""
    from sklearn import datasets

    name = path.removeprefix(EXAMPLE_PREFIX)
    if name not in _EXAMPLES:
        raise InputError(f"there is no example {name!r}. {suggest(name, _EXAMPLES)}")
    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")(as_frame=True)
    if name in ("breast-cancer", "wine"):
        bunch.frame[EXAMPLE_TARGET] = bunch.target_names[bunch.target]
    return Table(bunch.frame, path, lambda row: f"row {row}")
