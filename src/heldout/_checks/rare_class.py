"""A class with too few rows for the plan."""

from collections.abc import Iterator

import numpy as np

from heldout._checks.context import Context
from heldout._core.finding import Finding
from heldout._core.text import count_of

FEW_ROWS = 10


def check(context: Context) -> Iterator[Finding]:
    rows = context.data._rows
    if rows.classes is None:
        return
    sizes = np.bincount(rows.truth)
    if sizes.min() < FEW_ROWS:
        name = rows.classes.names[int(sizes.argmin())]
        yield Finding(
            "rare-class",
            "warning",
            f"The class {name!r} has {count_of(int(sizes.min()), 'row')}, too few to learn it and "
            "to test it. Collect more, or merge it with another.",
        )
