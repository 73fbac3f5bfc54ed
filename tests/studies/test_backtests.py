"""Every fit of a study keeps to the plan's gap, window and horizon, and the run says so."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import heldout as ho
from heldout._run.views.periods import periods_of, section
from heldout._run.views.splits import TESTED, TRAINED, UNUSED, bars_of

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")

DAYS, STORES = 150, 5
PLAN = ho.forward(3, gap="5D", window="60D", horizon="1W")
FITS = []


class Spy(RegressorMixin, BaseEstimator):
    """Notes the days that each fit trains on, validates on and predicts."""

    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y, validation=None):
        self.days_, self.mean_ = set(np.asarray(X)[:, 0]), np.mean(y)
        FITS.append((self.days_, None if validation is None else set(np.asarray(validation)[:, 0])))
        if validation is not None:
            # Its whole training set ends with these.
            self.days_ = set(range(int(min(self.days_)), int(max(FITS[-1][1])) + 1))
        return self

    def predict(self, X):
        if unseen := set(np.asarray(X)[:, 0]) - self.days_:
            FITS.append((self.days_, unseen))
        return np.full(len(X), self.mean_ * self.alpha)


@pytest.fixture(autouse=True)
def no_fits_yet():
    FITS.clear()


def panel(seed=0, days=DAYS):
    """Unsorted, and over a change of the clocks."""
    rng = np.random.default_rng(seed)
    day = rng.permutation(np.arange(days).repeat(STORES))
    X = pd.DataFrame({"day": day.astype(float), "x": rng.normal(size=len(day))})
    dates = pd.date_range(end="2023-11-20", periods=days, tz="Europe/Berlin")[day]
    return X, X["x"] + rng.normal(size=len(day)), dates


def data_of(seed=0):
    X, y, dates = panel(seed)
    return ho.Data(X, y, time=dates)


def tuned(**more):
    return ho.Tuned(Spy(), {"alpha": [0.5, 1.0]}, **more)


def assert_kept_to(gap, window, horizon):
    judged = [(train, test) for train, test in FITS if test]
    assert judged
    assert all(min(test) - max(train) == gap + 1 for train, test in judged)
    assert all(max(train) - min(train) < window for train, _ in FITS)
    assert horizon is None or all(len(test) <= horizon for _, test in judged)


@pytest.mark.parametrize("seed", range(6))
def test_no_fit_meets_its_gap(seed):
    rng = np.random.default_rng(seed)
    gap, horizon = int(rng.integers(0, 6)), int(rng.integers(6, 9))
    window = [None, 60, 90][seed % 3]
    plan = ho.forward(3, gap=f"{gap}D", window=window and f"{window}D", horizon=f"{horizon}D")
    model = tuned(fit_params=(lambda X, y: {"validation": X}) if seed % 2 else None)
    inner = [None, ho.kfold(2), ho.forward(2)][seed // 2]
    ho.evaluate(model, data_of(seed), plan=plan, tuning_plan=inner, checks=False)
    assert_kept_to(gap, window or DAYS, None if seed % 2 else horizon)


@pytest.mark.parametrize(("horizon", "days"), [("1W", 20), ("30D", 30), ("49D", 20)])
def test_a_validation_set_is_at_least_the_latest_fifth(horizon, days):
    model = ho.Tuned(Spy(), {}, fit_params=lambda X, y: {"validation": X})
    plan = ho.forward(1, gap="5D", window="100D", horizon=horizon)
    ho.evaluate(model, data_of(), plan=plan, checks=False)
    assert (set(range(DAYS - 100, DAYS - days - 5)), set(range(DAYS - days, DAYS))) in FITS


def test_a_window_with_no_room_for_inner_folds():
    with pytest.raises(ho.InputError, match="a longer one gives them more room"):
        ho.evaluate(tuned(), data_of(), plan=ho.forward(2, gap="30D", window="20D", horizon="1W"))
    assert not FITS
    plan = ho.forward(2, gap="2D", window="20D", horizon="30D")
    run = ho.evaluate(tuned(), data_of(), plan=plan, checks=False)
    assert "each training set, using 3 forward splits in time, with a gap of 2 days." in run.methods
    assert_kept_to(2, 20, 30)


def test_a_simulation_takes_a_model_with_a_window():
    def draw(rows, rng):
        return (X := rng.normal(size=(rows, 2))), X[:, 0] + rng.normal(size=rows)

    ho.simulate(draw, tuned(plan=ho.forward(2, window=20)), rows=60, replicates=2)
    assert max(len(train) for train, _ in FITS) == 20


def test_shared_inner_fits_keep_the_gap():
    run = ho.evaluate(tuned(), data_of(), plan=ho.forward(8, gap="3D", horizon="2W"), checks=False)
    assert "the earlier forward splits" in run.methods
    assert_kept_to(3, DAYS, 14)


@pytest.mark.parametrize(
    "study",
    [
        lambda *given, **more: ho.learning_curve(*given, at=[0.8, 1.0], **more),
        lambda *given, **more: ho.permutation_test(*given, permutations=19, **more),
    ],
)
def test_other_studies_keep_to_the_plan(study):
    study(tuned(), data_of(), plan=PLAN, checks=False)
    assert_kept_to(5, 60, 7)


@pytest.mark.parametrize("inside", ["alone", "study", "pipeline", "test set"])
def test_a_tuned_model_is_refitted_on_its_own_window(inside):
    model, data = tuned(plan=PLAN), data_of()
    if inside == "alone":
        model.fit(data)
    elif inside == "test set":
        X, y, dates = panel(days=2)
        test = ho.Data(X.assign(day=X["day"] + DAYS + 5), y, time=dates + pd.Timedelta(days=7))
        ho.evaluate(model, data, test=test, checks=False)
    else:
        whole = model if inside == "study" else make_pipeline(FunctionTransformer(), model)
        run = ho.evaluate(whole, data, plan=ho.forward(1, gap="5D", horizon="1W"), checks=False)
        assert inside == "pipeline" or "refitted on the last 60 days" in run.methods
    assert {len(train) for train, _ in FITS} == {60}
    assert set(range(DAYS - 60, DAYS)) in [train for train, _ in FITS]


def test_the_delivered_model_trains_on_the_last_window(tmp_path):
    X, y, _ = panel()
    run = ho.evaluate(Ridge(), data_of(), plan=PLAN, checks=False)
    last = X["day"] >= DAYS - 60
    assert np.allclose(run.model.predict(X), Ridge().fit(X[last], y[last]).predict(X))
    run.save(tmp_path / "run")
    for one in (run, loaded := ho.load(tmp_path / "run")):
        text = " ".join(str(one).split())
        assert "the delivered model on the last window (300 rows)." in text
        assert "on the last window (300 rows)" in one.methods
        assert "each testing 1 week, with a gap of 5 days" in one.methods
        assert "all rows" not in one.methods + text
        assert "all the rows" not in one.methods + text
        assert one.plan["training_share"] == pytest.approx(1)
    assert loaded.estimate(metric="mae", interval="bootstrap") == run.estimate(
        metric="mae", interval="bootstrap"
    )
    assert "The rows of each split" in (tmp_path / "run" / "report.html").read_text("utf-8")
    plot, folded = section(loaded._state).parts
    # In UTC, the last day begins on the 19th.
    assert folded.blocks[0].rows[-1][:3] == ("2023-11-14", "2023-11-20", "35")
    assert plot.caption == section(run._state).parts[0].caption


def test_the_metric_of_each_period_is_that_of_its_rows():
    X, y, _ = panel()
    periods = periods_of(ho.evaluate({"m": Ridge()}, data_of(), plan=PLAN, checks=False)._state)
    for number, start in enumerate(range(DAYS - 21, DAYS, 7)):
        train, test = X["day"].between(start - 65, start - 6), X["day"].between(start, start + 6)
        predictions = {
            "m": Ridge().fit(X[train], y[train]).predict(X[test]),
            "baseline": np.full(35, y[train].mean()),
        }
        for name, own in predictions.items():
            wanted = root_mean_squared_error(y[test], own)
            assert periods.values[name][number] == pytest.approx(wanted)
    holdout = periods_of(ho.evaluate(Ridge(), data_of(), plan=ho.holdout(), checks=False)._state)
    assert (len(holdout.rows), sum(holdout.rows)) == (8, 150)


@pytest.mark.parametrize("plan", [PLAN, ho.kfold(5, repeats=6), ho.holdout(), ShuffleSplit(25)])
def test_the_picture_shows_the_splits_that_ran(plan):
    data = data_of() if plan is PLAN else ho.Data(*panel()[:2])
    design = ho.evaluate(Spy(), data, plan=plan, checks=False)._state.record.design
    bars = bars_of(design, refitted=True)
    rows, split = bars.order[bars.places], design.splits[0]
    assert np.array_equal(bars.uses[0] == TESTED, np.isin(rows, split.test))
    assert np.array_equal(bars.uses[0] == TRAINED, np.isin(rows, split.train))
    assert bars.uses.size < 3000
    unused = np.diff(bars.places, append=len(data))[bars.uses[-1] == UNUSED].sum()
    assert unused == (90 * STORES if plan is PLAN else 0)


def test_the_flags(cli, tmp_path):
    X, y, dates = panel()
    X.assign(y=y, date=dates).to_csv(path := tmp_path / "days.csv", index=False)
    command = ["check", str(path), "--target", "y", "--time", "date", "--gap", "5D"]
    done = cli(*command, "--window", "300", "--horizon", "1W", "--folds", "3", "--json")
    assert json.loads(done.out)["plan"] == (
        "3 forward splits in time, each testing 1 week, with a gap of 5 days and a training "
        "window of 300 rows"
    )
    assert "Leave out --holdout" in cli(*command, "--holdout", "0.2").err
    assert "needs dates" in cli(*command[:4], "--gap", "5D").err
