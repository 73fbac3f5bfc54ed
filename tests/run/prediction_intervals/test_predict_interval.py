"""Prediction intervals through a run, its folder and the command line."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from statsmodels.stats.proportion import proportion_confint

import heldout as ho
from heldout._run.prediction_intervals.held_out import cross_fitting

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
OLD = Path(__file__).parents[2] / "stored" / "format-1"


def prices(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"size": rng.uniform(1, 10, rows), "age": rng.normal(size=rows)})
    return X, X["size"].to_numpy() * rng.lognormal(0, 0.4, rows)


def evaluated(*data, model=None, **options):
    plan = {} if "test" in options else {"plan": ho.kfold(5)}
    model = LinearRegression() if model is None else model
    return ho.evaluate(model, *data, checks=False, n_jobs=1, **plan | options)


def inside(model, X, y, level=0.9):
    low, high = model.predict_interval(X, level).T
    return (low <= y) & (y <= high)


NEW_X, NEW_Y = prices(9000, seed=1)


@pytest.fixture(scope="module")
def run():
    return evaluated(*prices(2000))


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    run.save(path := tmp_path_factory.mktemp("intervals") / "run")
    return path


def test_new_rows_are_covered_in_each_third_as_reported(run):
    hits, found = inside(run.model, NEW_X, NEW_Y), run.prediction_intervals
    assert found.coverage.low < hits.mean() < found.coverage.high
    for third in np.split(hits[np.argsort(run.model.predict(NEW_X))], 3):
        assert third.mean() == pytest.approx(0.9, abs=0.03)
    width = np.diff(run.model.predict_interval(NEW_X)).mean()
    assert found.mean_width == pytest.approx(width, rel=0.03)
    assert found.bands[2].mean_width > 2 * found.bands[0].mean_width


def test_the_reported_coverage_is_that_of_a_plain_cross_fitted_version():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 1))
    run = evaluated(X, X[:, 0] + rng.uniform(-1, 1, 90))
    own = run.predictions.query("model != 'baseline'")
    errors, fold = (own.truth - own.prediction).to_numpy(), own.fold.to_numpy()
    bounds = [np.quantile(errors[fold != k], [0.05, 0.95], method="weibull") for k in range(5)]
    low, high = np.array(bounds)[fold].T
    hits, found = (low <= errors) & (errors <= high), run.prediction_intervals
    assert found.coverage.value == pytest.approx(hits.mean())
    assert found.mean_width == pytest.approx(np.mean(high - low))
    # Like every interval of a cross-validation on few rows, it doubles the variance.
    expected = proportion_confint(hits.sum() / 2, 45, method="wilson")
    assert (found.coverage.low, found.coverage.high) == pytest.approx(expected)


def test_folds_that_selected_another_model_do_not_lend_their_errors():
    half = np.random.default_rng(0).normal(size=(100, 2))
    X = np.concatenate([half, half[:, ::-1]])
    y = X.sum(axis=1)
    models = {
        f"column {i}": make_pipeline(
            make_column_transformer(("passthrough", [i])), LinearRegression()
        )
        for i in (0, 1)
    }
    run = evaluated(X, y, model=models)
    assert sum(one.chosen > 0 for one in run.models.values()) > 1
    alone = evaluated(X, y, model=models[run.delivered.model])
    np.testing.assert_allclose(run.model.predict_interval(X), alone.model.predict_interval(X))


def test_a_constant_model_learns_nothing_from_which_row_was_left_out():
    X, y = prices(300)
    run = evaluated(X, y, model=DummyRegressor(), plan=ho.kfold(100))
    assert inside(run.model, NEW_X, NEW_Y).mean() == pytest.approx(0.9, abs=0.04)
    assert len(run.prediction_intervals.bands) == 1
    assert run.prediction_intervals.plot().collections
    pyplot.close("all")


@pytest.mark.parametrize(
    "plan",
    [ho.kfold(3, repeats=2), ho.kfold(15), ho.holdout(0.5), ShuffleSplit(3, random_state=0)],
    ids=["repeats", "many folds", "holdout", "shuffled"],
)
def test_no_row_checks_an_interval_that_it_set(plan):
    run = evaluated(*prices(400), plan=plan)
    design, checks = run._record.design, 0
    for setting, checking in cross_fitting(design):
        assert not set(design.row[setting]) & set(design.row[checking])
        checks += checking
    assert (checks == 1).all()
    assert run.prediction_intervals.rows == run.predictions.row.nunique()


@pytest.mark.parametrize("plan", [ho.kfold(4), ho.holdout(0.5)], ids=["folds", "holdout"])
def test_no_group_checks_an_interval_that_it_set(plan):
    groups = np.arange(400) // 10
    run = evaluated(ho.Data(*prices(400), groups=groups), plan=plan)
    tested = groups[run._record.design.row]
    for setting, checking in cross_fitting(run._record.design):
        assert not set(tested[setting]) & set(tested[checking])
    assert "new groups" in run.prediction_intervals.assumption


@pytest.mark.parametrize(
    ("plan", "gap"), [(ho.forward(5, gap=30), 30), (ho.forward(14), 0), (ho.holdout(0.6), 0)]
)
def test_growing_errors_show_since_only_earlier_periods_set_an_interval(plan, gap):
    rng = np.random.default_rng(0)
    X, time = rng.normal(size=(1500, 1)), rng.permutation(1500)
    y = X[:, 0] + rng.normal(size=1500) * np.exp(time / 300)
    run = evaluated(ho.Data(X, y, time=time), plan=plan)
    tested = time[run._record.design.row]
    for setting, checking in cross_fitting(run._record.design):
        assert tested[setting].max() + gap < tested[checking].min()
    assert run.prediction_intervals.coverage.high < 0.9
    assert "cover only" in str(run)
    assert "Drift" in run.prediction_intervals.assumption


def test_rows_of_no_weight_count_for_nothing():
    X, y = prices(800)
    weights = np.arange(800) % 2
    runs = [evaluated(ho.Data(X, y + 1e3 * k * (1 - weights), weights=weights)) for k in (0, 1)]
    np.testing.assert_allclose(*(run.model.predict_interval(NEW_X) for run in runs))
    assert runs[1].prediction_intervals.rows == 400


def test_a_champion_gets_the_new_errors_and_its_old_run_keeps_its_own(run):
    before, (X, y) = run.model.predict_interval(NEW_X), prices(1500, seed=2)
    later = evaluated(*prices(50, seed=3), model=run.model, test=ho.Data(X, 2 * y))
    assert inside(later.model, NEW_X, 2 * NEW_Y).mean() == pytest.approx(0.9, abs=0.025)
    np.testing.assert_array_equal(run.model.predict_interval(NEW_X), before)


def test_errors_on_training_rows_set_no_intervals(run):
    X, y = prices(2000)
    again = evaluated(X, y, model=run.model)
    assert "trained on the rows" in again.prediction_intervals.coverage.reason
    np.testing.assert_array_equal(again.model.predict_interval(X), run.model.predict_interval(X))
    rows = np.arange(2000)
    with pytest.raises(ho.InputError, match="tested rows that the models were trained on"):
        evaluated(X, y, plan=[(rows, rows)]).model.predict_interval(X)


def test_a_frozen_estimator_gets_intervals():
    run = evaluated(*prices(1000), model=FrozenEstimator(LinearRegression().fit(*prices(99, 5))))
    assert inside(run.model, NEW_X, NEW_Y).mean() == pytest.approx(0.9, abs=0.03)


def test_they_survive_saving_and_pickling(run, folder):
    loaded, expected = ho.load(folder), run.model.predict_interval(NEW_X, 0.83)
    for model in (loaded.model, *pickle.loads(pickle.dumps([run.model, loaded.model]))):
        np.testing.assert_array_equal(model.predict_interval(NEW_X, 0.83), expected)
    assert loaded.to_dict()["prediction_intervals"] == run.prediction_intervals.to_dict()
    assert str(loaded.prediction_intervals) == str(run.prediction_intervals)
    assert json.loads((folder / "model.json").read_text())["prediction_intervals"]["rows"] == 2000
    assert "the shaded range above it" in (folder / "report.html").read_text("utf-8")


def test_the_screen_and_the_methods_mention_them(run):
    assert "90% prediction intervals cover 0." in str(run)
    assert len(str(run).split("\nwarning")[0].splitlines()) <= 24
    assert "Prediction intervals came from" in run.methods


def test_the_command_adds_low_and_high(run, folder, cli, tmp_path):
    NEW_X[:5].assign(low="a").to_csv(path := tmp_path / "new.csv", index=False)
    found = pd.read_csv(
        io.StringIO(cli("predict", folder, path, "--level", 0.8, "--keep", "low").out)
    )
    assert list(found) == ["low_kept", "prediction", "low", "high"]
    np.testing.assert_allclose(found[["low", "high"]], run.model.predict_interval(NEW_X[:5], 0.8))
    assert cli("predict", folder, path).out.startswith("prediction\n")
    for level, message in ((0, "between 0 and 1"), (90, "such as 0.9"), (0.9999, "at most 0.999,")):
        done = cli("predict", folder, path, "--level", level)
        assert (done.code, message in " ".join(done.err.split())) == (2, True)


def test_a_run_of_the_first_release_gives_them_from_its_predictions():
    old = ho.load(OLD / "regression")
    own = old.predictions[old.predictions.model == old.delivered.model]
    low, high = old.model._intervals.around(own.prediction.to_numpy(), 0.9).T
    assert ((low <= own.truth) & (own.truth <= high)).mean() == pytest.approx(0.9, abs=0.04)
    assert old.prediction_intervals.coverage.low < 0.9 < old.prediction_intervals.coverage.high


def test_an_old_pickle_says_why_it_has_none(run):
    old = pickle.loads(pickle.dumps(run.model))
    del old._intervals
    with pytest.raises(ho.InputError, match="pickled by an earlier heldout"):
        old.predict_interval(NEW_X)


@pytest.mark.parametrize("level", [0, 1, -0.1, 90, float("nan"), "0.9", None, True])
def test_a_bad_level(run, level):
    with pytest.raises(ho.InputError, match="between 0 and 1"):
        run.model.predict_interval(NEW_X, level)


def test_too_few_rows_are_not_made_up_for_by_repeats():
    run = evaluated(*prices(18), plan=ho.kfold(3, repeats=4))
    with pytest.raises(ho.InputError, match=r"at least 19 held-out rows.*18 rows.*at most 0\.89,"):
        run.model.predict_interval(NEW_X)
    assert "at least 19" in run.to_dict()["prediction_intervals"]["coverage"]["reason"]
    assert run.model.predict_interval(NEW_X, 0.8).shape == (9000, 2)


def test_a_classifier_and_scored_predictions_have_none():
    X, y = prices(60)
    run = evaluated(X, y > 5, model=LogisticRegression())
    with pytest.raises(ho.InputError, match="this model is a classifier"):
        run.model.predict_interval(X)
    assert run.prediction_intervals is None
    assert ho.score(y, predictions=y + 1).to_dict()["prediction_intervals"] is None


@pytest.mark.filterwarnings("error::heldout.HeldoutWarning")
def test_only_predictions_far_beyond_the_tested_ones_are_warned_of(run):
    run.model.predict_interval(NEW_X)
    with pytest.warns(ho.HeldoutWarning, match="2 rows lies far beyond"):
        low, high = run.model.predict_interval(NEW_X[:3].assign(size=[-99, 5, 99])).T
    assert 0 <= low[0] < high[0] < high[1] < low[2] < high[2]


def test_a_target_that_dwarfs_its_errors_gets_no_wider_intervals():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1))
    y = X[:, 0] + rng.normal(size=300)
    near, far = (
        ho.evaluate(LinearRegression(), X, y + offset, plan=3, checks=False).prediction_intervals
        for offset in (0, 1e12)
    )
    assert far.mean_width == pytest.approx(near.mean_width, rel=0.01)
