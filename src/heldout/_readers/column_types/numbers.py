"""Numbers as people write them. pyarrow turns the digits into the nearest float."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.schema import MISSING_MARKERS
from heldout._readers.column_types.context import MAX_LEVELS, ColumnContext, ColumnError
from heldout._readers.column_types.text import NUMERIC_MISSING_MARKERS, mask_markers
from heldout._readers.raw_table import (
    Cells,
    RawTable,
    all_match,
    even_sample,
    is_text,
    matches,
    suggests_type,
    trim,
    try_cast,
)

_EXPONENT = "(?:[eE][+-]?[0-9]+)?"
_GROUPING_SPACE = "[ '’\xa0\u2009\u202f]"
_SPECIAL = "(?i:inf|infinity|nan)"
_CURRENCY = "[$€£¥₹]"
_OTHER = {".": ",", ",": "."}
_SHAPE = re.compile(
    rf"[-+−(]?{_CURRENCY}? ?[-−]?[.,]?\d(?:[\d.,]|{_GROUPING_SPACE}(?=\d)){{0,400}}{_EXPONENT}"
    rf"[-)]?( ?[%€£$]| [^\W\d]{{1,8}})?|[-+]?{_SPECIAL}"
)
_UNIT = re.compile(rf"{_CURRENCY}|%$|(?<=\d )[^\W\d]{{1,8}}$")
# One mark before three digits may set off thousands or decimals.
_EITHER = {mark: rf"[+-]?(?:[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}|[0-9]+)" for mark in ".,"}
_PLAIN = {
    mark: re.compile(rf" *[+-]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT} *")
    for mark in ".,"
}
MAX_EXACT_INTEGER = 2**53
# Enough rows to find the decimal mark, and two spellings of one number, in bounded time.
_DECIMAL_SAMPLE_ROWS, _SPELLING_SAMPLE_ROWS = 2000, 100_000


def _pattern(decimal: str) -> str:
    thousands = (
        f"[1-9][0-9]{{0,2}}(?:(?:[{_OTHER[decimal]}][0-9]{{3}})+|(?:{_GROUPING_SPACE}[0-9]{{3}})+)"
    )
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    digits = f"(?:[0-9]+|{thousands}{lakhs})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return f"[+-]?(?:(?:{digits}){_EXPONENT}|{_SPECIAL})"


def are_plain_floats(cells: set[str], mark: str) -> bool:
    """Whether these numbers can only have this decimal mark, and are no codes such as 250.10."""
    present = cells - MISSING_MARKERS - {""}
    if not all(map(_PLAIN[mark].fullmatch, present)):
        return False
    evident = any(mark in c and not re.fullmatch(_EITHER[mark], c.strip()) for c in present)
    fractions = [c.strip().partition(mark)[2] for c in cells if mark in c and "e" not in c.lower()]
    # A needless final 0 suggests a code, unless all cells have the same number of places.
    padded = len(set(map(len, fractions))) > 1 and any(f[1:].endswith("0") for f in fractions)
    return evident and not padded


def looks_like_numbers(sample: Collection[str]) -> bool:
    shaped = [cell for cell in sample if _SHAPE.fullmatch(cell)]
    if len(shaped) < len(sample) and all(cell.isalpha() for cell in shaped):
        # Among words, "inf" is a word.
        return False
    return suggests_type(len(shaped), sample)


def plain_integers(cells: Cells) -> Cells | None:
    """None unless every cell is a whole number without a leading zero."""
    numbers = try_cast(cells, pa.int64())
    if numbers is None:
        return None
    # This also catches hexadecimal, which pyarrow accepts.
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    return None if pc.any(padded).as_py() or _rounded_by_nulls(numbers) else numbers


def _rounded_by_nulls(numbers: Cells) -> bool:
    """pandas holds whole numbers with a missing value as floats."""
    if not 0 < numbers.null_count < len(numbers):
        return False
    return any(abs(end) > MAX_EXACT_INTEGER for end in pc.min_max(numbers).as_py().values())


def has_few(cells: Cells, pattern: str) -> bool:
    """Whether the column has only a few distinct values, all of this pattern."""
    levels = cells.drop_null().unique()
    return 0 < len(levels) <= MAX_LEVELS and all_match(levels, pattern)


def _contains(cells: Cells, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, mark)).as_py())


@dataclass(frozen=True)
class _NumberText:
    """A column's text with signs in front and without its unit."""

    cells: Cells
    unit: str | None
    # Whether some cells were like 3-.
    trailing_minus: bool

    @classmethod
    def of(cls, cells: Cells) -> "_NumberText":
        sample = even_sample(cells)
        units = Counter(found[0] for cell in sample if (found := _UNIT.search(cell[:60])))
        unit = next((u for u, count in units.most_common(1) if 2 * count > len(sample)), None)
        if unit is not None:
            cells = pc.replace_substring_regex(
                cells, f"[ \xa0]?{re.escape(unit)}[ \xa0]?", "", max_replacements=1
            )
        trailing_minus = False
        if pc.any(pc.match_substring_regex(cells, "−|[-)]$")).as_py():
            cells = pc.replace_substring(cells, "−", "-")
            trailing_minus = pc.any(pc.ends_with(cells, "-")).as_py()
            cells = pc.replace_substring_regex(cells, r"^\((.+)\)$|^(.+)-$", r"-\1\2")
        return cls(cells, unit, trailing_minus)

    @property
    def names_levels(self) -> bool:
        """Whether the cells are a few labels, such as "1 star" and "2 stars", and no quantity."""
        if self.unit is None or not self.unit.isalpha():
            return False
        return len(self.cells.unique()) <= min(MAX_LEVELS, len(self.cells) // 2)

    @property
    def are_grades(self) -> bool:
        """Whether the cells are a few grades such as 2 and 2-, and no accountant's amounts."""
        return self.trailing_minus and self.unit is None and has_few(self.cells, "-?[0-9]{1,2}")

    def fits(self, decimal: str) -> Cells:
        return matches(self.cells, _pattern(decimal))

    def numbers(self, decimal: str) -> Cells:
        """Every cell fits the decimal mark."""
        digits = pc.replace_substring_regex(
            self.cells, rf"^\+|[{_OTHER[decimal]}]|{_GROUPING_SPACE}", ""
        )
        digits = pc.replace_substring(digits, ",", ".")
        if self.unit == "%":
            # Shifting the digits gives the float that 0.07 has; 7 / 100 may not.
            return pc.replace_substring_regex(digits, "^([-0-9.]+)$", r"\1e-2").cast(pa.float64())
        whole = plain_integers(digits)
        return digits.cast(pa.float64()) if whole is None else whole


def equivalent_spellings(cells: Cells) -> list[str]:
    """Spellings of one number, such as 250.1 and 250.10. Among quantities 2 and 2.0 are common."""
    distinct = cells[:_SPELLING_SAMPLE_ROWS].unique()
    pointed = distinct.filter(matches(distinct, r"-?[0-9]+[.,][0-9]+"))
    stripped = pc.utf8_rtrim(pointed, "0")
    values, counts = stripped.value_counts().flatten()
    twice = values.filter(pc.greater(counts, 1))
    return sorted(pointed.filter(pc.equal(stripped, twice[0])).to_pylist()) if len(twice) else []


def convert(column: ColumnContext, cells: Cells, *, required: bool) -> Cells | None:
    """None if the column is text."""
    if (integers := plain_integers(cells)) is not None:
        column.raw.lossless.add(column.name)
        return integers
    # Such digits would lose a leading zero or their last places.
    if not required and all_match(cells, "-?[0-9]+"):
        column.note("{} as text, to keep every digit (--numbers)")
        return None
    asked, floats = column.options.decimal, try_cast(cells, pa.float64())
    if floats is not None and not (
        column.raw.has_locale(cells)
        and (asked == "," or (all_match(cells, _EITHER["."]) and _contains(cells, ".")))
    ):
        return floats
    text = _NumberText.of(cells)
    if text.names_levels and not required:
        return None
    if text.are_grades and not required:
        column.note("{} as text, since its minus signs come after the digits (--numbers)")
        return None
    fits = {mark: text.fits(mark) for mark in asked or ".,"}
    counts = {mark: pc.sum(flags).as_py() for mark, flags in fits.items()}
    decimal = max(counts, key=counts.__getitem__)
    if counts[decimal] < len(cells) - cells.null_count:
        mixed = pc.all(pc.or_(text.fits("."), text.fits(","))).as_py()
        column.report_unparsed(cells, fits[decimal], "number", required=required or mixed)
        return None
    if counts.get(".") == counts.get(","):
        decimal = _choose_decimal(column, text.cells)
    _note_format(column, text, decimal)
    return text.numbers(decimal)


def _choose_decimal(column: ColumnContext, cells: Cells) -> str:
    """For a column that fits both marks, the other columns decide, or the training file."""
    mark = next((mark for mark in ",." if _contains(cells, mark)), None)
    if mark is None:
        return "."
    shown, separator, training = _shown_decimals(column.raw), column.raw.separator, column.training
    if training.decimal and separator == training.separator and not shown:
        column.note("the decimal mark in {} as in training (--decimal)")
        return training.decimal
    if mark == "." and separator != ";" and "," not in shown:
        return "."
    # Decimal commas between commas are too odd to speak for other columns.
    if len(shown) == 1 and not (mark == "." and separator == ","):
        return next(iter(shown))
    raise ColumnError(
        f"is ambiguous: the {mark!r} in {column.first(cells, pc.match_substring(cells, mark))} "
        "could mark decimals or thousands. Say which with --decimal point or --decimal comma."
    )


def _shown_decimals(raw: RawTable) -> set[str]:
    """The decimal marks that the first rows of any column leave no doubt about."""
    if raw.shown_decimals is None:
        raw.shown_decimals = set(raw.decimals)
        for column in filter(is_text, raw.columns):
            cells, _ = mask_markers(trim(column[:_DECIMAL_SAMPLE_ROWS]), NUMERIC_MISSING_MARKERS)
            # A workbook's true numbers say nothing of how its text is spelled.
            spelled = raw.separator is not None or try_cast(cells, pa.float64()) is None
            if spelled and (sample := even_sample(cells)) and looks_like_numbers(sample):
                text = _NumberText.of(cells)
                fitting = [mark for mark in ".," if pc.all(text.fits(mark)).as_py()]
                raw.shown_decimals.update(fitting if len(fitting) == 1 else ())
    return raw.shown_decimals


def _note_format(column: ColumnContext, text: _NumberText, decimal: str) -> None:
    if text.trailing_minus:
        column.note("a minus after a number in {} as its sign (--text)")
    if text.unit is not None:
        column.raw.lossless.add(column.name)
        how = "as proportions" if text.unit == "%" else f"without {text.unit!r}"
        column.note(f"the numbers in {{}} {how} (--text)")
    if column.options.decimal is None:
        if decimal == "," and _contains(text.cells, ","):
            column.raw.decimals.add(",")
        if _contains(text.cells, _OTHER[decimal]):
            column.note(f"{_OTHER[decimal]!r} in {{}} as a thousands separator (--decimal)")
