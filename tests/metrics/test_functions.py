import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import heldout as ho
from heldout import metrics

RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=200)
P = (0.25 * Y + 0.75 * RNG.random(200)).round(2).clip(0.01, 0.99)
W = RNG.random(200)
# The positive class sorts first.
WORDS = np.array(["ok", "fraud"])


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("accuracy", sk.accuracy_score),
        ("error", sk.zero_one_loss),
        ("balanced_accuracy", sk.balanced_accuracy_score),
        ("precision", sk.precision_score),
        ("recall", sk.recall_score),
        ("specificity", lambda t, c, **w: sk.recall_score(1 - t, 1 - c, **w)),
        ("npv", lambda t, c, **w: sk.precision_score(1 - t, 1 - c, **w)),
        ("f1", sk.f1_score),
        ("mcc", sk.matthews_corrcoef),
        ("kappa", sk.cohen_kappa_score),
    ],
)
def test_measures_of_calls(name, peer):
    calls, function = (P >= 0.5).astype(int), getattr(metrics, name)
    assert function(Y, calls) == pytest.approx(peer(Y, calls))
    named = function(WORDS[Y], list(WORDS[calls]), positive="fraud", weights=W)
    assert type(named) is float
    assert named == pytest.approx(peer(Y, calls, sample_weight=W))


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("auc", sk.roc_auc_score),
        ("average_precision", sk.average_precision_score),
        ("log_loss", sk.log_loss),
        ("brier", sk.brier_score_loss),
    ],
)
def test_measures_of_scores_in_every_spelling_of_the_truth(name, peer):
    function, expected = getattr(metrics, name), pytest.approx(peer(Y, P, sample_weight=W))
    for truth in (Y, Y == 1, Y * 1.0, 2 * Y - 1, np.array(["No", "Yes"])[Y], pd.Series(Y)[::1]):
        assert function(truth, P, weights=W) == expected
    assert function(WORDS[Y], P, positive="fraud", weights=W) == expected
    assert function(2 - Y, P, positive=1, weights=W) == expected
    assert function(Y == 0, P, positive=False, weights=W) == expected
    assert function(Y, np.column_stack([1 - P, P]), weights=W) == expected
    for unclear in (WORDS[Y], Y + 1):
        with pytest.raises(ValueError, match="which class is positive"):
            function(unclear, P)


def test_measures_of_quantities():
    assert metrics.mse([1, 2, 3], [1, 2, 6]) == 3
    assert metrics.rmse([1, 2, 3], [1, 2, 6]) == pytest.approx(math.sqrt(3))
    assert metrics.mae([1, 2, 3], [1, 2, 6], weights=[1, 1, 2]) == pytest.approx(1.5)
    assert metrics.r2(W, P) == pytest.approx(sk.r2_score(W, P))


def test_cost_and_confusion():
    truth, calls, costs = [1, 1, 0, 0, 0], [1, 0, 1, 0, 0], ho.Costs(fn=5, fp=2, tp=-1)
    assert metrics.confusion_matrix(truth, calls).tolist() == [[2, 1], [1, 1]]
    assert metrics.cost(truth, calls, costs) == pytest.approx(6 / 5)
    assert metrics.cost(truth, calls, costs, prevalence=0.1) == pytest.approx(0.2 + 0.6)


def test_multiclass_columns_pair_by_name():
    truth, p = np.array(list("abc"))[np.arange(60) % 4 % 3], RNG.dirichlet([1, 1, 1], 60)
    frame = pd.DataFrame(p, columns=list("abc"))[["c", "a", "b"]]
    peers = {"macro": ("ovr", "macro"), "weighted": ("ovr", "weighted")}
    for average, (scheme, mean) in (peers | {"hand_till": ("ovo", "macro")}).items():
        expected = pytest.approx(sk.roc_auc_score(truth, p, multi_class=scheme, average=mean))
        assert metrics.auc(truth, frame, average=average) == expected
        assert metrics.auc(truth, p, average=average) == expected


@pytest.mark.parametrize("weights", [None, W])
def test_curves(weights):
    roc = metrics.roc_curve(Y, P, weights=weights)
    theirs = sk.roc_curve(Y, P, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose([roc.fpr, roc.tpr, roc.thresholds], theirs)
    curve = metrics.precision_recall_curve(Y, P, weights=weights)
    precision, recall, _ = sk.precision_recall_curve(Y, P, sample_weight=weights)
    np.testing.assert_allclose([curve.precision, curve.recall], [precision[-2::-1], recall[-2::-1]])
    for limit in (0.03, 0.37):
        expected = sk.roc_auc_score(Y, P, max_fpr=limit, sample_weight=weights)
        ours = metrics.partial_auc(Y, P, max_fpr=limit, mcclish=True, weights=weights)
        assert ours == pytest.approx(expected)
    assert metrics.partial_auc(Y, P, max_fpr=1) == pytest.approx(metrics.auc(Y, P))


def test_corners_leave_out_straight_runs_even_diagonal_ones():
    truth, scores = [1, 1, 1, 0, 1, 1, 0, 0, 0, 0], [9, 8, 7, 7, 6, 6, 6, 6, 2, 1]
    curve = metrics.roc_curve(truth, scores, corners=True)
    assert curve.thresholds.tolist() == [math.inf, 8, 6, 1]


def test_scores_are_never_rounded():
    for scores in ([2**60, 2**60 + 1], [1.0, math.nextafter(1, 2)], [5e-324, 1e-323]):
        assert metrics.auc([0, 1], scores) == metrics.auc(["n", "p"], scores, positive="p") == 1


def test_counts_do_not_take_the_type_of_float32_scores():
    truth = np.ones(2**24 + 2, dtype=bool)
    truth[0], scores = False, np.zeros(len(truth), dtype=np.float32)
    scores[1] = 1
    assert metrics.roc_curve(truth, scores).tpr[1] == 1 / (2**24 + 1)


def test_what_is_undefined_warns_and_is_nan():
    with pytest.warns(ho.HeldoutWarning, match="only one class"):
        assert math.isnan(metrics.auc([0, 0], [0.1, 0.2]))
    with pytest.warns(ho.HeldoutWarning, match="no row was predicted positive"):
        assert math.isnan(metrics.precision([0, 1], [0, 0]))
    assert metrics.confusion_matrix([1, 1], [1, 1]).tolist() == [[0, 0], [0, 2]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.auc([0, 1, 1], [0.1, math.nan, 0.3]), "scores is missing at row 1"),
        (lambda: metrics.auc([1, math.nan, 1], [1, 2, 3]), "truth is missing at row 1"),
        (lambda: metrics.auc([0, 1], [0.1]), "lengths must be equal"),
        (lambda: metrics.auc([], []), "no rows"),
        (lambda: metrics.auc([0, 1, 2], [1, 2, 3]), "3 classes"),
        (lambda: metrics.auc([0, 1], [1, 2], positive=2), "not a class"),
        (lambda: metrics.auc([0, 1], [1, 2], weights=[1, -1]), "negative at row 1"),
        (lambda: metrics.log_loss([0, 1], [0.2, 3.0]), "not a probability at row 1"),
        (
            lambda: metrics.accuracy([0, 1], [0.2, 0.7]),
            "not a class label, at row 0. Turn scores into",
        ),
        (lambda: metrics.accuracy(["a", "b"], [0, 1]), "has the label '0'"),
        (lambda: metrics.partial_auc([0, 1], [1, 2], max_fpr=0), "max_fpr"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_it_needs_numpy_only():
    code = "import sys, heldout.metrics as m; m.auc([0, 1], [1, 2]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"scipy", b"pandas", b"sklearn", b"pyarrow"} & set(loaded.split())
