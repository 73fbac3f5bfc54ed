"""The prediction intervals that a model carries: a small table by level and by prediction."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from heldout._util.errors import InputError, warn
from heldout._util.text import count_of, format_level, format_number
from heldout._util.types import Array, Json

# Relative. A bound that should equal a common value of the target must not miss it by rounding.
_ROUNDING, _SINGLE_PRECISION = 1e-12, 1e-6
# That of the prediction itself is far less, as it may dwarf its errors.
_LAST_DIGITS = 2 * float(np.finfo(np.float64).eps)


def rows_needed(level: float) -> int:
    """A new error lies between the extremes of n others with the chance (n - 1) / (n + 1)."""
    return math.ceil((1 + level) / (1 - level) * (1 - 1e-9))


def highest_level(rows: int) -> float:
    return (rows - 1) / (rows + 1)


@dataclass(frozen=True, eq=False)
class IntervalTable:
    """What to add to a prediction. `low` and `high` have a row a level, and a column a knot."""

    levels: Array
    knots: Array
    low: Array
    high: Array
    # Values that the target is taken never to pass. They may be infinite.
    limits: tuple[float, float]
    # The effective number of distinct rows that set it.
    rows: int
    # The lowest and the highest of their predictions.
    span: tuple[float, float]

    def shortage(self, level: float) -> str | None:
        """Why the rows are too few for this level, if they are."""
        if self.rows >= (needed := rows_needed(level)):
            return None
        return (
            f"{format_level(level)} prediction intervals need at least {needed:,} held-out rows, "
            f"and the errors that set them count as {count_of(self.rows, 'row')}"
        )

    def require(self, level: float) -> None:
        if (reason := self.shortage(level)) is None:
            return
        scale = 10 ** max(len(str(self.rows)) - 1, 2)
        most = math.floor(highest_level(self.rows) * scale + 1e-9) / scale
        lower = f"Ask for a level of at most {most:.10g}, or test" if most > 0 else "Test"
        raise InputError(
            f"{reason}. {lower} more rows. Repeats add none, and unequal weights count as fewer."
        )

    def around(self, prediction: Array, level: float) -> Array:
        """(low, high) for each prediction. Beyond the knots, the nearest one's distances hold."""
        self.require(level)
        # On this scale the quantiles of an exponential tail lie on a line.
        place = np.interp(-math.log1p(-level), -np.log1p(-self.levels), range(len(self.levels)))
        below, above = math.floor(place), math.ceil(place)
        centre = np.clip(np.asarray(prediction, dtype=np.float64), *self.limits)
        bounds = []
        for table, outwards, limit in zip((self.low, self.high), (-1, 1), self.limits, strict=True):
            offsets = table[below] + (place - below) * (table[above] - table[below])
            slack = _ROUNDING * np.interp(centre, self.knots, np.abs(offsets))
            slack += _LAST_DIGITS * np.abs(centre)
            bound = centre + np.interp(centre, self.knots, offsets) + outwards * slack
            # A bound that reaches a limit at the nearest knots stays on it.
            reaches = outwards * offsets >= outwards * (limit - self.knots)
            bounds.append(np.where(np.interp(centre, self.knots, reaches) == 1, limit, bound))
        return np.asarray(np.clip(np.column_stack(bounds), *self.limits))

    def for_new_rows(self, prediction: Array, level: float) -> Array:
        """As `around`, with a warning where no held-out error comes from a similar prediction."""
        bounds, (least, most) = self.around(prediction, level), self.span
        # A constant model's predictions span nothing, so the errors' own spread counts too.
        margin = (most - least + float(np.max(self.high[-1] - self.low[-1]))) / 2
        margin += _SINGLE_PRECISION * max(abs(least), abs(most))
        if far := np.count_nonzero((prediction < least - margin) | (prediction > most + margin)):
            warn(
                f"The prediction for {count_of(int(far), 'row')} lies far beyond the held-out ones "
                f"({format_number(least)} to {format_number(most)}). Nothing shows how large "
                "errors are there, so do not rely on those intervals."
            )
        return bounds

    def to_json(self) -> Json:
        arrays = {name: getattr(self, name).tolist() for name in ("levels", "knots", "low", "high")}
        limits = [limit if math.isfinite(limit) else None for limit in self.limits]
        return arrays | {"limits": limits, "rows": self.rows, "span": list(self.span)}

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        levels, knots, low, high = (np.array(stored[k]) for k in ("levels", "knots", "low", "high"))
        least, most = stored["limits"]
        limits = (-math.inf if least is None else least, math.inf if most is None else most)
        return cls(levels, knots, low, high, limits, stored["rows"], tuple(stored["span"]))
