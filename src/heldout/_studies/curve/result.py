"""The result of `learning_curve`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from heldout._render.blocks import Block
from heldout._store.folder import Contents, StoredFolder
from heldout._studies.conditions.result import StudyResult, frame_of
from heldout._studies.curve.lines import Crossing, Point, Trend
from heldout._studies.curve.report import CurveText
from heldout._util.errors import InputError
from heldout._util.types import Array
from heldout.stats import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Subset:
    """One split of a size curve, in positions of the user's data."""

    train: Array
    # For each training row, the first point that holds it.
    entry: Array
    test: Array


@dataclass(frozen=True, eq=False, repr=False)
class LearningCurve(StudyResult):
    """Models measured at several points, on the same splits and with the same random draws."""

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

    def subsets(self, x: int) -> list[tuple[Array, Array]]:
        """Each split's training and test rows at size x, as scikit-learn's `cv` takes them."""
        if self.over != "size":
            raise InputError("only a curve over size has subsets. This one uses every row.")
        if x not in self._xs:
            raise InputError(f"the curve has no point at {x!r}. Its sizes are {self._xs}.")
        step = self._xs.index(x)
        return [(s.train[s.entry <= step], s.test.copy()) for s in self._subsets]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Every model's curve with its confidence bars."""
        from heldout._render.line_plot import Series, draw_learning_curves

        series = {}
        for model, points in self._by_model.items():
            numbers = [(p.value, p.low, p.high, p.training) for p in points]
            best = next((i for i, point in enumerate(points) if point.optimistic), None)
            value, low, high, training = np.array(numbers, dtype=float).T
            series[model] = Series(value, low, high, training, best)
        return draw_learning_curves(
            ax, self._xs, series, self.baseline.value, (self.x_label, self._axis_label)
        )

    @property
    def _by_model(self) -> dict[str, list[Point]]:
        found: dict[str, list[Point]] = {}
        for point in self.points:
            found.setdefault(point.model, []).append(point)
        return found

    @property
    def _xs(self) -> list[Any]:
        return [point.x for point in next(iter(self._by_model.values()))]

    def _blocks(self) -> Sequence[Block]:
        text = CurveText(self)
        return self._screen(text.verdict(), [text.table()], text.details())

    def _contents(self) -> Contents:
        columns = {
            name: [getattr(subset, name) for subset in self._subsets]
            for name in ("train", "entry", "test")
        }
        return Contents(tables={"subsets": pa.table(columns)} if self._subsets else {})

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        own = cls._fields_from(stored.manifest)
        for name, kind in (("points", Point), ("trends", Trend), ("crossings", Crossing)):
            own[name] = kind._all_from(own[name])
        own["baseline"] = Estimate(**own["baseline"])
        if stored.has("subsets.parquet"):
            splits = stored.table("subsets").to_pandas().to_numpy()
            own["_subsets"] = tuple(Subset(*row) for row in splits)
        return cls(**own)
