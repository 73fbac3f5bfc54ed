"""One model's outputs as a user hands them over, and the checks of their numbers."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from heldout._data.categories import Levels, level_ranks, rating_levels
from heldout._data.classes import label_text
from heldout._data.columns import as_column, as_numbers, refuse_first
from heldout._data.origin import Origin
from heldout._util.errors import InputError, listing
from heldout._util.types import Array

OutputKind: TypeAlias = Literal["scores", "predictions", "probabilities"]
# Arithmetic in float32 can leave a probability this far outside 0 to 1.
_OVERSHOOT = 1e-6
# A float32 holds seven digits, so it cannot show rounding to more than six decimals.
_FLOAT32_ERROR, _MAX_DECIMALS = 1e-7, 6
# A row of probabilities may be this far from a sum of 1 even where its digits show no rounding.
_SUM_TOLERANCE = 0.0201
# As floats, different whole numbers of this size would tie.
_MAX_EXACT_INTEGER = 2**53


@dataclass(frozen=True, eq=False)
class RawOutputs:
    """One model's scores, probabilities or predictions, before they are checked."""

    kind: OutputKind
    # What messages call it, such as "column 'glm'".
    name: str
    # One column, or one for each class.
    columns: tuple[Array, ...]
    # The names of several columns, where they have any.
    labels: tuple[str, ...] | None = None
    # The ordered categories whose ranks are the scores.
    levels: Levels | None = None

    @classmethod
    def of(cls, kind: OutputKind, name: str, values: Any, length: int) -> "RawOutputs":
        if kind == "predictions" or not is_table(values):
            column = as_column(values, name, length)
            if kind == "scores" and (levels := rating_levels(values)):
                return cls(kind, name, (level_ranks(column, levels),), levels=levels)
            return cls(kind, name, (column,))
        if hasattr(values, "columns"):
            keys = list(values.columns)
            columns = tuple(as_column(values[key], f"column {key!r}", length) for key in keys)
            return cls(kind, name, columns, tuple(map(label_text, keys)))
        return cls(kind, name, tuple(as_column(c, name, length) for c in np.asarray(values).T))

    def take(self, rows: Array) -> "RawOutputs":
        return replace(self, columns=tuple(column[rows] for column in self.columns))

    def numbers(self, origin: Origin, position: Array | None) -> Array:
        """The values as numbers, never flipped, rescaled or rounded."""
        try:
            parts = [
                _complete_numbers(column, self._column_name(i), origin, position)
                for i, column in enumerate(self.columns)
            ]
        except InputError as error:
            first = self.columns[0][0]
            if self.kind != "scores" or not (isinstance(first, str) and first[:1].isalpha()):
                raise
            hint = "Ratings need an order: number them, or make them an ordered categorical."
            raise InputError(f"{error} {hint}") from None
        numbers = parts[0] if len(parts) == 1 else np.column_stack(parts)
        if self.kind != "probabilities" or 0 <= numbers.min() <= numbers.max() <= 1:
            return numbers
        clipped = np.clip(numbers, 0, 1)
        return np.where(np.abs(numbers - clipped) <= _OVERSHOOT, clipped, numbers)

    def are_probabilities(self, numbers: Array, origin: Origin, position: Array | None) -> bool:
        """Refuses what is meant as probabilities and is not."""
        if self.levels is not None:
            return False
        outside = ((numbers < 0) | (numbers > 1)).reshape(len(numbers), -1)
        if outside.any():
            if self.kind != "probabilities":
                return False
            wrong = np.asarray(outside.any(axis=1))
            name = self._column_name(int(outside[wrong.argmax()].argmax()))
            fix = "A probability lies between 0 and 1."
            refuse_first(wrong, f"{name} is not a probability", fix, origin, position)
        if numbers.ndim == 2:
            wrong = _wrong_sums(numbers)
            total = numbers[wrong.argmax()].sum()
            name = self.name if self.labels is None else f"columns {listing(self.labels)}"
            what = f"the probabilities in {name} add up to {total:.4g}, not 1,"
            fix = "Give one model's probabilities, with one column for each class."
            refuse_first(wrong, what, fix, origin, position)
        return True

    def _column_name(self, index: int) -> str:
        if self.labels is not None:
            return f"column {self.labels[index]!r}"
        return self.name if len(self.columns) == 1 else f"column {index} of {self.name}"


def is_table(values: Any) -> bool:
    """Whether it has several columns."""
    try:
        shape = np.shape(values)
    except ValueError:
        return False
    return len(shape) == 2 and shape[1] > 1


def _complete_numbers(column: Array, name: str, origin: Origin, position: Array | None) -> Array:
    numbers = as_numbers(column, name, origin, position)
    if column.dtype.kind in "iu" and np.abs(numbers).max() >= _MAX_EXACT_INTEGER:
        return column
    # The minimum is NaN if any value is, and finding it allocates nothing.
    if np.isnan(numbers.min()):
        fix = "Give every row a value, or remove the row."
        refuse_first(np.isnan(numbers), f"{name} is missing", fix, origin, position)
    return numbers


def decimals_of(probabilities: Array) -> int | None:
    """The fewest decimals that write them all, if those are few."""
    for decimals in range(_MAX_DECIMALS + 1):
        # The first rows rule out most counts at little cost.
        if all(_are_rounded(part, 10.0**-decimals) for part in (probabilities[:50], probabilities)):
            return decimals
    return None


def _wrong_sums(probabilities: Array) -> Array:
    """Which rows are further from a sum of 1 than rounding can explain."""
    excess = probabilities.sum(axis=1) - 1
    wrong = np.abs(excess) > _SUM_TOLERANCE
    if not wrong.any():
        return np.asarray(wrong)
    half_step = np.broadcast_to(_steps(probabilities) / 2, probabilities.shape)
    # A 0 may have been rounded down, but not up. Halves are never all rounded down.
    above, below = (half_step * (probabilities > 0)).sum(axis=1), half_step.sum(axis=1)
    return np.asarray(wrong & ((excess > above + _OVERSHOOT) | (-excess > below - _OVERSHOOT)))


def _steps(probabilities: Array) -> Array | float:
    """The unit of the last digit, of a fixed number of decimals or of two significant digits."""
    if (decimals := decimals_of(probabilities)) == 0:
        return 0.0
    magnitudes = np.floor(np.log10(np.where(probabilities > 0, probabilities, 1)) + _OVERSHOOT)
    significant = np.where(probabilities % 1 > 0, 10.0 ** (magnitudes - 1), 0)
    fixed = 0.0 if decimals is None else 10.0**-decimals
    # Three significant digits move a sum by less than the tolerance.
    return np.maximum(significant, fixed) if _are_rounded(probabilities, significant) else fixed


def _are_rounded(values: Array, step: Array | float) -> bool:
    nearest = np.round(values / np.where(step, step, 1)) * np.where(step, step, 1)
    return bool(np.all(np.abs(values - nearest) <= _FLOAT32_ERROR * values))
