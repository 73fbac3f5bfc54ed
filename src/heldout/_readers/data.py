"""A file as `Data`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike

import pandas as pd

from heldout._data.data import Data, wrap
from heldout._data.dataset import Dataset
from heldout._data.origin import Origin
from heldout._data.schema import describe_columns, match_columns, match_name
from heldout._data.zones import in_zone, with_local_clock
from heldout._readers.labels import read_identifiers, read_labels
from heldout._readers.options import ExpectedColumns, ReadOptions, as_texts
from heldout._readers.spellings import spelling_notes
from heldout._readers.table import EXAMPLE_PREFIX, EXAMPLE_TARGET, Table, read_table
from heldout._util.errors import InputError, listing, warn

_EXAMPLE_POSITIVE = {"example:breast-cancer": "malignant"}
_IDENTIFIERS = ("groups", "series")


def expect_labels(*names: object) -> ExpectedColumns:
    """For a file whose named columns hold labels or identifiers."""
    return ExpectedColumns(keep=[name for name in names if isinstance(name, str)])


def read_data(
    path: str | PathLike[str],
    *,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
    series: str | None = None,
    weight: str | None = None,
    positive: object = None,
    task: str | None = None,
    drop: str | Sequence[str] = (),
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    quotes: bool = True,
    sheet: str | int | None = None,
    missing: str | Sequence[str] = (),
    text: str | Sequence[str] = (),
    numbers: str | Sequence[str] = (),
    dates: str | None = None,
    exact_labels: bool = False,
) -> Data:
    """Read CSV, TSV, Excel, Parquet, JSON Lines or ARFF, plain or gzipped.

    Each guess is reported in a `HeldoutWarning`, which names the flag that overrides it. Each flag
    is a keyword here: `--skip-rows` is `skip_rows`, and `--no-header` is `header=False`.

    Args:
        path: A file, "-" for standard input, or an example such as "example:wine".
        target: The column to predict. "last" names the last one, unless one has that name.
        group: The column of groups, whose rows are never split between training and test.
        time: The column of numbers or dates that orders the rows.
        series: The column of stores or sensors that recur in the future. It stays a feature.
        weight: The column of each row's relative importance.
        positive: The positive class of two.
        task: "classification" or "regression". By default it is guessed.
        drop: Columns to leave out. Every other column without a role is a feature.
        header: Whether the first row holds names. If not, they are column_1, column_2, ...
        separator: The character between cells, such as ";", "tab" or "space".
        decimal: "point" or "comma". The other one may separate thousands.
        encoding: Any that Python knows, such as "cp1250".
        skip_rows: The number of lines above the table.
        quotes: False if quotes are plain text.
        sheet: A workbook's sheet, by name or by number from 1.
        missing: Further missing-value markers, such as "unknown" or "-999".
        text: Columns to read as categories, in which markers such as "NA" are values too.
        numbers: Columns to read as numbers, even with leading zeros.
        dates: "day-first" or "month-first" for 03/04/2020, or "year-first" for 24-01-31.
        exact_labels: Keep labels such as "yes" and "Yes" as different classes.
    """
    options = ReadOptions(
        header=header,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        skip_rows=skip_rows,
        quotes=quotes,
        sheet=sheet,
        missing=missing,
        text=text,
        numbers=numbers,
        dates=dates,
        exact_labels=exact_labels,
    )
    dataset = table_as_data(
        read_table(path, options, expected=expect_labels(target, group, series)),
        target=target,
        group=group,
        time=time,
        series=series,
        weight=weight,
        positive=positive,
        task=task,
        drop=drop,
    )
    return wrap(dataset)


def table_as_data(
    table: Table,
    *,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
    series: str | None = None,
    weight: str | None = None,
    positive: object = None,
    task: str | None = None,
    drop: str | Sequence[str] = (),
) -> Dataset:
    named = {"groups": group, "time": time, "series": series, "weights": weight}
    roles = _roles(table, {"y": _target(table, target), **named})
    dropped = [table.find(name, as_text=True) for name in as_texts(drop)]
    taken = [name for role, name in roles.items() if role != "series"]
    features = table.frame.drop(columns=[*taken, *dropped, *table.row_names])
    table.require(features.columns, "Or leave the column out with --drop.")
    if empty := list(features.columns[features.isna().all()]):
        features = features.drop(columns=empty)
        note = f"Left out the empty column{'s' * (len(empty) > 1)} {listing(empty, most=5)}."
        table = replace(table, notes=(*table.notes, note))
        warn(note)
    if not features.shape[1]:
        fix = "Drop fewer columns." if dropped else "If it has more columns, set --separator."
        raise InputError(f"{table.name} has no column left to learn from. {fix}")
    if positive is None and task != "regression" and roles["y"] == EXAMPLE_TARGET:
        positive = _EXAMPLE_POSITIVE.get(table.name)
    return _as_data(table, features, roles, positive=positive, task=task)


def read_test_set(path: str | PathLike[str], table: Table, data: Dataset) -> tuple[Table, Dataset]:
    """A second file, read as the table behind `data` was. It may be in another dialect."""
    roles, features = data.origin.columns, list(data.X.columns)
    used = {*features, *roles.values()}
    layouts = dict.fromkeys([tuple(table.frame), tuple(n for n in table.frame if n in used)])
    expected = ExpectedColumns.like(
        describe_columns(table.frame) or (), replace(table.reading, missing=())
    )
    expected = replace(expected, layouts=list(layouts))
    # Labels and groups may be spelled otherwise, and that is not an error.
    free = {roles.get("groups"), roles["y"]}
    kinds = {n: kind for n, kind in expected.kinds.items() if n not in free or kind == "text"}
    keep = [name for name in (*free, roles.get("series")) if name is not None]
    test = read_table(path, table.options, expected=replace(expected, kinds=kinds, keep=keep))
    test.require(
        replace(expected, kinds=dict.fromkeys(features, "text")).names_for(list(test.frame))
    )
    task = "regression" if data.task == "regression" else "classification"
    X = match_columns(test.frame, features, test.name)
    return test, _as_data(test, X, _roles(test, roles), task=task, known=data.classes or ())


def _roles(table: Table, named: Mapping[str, str | None]) -> dict[str, str]:
    roles = {
        role: table.find(name, as_text=role in _IDENTIFIERS)
        for role, name in named.items()
        if name is not None
    }
    if list(roles.values()).count(roles["y"]) > 1:
        raise InputError(f"column {roles['y']!r} is the target, and cannot have a second role.")
    if "series" in roles and roles["series"] == roles.get("time"):
        raise InputError(
            f"column {roles['time']!r} cannot be both the time and the series. The series is the "
            "store or sensor that a row is about; leave it out if there is only one."
        )
    return roles


def _as_data(
    table: Table,
    features: pd.DataFrame,
    roles: dict[str, str],
    *,
    task: str | None,
    positive: object = None,
    known: Sequence[object] = (),
) -> Dataset:
    columns = {role: table.frame[name] for role, name in roles.items()}
    (columns["y"],), notes = read_labels(table, [roles["y"]], task=task, known=known)
    columns |= {r: read_identifiers(table, roles[r]) for r in _IDENTIFIERS if r in roles}
    if "time" in columns:
        columns["time"] = _padded_as_numbers(columns["time"])
    columns = {role: table.with_order(roles[role], column) for role, column in columns.items()}
    origin = Origin(table.name, roles, table.locate, replace(table.reading, target=roles["y"]))
    data = Dataset(features, **columns, positive=positive, task=task, origin=origin)
    if (series := data.rows.series) is not None:
        for note in spelling_notes(roles["series"], series.values.astype(object), "series"):
            warn(note)
            data.notes += (note,)
    data.notes = (*table.notes, *notes, *data.notes)
    return _on_local_clock(data, table, roles["time"]) if roles.get("time") in table.zones else data


def _on_local_clock(data: Dataset, table: Table, name: str) -> Dataset:
    time, zone = data.rows.time, table.zones[name]
    assert time is not None
    if zone is None:
        time = with_local_clock(time, table.as_written(name), data.rows.position)
    else:
        time = in_zone(time, zone)
    return data.replace(rows=replace(data.rows, time=time))


def _padded_as_numbers(time: pd.Series) -> pd.Series:
    """Weeks 01 to 52 are kept as text for their zeros, but they have an order."""
    padded = time.dtype.kind == "O" and time.astype(str).str.fullmatch("[0-9]{1,18}").all()
    return time.astype("int64") if padded else time


def _target(table: Table, target: str | None) -> str:
    columns = [name for name in table.frame if name not in table.row_names] or list(table.frame)
    if target is None:
        if table.name.startswith(EXAMPLE_PREFIX):
            return EXAMPLE_TARGET
        raise InputError(f"name the column to predict with --target: {listing(columns)}.")
    return str(columns[-1]) if target == "last" and not match_name(target, columns) else target
