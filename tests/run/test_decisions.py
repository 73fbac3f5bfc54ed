"""The decision curve, and gains and lift."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.proportion import proportion_confint

import heldout as ho

RNG = np.random.default_rng(3)
P = RNG.beta(1, 2, 500).round(2)
Y = (RNG.random(500) < P).astype(int)
WEIGHTS = RNG.integers(0, 4, 500)


def net_benefit(y, p, t, weights=None):
    (_, fp), (_, tp) = sk.confusion_matrix(y, p >= t, sample_weight=weights, normalize="all")
    return tp - fp * t / (1 - t)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_net_benefit_is_that_of_the_confusion_matrix_in_the_order_given(weights):
    thresholds = [0.3, 0, 0.05, 0.5, 0.3, 0.99]
    curve = ho.score(Y, P, weights=weights).decision_curve(thresholds=thresholds)
    assert curve.thresholds.tolist() == thresholds
    assert curve.net_benefit == pytest.approx([net_benefit(Y, P, t, weights) for t in thresholds])
    assert curve.treat_all == pytest.approx([net_benefit(Y, P + 1, t, weights) for t in thresholds])
    assert (curve.low < curve.net_benefit).all()
    assert (curve.net_benefit < curve.high).all()


def test_the_band_is_wilsons_at_zero_and_the_normal_one_on_many_rows():
    curve = ho.score(Y, P).decision_curve(thresholds=0)
    assert (*curve.low, *curve.high) == pytest.approx(
        proportion_confint(Y.sum(), 500, method="wilson")
    )
    y, p = np.tile(Y, 40), np.tile(P, 40)
    curve = ho.score(y, p).decision_curve(thresholds=0.4)
    by_row = (p >= 0.4) * np.where(y, 1, -0.4 / 0.6)
    assert curve.high - curve.low == pytest.approx(3.92 * by_row.std() / len(y) ** 0.5, rel=0.01)


def test_copies_of_a_group_do_not_narrow_the_bands():
    once = ho.score(Y, P)
    copied = ho.score(np.tile(Y, 5), np.tile(P, 5), groups=np.tile(np.arange(500), 5))
    for curve_of in (lambda run: run.decision_curve(thresholds=[0.2, 0.5]), ho.Run.gains):
        a, b = curve_of(once), curve_of(copied)
        assert (b.high - b.low).mean() == pytest.approx((a.high - a.low).mean(), rel=0.05)


@pytest.mark.parametrize("thresholds", [[1], [-0.1], [], "high", [[0.1]], [np.nan], [5, 10]])
def test_thresholds_that_are_no_probabilities_are_refused(thresholds):
    with pytest.raises(ho.InputError, match="thresholds must be probabilities"):
        ho.score(Y, P).decision_curve(thresholds=thresholds)


def test_only_the_decision_curve_needs_probabilities():
    run = ho.score(Y, 8 * P - 4)
    with pytest.raises(ho.InputError, match="needs probabilities"):
        run.decision_curve()
    assert run.gains().recall == pytest.approx(ho.score(Y, P).gains().recall)
    assert "no scores" in ho.score(Y, predictions=Y).gains().reason


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_gains_are_the_rates_at_each_distinct_score(weights):
    gains = ho.score(Y, P, weights=weights).gains()
    table = pd.DataFrame({"p": P, "n": 1 if weights is None else weights}).eval("hits = n * @Y")
    top = table[table.n > 0].groupby("p").sum()[::-1].cumsum()
    assert gains.share == pytest.approx(top.n / top.n.max())
    assert gains.recall == pytest.approx(top.hits / top.hits.max())
    assert gains.precision == pytest.approx(top.hits / top.n)
    assert gains.lift == pytest.approx(gains.precision / np.average(Y, weights=weights))
    assert (gains.low <= gains.recall).all()
    assert (gains.recall <= gains.high).all()


def test_a_perfect_rankings_band_still_allows_for_the_prevalence():
    gains = ho.score(Y, Y + RNG.random(500) / 2).gains()
    low, high = proportion_confint(Y.sum(), 500, method="wilson")
    assert gains.low[49] <= 0.1 / high
    assert gains.high[49] >= 0.1 / low - 1e-9


def test_curves_of_one_class_among_several_survive_saving(tmp_path):
    X, y = make_classification(150, n_informative=4, n_classes=3, random_state=0)
    run = ho.evaluate(LogisticRegression(), X, y, plan=ho.kfold(3, repeats=2), checks=False)
    for curve_of in (run.gains, run.decision_curve):
        with pytest.raises(ho.InputError, match="label='0'"):
            curve_of()
    rows = run.predictions.query("model != 'baseline'")
    curve = run.decision_curve(label=2, thresholds=0.3)
    assert curve.net_benefit == pytest.approx([net_benefit(rows.truth == 2, rows.p_2, 0.3)])
    gains = run.gains(label=2)
    assert (gains.share[-1], gains.recall[-1], gains.lift[-1]) == pytest.approx((1, 1, 1))
    run.save(tmp_path / "run")
    loaded = ho.load(tmp_path / "run")
    assert loaded.gains(label=2).to_dict() == json.loads(json.dumps(gains.to_dict()))
    assert loaded.decision_curve(label=2, thresholds=0.3).to_dict() == curve.to_dict()


def test_the_report_acts_only_on_a_model_with_skill(tmp_path):
    for scores, shown in ((P, True), (RNG.permutation(P), False)):
        ho.write_report(ho.score(Y, scores), tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text()
        assert ("Decision curves" in page, "Cumulative gains" in page) == (shown, shown)


@pytest.mark.parametrize("name", ["roc", "precision_recall", "gains", "decision_curve"])
def test_a_curve_takes_a_colour_and_a_label(name):
    curve = getattr(ho.score(Y, P), name)()
    ax = curve.plot(color="red", label="$5 test")
    assert [line.get_color() for line in ax.lines if line.get_label() == r"\$5 test"] == ["red"]
    with pytest.raises(ho.InputError, match="one colour"):
        curve.plot(ax, color="no such")
    pyplot.close(ax.figure)


def test_a_final_model_that_treats_nobody_has_zero_in_its_band():
    class Overconfident(LogisticRegression):
        def fit(self, X, y):
            self.all_rows_ = len(y) == 500
            return super().fit(X, y)

        def predict_proba(self, X):
            p = np.where((X[:, 0] < 0.2) & (not self.all_rows_), 0.9, 0.3)
            return np.column_stack([1 - p, p])

    curve = ho.evaluate(Overconfident(), P[:, None], Y, plan=3, checks=False).decision_curve(
        thresholds=0.8
    )
    assert curve.net_benefit < -0.5 < 0 <= curve.high


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_rounding_moves_no_probability_below_the_threshold_that_it_equals(weights):
    p, exact = P.round(1), np.arange(1, 10) / 10
    wanted = ho.score(Y, p, weights=weights).decision_curve(thresholds=exact)
    assert wanted.net_benefit == pytest.approx([net_benefit(Y, p, t, weights) for t in exact])
    for scores, thresholds in ((p.astype(np.float32), exact), (p, np.arange(0.1, 0.95, 0.1))):
        curve = ho.score(Y, scores, weights=weights).decision_curve(thresholds=thresholds)
        assert curve.to_frame().to_numpy() == pytest.approx(wanted.to_frame().to_numpy())


def test_scores_made_elsewhere_are_not_told_to_use_an_argument_of_evaluate():
    with pytest.raises(ho.InputError, match="Give scores from 0 to 1"):
        ho.score(Y, 4 * P - 2).decision_curve()
