"""Type aliases shared by every layer."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    # matplotlib loads only when a plot is drawn.
    Axes = Any

Array: TypeAlias = NDArray[Any]
Json: TypeAlias = dict[str, Any]
Task: TypeAlias = Literal["binary", "multiclass", "regression"]
# Anything that follows scikit-learn's conventions. There is no base class to name.
Estimator: TypeAlias = Any
# Hyperparameters by name.
Params: TypeAlias = Mapping[str, Any]
