"""The boosting libraries' models in the catalogue. Each grid has the simpler candidate first."""

from collections.abc import Callable
from typing import Any, Self

from heldout._models.boosters.registry import LIBRARIES
from heldout._util.types import Estimator

_Grid = dict[str, list[Any]]
_Settings = tuple[dict[str, Any], _Grid]

# With early stopping, the rounds are only a ceiling, which few tables reach.
CEILING = 2000
_MANY_ROWS = 10_000  # Enough for larger trees, and for faster learning.


class StoppedEarly(str):
    """A booster's name in the catalogue, with the `early_stopping` that the command line gave."""

    early_stopping: int

    @classmethod
    def of(cls, name: str, early_stopping: int) -> Self:
        stopped = cls(name)
        stopped.early_stopping = early_stopping
        return stopped


def _lightgbm(rows: int, sparse: bool) -> _Settings:
    leaf_size = min(max(rows // 20, 2), 20)
    params = {
        "n_estimators": 300,
        "learning_rate": 0.05,
        "min_child_samples": leaf_size,
        # At its default of 100, a small table's categories could never be split.
        "min_data_per_group": leaf_size,
        # It would otherwise choose the layout by a timing test.
        "force_col_wise": True,
    }
    return params, {"num_leaves": [4, 12, 31] if rows < _MANY_ROWS else [15, 31, 63]}


def _xgboost(rows: int, sparse: bool) -> _Settings:
    depths = [2, 4, 6] if rows < _MANY_ROWS else [4, 6, 8]
    return {"n_estimators": 200, "learning_rate": 0.1}, {"max_depth": depths}


def _catboost(rows: int, sparse: bool) -> _Settings:
    params = {
        "iterations": 400,
        "learning_rate": 0.075 if rows < _MANY_ROWS else 0.15,
        # Combinations of categories would take most of the time.
        "max_ctr_complexity": 1,
    }
    # It scores every column at every level of a tree, however few values that column has.
    return params | ({"rsm": 0.1} if sparse else {}), {"depth": [4, 6]}


_SETTINGS: dict[str, Callable[[int, bool], _Settings]] = {
    "lightgbm": _lightgbm,
    "xgboost": _xgboost,
    "catboost": _catboost,
}


def booster_recipe(
    name: str, *, classify: bool, rows: int, sparse: bool, stops_early: bool
) -> tuple[Estimator, _Grid]:
    library = LIBRARIES[name]
    params, grid = _SETTINGS[name](rows, sparse)
    params |= {key: values[0] for key, values in grid.items()}  # CatBoost lists only those set.
    if stops_early:
        params[library.rounds_names[0]] = CEILING
    return library.make(classify=classify, **params), grid
