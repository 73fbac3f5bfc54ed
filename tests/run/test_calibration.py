"""The calibration slope, intercept, ratio, curve and ECE, against statsmodels and known truths."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression

import heldout as ho

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")

RNG = np.random.default_rng(0)
Z = RNG.normal(-1, 1.5, 1000)
Y = (RNG.random(1000) < expit(Z)).astype(int)
P = expit(1.6 * Z + 0.9)
NAMES = ("slope", "intercept", "observed_over_expected")


def values(curve):
    return [getattr(curve, name).value for name in NAMES]


def by_statsmodels(y, p, weights=None, **covariance):
    sm = pytest.importorskip("statsmodels.api")
    options = {"family": sm.families.Binomial(), "var_weights": weights}
    line = sm.GLM(y, sm.add_constant(logit(p)), **options).fit(tol=1e-13, **covariance)
    level = sm.GLM(y, np.ones(len(y)), offset=logit(p), **options).fit(tol=1e-13, **covariance)
    ratio = np.average(y, weights=weights) / np.average(p, weights=weights)
    return [line.params[1], level.params[0], ratio], [line.conf_int()[1], level.conf_int()[0]]


@pytest.mark.parametrize("role", ["none", "weights", "groups"])
def test_the_statistics_equal_statsmodels(role):
    groups = np.argsort(np.argsort(Y + RNG.normal(size=1000))) // 5
    roles = {"weights": RNG.uniform(0.2, 3, 1000), "groups": groups}
    given = {role: roles[role]} if role in roles else {}
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
    covariance = clustered if role == "groups" else {"cov_type": "HC0"}
    expected, bounds = by_statsmodels(Y, P, given.get("weights"), **covariance)
    curve = ho.score(Y, P, **given).calibration()
    np.testing.assert_allclose(values(curve), expected, rtol=1e-8)
    for own, (low, high) in zip((curve.slope, curve.intercept), bounds, strict=True):
        assert 0.999 < (own.high - own.low) / (high - low) < 1.06


def test_many_classes_by_label_and_by_the_likeliest():
    z = RNG.normal(size=(400, 3))
    y, p = (z + RNG.gumbel(size=z.shape)).argmax(axis=1), softmax(2 * z, axis=1)
    run = ho.score(y, probabilities=p)
    top = by_statsmodels((p.argmax(axis=1) == y) * 1, p.max(axis=1))[0]
    np.testing.assert_allclose(values(run.calibration()), top)
    one = by_statsmodels((y == 2) * 1, p[:, 2])[0]
    np.testing.assert_allclose(values(run.calibration(label=2)), one)
    assert run.estimate(metric="ece").value == pytest.approx(run.calibration().error)


def test_probabilities_of_0_and_1_are_left_out_of_the_regressions_alone():
    y, p = np.r_[Y, 0, 1, 1], np.r_[P, 0, 1, 0]
    curve = ho.score(y, p).calibration()
    np.testing.assert_allclose(values(curve), [*by_statsmodels(Y, P)[0][:2], y.sum() / p.sum()])
    assert "3 predictions with a probability of 0 or 1 (1 wrong)" in curve.slope.reason
    assert "leaves out 3 predictions" in str(curve)


@pytest.mark.parametrize(
    ("y", "p", "why"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.7, 0.9], "separate the outcomes"),
        ([0, 0, 1, 1], [0.1, 0.5, 0.5, 0.9], "separate the outcomes"),
        ([0, 1, 1, 0], [0.0, 1.0, 0.0, 1.0], "every probability is 0 or 1"),
        ([0, 1, 1, 0], [0.3] * 4, "are equal"),
        ([0, 1, 0, 0], [0.3, 1.0, 0.2, 0.1], "have the same outcome"),
        ([0, 1, 1, 0], [-3, 2, 1, 4], "no probabilities"),
    ],
)
def test_a_slope_that_does_not_exist_says_why(y, p, why):
    curve = ho.score(y * 5, p * 5).calibration()
    assert curve.slope.value is None
    assert why in curve.slope.reason
    assert why in " ".join(str(curve).split())
    json.dumps(curve.to_dict(), allow_nan=False)


def test_extreme_probabilities_still_converge():
    curve = ho.score(Y, expit(np.minimum(40 * Z - 100, 30))).calibration()
    kept = 40 * Z - 100 < 30
    assert curve.slope.value == pytest.approx(
        by_statsmodels(Y[kept], expit(Z[kept]))[0][0] / 40, rel=0.01
    )
    assert curve.intercept.low > 10


def test_no_event_still_bounds_the_ratio():
    ratio = ho.score(np.zeros(200, int), np.full(200, 0.01), positive=1).calibration()
    bounds = ratio.observed_over_expected
    assert (bounds.value, bounds.low) == (0, 0)
    assert bounds.high == pytest.approx(ho.stats.wilson(0, 200).high / 0.01, rel=0.03)


def test_repeats_of_the_same_predictions_narrow_nothing():
    rows, folds = np.arange(1000), np.arange(1000) % 5
    once = ho.score(Y, P, folds=folds).calibration()
    y, p, rows, folds = (np.tile(one, 3) for one in (Y, P, rows, folds))
    thrice = ho.score(y, p, rows=rows, folds=folds, repeats=np.arange(3000) // 1000).calibration()
    for name in NAMES:
        assert getattr(thrice, name).high == pytest.approx(getattr(once, name).high)


def test_the_smooth_curve_is_loess():
    lowess = pytest.importorskip("statsmodels.api").nonparametric.lowess
    x, y = ho.score(Y, P).calibration().plot(Figure().add_subplot()).lines[-1].get_data()
    assert len(x) == 100
    np.testing.assert_allclose(y, lowess(Y, P, frac=0.5, it=0, xvals=x).clip(0, 1), atol=2e-3)


def test_the_interval_of_ece_allows_for_its_bias_and_so_does_its_test():
    rng, lows, p_values = np.random.default_rng(1), [], []
    for _ in range(20):
        p = rng.random(300)
        run = ho.score((rng.random(300) < p) * 1, {"a": p}, metric="ece")
        assert run.estimate().value > 0.02
        lows.append(run.estimate().low)
        p_values.append(run.compare("a", "baseline").p_value)
    assert np.count_nonzero(lows) <= 1
    assert min(p_values) > 0.05
    run = ho.score(Y, {"a": expit(Z + 2)}, metric="ece")
    assert 0.25 < run.estimate().low < np.mean(expit(Z + 2) - expit(Z)) < run.estimate().high < 0.45
    assert run.compare("a", "baseline").p_value < 1e-6


def test_an_interval_method_that_ignores_the_bias_is_refused():
    with pytest.raises(ho.InputError, match="upward bias of ece"):
        ho.score(Y, P, metric="ece", interval="bootstrap")


def test_the_slope_reaches_that_of_the_final_fits_own_candidate(tmp_path):
    """Both penalties rank alike, so the folds choose by chance, and their slopes differ much."""
    rng = np.random.default_rng(2)
    X = rng.normal(size=(20_600, 3))
    y = (rng.random(len(X)) < expit(X @ [1.5, 1, 0.2])).astype(int)
    model, seen = ho.Tuned(LogisticRegression(), {"C": [0.003, 1]}), set()
    for seed in range(4):
        run = ho.evaluate(model, X[:600], y[:600], plan=5, random_state=seed, checks=False)
        true = ho.score(y[600:], run.model.predict_proba(X[600:])[:, 1]).calibration().slope.value
        slope = run.calibration().slope
        if "no fold chose" not in (slope.reason or ""):
            assert slope.low < true < slope.high
        seen.add(slope.reason)
    assert any("another model" in reason for reason in seen if reason)
    run.save(tmp_path)
    assert ho.load(tmp_path).calibration().to_dict() == run.calibration().to_dict()
    assert "observed over expected" in (tmp_path / "report.html").read_text("utf-8")


def test_the_report_gives_every_statistics_reason_and_the_event_of_many_classes(tmp_path):
    def report(run):
        ho.write_report(run, tmp_path / "report.html")
        return " ".join((tmp_path / "report.html").read_text(encoding="utf-8").split())

    rng = np.random.default_rng(0)
    p = np.append(rng.random(99), 1)
    binary = report(ho.score(rng.random(100) < p, p))
    assert "model (slope, intercept): it leaves out 1 prediction with a probability" in binary
    assert "likeliest class is right" not in binary
    three = ho.score(np.arange(90) % 3, rng.dirichlet(np.ones(3), 90))
    assert "likeliest class is right" in report(three)
