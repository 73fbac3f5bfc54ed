"""grid-edge: a best hyperparameter value at the end of its grid, with scores still rising."""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from heldout._checks.context import PostFitContext
from heldout._checks.finding import Finding
from heldout._util.types import Array

MIN_WINS, MIN_GAIN = 0.6, 0.01  # An end that wins fewer folds, or by less of its score, is noise.
MIN_VALUES = 3  # In a smaller grid every value is at an end.
_FROM_2 = ("min_samples_split", "max_leaf_nodes", "num_leaves", "n_bins", "n_knots")
_UP_TO_1 = ("ratio", "subsample", "colsample", "fraction", "max_features", "max_samples", "shrink")


def check(post_fit: PostFitContext) -> Iterator[Finding]:
    for model, candidates in post_fit.candidates.items():
        pairs = zip(post_fit.winners[model], post_fit.inner_scores[model], strict=True)
        folds = [(winner, scores) for winner, scores in pairs if len(scores) == len(candidates)]
        if not folds or model in post_fit.from_catalogue:
            continue
        winners = np.array([winner for winner, _ in folds])
        scores = np.array([scores for _, scores in folds], dtype=float)
        for name in dict.fromkeys(name for params in candidates for name in params):
            yield from _check_hyperparameter(model, name, candidates, winners, scores)


def _check_hyperparameter(
    model: str, name: str, candidates: Sequence[Mapping[str, Any]], winners: Array, scores: Array
) -> Iterator[Finding]:
    given = [params[name] for params in candidates if name in params]
    grid = sorted({value for value in given if _is_number(value)})
    if len(grid) < MIN_VALUES:
        return
    values = np.array([p[name] if _is_number(p.get(name)) else np.nan for p in candidates], float)
    best = scores[np.arange(len(winners)), winners]
    # Distances from the winner serve whichever way the tuning metric points.
    behind = np.nan_to_num(np.abs(scores - best[:, None]), nan=np.inf)
    for edge, inner, end in ((grid[0], grid[1], "smallest"), (grid[-1], grid[-2], "largest")):
        wins = int(np.count_nonzero(values[winners] == edge))
        if wins < MIN_WINS * len(winners) or _is_limit(name, edge, end, given):
            continue
        gains = behind[:, values == inner].min(axis=1) - behind[:, values == edge].min(axis=1)
        gain = float(np.median(gains))
        if math.isfinite(gain) and gain > MIN_GAIN * np.median(np.abs(best)):
            yield Finding(
                "grid-edge",
                "note",
                f"{model} chose {name}={edge:g}, the {end} value of its grid, in {wins} of "
                f"{len(winners)} folds, and the score was still improving there. Extend the "
                f"grid {'below' if end == 'smallest' else 'above'} it.",
                evidence={"model": model, "parameter": name, "value": edge, "gain": gain},
            )


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_limit(name: str, edge: float, end: str, given: Sequence[Any]) -> bool:
    """Whether nothing lies beyond this end, or the grid already holds what does."""
    if name.endswith(("random_state", "seed")):
        return True
    if end == "largest":
        whole = edge == 1 and any(word in name for word in _UP_TO_1)
        return whole or math.isinf(edge) or any(value is None for value in given)
    counts = all(isinstance(value, Integral) for value in given if _is_number(value))
    # A grid of C = 1, 10, 100 is written in whole numbers, but goes on below 1.
    penalty = name.rsplit("__", 1)[-1] in ("C", "alpha", "gamma", "reg_lambda", "reg_alpha")
    least = 2 if name.endswith(_FROM_2) else 1
    return edge == 0 or (counts and not penalty and edge <= least)
