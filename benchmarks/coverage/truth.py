"""The metrics written afresh, so that the truth owes nothing to the code under test."""

import numpy as np

NEED_PROBABILITIES = ("auc", "average_precision", "log_loss", "brier")


def true_value(metric, y, output, weights=None, costs=None):
    """`output` is a column for each class where the metric needs them, else the predictions."""
    weights = np.ones(len(y)) if weights is None else weights
    if metric in NEED_PROBABILITIES:
        return float(_of_probabilities(metric, y, output, weights))
    if metric in ("mse", "rmse", "mae", "r2"):
        errors = y - output
        mse = np.average(errors**2, weights=weights)
        spread = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
        mae = np.average(np.abs(errors), weights=weights)
        return float({"mse": mse, "rmse": mse**0.5, "mae": mae, "r2": 1 - mse / spread}[metric])
    k = y.max() + 1
    cells = np.bincount(y * k + output, weights, k * k).reshape(k, k) / weights.sum()
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(_of_cells(metric, cells, costs))


def _of_cells(metric, cells, costs):
    if metric == "cost":
        return cells[1, 0] * costs.fn + cells[0, 1] * costs.fp
    right, actual, called = cells.diagonal(), cells.sum(axis=1), cells.sum(axis=0)
    beyond_chance = right.sum() - actual @ called
    of_class = (lambda values: values[1]) if len(cells) == 2 else np.mean
    return {
        "accuracy": right.sum(),
        "error": 1 - right.sum(),
        "balanced_accuracy": np.mean(right / actual),
        "precision": of_class(right / called),
        "recall": of_class(right / actual),
        "f1": of_class(2 * right / (actual + called)),
        "specificity": right[0] / actual[0],
        "npv": right[0] / called[0],
        "kappa": beyond_chance / (1 - actual @ called),
        "mcc": beyond_chance / np.sqrt((1 - actual @ actual) * (1 - called @ called)),
    }[metric]


def _of_probabilities(metric, y, p, weights):
    classes = [1] if p.shape[1] == 2 else range(p.shape[1])
    if metric == "log_loss":
        own = np.maximum(p[np.arange(len(y)), y], np.finfo(float).eps)
        return np.average(-np.log(own), weights=weights)
    if metric == "brier":
        return sum(np.average((p[:, c] - (y == c)) ** 2, weights=weights) for c in classes)
    return np.mean([_of_ranks(metric, y == c, p[:, c], weights) for c in classes])


def _of_ranks(metric, positive, score, weights):
    level = np.unique(-score, return_inverse=True)[1]
    hits, misses = np.bincount(level, weights * positive), np.bincount(level, weights * ~positive)
    if metric == "auc":
        return misses @ (hits.cumsum() - hits / 2) / (hits.sum() * misses.sum())
    return hits @ (hits.cumsum() / (hits + misses).cumsum()) / hits.sum()
