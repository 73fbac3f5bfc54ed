"""The stand-in that takes a part's place while its meta-estimator is fitted."""

import copy
from collections.abc import Callable, Iterable
from typing import Any, Self

from sklearn import clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from heldout._util.types import Estimator, Params

# In the memo of a deep copy, this makes each carrier give way to the part that it holds.
_UNWRAP = "unwrap"


def _part_has(method: str) -> Callable[["Carrier"], bool]:
    return lambda self: hasattr(self.part, method)


class Carrier:
    """Behaves as its part does, but fits and scores it through `call`, which adds the metadata.

    Meta-estimators differ in what they hand on, and clone their parts out of reach. A clone of a
    carrier keeps its `call`, so every copy of the part is fitted on the metadata of its own rows.
    """

    def __init__(self, part: Estimator, call: Callable[..., Any], routing: Any) -> None:
        self.part, self._call = part, call
        # By this name, since the scorers of scikit-learn 1.6 read it directly.
        self._metadata_request = routing

    def fit(self, X: Any, y: Any = None, **arguments: Any) -> Self:
        self._call(self.part, "fit", X, y, arguments)
        return self

    @available_if(_part_has("fit_transform"))  # type: ignore[untyped-decorator]
    def fit_transform(self, X: Any, y: Any = None, **arguments: Any) -> Any:
        return self._call(self.part, "fit_transform", X, y, arguments)

    @available_if(_part_has("fit_resample"))  # type: ignore[untyped-decorator]
    def fit_resample(self, X: Any, y: Any, **arguments: Any) -> Any:
        return self._call(self.part, "fit_resample", X, y, arguments)

    @available_if(_part_has("score"))  # type: ignore[untyped-decorator]
    def score(self, X: Any, y: Any = None, **arguments: Any) -> Any:
        return self._call(self.part, "score", X, y, arguments)

    def set_params(self, **params: Any) -> Self:
        self.part.set_params(**params)
        return self

    def get_metadata_routing(self) -> Any:
        return self._metadata_request

    def __getattr__(self, name: str) -> Any:
        # Unpickling asks before there is a part.
        if name == "part" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.part, name)

    def __getitem__(self, key: Any) -> Any:
        return self.part[key]

    def __repr__(self) -> str:
        return repr(self.part)

    def __sklearn_clone__(self) -> "Carrier":
        return Carrier(clone(self.part), self._call, self._metadata_request)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.part)

    def __sklearn_is_fitted__(self) -> bool:
        check_is_fitted(self.part)
        return True

    def __deepcopy__(self, memo: dict[Any, Any]) -> Any:
        if _UNWRAP in memo:
            return self.part
        return Carrier(copy.deepcopy(self.part, memo), self._call, self._metadata_request)


def bare(model: Any) -> Estimator:
    return model.part if isinstance(model, Carrier) else model


def without_carriers(state: Params, swaps: Iterable[tuple[Any, Any]]) -> Params:
    """A fitted model's attributes with each part in its carrier's place, wherever it was put.

    Each of `swaps` is an object and what takes its place; itself, to spare it the copy.
    """
    memo: dict[Any, Any] = {id(old): new for old, new in swaps}
    memo[_UNWRAP] = True
    return copy.deepcopy(state, memo)
