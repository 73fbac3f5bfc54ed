import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn.datasets import make_regression
from sklearn.dummy import DummyClassifier
from sklearn.metrics import mean_squared_error
from sklearn.naive_bayes import GaussianNB

import heldout as ho
from heldout import simulate
from heldout._studies.simulation import problems
from heldout._studies.simulation.result import ReplicateEstimate, describe_errors
from heldout._util.errors import InputError, ModelError
from tests.support.known_truths import Mean, SignOf, coin_flips, unit_noise

SMALL = {"rows": 12, "replicates": 4, "folds": 2, "test_rows": 200}


@pytest.fixture(scope="module")
def of_mean():
    settings = {"rows": 6, "folds": 6, "test_size": 0.8, "test_rows": 500}
    return simulate(unit_noise, Mean(), replicates=150, **settings)


@pytest.fixture(scope="module")
def swept():
    return simulate(unit_noise, Mean(), **SMALL, over="folds", at=[4, 2, 3])


@pytest.mark.parametrize(
    ("estimator", "expected"),
    # The mean of n unit normals has risk 1 + 1/n, and training loss 1 - 1/n.
    [("training", -2 / 6), ("holdout", 1 / 1 - 1 / 6), ("kfold", 1 / 5 - 1 / 6)],
)
def test_biases_are_those_of_theory(of_mean, estimator, expected):
    found = of_mean.estimators[estimator]
    assert found.bias == pytest.approx(expected, abs=3 * found.bias_se)
    assert found.bias_se < 0.2
    assert of_mean.true_loss == pytest.approx(1 + 1 / 6, abs=0.06)


def test_without_tuning_there_is_no_tuning_score_and_nested_is_kfold(of_mean):
    found = of_mean.to_dict()["estimators"]
    assert found["best_tuning_score"]["bias"] is None
    assert found["best_tuning_score"]["reason"] == "nothing is tuned"
    assert found["nested"] == found["kfold"] | {"estimator": "nested"}


def test_the_textbook_claims_hold_on_the_polynomial():
    result = simulate("polynomial", replicates=50, folds=5, test_rows=2000)
    found = result.estimators
    assert found["training"].bias < -2 * found["training"].bias_se
    assert found["holdout"].bias > 0
    assert found["kfold"].iqr < found["holdout"].iqr
    assert found["best_tuning_score"].bias < found["nested"].bias
    assert found["training"].coverage < found["nested"].coverage
    assert result.bayes_loss == pytest.approx(0.09)
    assert 0.09 < result.true_loss < 0.15
    assert "Optimistic on average: training" in str(result)


@pytest.mark.parametrize("choice", ["settings", "models"])
def test_only_estimators_that_repeat_the_choice_see_that_it_is_worthless(choice):
    models = {str(column): SignOf(column) for column in range(6)}
    if choice == "settings":
        models = ho.Tuned(SignOf(), {"column": range(6)}, plan=ho.kfold(2))
    result = simulate(coin_flips, models, rows=24, replicates=20, folds=2, test_rows=1000)
    assert result.true_loss == pytest.approx(0.5, abs=0.02)
    for name in ("best_tuning_score", "kfold"):
        assert result.estimators[name].bias < -0.08
    for name in ("holdout", "nested"):
        assert abs(result.estimators[name].bias) < 2.5 * result.estimators[name].bias_se


def test_the_known_best_losses_are_those_of_the_generators():
    rng = np.random.default_rng(0)
    X, y = problems.two_gaussians(200_000, rng)
    bayes_error = problems.PROBLEMS["gaussians"].best_possible["error"]
    assert np.mean((X[:, 0] > 0) != y) == pytest.approx(bayes_error, abs=0.003)
    X, y = problems.noisy_sine(200_000, rng)
    noise = y - np.sin(2 * np.pi * X[:, 0])
    found = {"mse": np.mean(noise**2), "rmse": noise.std(), "mae": np.abs(noise).mean()}
    assert found == pytest.approx(problems.PROBLEMS["polynomial"].best_possible, rel=0.01)


def test_a_score_counts_as_its_shortfall():
    error, accuracy = (
        simulate("gaussians", GaussianNB(), **SMALL, metric=name) for name in ("error", "accuracy")
    )
    assert accuracy.loss == "1 - accuracy"
    assert accuracy.bayes_loss == pytest.approx(0.158655, abs=1e-6)
    pd.testing.assert_frame_equal(error.estimates, accuracy.estimates)


def test_the_true_loss_is_that_of_the_model_of_all_rows_on_unseen_rows():
    drawn = []

    def recording(rows, rng):
        drawn.append(unit_noise(rows, rng))
        return drawn[-1]

    last = simulate(recording, Mean(), **SMALL).estimates.query("estimator == 'training'").iloc[-1]
    own, unseen = ([y for _, y in drawn if len(y) == size][-1] for size in (12, 200))
    assert last.estimate == pytest.approx(own.var())
    assert last.true_loss == pytest.approx(mean_squared_error(unseen, np.full(200, own.mean())))
    assert not np.isin(own, unseen).any()


def test_the_figures_of_known_errors():
    readings = [
        ReplicateEstimate(i, "kfold", 5, 1.0 + e, e, 2.0 + e, 1.0)
        for i, e in enumerate([-2, 0, 1, 9])
    ]
    lost = ReplicateEstimate(4, "kfold", 5, reason="it broke")
    found = describe_errors(
        [*readings, lost, ReplicateEstimate(0, "kfold", 2, 7.0, 0, 0, 0)], "kfold", 5
    )
    assert (found.bias, found.median_bias, found.iqr, found.coverage) == (2, 0.5, 3.5, 0.5)
    assert (found.variance, found.bias_se) == pytest.approx((70 / 3, (70 / 12) ** 0.5))
    assert found.reason == "1 of 5 data sets have no estimate and are left out: it broke"


def test_a_larger_test_share_trades_variance_for_bias():
    sweep = {"over": "test_size", "at": [0.05, 0.5, 0.95]}
    result = simulate(unit_noise, Mean(), rows=20, replicates=80, folds=2, test_rows=500, **sweep)
    one_tested, half, one_trained = result.sweep
    assert one_tested.variance > 3 * half.variance
    assert one_trained.bias > half.bias + 0.5


def test_a_sweep_shares_its_data_sets_with_the_main_figures(swept):
    expected = [(name, k) for name in ("kfold", "nested") for k in (2, 3, 4)]
    assert [(line.estimator, line.x) for line in swept.sweep] == expected
    assert swept.sweep[0] == swept.estimators["kfold"]
    assert swept.estimators == simulate(unit_noise, Mean(), **SMALL).estimators
    assert len(swept.summary()) == 9


def test_a_point_that_cannot_be_fitted_has_a_reason_and_the_others_stand():
    result = simulate(unit_noise, Mean(5), **SMALL, over="test_size", at=[0.2, 0.8])
    assert result.sweep[0].bias is not None
    assert result.sweep[1].bias is None
    assert "too few rows" in result.sweep[1].reason
    assert "too few rows" in str(result)
    assert result.plot().get_xlabel() == "test fraction"
    pyplot.close("all")


def test_a_model_that_always_fails_is_an_error():
    with pytest.raises(ModelError, match="too few rows"):
        simulate(unit_noise, Mean(100), **SMALL)


def test_data_sets_without_a_model_are_reported():
    class Moody(Mean):
        def fit(self, X, y):
            assert y[0] > 0, "a negative start"
            return super().fit(X, y)

    result = simulate(unit_noise, Moody(), **SMALL | {"replicates": 10})
    (finding,) = result.findings
    assert finding.code == "model-failed"
    assert result.estimators["training"].replicates == 10 - finding.evidence["replicates"]


def test_a_sample_that_lacks_a_class_keeps_the_codes_of_the_others():
    def rare_first_class(rows, rng):
        return np.zeros((rows, 1)), rng.choice(["a", "b", "c"], rows, p=[0.02, 0.78, 0.2])

    result = simulate(rare_first_class, DummyClassifier(), **SMALL | {"rows": 20})
    assert result.true_loss == pytest.approx(0.22, abs=0.05)


def test_groups_of_a_generator_stay_whole():
    class Recaller(Mean):
        def fit(self, X, y):
            self.seen_ = dict(zip(X[:, 0], y, strict=True))
            return self

        def predict(self, X):
            return np.array([self.seen_.get(x, 0.0) for x in X[:, 0]])

    def twins(rows, rng):
        X, y = (np.repeat(part, 2, axis=0) for part in unit_noise(rows // 2, rng))
        return ho.Data(X, y, groups=np.arange(rows) // 2)

    losses = simulate(twins, Recaller(), **SMALL).estimates.groupby("estimator").estimate
    assert losses.max()["training"] == 0
    assert losses.min()["nested"] > 0.1


def test_the_seed_decides_the_result_and_the_workers_do_not():
    with ThreadPoolExecutor(2) as pool:
        pooled = simulate(unit_noise, Mean(), **SMALL, executor=pool)
    assert pooled.estimators == simulate(unit_noise, Mean(), **SMALL).estimators
    assert pooled.estimators != simulate(unit_noise, Mean(), **SMALL, random_state=1).estimators


def test_it_saves_loads_and_pickles(swept, tmp_path):
    swept.save(tmp_path / "kept")
    for twin in (ho.load(tmp_path / "kept"), pickle.loads(pickle.dumps(swept))):
        assert twin.to_dict() == json.loads(json.dumps(swept.to_dict(), allow_nan=False))
        assert str(twin) == str(swept)
        pd.testing.assert_frame_equal(twin.estimates, swept.estimates)
    assert max(map(len, str(swept).splitlines())) <= 80


def test_the_pictures_show_the_medians(of_mean, swept):
    drawn = {line.get_label(): line for line in of_mean.plot().lines}
    medians = [e.median_bias for e in of_mean.estimators.values() if e.bias is not None]
    assert drawn["median"].get_xdata() == pytest.approx(medians)
    assert swept.plot().lines[1].get_ydata() == pytest.approx(
        [line.median_bias for line in swept.sweep[:3]]
    )
    pyplot.close("all")


def test_progress_counts_the_jobs(capsys):
    simulate(unit_noise, ho.Tuned(Mean(), {"least_rows": [1, 2]}), **SMALL, progress=True)
    # A tuned fit is 4 jobs: on all rows, the holdout and 2 nested folds. Then 2 plain folds.
    assert f"/{4 * (4 * 4 + 2 + 3)} jobs" in capsys.readouterr().err


def test_a_generator_that_draws_a_new_problem_each_time_is_found_out():
    def drifting(rows, rng):
        return make_regression(rows, 5, random_state=int(rng.integers(1000)))

    with pytest.warns(ho.HeldoutWarning, match="do not follow one distribution"):
        result = simulate(drifting, Mean(), **SMALL | {"test_rows": 5000})
    assert [(f.code, f.severity) for f in result.findings] == [("generator-drifts", "warning")]
    assert str(result).startswith("These results cannot be trusted")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"problem": "polynomal"}, "Did you mean 'polynomial'"),
        ({"problem": "polynomial", "models": GaussianNB()}, "Use a regressor"),
        ({"problem": 3}, "a function of"),
        ({"models": None}, "needs a model"),
        ({"problem": lambda rows: None}, "the generator failed"),
        ({"problem": lambda rows, rng: None}, "must return"),
        ({"problem": lambda rows, rng: unit_noise(9, rng)}, "gave 9"),
        ({"problem": lambda rows, rng: unit_noise(rows, np.random.default_rng())}, "same seed"),
        ({"problem": lambda rows, rng: unit_noise(rows, np.random.default_rng(0))}, "same rows"),
        ({"replicates": 1}, "replicates"),
        ({"test_size": 1.5}, "between 0 and 1"),
        ({"folds": 13}, "too few for 13 folds"),
        ({"over": "fold"}, "Did you mean 'folds'"),
        ({"at": [2]}, "nothing to sweep"),
        ({"over": "folds", "at": []}, "needs points"),
        ({"over": "folds", "at": [2.5]}, "whole number"),
        ({"over": "folds", "at": [2, 50]}, "too few for 50 folds"),
        ({"over": "test_size", "at": [0.5, 2]}, "between 0 and 1"),
        ({"metric": "auc"}, "does not apply"),
        ({"models": ho.Tuned(Mean(), {"least_row": [1]})}, "Did you mean 'least_rows'"),
        ({"models": ho.Tuned(Mean(), {"least_rows": [1, 2]}, plan=8)}, "split for tuning"),
    ],
)
def test_bad_input_is_refused_before_any_fitting(given, message, monkeypatch):
    fits = []
    monkeypatch.setattr(Mean, "fit", lambda *arguments: fits.append(arguments))
    with pytest.raises(InputError, match=message):
        simulate(**{"problem": unit_noise, "models": Mean(), **SMALL, **given})
    assert not fits
