"""Finding heldout's own objects anywhere in a model, and putting others in their place."""

import io
import pickle
from collections.abc import Callable
from types import FunctionType
from typing import Any

from heldout._models.boosters.columns import BoosterColumns
from heldout._models.boosters.labels import CodedLabels
from heldout._models.tables.encoder import TableEncoder
from heldout._models.training_functions.estimator import TrainingFunction
from heldout._models.wrapper import Wrapper
from heldout._util.errors import HeldoutError

WRAPPERS: tuple[type[Wrapper], ...] = (
    BoosterColumns,
    CodedLabels,
    TrainingFunction,
    TableEncoder,
)


def is_own(value: Any) -> bool:
    """Whether it is a class or function of heldout's, or an instance of such a class."""
    code = value if isinstance(value, type | FunctionType) else type(value)
    return str(code.__module__).partition(".")[0] == "heldout"


def winner_or_same(value: Any) -> Any:
    """What a `Tuned` chose, or its estimator if it is not fitted."""
    # Importing the class would import the engine.
    if is_own(value) and type(value).__name__ == "Tuned":
        return getattr(value, "best_estimator_", value.estimator)
    return value


def cannot_leave(name: str) -> HeldoutError:
    return HeldoutError(f"it holds heldout's {name}; use scikit-learn's counterpart in its place")


def copy_replacing(model: Any, replace: Callable[[Any], Any]) -> tuple[Any, list[Any]]:
    """A deep copy in which `replace` has had each of heldout's objects, and the code in that copy.

    `replace` returns what is to stand there, or the object itself to have it copied as usual.
    Nothing is written anywhere: pickle serves here as the one way to visit every part of a model.
    """
    kept: list[Any] = []
    code: list[Any] = []
    positions: dict[int, tuple[int | None, Any]] = {}

    class Writer(pickle.Pickler):
        """Sets aside classes, functions and replacements, which are not copied."""

        def persistent_id(self, value: Any) -> int | None:
            is_code = isinstance(value, type | FunctionType)
            if not is_code and not is_own(value):
                return None
            if id(value) not in positions:
                stand_in, inner = value, [value]
                if not is_code:
                    if (other := replace(value)) is value:
                        positions[id(value)] = None, value
                        return None
                    stand_in, inner = copy_replacing(other, replace)
                positions[id(value)] = len(kept), value
                kept.append(stand_in)
                code.extend(inner)
            return positions[id(value)][0]

    class Reader(pickle.Unpickler):
        """Puts them back."""

        def persistent_load(self, position: int) -> Any:
            return kept[position]

    buffer = io.BytesIO()
    Writer(buffer, protocol=4).dump(model)
    buffer.seek(0)
    return Reader(buffer).load(), code
