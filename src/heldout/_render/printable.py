"""pandas tables that show the control codes in users' text, and do not obey them, when printed.

The cells keep the text as it is, so that it still matches the user's own labels.
"""

from typing import Any

import pandas as pd

from heldout._util.text import escape_controls


def printable(table: pd.DataFrame) -> pd.DataFrame:
    """A table that is safe to print. One without control codes stays as it is."""
    return PrintableFrame(table) if has_control_codes(table) else table


def has_control_codes(table: pd.DataFrame) -> bool:
    columns = (column for _, column in pd.DataFrame(table).items())
    texts = (part for part in (*table.axes, *columns) if part.dtype.kind == "O")
    names = (*table.index.names, *table.columns.names)
    return _is_active(names) or any(_is_active(_distinct(part)) for part in texts)


def _distinct(values: Any) -> Any:
    try:
        return values.unique()
    except TypeError:
        # Cells such as dicts cannot be hashed.
        return values


def _is_active(values: Any) -> bool:
    return any(_shown(value) is not value for value in values)


def _shown(value: Any) -> Any:
    """The same object if it has no control codes. pandas prints a container's texts raw too."""
    if isinstance(value, dict):
        pairs = _shown(items := tuple(value.items()))
        return value if pairs is items else dict(pairs)
    if isinstance(value, list | tuple):
        kind = list if isinstance(value, list) else tuple
        return kind(map(_shown, value)) if _is_active(value) else value
    return (
        escape_controls(value)
        if isinstance(value, str) and escape_controls(value) != value
        else value
    )


def _for_printing(table: Any) -> Any:
    def shown(column: pd.Series) -> pd.Series:
        return column.map(_shown) if column.dtype.kind == "O" else column

    if isinstance(table, pd.DataFrame):
        plain = pd.DataFrame(table).apply(shown).rename(index=_shown, columns=_shown)
        plain.columns.names = list(map(_shown, plain.columns.names))
    else:
        plain = shown(pd.Series(table)).rename(index=_shown)
        plain.name = _shown(table.name)
    plain.index.names = list(map(_shown, plain.index.names))
    return plain


class _Printed:
    """Prints a copy whose control codes are escaped."""

    def __repr__(self) -> str:
        return repr(_for_printing(self))

    def to_string(self, *arguments: Any, **options: Any) -> Any:
        return _for_printing(self).to_string(*arguments, **options)


class _PrintableSeries(_Printed, pd.Series):  # type: ignore[misc]
    """A row or a column of a `PrintableFrame`."""

    @property
    def _constructor(self) -> Any:
        return _PrintableSeries

    @property
    def _constructor_expanddim(self) -> Any:
        return PrintableFrame


class PrintableFrame(_Printed, pd.DataFrame):  # type: ignore[misc]
    """A `pandas.DataFrame` that is safe to print."""

    @property
    def _constructor(self) -> Any:
        return type(self)

    @property
    def _constructor_sliced(self) -> Any:
        return _PrintableSeries

    def _repr_html_(self) -> Any:
        return _for_printing(self)._repr_html_()
