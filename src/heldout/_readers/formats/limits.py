"""How large a file may be. Each limit is checked before the memory is taken."""

from heldout._util.errors import InputError
from heldout._util.text import format_bytes

# These lie beyond any table that fits in memory for cross-validation.
MAX_BYTES, MAX_COLUMNS, MAX_CELLS = 4_000_000_000, 100_000, 500_000_000
# Real tables compress to a hundredth at best. Small files may expand as they like.
MAX_EXPANSION, FREE_BYTES = 200, 100_000_000
# Of formats in which a few bytes can stand for many cells, each of which costs an object.
MAX_SPARSE_CELLS = 100_000_000
MAX_SHEET_CELLS = 50_000_000
# In characters. Anything longer is an open quote, or a file without line ends.
MAX_CELL_LENGTH = 1_000_000
MAX_LINE_LENGTH = 20_000_000


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {format_bytes(MAX_BYTES)}. "
            "Use a sample of its rows."
        )


def check_decompressed(name: str, size: int, stored_size: int, free: int = 0) -> None:
    check_size(name, size)
    if size > (limit := max(FREE_BYTES, MAX_EXPANSION * stored_size, free)):
        raise InputError(
            f"{name} decompresses to more than {format_bytes(limit)}, the limit for a file of its "
            "size. If it is a real table, save it as plain CSV."
        )


def check_shape(name: str, rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check that each row is on a line of its own, or use fewer columns."
        )
    if rows * columns > max_cells:
        raise InputError(
            f"{name} spans at least {rows:,} rows by {columns:,} columns, and the limit is "
            f"{max_cells:,} cells. Use fewer rows or columns."
        )


def long_cell(name: str, where: str) -> InputError:
    return InputError(
        f"{name} has a cell at {where} that is longer than the limit of {MAX_CELL_LENGTH:,} "
        "characters. Shorten it, or close its quote."
    )
