"""The choices of `interval`, each against its formula written out anew."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import heldout as ho
from benchmarks.coverage.learners import Discriminant, Ridge
from benchmarks.coverage.populations import Gaussians, Linear
from heldout._util.errors import InputError

Z = stats.norm.ppf(0.975)
LINE = Linear().draw(np.random.default_rng(0), 60)
BLOBS = Gaussians().draw(np.random.default_rng(0), 80)
MODELS = {"a": Ridge(), "b": Ridge(columns=(0, 1, 2))}


def regress(models=MODELS, **options):
    return ho.evaluate(models, LINE.X, LINE.y, metric="mse", select=False, checks=False, **options)


def bounds(estimate):
    return estimate.low, estimate.high


def around(centre, reach):
    return pytest.approx((centre - reach, centre + reach))


def losses(train, test):
    return (LINE.y[test] - Ridge().fit(LINE.X[train], LINE.y[train]).predict(LINE.X[test])) ** 2


def fold_scores(run, model):
    return run.fits.query("model == @model").mse.to_numpy()


def test_the_fold_t_is_students_and_is_labelled_as_too_narrow():
    run = regress(plan=10, interval="Fold_T")
    a, b = fold_scores(run, "a"), fold_scores(run, "b")
    assert bounds(run.estimate()) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    assert run.compare("a", "b").p_value == pytest.approx(stats.ttest_rel(a, b).pvalue)
    assert [f.evidence["cause"] for f in run.findings] == ["method"]
    assert (run.estimate().method, run.estimate("mae").method) == ("fold-t", "log-t")


def test_the_corrected_t_adds_the_ratio_of_test_to_training_rows():
    run = regress(interval="corrected-t")
    a = fold_scores(run, "a")
    reach = stats.t.ppf(0.975, 29) * math.sqrt((1 / 30 + 1 / 9) * a.var(ddof=1))
    assert bounds(run.estimate()) == around(a.mean(), reach)


def test_wald_takes_the_variance_of_the_rows_losses():
    run = regress(plan=10, interval="wald")
    own = run.predictions.query("model == 'a'")
    squares = ((own.truth - own.prediction) ** 2).to_numpy()
    assert bounds(run.estimate()) == around(squares.mean(), Z * squares.std() / math.sqrt(60))


def test_bates_equals_a_plain_nested_loop():
    run = regress({"a": Ridge()}, plan=ho.kfold(4, repeats=3), interval="bates")
    own, everyone = run.predictions.query("model == 'a'"), np.arange(60)
    inner, outer, terms = [], [], []
    for _, repeat in own.groupby("repeat"):
        folds = [fold.row.to_numpy() for _, fold in repeat.groupby("fold")]
        for held in folds:
            rest = np.setdiff1d(everyone, held)
            within = [losses(np.setdiff1d(rest, f), f) for f in folds if f is not held]
            inner += within
            outer.append(last := losses(rest, held))
            terms.append((np.mean(within) - last.mean()) ** 2 - last.var(ddof=1) / 15)
    naive = np.var(inner, ddof=1) / 60
    variance = min(max(np.mean(terms) * 3 / 4, naive), 4 * naive)
    centre = np.mean(inner) - 1.5 * (np.mean(inner) - np.mean(outer))
    assert bounds(run.estimate()) == around(centre, Z * math.sqrt(variance))
    assert len(run.fits.query("model == 'a'")) == 12


def test_conservative_z_takes_its_variance_from_disjoint_halves():
    run = regress({"a": Ridge()}, interval="conservative-z")
    splits = run._record.extra_design.splits
    rows = np.sort([np.append(s.train, s.test) for s in splits]).reshape(10, 2, 15, 30)
    assert (rows == rows[:, :, :1]).all()
    assert (np.sort(rows[:, :, 0].reshape(10, 60)) == np.arange(60)).all()
    halves = np.reshape([losses(s.train, s.test) for s in splits], (10, 2, 15 * 6)).mean(axis=2)
    reach = Z * math.sqrt(np.sum(np.diff(halves) ** 2) / 20)
    centre = fold_scores(run, "a").mean()
    assert bounds(run.estimate()) == pytest.approx((max(centre - reach, 0), centre + reach))
    assert run.delivered.versus_baseline.method == "conservative-z"


@pytest.mark.parametrize("method", ["wald", "bates", "fold-t", "bootstrap"])
def test_accuracy_mirrors_error(method):
    right, wrong = (
        ho.evaluate(
            Discriminant(), BLOBS.X, BLOBS.y, metric=metric, interval=method, plan=4, checks=False
        ).estimate()
        for metric in ("accuracy", "error")
    )
    assert bounds(right) == pytest.approx((1 - wrong.high, 1 - wrong.low))


def test_exact_methods_for_one_test_set():
    truth = np.tile([0, 1], 20)
    a, b = np.where(np.arange(40) < 3, 1 - truth, truth), truth.copy()
    b[2:14] = 1 - b[2:14]
    run = ho.score(
        truth, predictions={"a": a, "b": b}, metric="accuracy", interval="clopper_pearson"
    )
    assert bounds(run.estimate(model="a")) == pytest.approx(stats.binomtest(37, 40).proportion_ci())
    assert run.compare("a", "b").p_value == pytest.approx(stats.binomtest(2, 13).pvalue)
    assert run.compare("a", "b").method == "mcnemar"


def test_delong_equals_its_definition():
    scores = BLOBS.X[:, 0].round(1)
    wins = (1 + np.sign(scores[BLOBS.y == 1, None] - scores[BLOBS.y == 0])) / 2
    error = math.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    found = ho.score(BLOBS.y, scores, interval="delong").estimate()
    assert bounds(found) == around(wins.mean(), Z * error)


def test_delong_equals_proc(reference):
    cases = json.loads((reference / "reference" / "expected.json").read_text())["cases"]
    expected = {case["id"]: case["value"] for case in cases}
    asah = pd.read_csv(reference / "reference" / "asah.csv")
    scores = {name: asah[name] for name in ("s100b", "wfns")}
    run = ho.score(asah.iloc[:, 0], scores, positive="Poor", interval="delong")
    own, test = expected["asah.s100b.delong.95"], expected["asah.delong_test.s100b_vs_wfns"]
    assert bounds(run.estimate(model="s100b")) == pytest.approx((own["low"], own["high"]))
    assert run.compare("s100b", "wfns").p_value == pytest.approx(test["p"])


def test_the_bootstrap_is_seeded_and_near_scipys():
    def found():
        return ho.score(LINE.y, predictions=LINE.X[:, 0], metric="mae", interval="bootstrap")

    errors = np.abs(LINE.y - LINE.X[:, 0])
    theirs = stats.bootstrap([errors], np.mean, method="percentile", random_state=0)
    assert found().estimate() == found().estimate()
    assert bounds(found().estimate()) == pytest.approx(theirs.confidence_interval, abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interval": "delong", "metric": "brier"}, "needs the metric 'auc'.*'wald'"),
        ({"interval": "delong"}, "needs one test set.*'corrected-t'"),
        ({"interval": "wilson"}, "one proportion of the rows"),
        ({"interval": "wilson", "metric": "balanced_accuracy"}, "one proportion of the rows"),
        ({"interval": "bates"}, "a loss for each row"),
        ({"interval": "bates", "metric": "error", "plan": 2}, "at least 3 folds"),
        ({"interval": "conservative-z", "plan": 2}, "less than half"),
        ({"interval": "fold-t", "plan": ho.holdout()}, "two folds.*'delong'"),
        ({"interval": "bootstrp"}, "Did you mean 'bootstrap'"),
        ({"level": 95}, "level"),
    ],
)
def test_what_does_not_fit_is_refused_with_what_does(options, message):
    with pytest.raises(InputError, match=message):
        ho.evaluate(Discriminant(), BLOBS.X, BLOBS.y, **options)


def test_methods_for_independent_rows_refuse_groups():
    with pytest.raises(InputError, match="no groups.*choose from 'default', 'bootstrap'"):
        ho.score(BLOBS.y, BLOBS.X[:, 0], groups=np.arange(80) // 2, interval="delong")


def test_a_finished_run_cannot_make_further_fits():
    with pytest.raises(InputError, match="further fits"):
        regress(plan=5).estimate(interval="bates")
