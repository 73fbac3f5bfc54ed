"""Columns that say nearly the same, so that a model can lean on either."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from heldout._checks.evidence.columns import Feature, as_table, read_columns
from heldout._data.dataset import Dataset
from heldout._util.types import Array

MIN_CORRELATION = 0.9
# Enough rows to tell so strong a correlation, and too few for chance to be ruled out.
_MAX_ROWS, _MIN_ROWS = 2_000, 20
# A category of fewer rows, as in a column of names, would determine any other column.
_MIN_CATEGORY_ROWS, _MAX_CATEGORIES = 5, 50
_MAX_VECTORS = 3_000


def correlated_columns(data: Dataset, seed: int) -> tuple[tuple[str, ...], ...]:
    """Sets of columns in which each is strongly correlated with some other.

    One formula gives Spearman's correlation of two numbers, the correlation ratio of a number's
    ranks and a category, and Cramér's V of two categories.
    """
    if len(data) < _MIN_ROWS or len(getattr(data.X, "shape", ())) != 2 or sparse.issparse(data.X):
        return ()
    some = data.take(np.random.default_rng(seed).permutation(len(data))[:_MAX_ROWS])
    columns = read_columns(pd.DataFrame(as_table(some.X)), some.rows)
    most = min(_MAX_CATEGORIES, max(_MAX_VECTORS // len(columns), 2))
    bases = {one.name: basis for one in columns if len(basis := _basis(one, most))}
    if len(bases) < 2:
        return ()
    sizes, vectors = (
        np.array([len(basis) for basis in bases.values()]),
        np.vstack([*bases.values()]),
    )
    starts = np.cumsum(sizes) - sizes
    shared = np.add.reduceat(np.add.reduceat((vectors @ vectors.T) ** 2, starts), starts, axis=1)
    by_chance = np.outer(sizes, sizes) / (len(some) - 1)
    strong = shared - by_chance >= MIN_CORRELATION**2 * (np.minimum.outer(sizes, sizes) - by_chance)
    count, label = connected_components(strong, directed=False)
    names = np.array(list(bases), dtype=object)
    sets = (tuple(names[label == i].tolist()) for i in range(count))
    return tuple(one for one in sets if len(one) > 1)


def _basis(column: Feature, most: int) -> Array:
    """Orthonormal, centred vectors that span the column; none if it hardly varies."""
    values = column.values
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    sizes = np.bincount(codes)
    if len(values) - sizes.max() < _MIN_CATEGORY_ROWS:
        return np.empty((0, len(values)))
    if column.kind == "text":
        common = np.argsort(-sizes, kind="stable")[:most]
        common = common[sizes[common] >= _MIN_CATEGORY_ROWS][: len(sizes) - 1]
        vectors = (codes == common[:, None]).astype(float)
    else:
        ranks = pd.Series(values).rank()
        vectors = ranks.fillna(ranks.mean()).to_numpy()[None]
    vectors = vectors[np.ptp(vectors, axis=1) > 0]
    return np.asarray(np.linalg.qr((vectors - vectors.mean(axis=1, keepdims=True)).T)[0].T)
