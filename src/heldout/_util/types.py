"""Type aliases shared by every layer."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Json: TypeAlias = dict[str, Any]
Task: TypeAlias = Literal["binary", "multiclass", "regression"]
# Anything that follows scikit-learn's conventions. There is no base class to name.
Estimator: TypeAlias = Any
# Hyperparameters by name.
Params: TypeAlias = Mapping[str, Any]
