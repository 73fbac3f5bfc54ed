"""Curves, the convex hull, error analysis and their pictures."""

import json
from itertools import pairwise

import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import heldout as ho

RNG = np.random.default_rng(1)
Y = (RNG.random(400) < 0.4).astype(int)
P = 1 / (1 + np.exp(1 - 1.5 * Y - RNG.normal(size=400)))


def evaluated(classes=2, **arguments):
    X, y = make_classification(121, n_informative=4, n_classes=classes, random_state=0)
    models = {"linear": LogisticRegression(), "tree": DecisionTreeClassifier(max_depth=2)}
    arguments = {"plan": ho.kfold(3, repeats=2), "by": X[:, 0] > 0} | arguments
    return ho.evaluate(models, X, y, checks=False, **arguments)


@pytest.fixture(scope="module")
def run():
    return evaluated(costs=ho.Costs(fn=3, fp=1))


@pytest.fixture(scope="module")
def three_classes():
    return evaluated(3)


@pytest.mark.parametrize("model", [None, "linear", "tree", "baseline"])
def test_the_areas_under_averaged_curves_are_the_reported_means(run, three_classes, model):
    for result in (run, three_classes):
        for corners in (False, True):
            roc = result.roc(model, corners=corners)
            assert sk.auc(roc.fpr, roc.tpr) == pytest.approx(result.estimate("auc", model).value)
            assert (roc.fpr[[0, -1]].tolist(), roc.tpr[[0, -1]].tolist()) == ([0, 1], [0, 1])
        curve = result.precision_recall(model)
        area = np.diff(curve.recall, prepend=0) @ curve.precision
        assert area == pytest.approx(result.estimate("average_precision", model).value)


def test_one_class_against_the_rest(three_classes):
    folds = three_classes.predictions.query("model == 'linear'").groupby(["repeat", "fold"])
    expected = np.mean([sk.roc_auc_score(fold.truth == 2, fold.p_2) for _, fold in folds])
    roc = three_classes.roc("linear", label=2)
    assert [roc.auc.value, roc.partial_auc(1)] == pytest.approx([expected] * 2)
    assert np.all((roc.low <= roc.tpr) & (roc.tpr <= roc.high))
    assert np.all(np.diff(roc.thresholds[1:]) <= 0)


def test_folds_with_one_class_are_counted_out():
    X, y = RNG.normal(size=(12, 1)), np.arange(12) % 2
    lonely = ho.evaluate(LogisticRegression(), X, y, plan=ho.leave_one_out(), checks=False)
    assert "in every fold" in lonely.roc().reason
    assert lonely.roc().partial_auc(0.5) is None
    assert lonely.roc().plot().texts
    own = lonely.predictions.query("model != 'baseline'")
    pooled = sk.average_precision_score(own.truth, own.score)
    assert lonely.precision_recall().average_precision.value == pytest.approx(pooled)


@pytest.mark.parametrize("copies", [1, 6])
def test_the_band_holds_the_true_curve(copies):
    at, truth, held = np.array([0.05, 0.2, 0.5]), np.arange(90) % 3 == 0, []
    rows, true_tpr = np.repeat(np.arange(90), copies), stats.norm.cdf(1 + stats.norm.ppf(at))
    for _ in range(100):
        scores = truth + RNG.normal(size=90)
        roc = ho.score(truth[rows], scores[rows], groups=rows if copies > 1 else None).roc()
        low, high = (np.interp(at, roc.fpr, bound) for bound in (roc.low, roc.high))
        held.append((low <= true_tpr) & (true_tpr <= high))
    assert 0.92 <= np.mean(held) <= 0.995


def test_calibration_agrees_with_scikit_learn():
    curve = ho.score(Y, P).calibration(bins=5)
    observed, predicted = calibration_curve(Y, P, n_bins=5, strategy="quantile")
    np.testing.assert_allclose([curve.observed, curve.predicted], [observed, predicted])
    assert curve.low[0] == pytest.approx(ho.stats.wilson(80 * observed[0], 80).low)
    assert curve.error == pytest.approx(np.abs(observed - predicted).mean())
    assert ho.score(Y, np.full(400, 0.3)).calibration().rows.tolist() == [400]
    assert "no probabilities" in ho.score(Y, P * 9).calibration().reason


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_each_range_of_the_hull_names_the_cheapest_model(prevalence):
    scores = {
        "wide": Y + RNG.normal(size=400) * (1 + Y),
        "narrow": Y + RNG.normal(size=400) * (2 - Y),
    }
    hull = ho.score(Y, scores | {"noise": RNG.random(400).round()}).roc_hull(prevalence=prevalence)
    share, curves = prevalence or Y.mean(), {n: sk.roc_curve(Y, s) for n, s in scores.items()}
    assert {span.model for span in hull.ranges} - {"baseline"} == {"wide", "narrow"}
    assert (hull.ranges[0].low, hull.ranges[-1].high) == (0, np.inf)
    assert all(a.high == b.low for a, b in pairwise(hull.ranges))
    for span in hull.ranges:
        for ratio in (max(span.low * 1.0001, 1e-6), min(span.high * 0.9999, 1e9)):
            costs = {
                name: np.min(share * ratio * (1 - tpr) + (1 - share) * fpr)
                for name, (fpr, tpr, _) in curves.items()
            }
            costs["baseline"] = min(share * ratio, 1 - share)
            assert costs[span.model] == pytest.approx(min(costs.values()))


def test_calibration_counts_no_row_without_weight():
    run = ho.score([0, 1, 0, 1], [0.1, 0.2, 0.8, 0.9], weights=[1, 1, 0, 1])
    assert run.calibration(bins=2).rows.sum() == 3


def test_rates_and_the_most_confused_classes():
    truth, calls = list("aaaabbbbcc"), list("abbcbbbacc")
    confusion = ho.score(truth, predictions=calls).confusion()
    expected = sk.precision_recall_fscore_support(truth, calls)
    np.testing.assert_allclose(
        confusion.rates()[["precision", "recall", "f1", "count"]].T, expected
    )
    assert confusion.rates().specificity.tolist() == pytest.approx([5 / 6, 4 / 6, 7 / 8])
    assert confusion.most_confused(1).to_numpy().tolist() == [["a", "b", 2, 0.5]]


def test_worst_rows(run):
    assert ho.score(Y, P).worst_rows(n=5).row.tolist() == np.argsort(-abs(Y - P))[:5].tolist()
    assert ho.score([0, 1, 0, 1], [9, 5, 2, 7]).worst_rows(n=1).row.tolist() == [0]
    assert ho.score([1.5, 2, 9], predictions=[1.5, 5, 8]).worst_rows().error.tolist() == [3, 1]
    own = run.predictions.query("model == 'linear'")
    expected = (own.truth - own.score).abs().groupby(own.row).mean().nlargest(4)
    worst = run.worst_rows("linear", n=4)
    assert dict(zip(worst.row, worst.error, strict=True)) == pytest.approx(expected.to_dict())


def test_a_subgroup_is_scored_as_if_it_were_alone():
    site, groups = np.array(["north", "south", None])[np.arange(400) % 3], np.arange(400) // 6
    subgroups = ho.score(Y, P, by=site, groups=groups).subgroups
    assert [entry.value for entry in subgroups.entries] == ["(missing)", "north", "south"]
    north = site == "north"
    alone = ho.score(Y[north], P[north], groups=groups[north])
    for metric, estimate in subgroups.entries[1].models["model"].items():
        expected = alone.estimate(metric)
        assert (estimate.value, estimate.low) == pytest.approx((expected.value, expected.low))


def test_subgroups_of_the_delivered_procedure_add_up(run):
    table = run.subgroups.to_frame().query("model == 'delivered' and metric == 'cost'")
    assert np.average(table.value, weights=table.rows) == pytest.approx(run.estimate().value)
    assert "cost by subgroup" in str(run)


def test_only_the_largest_subgroups_are_kept():
    run = ho.score(Y, P, by=np.arange(400) % 150)
    assert (len(run.subgroups.entries), run.subgroups.omitted) == (100, 50)
    assert "Not shown: 138 smaller subgroups" in str(run)


def test_every_analysis_prints_converts_and_draws(run, three_classes):
    shared = [(r.roc(), r.precision_recall(), r.calibration()) for r in (run, three_classes)]
    others = (run.roc_hull(), run.cost_curve(), three_classes.confusion(), run.subgroups)
    for result in (*shared[0], *shared[1], *others):
        assert max(map(len, str(result).splitlines())) <= 80
        assert json.dumps(result.to_dict(), allow_nan=False)
        ax = result.plot()
        assert ax.get_xlabel()
        assert ax.lines or ax.images
        pyplot.close(ax.figure)


def test_a_long_curve_is_thinned_without_changing_its_picture():
    truth = RNG.integers(2, size=50_000)
    roc = ho.score(truth, truth + RNG.normal(size=50_000)).roc()
    line = roc.plot().lines[-1]
    pyplot.close("all")
    assert len(line.get_xdata()) < 5000
    assert sk.auc(*line.get_data()) == pytest.approx(roc.auc.value, abs=1e-4)


def test_the_screen_is_one_screen_and_says_how_pessimistic_it_is(run):
    assert len(str(evaluated(by=None)).splitlines()) <= 24
    assert max(map(len, str(run).splitlines())) <= 80
    assert "slightly" in str(evaluated(plan=ho.kfold(5), by=None))
    assert "slightly" not in str(evaluated(plan=ho.forward(3)))


@pytest.mark.parametrize("rate", ["recall", "specificity", "precision"])
def test_the_verdict_sets_a_required_rate_beside_the_one_reached(rate):
    X, y = make_classification(200, random_state=0)
    model, rule = LogisticRegression(), f"{rate}=0.9"
    fitted = ho.evaluate(model, X, y, plan=ho.kfold(2), threshold=rule, checks=False, n_jobs=1)
    for run in (fitted, ho.score(y, model.fit(X, y).decision_function(X), threshold=rule)):
        reached = " ".join(str(run.estimate(rate)).split())
        said = " ".join(str(run).split())
        assert f"aims at a {rate} of 0.9; on held-out rows that is {reached}" in said


def test_analyses_that_do_not_apply_say_so(run, three_classes):
    regression = ho.score([0.5, 1.5, 4], predictions=[1, 2, 3])
    calls = {
        "regression": regression.roc,
        "two classes": three_classes.roc_hull,
        "no costs": ho.score(Y, P).cost_curve,
        "positive class": lambda: run.roc(label=0),
    }
    for message, call in calls.items():
        with pytest.raises(ValueError, match=message):
            call()
