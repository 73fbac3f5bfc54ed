"""Metrics and curves of predictions, on plain arrays.

Rows pair by position, with a warning if pandas indexes are in different orders. `weights` are
relative. `positive` names the positive class, and may be left out for 0/1, -1/1, false/true and
no/yes. A metric that has no value warns and returns NaN.
For confidence intervals, tests and plots, use `heldout.score`.
"""

from heldout.metrics._functions import (
    accuracy,
    auc,
    average_precision,
    balanced_accuracy,
    brier,
    confusion_matrix,
    cost,
    error,
    f1,
    kappa,
    log_loss,
    mae,
    mcc,
    mse,
    npv,
    partial_auc,
    precision,
    precision_recall_curve,
    r2,
    recall,
    rmse,
    roc_curve,
    specificity,
)

__all__ = [
    "accuracy",
    "auc",
    "average_precision",
    "balanced_accuracy",
    "brier",
    "confusion_matrix",
    "cost",
    "error",
    "f1",
    "kappa",
    "log_loss",
    "mae",
    "mcc",
    "mse",
    "npv",
    "partial_auc",
    "precision",
    "precision_recall_curve",
    "r2",
    "recall",
    "rmse",
    "roc_curve",
    "specificity",
]
