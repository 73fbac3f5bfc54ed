"""A search proposes candidates, and is told their scores. A grid is the case of one batch."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.utils.random import sample_without_replacement

from heldout._engine.job import identity
from heldout._models.parameter_names import check_parameters
from heldout._tuning.optuna_search import is_optuna_space, optuna_search
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError
from heldout._util.types import Estimator, Params


class Search(Protocol):
    """A way to choose hyperparameters. It holds no state, so each fold searches afresh."""

    @property
    def size(self) -> int:
        """How many candidates one search proposes."""

    def propose(self, seed: int) -> Generator[tuple[Params, ...], Sequence[float], None]:
        """Yield batches of candidates, and be sent each batch's inner scores.

        A larger score is better, whatever the metric. A candidate that failed has NaN.
        """

    def restricted(self, keep: Callable[[Params], Params]) -> "Search":
        """The same search over the part of each candidate that `keep` leaves."""

    def describe(self) -> str:
        """What it tries, for the methods paragraph: "20 candidates", say."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Candidates that are all known beforehand."""

    candidates: tuple[Params, ...] = ({},)

    @property
    def size(self) -> int:
        return len(self.candidates)

    def propose(self, seed: int) -> Generator[tuple[Params, ...], Sequence[float], None]:
        yield self.candidates

    def restricted(self, keep: Callable[[Params], Params]) -> "Grid":
        distinct: dict[object, Params] = {}
        for kept in map(keep, self.candidates):
            distinct.setdefault(tuple((k, identity(v)) for k, v in kept.items()), kept)
        return Grid(tuple(distinct.values()))

    def describe(self) -> str:
        return f"{self.size:,} candidates"


def make_search(estimator: Estimator, grid: Any, n_candidates: int | None, seed: int) -> Search:
    """The whole grid, or a random sample of it, in `ParameterGrid` order; or Optuna's search."""
    if n_candidates is not None:
        n_candidates = whole_number(n_candidates, "n_candidates", least=1)
    if is_optuna_space(grid):
        search = optuna_search(grid, n_candidates)
        check_parameters(estimator, next(search.propose(seed)))
        return search
    grids = [grid] if isinstance(grid, Mapping) else grid
    if not isinstance(grids, list | tuple) or not all(isinstance(g, Mapping) for g in grids):
        raise InputError(
            "a grid is a dict from hyperparameters to lists of values, a list of such dicts, or a "
            "function of an Optuna trial."
        )
    grids = [{name: _values(name, values) for name, values in g.items()} for g in grids] or [{}]
    if any(hasattr(values, "rvs") for g in grids for values in g.values()):
        if n_candidates is None:
            raise InputError("a grid that holds a distribution needs n_candidates, such as 20.")
        candidates = list(ParameterSampler(grids, n_candidates, random_state=seed))
    else:
        full = ParameterGrid(grids)
        if n_candidates is None or n_candidates >= len(full):
            candidates = list(full)
        else:
            drawn = sample_without_replacement(len(full), n_candidates, random_state=seed)
            candidates = [full[int(index)] for index in np.sort(drawn)]
    check_parameters(estimator, candidates)
    return Grid(tuple(candidates))


def _values(name: str, values: Any) -> Any:
    if hasattr(values, "rvs"):
        return values
    listed = isinstance(values, Iterable) and not isinstance(values, str | Mapping | set)
    if not listed or hasattr(values, "fit") or not len(values := list(values)):
        raise InputError(f"the grid's {name!r} needs a list with at least one value.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]
