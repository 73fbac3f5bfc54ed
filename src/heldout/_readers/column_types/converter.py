"""Settles whether a column holds numbers, dates, durations, booleans or text, and converts it."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.origin import ReadSettings
from heldout._data.schema import MAX_SPELLINGS, MISSING_MARKERS, ColumnKind
from heldout._readers.column_types import dates, durations, numbers
from heldout._readers.column_types.dates import likeliest_order
from heldout._readers.column_types.text import (
    NUMERIC_MISSING_MARKERS,
    holds_codes,
    mask_markers,
    mask_user_markers,
    misspelled_category,
)
from heldout._readers.options import ExpectedColumns, FileKind, ReadOptions
from heldout._readers.raw_table import (
    TEXT,
    Cells,
    RawTable,
    all_match,
    as_mask,
    even_sample,
    is_text,
    quoted,
    trimmed,
)
from heldout._util.errors import listing
from heldout._util.text import join_words

_EMPTY = {"text": TEXT, "date": dates.TIMESTAMP, "duration": durations.DURATION}


class _ColumnError(Exception):
    """A column cannot be read without the user's word. It matters only if the column is used."""


class ColumnConverter:
    """Converts the columns of one grid, and gathers what it guessed on the way."""

    def __init__(self, raw: RawTable, options: ReadOptions, expected: ExpectedColumns) -> None:
        self._raw, self._options, self._earlier = raw, options, expected.earlier
        names = expected.names_for(raw.names).items()
        self._known = {
            name: expected.columns[was] for name, was in names if was in expected.columns
        }
        self._array = expected.array
        self._labels = expected.kept(raw.names) - self._known.keys()
        # The columns of numbers that lost nothing of their spelling unsaid.
        self.lossless: set[str] = set()
        self._markers, self._user_markers = set(raw.markers), set[str]()
        self._date_orders: dict[str, str] = {}
        # Each guess with `{}` for its columns, and those columns.
        self._guessed: defaultdict[str, list[str]] = defaultdict(list)

    def guesses(self) -> list[str]:
        found = ["decimal commas (--decimal)"] * (
            "," in self._raw.decimals and not self._options.decimal
        )
        if markers := sorted(self._markers - set(self._options.missing)):
            found.append(f"{listing(markers)} as missing (--text)")
        if markers := sorted(self._user_markers & set(self._earlier.missing)):
            found.append(f"{listing(markers)} as missing, as in training")
        return found + [
            guess.replace("{}", listing(names, most=3), 1) for guess, names in self._guessed.items()
        ]

    def reading(self) -> ReadSettings:
        """What a later file inherits."""
        raw, options = self._raw, self._options
        orders = set(self._date_orders.values()) - {"year-first"}
        return ReadSettings(
            columns=tuple(raw.names),
            missing=tuple(options.missing),
            separator=raw.separator,
            decimal=options.decimal or ("," if "," in raw.decimals else None),
            dates=options.dates or (orders.pop() if len(orders) == 1 else None),
            date_orders=self._date_orders,
            encoding=raw.encoding,
            quotes=raw.quotes,
        )

    def convert(
        self, name: str, cells: Cells, kind: FileKind | None, literal: Collection[str] | None
    ) -> Cells:
        """A column at fault stays text, and the grid records why.

        `literal` is the missing marks that are real values here, or None to guess them.
        """
        known = self._known.get(name)
        if self._array or (known and known.first_release and kind != "date"):
            cells = self._raw.ordinals.get(name, cells)
        if not is_text(cells):
            numeric = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
            if kind != "text" and not (numeric and (self._options.missing or kind == "duration")):
                return cells
            cells = cells.cast(TEXT)
        declared = self._raw.declared.get(name)
        plain = kind == "number" or (kind is None and declared != "text")
        whole = numbers.plain_integers(cells) if plain and not self._options.missing else None
        if whole is not None:
            self.lossless.add(name)
            return whole
        cells, own = mask_user_markers(trimmed(cells), self._options.missing)
        self._user_markers |= own
        if kind != "text":
            try:
                if (values := self._values(name, cells, kind, declared)) is not None:
                    return values
            except _ColumnError as fault:
                self._raw.faults.setdefault(name, f"column {name!r} {fault}")
        return self._text(name, cells, MISSING_MARKERS if declared == "text" else literal)

    def _values(
        self, name: str, text: Cells, kind: FileKind | None, declared: ColumnKind | None
    ) -> Cells | None:
        """None for a column of text."""
        cells, markers = mask_markers(text, NUMERIC_MISSING_MARKERS)
        if "none" in markers and kind is declared is None and numbers.are_counts(cells):
            # Among a few counts it may well mean 0.
            cells, markers = mask_markers(text, NUMERIC_MISSING_MARKERS - {"none"})
        sample = even_sample(cells)
        if not sample:
            if kind is None and (markers - MISSING_MARKERS or (markers and declared == "text")):
                return None
            values = pa.nulls(len(cells), _EMPTY.get(kind or "", pa.float64()))
        elif (values := _booleans(cells, sample)) is not None:
            pass
        elif kind in ("number", "boolean") or declared == "number":
            values = self._numbers(name, cells, required=True)
        elif self._array and (durations.looks_like_durations(sample) or dates.are_periods(cells)):
            return None
        elif kind == "duration" or (kind is None and durations.looks_like_durations(sample)):
            values = self._durations(name, cells, required=kind == "duration")
        elif kind == "date" or dates.looks_like_dates(sample):
            values = self._dates(name, cells, required=kind == "date")
        elif len(set(sample)) > numbers.MAX_LEVELS and all_match(cells, durations.TWO_FIELDS):
            self._guessed["{} as text, since only hours:minutes:seconds shows a unit"].append(name)
        elif declared != "text" and numbers.looks_numeric(sample):
            values = self._numbers(name, cells, required=False)
            feature = values is not None and name not in self._labels
            if feature and (twins := numbers.equivalent_spellings(cells)):
                guess = (
                    f"{listing(twins, most=3)} in {{}} as one number (--text, if they are codes)"
                )
                self._guessed[guess].append(name)
        if values is not None:
            self._markers |= markers
        return values

    def _text(self, name: str, cells: Cells, literal: Collection[str] | None) -> Cells:
        known = self._known[name].spellings if name in self._known else ()
        # A few categories are counted once, and then only they need to be looked at.
        few = known or len(set(even_sample(cells, 30))) <= 25
        counts = cells.value_counts() if few else None
        values = cells if counts is None else counts.field("values")
        missing = MISSING_MARKERS - set(literal or ())
        present, markers = mask_markers(values, missing)
        if literal is None and "NA" in markers and holds_codes(present):
            self._guessed["'NA' in {} as a real value (--missing NA)"].append(name)
            present, markers = mask_markers(values, missing := missing - {"NA"})
        self._markers |= markers
        if counts is None:
            return _normalise_accents(present, present)
        text = _normalise_accents(
            cells if present is values else mask_markers(cells, missing)[0], present
        )
        if name not in self._labels and len(counts) <= MAX_SPELLINGS * (10 if known else 1):
            self._note_misspelling(name, text, counts.filter(present.is_valid()), known)
        return text

    def _note_misspelling(
        self, name: str, cells: Cells, counts: Cells, known: Collection[str]
    ) -> None:
        found = Counter[str]()
        for value, count in zip(*(part.to_pylist() for part in counts.flatten()), strict=True):
            found[unicodedata.normalize("NFC", value)] += count
        if stray := misspelled_category(found, known):
            cell, where = self._first(cells, pc.equal(cells, stray[0]))
            self._raw.guesses.append(
                f"{cell} at {where} in {name!r} as another category than {quoted(stray[1])}"
            )

    def _numbers(self, name: str, cells: Cells, *, required: bool) -> Cells | None:
        if (whole := numbers.plain_integers(cells)) is not None:
            self.lossless.add(name)
            return whole
        # Such digits would lose a leading zero or their last places.
        if not required and all_match(cells, "-?[0-9]+"):
            self._guessed["{} as text, to keep every digit (--numbers)"].append(name)
            return None
        plain = numbers.cast(cells, pa.float64())
        if plain is not None and not (
            self._raw.has_locale(cells)
            and (self._options.decimal == "," or numbers.reads_both_ways(cells))
        ):
            return plain
        written = numbers.NumberText.of(cells)
        if written.names_levels and not required:
            return None
        if written.are_grades and not required:
            self._guessed["{} as text, since its minus signs trail (--numbers)"].append(name)
            return None
        fits = {mark: written.fits(mark) for mark in self._options.decimal or ".,"}
        counts = {mark: pc.sum(flags).as_py() for mark, flags in fits.items()}
        decimal = max(counts, key=counts.__getitem__)
        if counts[decimal] < len(cells) - cells.null_count:
            mixed = pc.all(pc.or_(written.fits("."), written.fits(","))).as_py()
            self._report_unparsed(name, cells, fits[decimal], "number", required=required or mixed)
            return None
        if counts.get(".") == counts.get(","):
            decimal = self._settle_decimal(name, written)
        self._note_spelling(name, written, decimal)
        return written.numbers(decimal)

    def _settle_decimal(self, name: str, written: numbers.NumberText) -> str:
        """For a column that fits both marks, the other columns decide, or an earlier file."""
        mark = next((mark for mark in ",." if written.has(mark)), None)
        separator = self._raw.separator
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
        raise _ColumnError(
            f"is ambiguous: the {mark!r} in {cell} at {where} could mark decimals or thousands. "
            "Say which with --decimal point or --decimal comma."
        )

    @cached_property
    def _shown_decimals(self) -> set[str]:
        texts = (
            mask_markers(trimmed(c[:2000]), NUMERIC_MISSING_MARKERS)[0]
            for c in self._raw.columns
            if is_text(c)
        )
        if self._raw.separator is None:
            # A workbook's true numbers say nothing of how its text is spelled.
            texts = (cells for cells in texts if numbers.cast(cells, pa.float64()) is None)
        return self._raw.decimals | numbers.shown_decimals(texts)

    def _note_spelling(self, name: str, written: numbers.NumberText, decimal: str) -> None:
        if written.trailing_minus:
            self._guessed["a minus after a number in {} as its sign (--text)"].append(name)
        if written.unit is not None:
            self.lossless.add(name)
            how = "as shares of 1" if written.unit == "%" else f"without {written.unit!r}"
            self._guessed[f"the numbers in {{}} {how} (--text)"].append(name)
        if self._options.decimal is None:
            if decimal == "," and written.has(","):
                self._raw.decimals.add(",")
            if written.has(thousands := "." if decimal == "," else ","):
                self._guessed[f"{thousands!r} in {{}} as a thousands mark (--decimal)"].append(name)

    def _durations(self, name: str, cells: Cells, *, required: bool) -> Cells | None:
        values = durations.parse_durations(cells)
        if values.null_count > cells.null_count:
            fits, fix = values.is_valid(), " A duration is written as hours:minutes:seconds."
            self._report_unparsed(name, cells, fits, "duration", required=required, fix=fix)
            return None
        if not required:
            self._guessed["the times in {} as durations (--text)"].append(name)
        return values

    def _dates(self, name: str, cells: Cells, *, required: bool) -> Cells | None:
        if (values := dates.iso_dates(cells)) is not None:
            return values
        written, asked = dates.DateText(cells), self._options.dates
        if not required and dates.may_lack_years(written.distinct):
            self._guessed["{} as text, since a day or a year may follow its months"].append(name)
            return None
        orders = written.orders()
        if asked in orders:
            orders = [asked]
        elif asked == "month-first":
            # The month has a name, so only the year's place was open.
            orders = ["day-first"]
        known = self._known.get(name)
        if known and known.first_release and not asked and "year-first" in orders:
            orders.remove("year-first")
            self._guessed["the year last in {}, as in training (--dates)"].append(name)
        arff = self._raw.declared.get(name) == "date"
        usual = dates.FIRST_YEAR_IN_ARFF if arff else dates.FIRST_YEAR
        start = known.first_year if known else usual
        parses = {order: written.parse(order, start, fixed=bool(known)) for order in orders}
        order = self._date_order(name, written, parses, required=required)
        if order is None:
            return None
        if years := parses[order].short_years:
            if parses[order].centuries_open:
                cell, where = self._first(cells, cells.is_valid())
                raise _ColumnError(
                    f"is ambiguous: its two-digit years, as in {cell} at {where}, do not show "
                    "which century each is in. Write the years with four digits."
                )
            span = " to ".join(map(str, sorted({years[0], years[-1]})))
            self._guessed[f"the two-digit years in {{}} as {span}"].append(name)
        if not required and dates.are_periods(cells):
            self._guessed["the periods in {} as their first days (--text)"].append(name)
        return written.column(parses[order])

    def _date_order(
        self,
        name: str,
        written: dates.DateText,
        parses: dict[str, dates.ParsedDates],
        *,
        required: bool,
    ) -> str | None:
        """None if the column is text."""
        was = str(self._known[name].name) if name in self._known else name
        earlier = self._earlier.date_orders.get(was, self._earlier.dates)
        if earlier in parses and not parses[earlier].failures:
            if any(p.dates != parses[earlier].dates and not p.failures for p in parses.values()):
                guess = f"the dates in {{}} as {earlier}, as in training (--dates)"
                self._guessed[guess].append(name)
            return earlier
        order, alternatives = likeliest_order(written, parses)
        cells, chosen, values = written.cells, parses[order], written.column(parses[order])
        if chosen.failures:
            either = (
                pc.coalesce(*map(written.column, parses.values())).null_count == cells.null_count
            )
            fix = " If the year comes first, add --dates year-first." if alternatives else ""
            fits = values.is_valid()
            noun = "period" if dates.are_periods(cells.filter(fits)) else "date"
            self._report_unparsed(name, cells, fits, noun, required=required or either, fix=fix)
            return None
        if alternatives:
            cell, where = self._first(
                cells, pc.not_equal(values, written.column(parses[alternatives[0]]))
            )
            flags = join_words([f"--dates {option}" for option in (order, *alternatives)], "or")
            raise _ColumnError(
                f"is ambiguous: {cell} at {where} can be read in more than one order, and no "
                f"other date shows which is right. Add {flags}."
            )
        if any(parsed.dates != chosen.dates for parsed in parses.values()):
            self._date_orders[name] = order
            self._guessed[f"the dates in {{}} as {order} (--dates)"].append(name)
        return order

    def _report_unparsed(
        self, name: str, cells: Cells, fits: Cells, noun: str, *, required: bool, fix: str = ""
    ) -> None:
        """A few cells that do not fit are a fault. With many, the column is text."""
        strays = pc.and_(cells.is_valid(), pc.invert(fits.fill_null(True)))
        words, values = cells.filter(strays), cells.filter(fits)
        cell, where = self._first(cells, strays)
        mostly = len(values) > len(words)
        few = len(words) <= max(1 + (len(values) >= 10), len(values) // 100)
        quantity = len(values.unique()) > numbers.MAX_LEVELS
        minor = len(words.unique()) <= 2 or 4 * len(words) <= len(values)
        # Times of day and periods also serve as categories, but not as that many classes.
        strict = noun in ("number", "date") or (quantity and name in self._labels)
        if required or (strict and mostly and (few or (quantity and minor))):
            more = f" and {len(words) - 1:,} more that do not fit" if len(words) > 1 else ""
            as_text = "" if required else ", or read the column as categories with --text"
            raise _ColumnError(
                f"holds {noun}s, but has {cell} at {where}{more}. "
                f"Correct it, or name it as a gap with --missing{as_text}.{fix}"
            )
        if 2 * len(values) >= len(words):
            guess = f"{{}} as text, since {cell} at {where} is no {noun} (--missing)"
            self._guessed[guess].append(name)

    def _first(self, cells: Cells, flags: Cells) -> tuple[str, str]:
        row = int(np.argmax(as_mask(flags)))
        return quoted(cells[row].as_py()), f"{self._raw.line_noun} {self._raw.lines[row]}"


def _booleans(cells: Cells, sample: list[str]) -> Cells | None:
    if not all(cell.lower() in ("true", "false") for cell in sample):
        return None
    words = pc.ascii_lower(cells)
    return pc.equal(words, "true") if all_match(words.unique(), "true|false") else None


def _normalise_accents(cells: Cells, values: Cells) -> Cells:
    """macOS stores an accent apart from its letter. Both spellings are one value."""
    if pc.all(pc.string_is_ascii(values)).as_py() is not False:
        return cells
    distinct = values.drop_null().unique()
    composed = [unicodedata.normalize("NFC", cell) for cell in distinct.to_pylist()]
    return pa.array(composed, TEXT).take(pc.index_in(cells, distinct))
