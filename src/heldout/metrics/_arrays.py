"""Plain arrays as the input of a metric."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from heldout._data.categories import ordered_levels, rating_levels, with_level_order
from heldout._data.columns import as_column, as_weights, is_missing, refuse_first
from heldout._data.indexes import check_index_order, indexes_of
from heldout._data.origin import Origin
from heldout._util.errors import InputError, warn
from heldout._util.types import Array
from heldout.metrics._raw_outputs import OutputKind, RawOutputs, is_table
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._validation import OutputValidator

ORIGIN = Origin(columns={"y": "truth"})


def as_sample(
    truth: Any,
    values: Any,
    kind: OutputKind,
    positive: object = None,
    weights: Any = None,
    *,
    task: str = "classification",
    symmetric: bool = False,
) -> Sample:
    """`symmetric` says that the metric is the same whichever class is positive."""
    labels = as_column(truth, "truth")
    if not len(labels):
        raise InputError("truth holds no rows. Pass at least one.")
    refuse_first(is_missing(labels), "truth is missing", "Remove the row.", ORIGIN, None)
    raw = RawOutputs.of(kind, kind, values, len(labels))
    check_index_order(indexes_of({"truth": truth, kind: values, "weights": weights}))
    validator = OutputValidator(ORIGIN, np.arange(len(labels)), single_metric=True)
    codes, classes = validator.truth(labels, [raw], task, positive)
    classes = with_level_order(classes, ordered_levels(truth))
    if not symmetric and len(raw.columns) == 1:
        validator.require_positive(classes)
    return Sample(codes, validator.outputs(raw, classes), classes, _weights(weights, len(labels)))


def _weights(weights: Any, length: int) -> Array | None:
    return None if weights is None else as_weights(as_column(weights, "weights", length), ORIGIN)


def as_ranking(
    truth: Any, scores: Any, positive: object, weights: Any
) -> tuple[Array, Array, Array | None]:
    """Which rows are positive, their scores and their weights. The usual input is not copied."""
    labels = as_column(truth, "truth")
    hits = _positive_rows(labels, positive)
    if hits is not None and not is_table(scores) and rating_levels(scores) is None:
        score = as_column(scores, "scores", len(labels))
        if score.dtype.kind in "biuf" and not np.isnan(score.min()):
            check_index_order(indexes_of({"truth": truth, "scores": scores, "weights": weights}))
            return hits, score, _weights(weights, len(labels))
    sample = as_sample(truth, scores, "scores", positive, weights)
    if sample.class_count > 2:
        raise InputError(
            f"this metric needs two classes, but truth has {sample.class_count}. "
            "Pass truth == label, and the scores of that class."
        )
    OutputValidator(ORIGIN, sample.truth).require_positive(sample.classes)
    return sample.truth == sample.positive, sample.score, sample.weights


def _positive_rows(labels: Array, positive: object) -> Array | None:
    """For a truth of two numbers, in a few cheap passes. None leaves it to the full checks."""
    if not len(labels) or labels.dtype.kind not in "biuf":
        return None
    wanted = 1 if positive is None else positive
    if not isinstance(wanted, int | float | np.number | np.bool_):
        return None
    if labels.dtype.kind == "b" and wanted == 1:
        return labels
    hits = np.asarray(labels == wanted)
    other, count = labels[hits.argmin()], np.count_nonzero(hits)
    if not count or not np.isfinite(other) or (positive is None and other not in (0, -1)):
        return None
    return hits if count + np.count_nonzero(labels == other) == len(labels) else None


def value_or_nan(name: str, function: Callable[..., float], *arguments: Any) -> float:
    try:
        return float(function(*arguments))
    except Undefined as reason:
        warn(f"{name} is undefined: {reason}.")
        return math.nan
