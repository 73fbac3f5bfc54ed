"""What tables of scores often hold besides numbers, and what would mislead if it went unseen."""

import re
from collections.abc import Sequence

import numpy as np

from heldout._data.schema import match_name
from heldout._readers.table import Table
from heldout._util.errors import InputError

_MEAN = re.compile(r"(overall |grand )?(mean|average|avg\.?|overall|all|totals?):?", re.IGNORECASE)
_ROUNDING = 0.005  # A mean may be shown with two decimals, or as a whole percentage.


def refuse_means(table: Table, names: Sequence[str]) -> None:
    """A last row that is called a mean, and is one, would pass for an item."""
    is_called_so = any(
        _MEAN.fullmatch(str(cell)) and (table.frame[name] == cell).sum() == 1
        for name, cell in table.frame.iloc[-1].items()
    )
    if len(table.frame) <= 2 or not is_called_so:
        return
    found = {match_name(name, list(table.frame)) for name in names}
    scores = table.frame[[name for name in table.frame if name in found]].select_dtypes("number")
    means, shown = scores.iloc[:-1].mean(), scores.iloc[-1]
    if len(means) and np.allclose(shown, means, rtol=_ROUNDING, atol=_ROUNDING):
        where = f"{table.locate(len(table.frame) - 1)} of {table.name}"
        raise InputError(f"{where} is a row of means, not an item. Remove it.")
