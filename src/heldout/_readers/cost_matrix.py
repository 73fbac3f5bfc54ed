"""A cost matrix from a file."""

from os import PathLike

import pandas as pd

from heldout._readers.options import Expected
from heldout._readers.table import ReadOptions, read_table
from heldout._util.errors import InputError


def read_cost_matrix(path: str | PathLike[str]) -> pd.DataFrame:
    """The header names the predicted classes, and the first column the true ones."""
    table = read_table(path, ReadOptions(header=True), kinds=Expected(labelled_rows=True))
    frame = table.frame
    words = frame.iloc[:, 1:].select_dtypes(exclude="number")
    if frame.shape[1] != len(frame) + 1 or words.isin(list(frame.columns)).all().any():
        raise InputError(
            f"{path} is no cost matrix. It needs a header of predicted classes, and a row for "
            "each true class that starts with its name."
        )
    table.require(frame.columns[1:])
    return frame.set_index(frame.columns[0])
