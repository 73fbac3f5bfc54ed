"""Models whose X is a precomputed kernel or distance matrix, with a column for each row."""

from sklearn.utils import get_tags

from heldout._data.dataset import Dataset
from heldout._data.features import take_columns
from heldout._util.errors import InputError
from heldout._util.types import Array, Estimator


def is_pairwise(model: Estimator) -> bool:
    try:
        return bool(get_tags(model).input_tags.pairwise)
    except AttributeError:
        return False  # It has no scikit-learn tags.


def has_square_features(data: Dataset) -> bool:
    """Whether X had a column for each of its rows. Ask it of training rows."""
    return tuple(getattr(data.X, "shape", ())[1:]) == (data.source_size,)


def check_pairwise(name: str, data: Dataset, *, sets_rows_aside: bool) -> None:
    what = f"model {name!r} takes a precomputed kernel or distance matrix"
    if not has_square_features(data):
        raise InputError(
            f"{what}, so X needs one column for each of its {data.source_size:,} rows. "
            "Pass that square matrix, or let the model compute it from the features."
        )
    if sets_rows_aside:
        raise InputError(
            f"{what}, whose columns leave no rows to set aside. "
            "Give fit_params as a dict, which takes no validation set."
        )
    if len(data) < data.source_size:
        raise InputError(
            f"{what}, but some rows have no target. Remove those rows and their columns from X."
        )


def against(data: Dataset, rows: Array, train: Array) -> Dataset:
    """Some rows, with the columns of the training rows alone."""
    part = data.take(rows)
    return part.replace(X=take_columns(part.X, data.rows.position[train]))
