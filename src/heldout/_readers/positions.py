"""Names for the columns of a file without a header."""

from collections.abc import Sequence

from heldout._readers.grid import RawTable, empty_rows
from heldout._readers.options import Expected
from heldout._util.errors import InputError, listing
from heldout._util.text import count_of


def name_by_position(grid: RawTable, file: str, expected: Expected) -> None:
    """Empty columns at the end may be missing values, or only separators too many."""
    width = filled = len(grid.columns)
    while filled > 1 and empty_rows([grid.columns[filled - 1]]).all():
        filled -= 1
    if expected.layouts:
        grid.names = _only_layout(range(filled, width + 1), file, expected)
    else:
        grid.names = numbered(filled)
    del grid.columns[len(grid.names) :]
    if grid.names != numbered(len(grid.names)):
        grid.guesses.append(f"its columns as {listing(grid.names, most=4)}, by position")


def numbered(count: int) -> list[str]:
    return [f"column_{i + 1}" for i in range(count)]


def _only_layout(widths: range, file: str, expected: Expected) -> list[str]:
    """Layouts that put the features in the same places are as good as one."""
    fitting = [layout for layout in expected.layouts if len(layout) in widths]
    features = set(expected.layouts[-1])

    def places(layout: Sequence[str]) -> list[int]:
        return [i for i, name in enumerate(layout) if name in features]

    if fitting and all(places(layout) == places(fitting[0]) for layout in fitting):
        return list(fitting[0])
    found = f"{file} has no header, and its {count_of(widths[-1], 'column')}"
    if fitting:
        choices = " or ".join(f"({listing(layout, most=6)})" for layout in fitting[:2])
        raise InputError(f"{found} could be {choices}. Add a first line with their names.")
    counts = " or ".join(str(count) for count in sorted({len(x) for x in expected.layouts}))
    raise InputError(
        f"{found} cannot be matched by position, which takes {counts}. Add a first line with "
        f"their names, from {listing(expected.layouts[0], most=6)}."
    )
