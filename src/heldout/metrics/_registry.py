"""Metrics by name and task."""

import re
from dataclasses import replace

from heldout._util.errors import InputError, listing
from heldout._util.types import Task
from heldout.metrics import _calibration, _clustering, _confusion, _forecasting, _losses, _ranking
from heldout.metrics._costs import CostTable
from heldout.metrics._custom import Metric, assumes_direction, measure_of
from heldout.metrics._mase import MASE
from heldout.metrics._measure import Measure
from heldout.metrics._spelling import meant

_OVERALL = (_confusion.ACCURACY, _confusion.ERROR, _confusion.BALANCED_ACCURACY)
_PER_CLASS = (_confusion.PRECISION, _confusion.RECALL, _confusion.SPECIFICITY, _confusion.NPV)
_MACRO = (_confusion.MACRO_PRECISION, _confusion.MACRO_RECALL, _confusion.MACRO_F1)
_AGREEMENT = (_confusion.MCC, _confusion.KAPPA)
_OF_SCORES = (_ranking.AUC, _ranking.AVERAGE_PRECISION, _losses.LOG_LOSS)
# What every result reports, in this order.
_BUILT_IN: dict[Task, tuple[Measure, ...]] = {
    "binary": (*_OVERALL, *_PER_CLASS, _confusion.F1, *_AGREEMENT, *_OF_SCORES, _losses.BRIER),
    "multiclass": (*_OVERALL, *_MACRO, *_AGREEMENT, *_OF_SCORES, _losses.MULTICLASS_BRIER),
    "regression": (_losses.MSE, _losses.RMSE, _losses.MAE, _losses.R2),
}

_AVERAGES = (
    *(replace(measure, name=f"{measure.name}_macro") for measure in _MACRO),
    _confusion.WEIGHTED_PRECISION,
    _confusion.WEIGHTED_F1,
    *_confusion.MEAN_JACCARDS,
)
_CLASS_AUCS = (_ranking.WEIGHTED_ONE_VS_REST, _ranking.HAND_TILL, _ranking.WEIGHTED_ONE_VS_ONE)
# What scikit-learn's scorers name besides. These are computed on request only.
_ON_REQUEST: dict[Task, tuple[Measure, ...]] = {
    "binary": (*_AVERAGES, _confusion.JACCARD),
    "multiclass": (*_AVERAGES, *_CLASS_AUCS, _losses.TOP_TWO),
    "regression": _losses.OTHER_REGRESSION,
}

_OF_ANY_CLASSES = (
    _confusion.MICRO_JACCARD,
    _calibration.ECE,
    *_losses.D2_OF_PROBABILITIES,
    *_clustering.OF_INFORMATION,
    *_clustering.OF_PAIRS,
)
# More of those. The first release let users' own metrics have these names, so they still may.
_UNRESERVED: dict[Task, tuple[Measure, ...]] = {
    "binary": (*_OF_ANY_CLASSES, *_confusion.LIKELIHOOD_RATIOS),
    "multiclass": _OF_ANY_CLASSES,
    "regression": (
        _forecasting.WAPE,
        _forecasting.MAPE,
        _forecasting.RMSLE,
        MASE,
        _losses.MAX_ERROR,
        _losses.D2_ABSOLUTE_ERROR,
    ),
}
_UNRESERVED_ALIASES = {f"neg_{name}": name for name in ("max_error", "negative_likelihood_ratio")}
# Examples of the names that hold any number.
_NUMBERED = {"multiclass": ("top_5_accuracy",), "regression": ("pinball_0.9",)}
_MULTILABEL = ("precision_samples", "recall_samples", "f1_samples", "jaccard_samples")
# A `neg_` scorer maps to the loss itself: heldout never flips a sign.
_ALIASES = {
    "sensitivity": "recall",
    "tpr": "recall",
    "tnr": "specificity",
    "ppv": "precision",
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
    "roc_auc_ovr_weighted": "auc_weighted",
    "roc_auc_ovo": "auc_hand_till",
    "roc_auc_ovo_weighted": "auc_ovo_weighted",
    "matthews_corrcoef": "mcc",
    "cohen_kappa": "kappa",
    "f1_micro": "accuracy",
    "precision_micro": "accuracy",
    "recall_micro": "accuracy",
    "recall_weighted": "accuracy",
    "neg_log_loss": "log_loss",
    "brier_score": "brier",
    "neg_brier_score": "brier",
    "mean_squared_error": "mse",
    "neg_mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "neg_root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
    "neg_mean_absolute_error": "mae",
    **{f"neg_{m.name}": m.name for m in _losses.OTHER_REGRESSION if not m.higher_is_better},
}
# Averages that coincide with a reported metric in one task.
_SAME: dict[Task, dict[str, str]] = {
    "binary": {measure.name: "auc" for measure in _CLASS_AUCS},
    "multiclass": {"precision_macro": "precision", "recall_macro": "recall", "f1_macro": "f1"},
    "regression": {},
}
_RESERVED = {"cost", *(m.name for ms in (*_BUILT_IN.values(), *_ON_REQUEST.values()) for m in ms)}
_NAMES = _RESERVED | {measure.name for measures in _UNRESERVED.values() for measure in measures}


def is_built_in(name: str) -> bool:
    numbered = _losses.k_of(name) or _forecasting.quantile_of(name)
    return name in _NAMES or name in _ALIASES or numbered is not None


def is_reserved(name: str) -> bool:
    """Whether no metric of a user's can have this name."""
    return name in _RESERVED or name in _ALIASES


def measures_for(task: Task, costs: CostTable | None = None) -> dict[str, Measure]:
    """Every built-in metric that a result of this task reports."""
    measures = {measure.name: measure for measure in _BUILT_IN[task]}
    return measures | ({"cost": costs.measure()} if costs else {})


def find_measure(metric: str | Metric, task: Task, costs: CostTable | None = None) -> Measure:
    if isinstance(metric, Metric):
        return _custom_measure(metric, task)
    if not isinstance(metric, str):
        raise InputError(
            f"a metric is a name or a Metric, not {type(metric).__name__}. "
            "Wrap a function as Metric('name', loss=...) or Metric('name', score=...)."
        )
    name = metric.strip().casefold().replace("-", "_")
    name = (_ALIASES | _UNRESERVED_ALIASES).get(name, name)
    name = _SAME[task].get(name, name)
    further = (*_ON_REQUEST[task], *_UNRESERVED[task])
    known = measures_for(task, costs) | {measure.name: measure for measure in further}
    if name in known:
        return known[name]
    if (k := _losses.k_of(name)) and task == "multiclass":
        return _losses.top_k_accuracy(k)
    if (quantile := _forecasting.quantile_of(name)) and task == "regression":
        return _forecasting.pinball(quantile)
    if name == "cost" and task != "regression":
        raise InputError("the metric 'cost' needs costs: --cost fn=5,fp=1, or costs=Costs(...).")
    if name in _MULTILABEL:
        raise InputError(
            f"the metric {name!r} is for rows with several labels each, which heldout does not "
            f"take. Use {name.replace('samples', 'micro')!r}."
        )
    names = [*known, *_NUMBERED.get(task, ())]
    choices = f"The metrics for a {task} task are {listing(names, most=len(names))}."
    if name in _NAMES or k or quantile:
        raise InputError(
            f"the metric {name!r} does not apply to a {task} task. Choose another, or set the "
            f"task. {choices}"
        )
    nearest = meant(name, [*known, *(alias for alias, own in _ALIASES.items() if own in known)])
    guess = f"Did you mean {nearest!r}? " if nearest else ""
    if task == "regression" and re.match("(neg_)?(mean_)?(pinball|quantile)", name):
        guess = "The pinball loss needs a quantile between 0 and 1, as in 'pinball_0.9'. "
    raise InputError(
        f"unknown metric {metric!r}. {guess}{choices} In Python, any function can be a Metric."
    )


def is_of_numbers(metric: object) -> bool:
    """Whether this names a built-in metric of regression, and so says what the task is."""
    try:
        return isinstance(metric, str) and bool(find_measure(metric, "regression"))
    except InputError:
        return False


def _custom_measure(metric: Metric, task: Task) -> Measure:
    if is_reserved(metric.name):
        raise InputError(f"{metric.name!r} is a built-in metric. Give yours another name.")
    if task == "regression" and metric.needs != "prediction":
        raise InputError(
            f"metric {metric.name!r} needs {metric.needs!r}, which a regression does not give. "
            "Use needs='prediction'."
        )
    return replace(measure_of(metric), custom=True, direction_assumed=assumes_direction(metric))


def default_metric(task: Task, *, costs: bool, one_class_folds: bool = False) -> str:
    """`one_class_folds` says that no fold has an AUC, as under leave-one-out."""
    if costs:
        return "cost"
    binary = "brier" if one_class_folds else "auc"
    return {"binary": binary, "multiclass": "accuracy", "regression": "rmse"}[task]
