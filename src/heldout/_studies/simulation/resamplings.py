"""Which holdouts and folds a simulation runs, those of a sweep among them."""

from collections.abc import Iterable
from typing import Any

from heldout._data.dataset import Dataset
from heldout._plans.defaults import outer_plan
from heldout._plans.holdout import holdout
from heldout._plans.kfold import kfold
from heldout._plans.stratification import count_units
from heldout._studies.simulation.replicate import Resampling
from heldout._util.errors import InputError, suggest

_DEFAULT_POINTS: dict[str, tuple[float, ...]] = {
    "test_size": (0.1, 0.2, 0.4, 0.5, 0.7),
    "folds": (2, 3, 5, 10, 20),
}


def settle_sweep(over: str | None, at: Any, data: Dataset) -> tuple[str | None, tuple[Any, ...]]:
    """What is swept, and at which points."""
    if over is None:
        if at is not None:
            raise InputError("there are points but nothing to sweep. Sweep test_size or folds.")
        return None, ()
    name = str(over).replace("-", "_")
    if name not in _DEFAULT_POINTS:
        raise InputError(f"{over!r} cannot be swept. {suggest(name, _DEFAULT_POINTS)}")
    if at is None:
        return name, tuple(x for x in _DEFAULT_POINTS[name] if x <= count_units(data.rows))
    points = list(at) if isinstance(at, Iterable) and not isinstance(at, str) else [at]
    if not points:
        raise InputError(f"a sweep needs points, such as {list(_DEFAULT_POINTS[name])}.")
    for x in points:
        (holdout if name == "test_size" else kfold)(x)
    return name, tuple(sorted({(float if name == "test_size" else int)(x) for x in points}))


def list_resamplings(
    data: Dataset, test_sizes: Iterable[float], fold_counts: Iterable[int]
) -> list[Resampling]:
    """Each once, though the main setting may also be a point of the sweep."""
    plans = {("holdout", float(share)): holdout(share) for share in test_sizes}
    plans |= {(name, k): kfold(k) for k in fold_counts for name in ("kfold", "nested")}
    return [Resampling(name, x, outer_plan(plan, data)) for (name, x), plan in plans.items()]
