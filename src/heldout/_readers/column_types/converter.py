"""Infers whether each column holds numbers, dates, durations, booleans or text, and converts it."""

from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.schema import MISSING_MARKERS, find_column, match_name
from heldout._readers.column_types import dates, durations, numbers, text
from heldout._readers.column_types.context import MAX_LEVELS, ColumnContext, ColumnError
from heldout._readers.options import ExpectedColumns, FileKind, ReadOptions
from heldout._readers.raw_table import TEXT, Cells, RawTable, all_match, even_sample, is_text, trim
from heldout._util.errors import listing

_EMPTY_TYPES = {"text": TEXT, "date": dates.TIMESTAMP, "duration": durations.DURATION}


def convert_columns(raw: RawTable, options: ReadOptions, expected: ExpectedColumns) -> None:
    """Replace the raw columns with typed ones. One with an error stays text."""

    def find(names: Sequence[str]) -> list[str]:
        # A second file need not have the columns that were named for the first.
        wanted = (n for n in names if not expected.layouts or match_name(n, raw.names) is not None)
        return [find_column(name, raw.names, raw.name) for name in wanted]

    matched = expected.names_for(raw.names)
    known = {new: expected.columns[old] for new, old in matched.items() if old in expected.columns}
    kinds = {new: expected.kinds[old] for new, old in matched.items()}
    literal: dict[str, Collection[str]] = {name: column.literal for name, column in known.items()}
    for name in find(options.numbers):
        kinds[name] = "number"
    for name in (*raw.names[: expected.has_row_labels], *find(options.text)):
        kinds[name], literal[name] = "text", MISSING_MARKERS
    labels, converted = expected.kept(raw.names) - known.keys(), []
    scores = {match_name(name, raw.names) for name in expected.scores}
    for name, cells in zip(raw.names, raw.columns, strict=True):
        if name in scores and is_text(cells):
            cells = _booleans_as_digits(cells)
        column = ColumnContext(
            name, raw, options, expected.training, known.get(name), name in labels
        )
        converted.append(
            _convert(column, cells, kinds.get(name), literal.get(name), expected.array)
        )
    raw.columns = converted
    if "," in raw.decimals and not options.decimal:
        raw.guesses.append("decimal commas (--decimal)")
    if markers := sorted(raw.markers - set(options.missing)):
        raw.guesses.append(f"{listing(markers)} as missing (--text)")
    if markers := sorted(raw.user_markers & set(expected.training.missing)):
        raw.guesses.append(f"{listing(markers)} as missing, as in training")
    for guess, names in raw.column_guesses.items():
        raw.guesses.append(guess.replace("{}", listing(names, most=3), 1))


def _booleans_as_digits(cells: Cells) -> Cells:
    """A harness may write false for an answer that failed, and a number for the others."""
    words = pc.utf8_lower(trim(cells))
    for word, digit in (("false", "0"), ("true", "1")):
        cells = pc.if_else(pc.equal(words, word), pa.scalar(digit, cells.type), cells)
    return cells


def _convert(
    column: ColumnContext,
    cells: Cells,
    kind: FileKind | None,
    literal: Collection[str] | None,
    array: bool,
) -> Cells:
    raw, name, user_markers = column.raw, column.name, column.options.missing
    if array or (column.known and column.known.first_release and kind != "date"):
        cells = raw.ordinals.get(name, cells)
    if not is_text(cells):
        numeric = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
        if kind != "text" and not (numeric and (user_markers or kind == "duration")):
            return cells
        cells = cells.cast(TEXT)
    declared_text = raw.declared.get(name) == "text"
    plain = kind == "number" or (kind is None and not declared_text)
    if plain and not user_markers and (integers := numbers.plain_integers(cells)) is not None:
        raw.lossless.add(name)
        return integers
    cells, found = text.mask_user_markers(trim(cells), user_markers)
    raw.user_markers |= found
    try:
        if kind != "text" and (values := _parse(column, cells, kind, array)) is not None:
            return values
    except ColumnError as error:
        raw.errors.setdefault(name, f"column {name!r} {error}")
    return text.convert(column, cells, MISSING_MARKERS if declared_text else literal)


def _parse(column: ColumnContext, given: Cells, kind: FileKind | None, array: bool) -> Cells | None:
    """None for a column of text."""
    declared = column.raw.declared.get(column.name)
    cells, markers = text.mask_markers(given, text.NUMERIC_MISSING_MARKERS)
    # Among a few small counts without a 0, "none" may well mean 0.
    if "none" in markers and kind is declared is None and numbers.has_few(cells, "[1-9][0-9]?"):
        cells, markers = text.mask_markers(given, text.NUMERIC_MISSING_MARKERS - {"none"})
    sample = even_sample(cells)
    if not sample:
        if kind is None and (markers - MISSING_MARKERS or (markers and declared == "text")):
            return None
        values = pa.nulls(len(cells), _EMPTY_TYPES.get(kind or "", pa.float64()))
    elif (values := _booleans(cells, sample)) is not None:
        pass
    elif kind in ("number", "boolean") or declared == "number":
        values = numbers.convert(column, cells, required=True)
    elif array and (durations.looks_like_durations(sample) or dates.are_periods(cells)):
        return None
    elif kind == "duration" or (kind is None and durations.looks_like_durations(sample)):
        values = durations.convert(column, cells, required=kind == "duration")
    elif kind == "date" or dates.looks_like_dates(sample):
        values = dates.convert(column, cells, required=kind == "date")
    elif len(set(sample)) > MAX_LEVELS and all_match(cells, durations.TWO_FIELDS):
        column.note("{} as text, since only hours:minutes:seconds shows a unit")
    elif declared != "text" and numbers.looks_like_numbers(sample):
        values = numbers.convert(column, cells, required=False)
        feature = values is not None and not column.is_label
        if feature and (same := numbers.equivalent_spellings(cells)):
            column.note(
                f"{listing(same, most=3)} in {{}} as one number (--text, if they are codes)"
            )
    if values is not None:
        column.raw.markers |= markers
    return values


def _booleans(cells: Cells, sample: list[str]) -> Cells | None:
    if not all(cell.lower() in ("true", "false") for cell in sample):
        return None
    words = pc.ascii_lower(cells)
    return pc.equal(words, "true") if all_match(words.unique(), "true|false") else None
