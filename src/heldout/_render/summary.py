"""A data frame whose exports keep users' text as text."""

import csv
import re
from collections.abc import Callable
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import IO, Any

import pandas as pd

from heldout._render.printable import PrintableFrame, has_control_codes
from heldout._util.errors import HeldoutError
from heldout._util.files import write_atomically
from heldout._util.text import escape_controls, escape_formula, format_number

# An underscore between letters, as in log_loss, means nothing in Markdown.
_MARKDOWN = re.compile(r"[\\`*\[\]|$~^]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX_NAMES = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "`": "asciigrave"}
_LATEX_NAMES |= {"<": "less", ">": "greater", "|": "bar", '"': "quotedbl", "'": "quotesingle"}
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\text{name}{{}}" for sign, name in _LATEX_NAMES.items()}
    # At the start of a row, these would be read as arguments of the line break before it.
    | {"[": "{[}", "*": "{*}"}
)
# Where a spreadsheet splits at these, they could start a cell unless they are in quotes.
_OTHER_SEPARATORS = re.compile("[;\t\r]")


class Summary(PrintableFrame):
    """A `pandas.DataFrame` that is safe to print, and to export as Markdown, LaTeX and CSV."""

    @property
    def _constructor_sliced(self) -> Any:
        return super()._constructor_sliced if has_control_codes(self) else pd.Series

    def to_markdown(
        self,
        buf: str | PathLike[str] | IO[str] | None = None,
        *,
        mode: str = "wt",
        index: bool = True,
        floatfmt: Any = None,
        **options: Any,
    ) -> str | None:
        """A pipe table. Numbers have at least four digits, unless `floatfmt` is such as ".2f".

        Any other `tablefmt` or option goes to pandas, which needs the package tabulate for it.
        """
        given = options | {"floatfmt": floatfmt}
        options = {name: value for name, value in given.items() if value is not None}
        layout = options.get("tablefmt", "pipe")
        table = self._escaped(_ESCAPES.get(str(layout), _markdown))
        is_plain = layout in ("pipe", "github") and isinstance(floatfmt, str | None)
        if not is_plain or options.keys() - {"tablefmt", "floatfmt"}:
            return _tabulated(table, buf, mode=mode, index=index, **options)
        table = table.reset_index(allow_duplicates=True) if index else table
        columns = [_markdown_column(str(name), cells, floatfmt) for name, cells in table.items()]
        text = "".join(f"| {' | '.join(row)} |\n" for row in zip(*columns, strict=True))
        if buf is None:
            return text
        if not isinstance(buf, str | PathLike):
            buf.write(text)
        elif "w" in mode:
            write_atomically(Path(buf), [text])
        else:
            with open(buf, mode, encoding="utf-8") as file:
                file.write(text)
        return None

    def to_latex(self, buf: Any = None, **options: Any) -> Any:
        """A booktabs table, with pandas' options. Text is escaped unless `escape=False`."""
        table = self._picked(options)
        plain = table._escaped(str if options.pop("escape", None) is False else _latex)
        if plain.index.nlevels == plain.columns.nlevels == 1 and options.get("index", True):
            # The index's name then stands in the header, and not on a line of its own.
            plain = plain.rename_axis(index=None, columns=plain.index.name)
        defaults = {"float_format": _four_digits, "na_rep": "n/a", "escape": False}
        # Some versions of pandas cut long cells short.
        with pd.option_context("display.max_colwidth", None):
            return plain.to_latex(buf, **defaults | options)

    def to_csv(self, path_or_buf: Any = None, **options: Any) -> Any:
        """With pandas' options. Text that a spreadsheet would run gets an apostrophe before it."""

        def cell(text: str) -> str:
            if _OTHER_SEPARATORS.search(text):
                options.setdefault("quoting", csv.QUOTE_NONNUMERIC)
            return escape_formula(text)

        return self._picked(options)._escaped(cell).to_csv(path_or_buf, **options)

    def _picked(self, options: dict[str, Any]) -> "Summary":
        """The option `columns` names them as they are before escaping."""
        columns = options.pop("columns", None)
        return self if columns is None else Summary(self[list(columns)])

    def _escaped(self, escape: Callable[[str], str]) -> pd.DataFrame:
        def cell(value: Any) -> Any:
            return (
                value if isinstance(value, Number) or pd.isna(value) is True else escape(str(value))
            )

        table = pd.DataFrame(self).apply(lambda c: c if c.dtype.kind in "biuf" else c.map(cell))
        table = table.rename(index=cell, columns=cell)
        index, columns = ([cell(name) for name in axis.names] for axis in table.axes)
        return table.rename_axis(index=index, columns=columns)


def _four_digits(value: float) -> str:
    return format_number(value, min(abs(value) / 100, 10)).replace(",", "")


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", escape_controls(text)).translate(_ENTITIES)


def _latex(text: str) -> str:
    # Two hyphens would join into a dash.
    return re.sub("-(?=-)", "-{}", escape_controls(text).translate(_LATEX))


# By `tablefmt`, where the text is not Markdown. tabulate escapes the first four itself.
_ESCAPES: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("html", "latex", "latex_booktabs", "latex_longtable"), escape_controls),
    "latex_raw": _latex,
    "unsafehtml": lambda text: escape_controls(text).translate(_ENTITIES),
}


def _tabulated(table: pd.DataFrame, buf: Any, *, index: bool, **options: Any) -> str | None:
    # tabulate would read a name such as 007 as a number.
    columns = [*[table.index.dtype] * index, *table.dtypes]
    texts = [i for i, dtype in enumerate(columns) if dtype.kind not in "iuf"]
    options.setdefault("disable_numparse", texts)
    try:
        text: str | None = table.to_markdown(buf, index=index, **options)
    except ImportError as error:
        raise HeldoutError(
            "to_markdown needs the package tabulate for any table but the default one. Install "
            f"it with `pip install tabulate`, or pass only index and floatfmt. ({error})"
        ) from error
    return text


def _markdown_column(name: str, values: pd.Series, floatfmt: str | None) -> list[str]:
    def text(value: object) -> str:
        if pd.isna(value):
            return "n/a"
        if isinstance(value, float):
            return format(value, floatfmt) if floatfmt else _four_digits(value)
        return str(value)

    cells = [text(value) for value in values.tolist()]
    width = max(3, *map(len, [name, *cells]))
    if values.dtype.kind in "iuf":
        return [cell.rjust(width) for cell in (name, "-" * (width - 1) + ":", *cells)]
    return [cell.ljust(width) for cell in (name, ":" + "-" * (width - 1), *cells)]
