"""Settles whether a column holds numbers, dates, booleans or text, and converts it."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout._core.errors import listing
from heldout._core.origin import Reading
from heldout._core.schema import MISSING_MARKS, Kind
from heldout._readers import dates, numbers
from heldout._readers.grid import (
    TEXT,
    Cells,
    Grid,
    as_mask,
    is_text,
    quoted,
    spread_sample,
    trimmed,
)
from heldout._readers.missing import GAP_MARKS, holds_codes, without, without_own
from heldout._readers.options import ReadOptions

_EMPTY = {"text": TEXT, "date": dates.TIMESTAMP}


class _Fault(Exception):
    """A column cannot be read without the user's word. It matters only if the column is used."""


class Converter:
    """Converts the columns of one grid, and gathers what it guessed on the way."""

    def __init__(self, grid: Grid, options: ReadOptions, earlier: Reading) -> None:
        self._grid, self._options, self._earlier = grid, options, earlier
        self._marks, self._own_marks = set(grid.marks), set[str]()
        self._date_orders: set[str] = set()
        # Each guess with `{}` for its columns, and those columns.
        self._guessed: defaultdict[str, list[str]] = defaultdict(list)

    def guesses(self) -> list[str]:
        found = ["decimal commas (--decimal)"] * (
            "," in self._grid.decimals and not self._options.decimal
        )
        if marks := sorted(self._marks - set(self._options.missing)):
            found.append(f"{listing(marks)} as missing (--text)")
        if marks := sorted(self._own_marks & set(self._earlier.missing)):
            found.append(f"{listing(marks)} as missing, as in training")
        return found + [
            guess.replace("{}", listing(names, most=3), 1) for guess, names in self._guessed.items()
        ]

    def reading(self) -> Reading:
        """What a later file inherits."""
        grid, options = self._grid, self._options
        return Reading(
            columns=tuple(grid.names),
            missing=tuple(options.missing),
            separator=grid.separator,
            decimal=options.decimal or ("," if "," in grid.decimals else None),
            dates=options.dates
            or (min(self._date_orders) if len(self._date_orders) == 1 else None),
            encoding=grid.encoding,
            quotes=grid.quotes,
        )

    def convert(
        self, name: str, cells: Cells, kind: Kind | None, literal: Collection[str] | None
    ) -> Cells:
        """A column at fault stays text, and the grid records why.

        `literal` is the missing marks that are real values here, or None to guess them.
        """
        if not is_text(cells):
            if kind != "text" and not self._options.missing:
                return cells
            if kind != "text" and not (
                pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
            ):
                return cells
            cells = cells.cast(TEXT)
        declared = self._grid.declared.get(name)
        plain = kind == "number" or (kind is None and declared != "text")
        if (
            plain
            and not self._options.missing
            and (whole := numbers.plain_integers(cells)) is not None
        ):
            return whole
        cells, own = without_own(trimmed(cells), self._options.missing)
        self._own_marks |= own
        if kind != "text":
            try:
                if (values := self._values(name, cells, kind, declared)) is not None:
                    return values
            except _Fault as fault:
                self._grid.faults.setdefault(name, f"column {name!r} {fault}")
        return self._text(name, cells, MISSING_MARKS if declared == "text" else literal)

    def _values(
        self, name: str, text: Cells, kind: Kind | None, declared: Kind | None
    ) -> Cells | None:
        """None for a column of text."""
        cells, marks = without(text, GAP_MARKS)
        if "none" in marks and kind is declared is None and numbers.are_counts(cells):
            # Among a few counts it may well mean 0.
            cells, marks = without(text, GAP_MARKS - {"none"})
        sample = spread_sample(cells)
        if not sample:
            if kind is None and (marks - MISSING_MARKS or (marks and declared == "text")):
                return None
            values = pa.nulls(len(cells), _EMPTY.get(kind or "", pa.float64()))
        elif (values := _booleans(cells, sample)) is not None:
            pass
        elif kind in ("number", "boolean") or declared == "number":
            values = self._numbers(name, cells, certain=True)
        elif kind == "date" or dates.looks_dated(sample):
            values = self._dates(name, cells, certain=kind == "date")
        elif declared != "text" and numbers.looks_numeric(sample):
            values = self._numbers(name, cells, certain=False)
        if values is not None:
            self._marks |= marks
        return values

    def _text(self, name: str, cells: Cells, literal: Collection[str] | None) -> Cells:
        text, marks = without(cells, MISSING_MARKS - set(literal or ()))
        if literal is None and "NA" in marks and holds_codes(text):
            self._guessed["'NA' in {} as a real value (--missing NA)"].append(name)
            text, marks = without(cells, MISSING_MARKS - {"NA"})
        self._marks |= marks
        return _composed(text)

    def _numbers(self, name: str, cells: Cells, *, certain: bool) -> Cells | None:
        if (whole := numbers.plain_integers(cells)) is not None:
            return whole
        if not certain and numbers.are_codes(cells):
            self._guessed["{} as text, to keep every digit (--numbers)"].append(name)
            return None
        plain = numbers.cast(cells, pa.float64())
        if plain is not None and not self._grid.has_locale(cells):
            return plain
        if (
            plain is not None
            and self._options.decimal != ","
            and not numbers.reads_both_ways(cells, ".")
        ):
            return plain
        written = numbers.Written.of(cells)
        if written.names_levels and not certain:
            return None
        fits = {mark: written.fits(mark) for mark in self._options.decimal or ".,"}
        counts = {mark: pc.sum(flags).as_py() for mark, flags in fits.items()}
        decimal = max(counts, key=counts.__getitem__)
        if counts[decimal] < len(cells) - cells.null_count:
            mixed = pc.all(pc.or_(written.fits("."), written.fits(","))).as_py()
            self._report_strays(name, cells, fits[decimal], "number", certain=certain or mixed)
            return None
        if counts.get(".") == counts.get(","):
            decimal = self._settle_decimal(name, written)
        self._note_spelling(name, written, decimal)
        return written.numbers(decimal)

    def _settle_decimal(self, name: str, written: numbers.Written) -> str:
        """For a column that fits both marks, the other columns decide, or an earlier file."""
        mark = next((mark for mark in ",." if written.has(mark)), None)
        separator = self._grid.separator
        if mark is None:
            return "."
        shown = self._shown_decimals
        earlier = self._earlier.decimal if separator == self._earlier.separator else None
        if earlier and not shown:
            self._guessed["the decimal mark in {} as in training (--decimal)"].append(name)
            return earlier
        if mark == "." and separator != ";" and "," not in shown:
            return "."
        # Decimal commas between commas are too odd to speak for other columns.
        if len(shown) == 1 and not (mark == "." and separator == ","):
            return next(iter(shown))
        cell, where = self._first(written.cells, pc.match_substring(written.cells, mark))
        raise _Fault(
            f"is ambiguous: the {mark!r} in {cell} at {where} could mark decimals or thousands. "
            "Say which with --decimal point or --decimal comma."
        )

    @cached_property
    def _shown_decimals(self) -> set[str]:
        texts = (without(trimmed(c[:2000]), GAP_MARKS)[0] for c in self._grid.columns if is_text(c))
        if self._grid.separator is None:
            # A workbook's true numbers say nothing of how its text is spelled.
            texts = (cells for cells in texts if numbers.cast(cells, pa.float64()) is None)
        return self._grid.decimals | numbers.shown_decimals(texts)

    def _note_spelling(self, name: str, written: numbers.Written, decimal: str) -> None:
        if written.unit is not None:
            how = "as shares of 1" if written.unit == "%" else f"without {written.unit!r}"
            self._guessed[f"the numbers in {{}} {how} (--text)"].append(name)
        if self._options.decimal is None:
            if decimal == "," and written.has(","):
                self._grid.decimals.add(",")
            if written.has(thousands := "." if decimal == "," else ","):
                self._guessed[f"{thousands!r} in {{}} as a thousands mark (--decimal)"].append(name)

    def _dates(self, name: str, cells: Cells, *, certain: bool) -> Cells | None:
        if (values := dates.iso_dates(cells)) is not None:
            return values
        asked = self._options.dates
        orders = [asked] if asked else ["day-first", "month-first"]
        read = {order: dates.parse_dates(cells, order == "day-first") for order in orders}
        order = min(read, key=lambda order: read[order].null_count)
        values = read[order]
        if values.null_count > cells.null_count:
            either = pc.coalesce(*read.values()).null_count == cells.null_count
            self._report_strays(name, cells, values.is_valid(), "date", certain=certain or either)
            return None
        if asked or read["day-first"].equals(read["month-first"]):
            return values
        open_order = read["day-first"].null_count == read["month-first"].null_count
        if open_order and (earlier := self._earlier.dates):
            self._guessed[f"the dates in {{}} as {earlier}, as in training (--dates)"].append(name)
            return read[earlier]
        if open_order and not dates.all_dotted(cells):
            cell, where = self._first(cells, pc.not_equal(*read.values()))
            raise _Fault(
                f"is ambiguous: {cell} at {where} could have the day or the month first, and no "
                "other date shows which. Add --dates day-first or --dates month-first."
            )
        self._date_orders.add(order)
        self._guessed[f"the dates in {{}} as {order} (--dates)"].append(name)
        return values

    def _report_strays(
        self, name: str, cells: Cells, fits: Cells, noun: str, *, certain: bool
    ) -> None:
        """A few cells that do not fit are a fault. With many, the column is text."""
        strays = pc.and_(cells.is_valid(), pc.invert(fits.fill_null(True)))
        words, values = cells.filter(strays), cells.filter(fits)
        cell, where = self._first(cells, strays)
        mostly = len(values) > len(words)
        few = len(words) <= max(1 + (len(values) >= 10), len(values) // 100)
        quantity = len(values.unique()) > numbers.MOST_LEVELS
        minor = len(words.unique()) <= 2 or 4 * len(words) <= len(values)
        if certain or (mostly and (few or (quantity and minor))):
            more = f" and {len(words) - 1:,} more that do not fit" if len(words) > 1 else ""
            as_text = "" if certain else ", or read the column as categories with --text"
            raise _Fault(
                f"holds {noun}s, but has {cell} at {where}{more}. "
                f"Correct it, or name it as a gap with --missing{as_text}."
            )
        if 2 * len(values) >= len(words):
            self._guessed[f"{{}} as text, since {cell} at {where} is no {noun} (--missing)"].append(
                name
            )

    def _first(self, cells: Cells, flags: Cells) -> tuple[str, str]:
        row = int(np.argmax(as_mask(flags)))
        return quoted(cells[row].as_py()), f"{self._grid.unit} {self._grid.lines[row]}"


def _booleans(cells: Cells, sample: list[str]) -> Cells | None:
    if not all(cell.lower() in ("true", "false") for cell in sample):
        return None
    words = pc.ascii_lower(cells)
    return (
        pc.equal(words, "true")
        if set(words.drop_null().unique().to_pylist()) <= {"true", "false"}
        else None
    )


def _composed(cells: Cells) -> Cells:
    """macOS stores an accent apart from its letter. Both spellings are one value."""
    if pc.all(pc.string_is_ascii(cells)).as_py() is not False:
        return cells
    distinct = cells.drop_null().unique()
    composed = [unicodedata.normalize("NFC", cell) for cell in distinct.to_pylist()]
    return pa.array(composed, TEXT).take(pc.index_in(cells, distinct))
