"""The fields and tables of a learning curve."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import pandas as pd
import pyarrow as pa

from heldout._render.result import fields_from_json
from heldout._results.base import StudyResult
from heldout._store.folder import Contents, StoredFolder
from heldout._studies.conditions.result import SharedFields, TableRow, frame_of
from heldout._util.errors import InputError
from heldout._util.types import Array
from heldout.stats import Estimate


@dataclass(frozen=True)
class Point(TableRow):
    """One model at one x. A point that could not be fitted has no value, and a `reason`.

    `difference` is this point minus the model's reference point, paired row by row: the largest
    size, the least corruption, or a parameter's best value.
    """

    model: str
    x: Any
    value: float | None
    low: float | None
    high: float | None
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    # On a parameter curve: the metric on the training rows, and the mark of the best point.
    training: float | None = None
    optimistic: bool = False
    reason: str | None = None


@dataclass(frozen=True)
class Trend(TableRow):
    """The paired change from x = `start` to x = `end`, where the curve ends."""

    model: str
    start: Any
    end: Any
    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None
    # "improving", "worsening", or "unclear" when the data cannot tell.
    direction: str


@dataclass(frozen=True)
class Crossing(TableRow):
    """`overtaking` is behind `overtaken` at x = `start`, and ahead at x = `end`."""

    overtaking: str
    overtaken: str
    start: Any
    end: Any
    # Each model is significantly ahead somewhere on its own side of the crossing.
    clear: bool


@dataclass(frozen=True, eq=False)
class Subset:
    """One split of a size curve, in positions of the user's data."""

    train: Array
    # For each training row, the first point that holds it.
    entry: Array
    test: Array


@dataclass(frozen=True, eq=False, repr=False)
class CurveResult(SharedFields, StudyResult):
    """The fields and tables of a `LearningCurve`."""

    # "size", "noise", "missing" or "parameter"; and what x is, in words.
    over: str
    x_label: str
    points: tuple[Point, ...]
    trends: tuple[Trend, ...]
    crossings: tuple[Crossing, ...]
    baseline: Estimate
    _subsets: tuple[Subset, ...] = ()
    _kind: ClassVar[str] = "curve"

    def to_frame(self) -> pd.DataFrame:
        """A row for each model at each point."""
        return frame_of(self.points, Point)

    summary = to_frame

    def subsets(self, x: int) -> list[tuple[Array, Array]]:
        """Each split's training and test rows at size x, as scikit-learn's `cv` takes them."""
        if self.over != "size":
            raise InputError("only a curve over size has subsets. This one uses every row.")
        if x not in self._xs:
            raise InputError(f"the curve has no point at {x!r}. Its sizes are {self._xs}.")
        step = self._xs.index(x)
        return [(s.train[s.entry <= step], s.test.copy()) for s in self._subsets]

    @property
    def _by_model(self) -> dict[str, list[Point]]:
        found: dict[str, list[Point]] = {}
        for point in self.points:
            found.setdefault(point.model, []).append(point)
        return found

    @property
    def _xs(self) -> list[Any]:
        return [point.x for point in next(iter(self._by_model.values()))]

    def _contents(self) -> Contents:
        columns = {
            name: [getattr(subset, name) for subset in self._subsets]
            for name in ("train", "entry", "test")
        }
        return Contents(tables={"subsets": pa.table(columns)} if self._subsets else {})

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        own = fields_from_json(cls, stored.manifest)
        if stored.has("subsets.parquet"):
            splits = stored.table("subsets").to_pandas().to_numpy()
            own["_subsets"] = tuple(Subset(*row) for row in splits)
        return cls(**own)
