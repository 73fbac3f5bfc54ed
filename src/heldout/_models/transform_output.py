"""Keeping a model apart from scikit-learn's global `transform_output` setting."""

from typing import Any

from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from heldout._models.boosters.registry import replace_parts
from heldout._util.types import Estimator


def pin_output(model: Estimator, output: str | None = None) -> Estimator:
    """Where the setting is on, give it, or else `output`, to each transformer that has none.

    A model that was fitted on frames then gets them in a program without the setting too.
    """
    if (setting := get_config()["transform_output"]) == "default":
        return model

    def pin(part: Any) -> Any:
        if not isinstance(part, type | Pipeline | FrozenEstimator) and hasattr(part, "set_output"):
            # `set_output` would also overrule the choices of the transformers within this one.
            own = vars(part).setdefault("_sklearn_output_config", {})
            own.setdefault("transform", output or setting)
        return part

    return replace_parts(model, pin)
