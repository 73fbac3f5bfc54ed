"""Measures and curves of predictions, on plain arrays.

Rows pair by position, with a warning if pandas indexes are in different orders. `weights` are
relative. `positive` names the positive class, and may be left out for 0/1, -1/1, false/true and
no/yes. A measure that has no value warns and returns NaN.
For intervals, tests and pictures, use `heldout.score`.
"""

from heldout.metrics._classification import (
    accuracy,
    balanced_accuracy,
    confusion_matrix,
    cost,
    error,
    f1,
    kappa,
    mcc,
    npv,
    precision,
    recall,
    specificity,
)
from heldout.metrics._regression import mae, mse, r2, rmse
from heldout.metrics._scores import (
    auc,
    average_precision,
    brier,
    log_loss,
    partial_auc,
    precision_recall_curve,
    roc_curve,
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
