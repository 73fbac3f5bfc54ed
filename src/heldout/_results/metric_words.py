"""A metric's name in a sentence, and what it means in a line."""

from heldout.metrics._forecasting import quantile_of
from heldout.metrics._losses import k_of
from heldout.metrics._registry import is_built_in

_SPOKEN = {"auc": "AUC", "rmse": "RMSE", "mse": "MSE", "mae": "MAE", "r2": "R²", "f1": "F1"}
_SPOKEN |= {"mcc": "MCC", "npv": "NPV", "brier": "Brier score", "cost": "cost per row"}
_SPOKEN |= {"wape": "WAPE", "mape": "MAPE", "rmsle": "RMSLE", "mase": "MASE"}
_SPOKEN |= {"auc_weighted": "weighted AUC", "auc_hand_till": "Hand-Till AUC", "ece": "ECE"}
_SPOKEN |= {"d2_absolute_error_score": "D² of the absolute error"}
_SPOKEN |= {"d2_log_loss_score": "D² of the log loss", "d2_brier_score": "D² of the Brier score"}

_DIRECTIONS = {True: " Higher is better.", False: " Lower is better.", None: ""}
_CHANCE_TO_ONE = "0.5 is guessing and 1 is perfect"
_AGREEMENT = "0 is guessing and 1 is perfect"
_RANKING = "the chance that a case of one class scores above a case of"
_RECALL = "the proportion of a class's true cases that the model finds"
_PRECISION = "the proportion of the cases predicted as a class that truly are"
_F1 = "the harmonic mean of a class's precision and recall"
_JACCARD = "the true positives as a proportion of the cases that are of a class or predicted as it"
_AVOIDED = "that the model avoids: 0 is no better and 1 is perfect"
_INFORMATION = "the information that the true and the predicted labels share"
_RAND = "the proportion of pairs of cases that are rightly given the same or different labels"
_MEAN, _BY_SIZE = ", averaged over the classes", ", averaged over the classes by their sizes"
# Each follows "NAME is". {positive} is the positive class.
_MEANINGS = {
    "accuracy": "the proportion of cases that get the right label",
    "error": "the proportion of cases that get a wrong label",
    "balanced_accuracy": _RECALL + _MEAN,
    "precision": "the proportion of the cases predicted as {positive} that truly are",
    "recall": "the proportion of the true {positive} cases that the model finds",
    "specificity": "the proportion of the cases other than {positive} that are correctly predicted"
    " as such",
    "npv": "the proportion of the cases not predicted as {positive} that truly are not",
    "f1": "the harmonic mean of precision (how many predicted {positive} cases are right) and "
    "recall (how many true ones are found)",
    "jaccard": "the true positives as a proportion of the cases that are {positive} or predicted "
    "as it",
    "mcc": f"the correlation between the predicted and the true labels: {_AGREEMENT}",
    "kappa": f"the agreement of predicted and true labels beyond chance: {_AGREEMENT}",
    "auc": "the chance that a case of {positive} gets a higher score than a case of the other "
    f"class: {_CHANCE_TO_ONE}",
    "average_precision": "the proportion of predicted positives that are truly {positive}, "
    "averaged over all levels of recall; guessing gives the proportion of such cases in the data",
    "log_loss": "the mean negative logarithm of the probability given to the true class, so "
    "confident mistakes count most",
    "brier": "the mean squared distance of the predicted probabilities from what happened",
    "ece": "the expected calibration error: the mean gap between predicted probabilities and "
    "observed proportions, in ten bins. Chance alone keeps it above 0",
    "cost": "what the predicted labels cost on average, under the costs that were given",
    "precision_macro": _PRECISION + _MEAN,
    "recall_macro": _RECALL + _MEAN,
    "f1_macro": _F1 + _MEAN,
    "jaccard_macro": _JACCARD + _MEAN,
    "precision_weighted": _PRECISION + _BY_SIZE,
    "f1_weighted": _F1 + _BY_SIZE,
    "jaccard_weighted": _JACCARD + _BY_SIZE,
    "auc_weighted": f"{_RANKING} any other{_BY_SIZE}: {_CHANCE_TO_ONE}",
    "auc_hand_till": f"{_RANKING} another, averaged over all pairs of classes: {_CHANCE_TO_ONE}",
    "auc_ovo_weighted": f"{_RANKING} another, averaged over all pairs of classes by their sizes: "
    + _CHANCE_TO_ONE,
    "mse": "the mean of the squared errors, so large errors count most",
    "rmse": "the typical size of an error in the target's units, with large errors counting most",
    "mae": "the mean size of an error, in the target's units",
    "r2": "the proportion of the target's variance that the predictions explain: 0 is as good as "
    "its mean and 1 is perfect",
    "explained_variance": "the proportion of the target's variance that the predictions explain, "
    "apart from any constant offset",
    "median_absolute_error": "the size of error that half of the predictions stay within",
    "mean_absolute_percentage_error": "the mean size of an error as a fraction of the true value",
    "mape": "the mean size of an error as a fraction of the true value",
    "wape": "the sum of the errors' sizes as a fraction of the sum of the true values' sizes",
    "mase": "the mean size of an error, as a multiple of the error that a naive forecast one step "
    "or season ahead makes on its series' training rows",
    "rmsle": "the typical error in log(1 + value), so ratios count and not differences",
    "mean_squared_log_error": "the mean squared error of log(1 + value), so ratios count and not "
    "differences",
    "root_mean_squared_log_error": "the typical error in log(1 + value), so ratios count and not "
    "differences",
    "mean_poisson_deviance": "a mean error for counts, which allows larger counts larger errors",
    "max_error": "the size of the largest error, which grows with the number of rows",
    "d2_absolute_error_score": f"the proportion of the median's absolute error {_AVOIDED}",
    "d2_log_loss_score": f"the proportion of the class proportions' log loss {_AVOIDED}",
    "d2_brier_score": f"the proportion of the class proportions' Brier score {_AVOIDED}",
    "jaccard_micro": _JACCARD + ", with the counts of all classes added up",
    "positive_likelihood_ratio": "how many times as often a true {positive} case is predicted as "
    "such as another case is: 1 is guessing",
    "negative_likelihood_ratio": "how many times as often a true {positive} case is predicted not "
    "to be one as another case is: 1 is guessing and 0 is perfect",
    "mutual_info_score": f"{_INFORMATION}, in nats",
    "normalized_mutual_info_score": f"{_INFORMATION}, over their mean entropy",
    "v_measure_score": f"{_INFORMATION}, over their mean entropy",
    "homogeneity_score": f"{_INFORMATION}, over the entropy of the true labels",
    "completeness_score": f"{_INFORMATION}, over the entropy of the predicted labels",
    "adjusted_mutual_info_score": f"{_INFORMATION}, adjusted for chance: {_AGREEMENT}",
    "rand_score": _RAND,
    "adjusted_rand_score": f"{_RAND}, adjusted for chance: {_AGREEMENT}",
    "fowlkes_mallows_score": "the geometric mean of the precision and recall with which pairs of "
    "cases are given the same label",
    "mean_gamma_deviance": "a mean error for positive amounts that depends on ratios alone",
}
_AMONG_CLASSES = {
    "precision": _PRECISION + _MEAN,
    "recall": _RECALL + _MEAN,
    "f1": _F1 + _MEAN,
    "auc": f"{_RANKING} any other{_MEAN}: {_CHANCE_TO_ONE}",
    "average_precision": f"{_PRECISION}, averaged over all levels of recall and over the classes",
}


def spoken(metric: str) -> str:
    """A metric's name in a sentence."""
    if quantile := quantile_of(metric):
        return f"pinball loss at {quantile:g}"
    return _SPOKEN.get(metric, metric.replace("_", " ") if is_built_in(metric) else metric)


def explained(
    metric: str,
    task: str,
    positive: str | None = None,
    higher_is_better: bool | None = None,
    *,
    custom: bool = False,
) -> str:
    """One line for a reader who does not know it. A `custom` one may have a built-in name."""
    name, direction = spoken(metric), _DIRECTIONS[higher_is_better]
    meaning = (_MEANINGS | _AMONG_CLASSES if task == "multiclass" else _MEANINGS).get(metric)
    if k := k_of(metric):
        best = {1: "the one", 2: "among the two"}.get(k, f"among the {k:,}")
        meaning = f"the proportion of cases whose true class is {best} with the best scores"
    if quantile := quantile_of(metric):
        meaning = (
            f"the mean size of an error, times {quantile:g} where the prediction is too low and "
            f"{1 - quantile:g} where it is too high, so the best prediction is that quantile"
        )
    if meaning is None or custom:
        return f"The metric {name} was defined for this analysis.{direction}"
    meaning = meaning.format(positive="positive" if positive is None else repr(positive))
    return f"{name[0].upper()}{name[1:]} is {meaning}.{direction}"


def direction(metric: str, higher_is_better: bool) -> str:
    return f"{metric} ({'higher' if higher_is_better else 'lower'} is better)"
