"""A forecaster's metrics, suggestions for unknown names, and the direction of a user's metric."""

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge

import heldout as ho

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 2))
Y = np.exp(1 + X[:, 0] / 2 + RNG.normal(0, 0.3, 400))
P, WEIGHTS = np.exp(1 + X[:, 0] / 2), RNG.random(400)
REFERENCES = {
    "wape": lambda y, p, w=None: np.average(abs(y - p), weights=w) / np.average(abs(y), weights=w),
    "mape": lambda y, p, w=None: sk.mean_absolute_percentage_error(y, p, sample_weight=w),
    "rmsle": lambda y, p, w=None: sk.root_mean_squared_log_error(y, p, sample_weight=w),
    "pinball_0.9": lambda y, p, w=None: sk.mean_pinball_loss(y, p, sample_weight=w, alpha=0.9),
    "pinball_0.025": lambda y, p, w=None: sk.mean_pinball_loss(y, p, sample_weight=w, alpha=0.025),
}


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("name", REFERENCES)
def test_the_value_is_the_references_and_no_constant_beats_the_baseline(name, weights):
    run = ho.score(Y, predictions=P, weights=weights, metric=name)
    assert (run.metric, run.estimate().value) == (
        name,
        pytest.approx(REFERENCES[name](Y, P, weights)),
    )
    baseline = run.estimate(model="baseline").value
    constant = run.predictions.query("model == 'baseline'").prediction.to_numpy()
    nearby = [REFERENCES[name](Y, constant * f, weights) for f in (1, 0.9, 0.999, 1.001, 1.1)]
    assert baseline == pytest.approx(nearby[0]) == pytest.approx(min(nearby), rel=1e-12)
    assert "defined for this analysis" not in run._describe().explanation


@pytest.mark.parametrize("name", ["wape", "rmsle", "pinball_0.9"])
def test_the_interval_and_the_paired_test_agree_with_a_bootstrap(name):
    run = ho.score(Y, predictions={"a": P, "b": P * 1.2}, metric=name)
    for default, drawn in (
        (run.estimate(), run.estimate(interval="bootstrap")),
        (run.compare("a", "b"), run.compare("a", "b", interval="bootstrap")),
    ):
        assert default.high - default.low == pytest.approx(drawn.high - drawn.low, rel=0.2)


def test_a_target_that_no_prediction_could_score_is_refused_before_fitting():
    with pytest.raises(ho.InputError, match=r"infinite, at row 399.*'wape'"):
        ho.evaluate("linear", X, np.append(Y[1:], 0), metric="mape")
    with pytest.raises(ho.InputError, match="-1 or less"):
        ho.evaluate("linear", X, Y - 3, metric="rmsle")


def test_what_has_no_value_says_why():
    run = ho.score(np.append(Y[1:], 0), predictions=P - 3)
    assert "true value is 0" in run.estimate("mape").reason
    assert "no logarithm" in run.estimate("rmsle").reason
    assert (
        "every true value is 0"
        in ho.score(Y * 0, predictions=P, task="regression").estimate("wape").reason
    )
    assert run.estimate("Pinball_.50").value == pytest.approx(run.estimate("mae").value / 2)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        *(
            (other, None)
            for other in (
                "smape",
                "mdape",
                "rmsse",
                "nrmse",
                "rmspe",
                "maape",
                "r",
                "mpe",
                "mean_percentage_error",
                "median_squared_error",
            )
        ),
        *(
            ("rsme", "'rmse'"),
            ("wmape", "'wape'"),
            ("r2_score", "'r2'"),
            ("msle", "'mean_squared_log_error'"),
        ),
        ("mean_absolut_error", "'mean_absolute_error'"),
    ],
)
def test_a_suggestion_is_never_another_metric(name, said):
    with pytest.raises(ho.InputError, match="unknown metric") as raised:
        ho.score(Y, predictions=P, metric=name)
    assert (
        (f"Did you mean {said}?" in str(raised.value))
        if said
        else ("Did you" not in str(raised.value))
    )


@pytest.mark.parametrize(
    "name", ["f2", "fpr", "fnr", "f05", "auprc", "unbalanced_accuracy", "rsme"]
)
def test_no_classification_metric_is_suggested_for_another(name):
    with pytest.raises(ho.InputError, match=f"{name}'. The metrics"):
        ho.score(Y > 3, P, metric=name)


@pytest.mark.parametrize(
    "name", ["pinball", "pinball_90", "pinball_1.0", "pinball_0.0", "quantile_loss"]
)
def test_a_pinball_loss_needs_its_quantile(name):
    with pytest.raises(ho.InputError, match="needs a quantile between 0 and 1"):
        ho.score(Y, predictions=P, metric=name)


def test_a_score_that_rewards_worse_predictions_picks_the_better_model():
    wape = ho.Metric("wape", score=REFERENCES["wape"])
    models = {"mean": DummyRegressor(), "linear": LinearRegression()}
    with pytest.warns(ho.HeldoutWarning, match="lower is taken to be better"):
        run = ho.evaluate(models, X, Y, plan=3, metric=wape, checks=False)
    assert run.delivered.model == "linear"
    with pytest.warns(ho.HeldoutWarning, match="lower is taken to be better"):
        assert ho.Tuned(Ridge(), {"alpha": [1e6, 1]}, metric=wape).fit(X, Y).best_params_ == {
            "alpha": 1
        }
    with pytest.warns(ho.HeldoutWarning, match="lower is taken to be better"):
        scored = ho.score(Y, predictions={"far": P * 3, "near": P}, metric=wape)
    assert str(scored).startswith("The WAPE of near")
    labels = np.digitize(Y, [2, 4])
    with pytest.warns(ho.HeldoutWarning, match="lower is taken to be better"):
        ho.score(labels, predictions=labels, metric=ho.Metric("e", score=sk.zero_one_loss))
    stated = ho.Metric("wape", score=REFERENCES["wape"], higher_is_better=True)
    with pytest.warns(ho.HeldoutWarning, match="Check its higher_is_better"):
        scored = ho.score(Y, predictions={"far": P * 3, "near": P}, metric=stated)
    assert str(scored).startswith("The WAPE of far")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "score",
    [
        sk.r2_score,
        lambda y, p: np.corrcoef(y, p)[0, 1],
        lambda y, p: np.mean(p - y),
        lambda y, p: np.mean(p >= y),
    ],
)
def test_a_sound_or_signed_score_is_left_alone(score):
    assert ho.score(
        Y, predictions=P, metric=ho.Metric("m", score=score)
    )._record.measure.higher_is_better


COUNTS = np.floor(Y / 2).clip(0, 4).astype(int)


@pytest.mark.parametrize(
    "score",
    [
        lambda y, p: np.mean(2 * abs(y - p) / (abs(y) + abs(p))),
        lambda y, p: np.log(np.mean((y - p) ** 2)),
        lambda y, p: np.mean(abs(y - p) > 2),
        sk.mean_poisson_deviance,
        sk.mean_squared_log_error,
    ],
)
def test_an_error_is_turned_round_even_if_right_answers_give_it_no_value(score):
    with pytest.warns(ho.HeldoutWarning, match="lower is taken to be better"):
        run = ho.score(COUNTS, predictions=P, metric=ho.Metric("m", score=score))
    assert not run._record.measure.higher_is_better


@pytest.mark.parametrize(
    ("score", "side"), [(lambda y, p: np.mean(p > y), "high"), (lambda y, p: np.mean(p < y), "low")]
)
def test_a_one_sided_score_is_never_turned_round(score, side):
    with pytest.warns(ho.HeldoutWarning, match=f"too {side}. Higher is still taken"):
        run = ho.score(Y, predictions=P, metric=ho.Metric("m", score=score))
    assert run._record.measure.higher_is_better


@pytest.mark.filterwarnings("error")
def test_rounding_turns_no_metric_round():
    metric = ho.Metric("m", score=lambda y, p: 1 + 1e-15 * np.any(y != p))
    assert ho.score(Y, predictions=P, metric=metric)._record.measure.higher_is_better


def test_a_metric_that_is_given_after_the_run_gets_the_best_constant_too():
    run, own = ho.score(Y, predictions=P), ho.Metric("own", score=REFERENCES["wape"])
    with pytest.warns(ho.HeldoutWarning, match="lower is taken to be better") as caught:
        found = [run.estimate(own, model=model).value for model in ("baseline", None)]
    expected = [REFERENCES["wape"](Y, guess) for guess in (np.median(Y), P)]
    assert (found, len(caught)) == (pytest.approx(expected, rel=1e-3), 1)


def test_a_users_metric_is_not_explained_as_the_built_in_one_of_its_name():
    percent = ho.Metric("mape", loss=lambda y, p: 100 * abs(1 - p / y))
    said = ho.score(Y, predictions=P, metric=percent)._describe().explanation
    assert "defined for this analysis" in said


def test_a_metric_of_regression_takes_a_few_whole_numbers_as_counts():
    guess = np.roll(COUNTS, 1)
    scored = ho.score(COUNTS, predictions=guess, metric="wape")
    assert scored.estimate().value == pytest.approx(REFERENCES["wape"](COUNTS, guess))
    run = ho.evaluate("linear", X, COUNTS, plan=2, metric="wape", checks=False)
    assert run.task == "regression"
    with pytest.raises(ho.InputError, match="does not apply"):
        ho.score(COUNTS, predictions=guess, metric="wape", task="classification")


def test_a_search_refuses_a_metric_that_its_target_leaves_no_value():
    tuned = ho.Tuned(Ridge(), {"alpha": [1e6, 1]}, metric="mape")
    for fit in (tuned.fit, lambda X, y: ho.evaluate(tuned, X, y)):
        with pytest.raises(ho.InputError, match="percentage error is infinite"):
            fit(X, COUNTS)


@pytest.mark.parametrize("spread", [1.0, 2.5])
def test_wape_has_heavy_tails_only_where_mae_has(spread):
    truth = P + np.random.default_rng(1).lognormal(0, spread, 400)
    wape, mae = (
        [
            f.message
            for f in ho.score(truth, predictions=P, metric=name).findings
            if f"The {name} interval" in f.message
        ]
        for name in ("wape", "mae")
    )
    assert [text.replace("wape", "mae") for text in wape] == mae
    assert bool(mae) == (spread > 1)


@pytest.mark.parametrize("name", ["d2_pinball_score", "scaled_pinball_loss"])
def test_the_pinball_loss_is_not_offered_for_a_metric_that_is_built_on_it(name):
    with pytest.raises(ho.InputError, match=f"{name}'. The metrics"):
        ho.score(Y, predictions=P, metric=name)
