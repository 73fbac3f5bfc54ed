"""A cost matrix from a file."""

from os import PathLike

import pandas as pd

from heldout._core.errors import InputError
from heldout._readers.options import Expected
from heldout._readers.table import ReadOptions, read_table


def read_cost_matrix(path: str | PathLike[str]) -> pd.DataFrame:
    """The header names the called classes, and the first column the true ones."""
    table = read_table(path, ReadOptions(header=True), kinds=Expected(labelled_rows=True))
    frame = table.frame
    if frame.shape[1] != len(frame) + 1:
        raise InputError(
            f"{path} is no cost matrix. It needs a header of called classes, and a row for each "
            "true class that starts with its name."
        )
    table.require(frame.columns[1:])
    return frame.set_index(frame.columns[0])
