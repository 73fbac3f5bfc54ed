"""Numbers as people write them. pyarrow turns the digits into the nearest float."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from heldout._readers.raw_table import TEXT, Cells, all_match, even_sample, matches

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
# With more different numbers than this, a column is a quantity, whatever words it also holds.
MAX_LEVELS = 20


def _pattern(decimal: str) -> str:
    thousands = (
        f"[1-9][0-9]{{0,2}}(?:(?:[{_OTHER[decimal]}][0-9]{{3}})+|(?:{_GROUPING_SPACE}[0-9]{{3}})+)"
    )
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    digits = f"(?:[0-9]+|{thousands}{lakhs})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return f"[+-]?(?:(?:{digits}){_EXPONENT}|{_SPECIAL})"


def evident_decimal(cells: Collection[str], mark: str) -> bool:
    """Whether these are plain numbers that can only have this decimal mark."""
    return all(map(_PLAIN[mark].fullmatch, cells)) and any(
        mark in cell and not re.fullmatch(_EITHER[mark], cell.strip()) for cell in cells
    )


def looks_numeric(sample: Collection[str]) -> bool:
    shaped = [cell for cell in sample if _SHAPE.fullmatch(cell)]
    if len(shaped) < len(sample) and all(cell.isalpha() for cell in shaped):
        # Among words, "inf" is a word.
        return False
    return 3 * len(shaped) >= len(sample)


def cast(cells: Cells, to: pa.DataType) -> Cells | None:
    """None unless every cell converts."""
    try:
        # A cast that fails runs to the end, and slowly.
        cells[:20].cast(to)
        return cells.cast(to)
    except pa.ArrowInvalid:
        return None


def plain_integers(cells: Cells) -> Cells | None:
    """None unless every cell is a whole number without a leading zero."""
    numbers = cast(cells, pa.int64())
    if numbers is None:
        return None
    # This also catches hexadecimal, which pyarrow accepts.
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    return None if pc.any(padded).as_py() or _rounded_by_nulls(numbers) else numbers


def _rounded_by_nulls(numbers: Cells) -> bool:
    """pandas holds whole numbers with a gap as floats."""
    if not 0 < numbers.null_count < len(numbers):
        return False
    return any(abs(end) > MAX_EXACT_INTEGER for end in pc.min_max(numbers).as_py().values())


def are_counts(cells: Cells) -> bool:
    """Whether these are a few small whole numbers, none of them 0."""
    return _few(cells, "[1-9][0-9]?")


def _few(cells: Cells, pattern: str) -> bool:
    levels = cells.drop_null().unique()
    return 0 < len(levels) <= MAX_LEVELS and all_match(levels, pattern)


def reads_both_ways(cells: Cells) -> bool:
    """Whether every cell with a point is like 1.234."""
    return all_match(cells, _EITHER["."]) and bool(pc.any(pc.match_substring(cells, ".")).as_py())


@dataclass(frozen=True)
class NumberText:
    """A column's text with signs in front and without its unit."""

    cells: Cells
    unit: str | None
    # Whether some cells were like 3-.
    trailing_minus: bool

    @classmethod
    def of(cls, cells: Cells) -> "NumberText":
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
        """Whether the cells are a few marks such as 2 and 2-, and no accountant's amounts."""
        return self.trailing_minus and self.unit is None and _few(self.cells, "-?[0-9]{1,2}")

    def fits(self, decimal: str) -> Cells:
        return matches(self.cells, _pattern(decimal))

    def has(self, mark: str) -> bool:
        return bool(pc.any(pc.match_substring(self.cells, mark)).as_py())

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
    distinct = cells[:100_000].unique()
    pointed = distinct.filter(matches(distinct, r"-?[0-9]+[.,][0-9]+"))
    bare = pc.utf8_rtrim(pointed, "0")
    values, counts = bare.value_counts().flatten()
    twice = values.filter(pc.greater(counts, 1))
    return sorted(pointed.filter(pc.equal(bare, twice[0])).to_pylist()) if len(twice) else []


def may_be_codes(cells: Collection[str], mark: str) -> bool:
    """Whether a fraction ends in a needless 0, though the cells have no fixed number of places."""
    fractions = [c.strip().partition(mark)[2] for c in cells if mark in c and "e" not in c.lower()]
    return len(set(map(len, fractions))) > 1 and any(f[1:].endswith("0") for f in fractions)


def shown_decimals(columns: Iterable[Cells]) -> set[str]:
    """The decimal marks that the first rows of these columns leave no doubt about."""
    shown: set[str] = set()
    for cells in columns:
        if cells.type == TEXT and (sample := even_sample(cells)) and looks_numeric(sample):
            written = NumberText.of(cells[:2000])
            fitting = [mark for mark in ".," if pc.all(written.fits(mark)).as_py()]
            shown.update(fitting if len(fitting) == 1 else ())
    return shown
