"""The methods paragraph says what ran, and nothing that did not."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import heldout as ho
from tests.support.data import numbers
from tests.support.reported import MARKUP, PLAN, result_of, scored


def test_a_run_with_tuning_selection_and_costs():
    text = result_of("binary").methods
    for fact in (
        "3 models",
        "120 rows",
        "using stratified 3-fold cross-validation",
        f"hyperparameters of {MARKUP} (2 candidates) were tuned for cost per row",
        "The choice among the models was made within each training set",
        "A false negative cost 5 and a false positive 1.",
        "threshold was chosen to minimise the cost, on inner splits",
        "MOVER",
        "widened",
        "Holm's correction for 6 pairs",
    ):
        assert fact in text


def test_a_lone_model_on_a_separate_test_set():
    text = ho.evaluate(Ridge(), *numbers(50), test=numbers(30, seed=1)).methods
    assert "on 50 rows (regression), and evaluated on a separate test set of 30 rows" in text
    for absent in ("tuned", "choice", "threshold", "widened", "Holm", "on all rows"):
        assert absent not in text


def test_groups_repeats_and_the_inner_plan():
    data = ho.Data(*numbers(60), groups=np.arange(60) // 3)
    model = ho.Tuned(Ridge(), {"alpha": [1, 9]}, plan=ho.kfold(2), metric="mae")
    text = ho.evaluate(model, data, plan=ho.kfold(3, repeats=2)).methods
    assert "2 repeats of 3-fold cross-validation, groups kept whole" in text
    assert "tuned for MAE within each training set, using 2-fold" in text
    assert "units were 20 groups. A row that was tested repeatedly counted once" in text


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
@pytest.mark.parametrize(
    ("interval", "named"),
    [("corrected-t", "Nadeau"), ("fold-t", "folds' scores"), ("wald", "Bayle"), ("bates", "Bates")],
)
def test_a_published_interval_is_named_and_not_said_to_be_widened(interval, named):
    text = ho.evaluate(Ridge(), *numbers(), plan=PLAN, interval=interval, level=0.9).methods
    assert named in text.partition("The 90% confidence intervals used")[2].partition(" The ")[0]
    assert "widened" not in text


@pytest.mark.parametrize(
    ("threshold", "said"),
    [
        (0.3, "at a score of 0.3 or more"),
        ("recall=0.8", "recall of at least 0.8, by cross-fitting"),
    ],
)
def test_predictions_made_elsewhere(threshold, said):
    text = ho.score(*scored(100, ["a"]), threshold=threshold).methods
    assert "existing predictions of one model (a)" in text
    assert said in text
    assert "training" not in text


@pytest.mark.parametrize(
    "metric", ["auc", "accuracy", "f1", "mcc", "brier", "average_precision", "balanced_accuracy"]
)
def test_every_default_method_has_a_name_in_words(metric):
    text = ho.score(*scored(60, ["a"]), metric=metric).methods
    assert "confidence intervals used" in text
    assert "the method '" not in text
