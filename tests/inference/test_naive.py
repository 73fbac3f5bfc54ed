"""Naive baselines and MASE, against plain pandas."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import mean_absolute_error

import heldout as ho
from heldout._data.data import unwrap
from heldout._data.outputs import Outputs
from heldout._inference.baseline import Baseline
from heldout._inference.design import Design
from heldout._inference.naive import NaiveForecast
from heldout._studies.history import with_baseline
from heldout.metrics._mase import MASE
from tests.support.panels import as_data, sales

QUICK = {"plan": ho.forward(3), "checks": False}


def ragged(seed):
    """Shuffled, with missing days, several rows at one time, and a change of the clocks."""
    rng = np.random.default_rng(seed)
    frame = sales(stores=3, days=45, seed=seed).sample(150, replace=True, random_state=seed)
    frame["sold"] += rng.normal(size=len(frame))
    frame["date"] = (frame["date"] + pd.Timedelta(days=65)).dt.tz_localize("Europe/Paris")
    return frame.reset_index(drop=True)


def plain_forecast(train, test, days):
    means = train.groupby(["store_id", "date"], as_index=False)["sold"].mean()
    means["day"] = means["date"].dt.tz_localize(None)
    pairs = test.reset_index().merge(means, on="store_id", suffixes=("", "_then"))
    apart = (pairs["date"].dt.tz_localize(None) - pairs["day"]).dt.days
    pairs = pairs[(apart > 0) & (apart % days == 0)].sort_values("day")
    return pairs.groupby("index")["sold_then"].last().reindex(test.index)


def plain_scales(train, days):
    errors = (train["sold"] - plain_forecast(train, train, days)).abs()
    return errors.groupby(train["store_id"]).mean()


def design_of(frame, baseline, plan, **roles):
    data = with_baseline(unwrap(as_data(frame, **roles)), baseline)
    return Design(data.rows, plan.splits(data))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("baseline", "days"), [("last", 1), ("2D", 2), ("1W", 7)])
def test_forecasts_equal_those_of_pandas(seed, baseline, days):
    frame = ragged(seed)
    design = design_of(frame, baseline, ho.forward(2, gap=3 * seed))
    expected = pd.concat(
        plain_forecast(frame.iloc[s.train], frame.iloc[s.test], days) for s in design.splits
    )
    lacking = [row for _, rows in NaiveForecast(design).without_history() for row in rows]
    assert lacking == expected.index[expected.isna()].tolist()
    splits = [replace(s, test=s.test[~np.isin(s.test, lacking)]) for s in design.splits]
    found = NaiveForecast(Design(design.rows, splits)).outputs().prediction
    assert found == pytest.approx(expected.dropna().to_numpy())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("baseline", "days"), [(None, 1), ("3D", 3)])
def test_mase_equals_that_of_pandas_and_no_constant_beats_the_best(seed, baseline, days):
    frame, rng = ragged(seed), np.random.default_rng(seed)
    weights = rng.exponential(size=len(frame))
    design = design_of(frame, baseline, ho.forward(2), weights=weights)
    scales = []
    for split, best in zip(design.splits, Baseline(design).constants(MASE), strict=True):
        train = frame.iloc[split.train]
        scale = frame["store_id"].map(plain_scales(train, days)).to_numpy()
        scales += list(scale[split.test])
        tried = np.append(best.outputs.prediction, train["sold"])[:, None]
        losses = np.abs(tried - train["sold"].to_numpy()) @ (weights / scale)[split.train]
        assert losses[0] == pytest.approx(losses.min())
    predicted = rng.normal(100, 20, len(design.row))
    errors = np.abs(frame["sold"].to_numpy()[design.row] - predicted) / scales
    expected = np.average(errors, weights=weights[design.row])
    assert MASE.value(design.sample(Outputs(predicted))) == pytest.approx(expected)


def test_it_is_the_baseline_in_every_metric_subgroup_and_stored_run(tmp_path):
    frame = sales(days=56)
    run = ho.evaluate(DummyRegressor(), as_data(frame), baseline="7D", by="store_id", **QUICK)
    splits = design_of(frame, None, QUICK["plan"]).splits
    tested = pd.concat(
        frame.iloc[s.test].assign(
            naive=plain_forecast(frame.iloc[s.train], frame.iloc[s.test], 7),
            scale=frame["store_id"].map(plain_scales(frame.iloc[s.train], 7)),
        )
        for s in splits
    )
    errors = (tested["sold"] - tested["naive"]).abs()
    run.save(tmp_path / "run")
    for own in (run, ho.load(tmp_path / "run")):
        assert own.estimate("mae", model="baseline").value == pytest.approx(errors.mean())
        mase = own.estimate("mase", model="baseline")
        assert mase.low < mase.value == pytest.approx((errors / tested["scale"]).mean())
        assert own.compare("DummyRegressor", "baseline", metric="mase").low > 0
        first = own.subgroups.entries[0].models["baseline"]["mae"]
        assert first.value == pytest.approx(errors[tested["store_id"] == "s0"].mean())
        assert re.search(r"rmse by store_id .* baseline ", str(own))
        assert "worse than the naive baseline's" in " ".join(str(own).split())
        assert "latest training value that lies a multiple of 7 days earlier" in own.methods


def test_a_subgroup_keeps_the_scales_of_the_training_rows():
    frame = sales(stores=2, days=40)
    run = ho.evaluate(DummyRegressor(), as_data(frame), metric="mase", by="store_id", **QUICK)
    parts = [entry.models["DummyRegressor"]["mase"].value for entry in run.subgroups.entries]
    assert np.mean(parts) == pytest.approx(run.estimate().value)


def test_without_series_or_dates_the_rows_are_one_series():
    y = np.arange(40.0) ** 1.5
    run = ho.evaluate(DummyRegressor(), y[:, None], y, baseline="last", metric="mae", **QUICK)
    expected = mean_absolute_error(y[10:], np.repeat(y[[9, 19, 29]], 10))
    assert run.estimate(model="baseline").value == pytest.approx(expected)


def test_a_separate_test_set_is_forecast_from_the_data():
    frame = sales(days=40)
    early, late = frame[:100], frame[112:].query("store_id != 's0'")
    run = ho.evaluate(DummyRegressor(), as_data(early), test=as_data(late), baseline="7D")
    errors = (late["sold"] - plain_forecast(early, late, 7)).abs()
    scaled = errors / late["store_id"].map(plain_scales(early, 7))
    assert run.estimate("mase", model="baseline").value == pytest.approx(scaled.mean())
    assert "from this one starting point only" in " ".join(str(run).split())
    with pytest.raises(ho.InputError, match="Test on rows that follow the training rows"):
        ho.evaluate(DummyRegressor(), as_data(late), test=as_data(early), baseline="last")
    with pytest.raises(ho.InputError, match="needs the test set's times"):
        ho.evaluate(DummyRegressor(), as_data(early), test=as_data(late, time=None), baseline="7D")


def hourly_baseline(as_given):
    """The error of the daily baseline, where the target is the hour on New York's clock."""
    time = pd.Series(pd.date_range("2023-03-01", periods=480, freq="h", tz="America/New_York"))
    early, late = (
        ho.Data(np.arange(len(own))[:, None], own.dt.hour + 0.5, time=given)
        for own, given in zip((time[:240], time[240:]), as_given(time), strict=True)
    )
    run = ho.evaluate(DummyRegressor(), early, test=late, baseline="1D", checks=False)
    return run.estimate("mae", model="baseline").value


@pytest.mark.parametrize("zone", ["America/New_York", "UTC", "America/Chicago", "Asia/Kolkata"])
def test_a_test_set_in_another_zone_is_read_on_the_datas_clock(zone):
    assert hourly_baseline(lambda time: (time[:240], time[240:].dt.tz_convert(zone))) == 0


def test_a_season_is_not_counted_across_offsets_that_may_be_two_clocks():
    assert hourly_baseline(lambda time: (time[:240].astype(str), time[240:].astype(str))) == 0
    with pytest.raises(ho.InputError, match="another offset from UTC"):
        hourly_baseline(lambda time: (time[:240], time[240:].dt.tz_convert("UTC").astype(str)))


def test_the_latest_class_has_the_probabilities_that_followed_it():
    rng = np.random.default_rng(0)
    flips = rng.random((40, 300)) < 0.03
    frame = sales(stores=300, days=40)
    frame["sold"] = np.array(["no", "yes"])[(flips.cumsum(axis=0) + np.arange(300)).ravel() % 2]
    run = ho.evaluate(DummyClassifier(), as_data(frame), baseline="last", **QUICK)
    labels = frame["sold"].to_numpy().reshape(40, 300)
    right = np.mean(labels[10:] == np.repeat(labels[[9, 19, 29]], 10, axis=0))
    found = run.models["baseline"].metrics
    assert found["accuracy"].value == pytest.approx(right)
    assert found["brier"].value == pytest.approx(right * (1 - right), abs=0.005)
    assert 0.5 < found["auc"].low < found["auc"].high


def test_tuning_by_mase_weighs_each_series_by_its_own_scale():
    day, store = np.divmod(np.arange(180), 3)
    noise = np.random.default_rng(0).normal(size=180)
    y = np.array([0.0, 100, 100])[store] + np.array([0.1, 10, 10])[store] * noise
    data, chosen = ho.Data(store[:, None], y, time=day, series=store), {}
    for metric in ("mae", "mase"):
        model = ho.Tuned(DummyRegressor(strategy="constant"), {"constant": [50.0, 0.0, 100.0]})
        chosen[metric] = ho.evaluate(model, data, metric=metric, **QUICK).delivered.params
    assert chosen == {"mae": {"constant": 100.0}, "mase": {"constant": 0.0}}


def test_a_series_without_a_scale_gives_a_reason():
    frame = sales(days=40)
    frame.loc[(frame["store_id"] == "s2") & (frame.index < 60), "sold"] = 0
    why = "the series 's2' never changes in the training rows of fold 0"
    run = ho.evaluate(DummyRegressor(), as_data(frame), **QUICK)
    assert run.estimate("mase").value is None
    assert why in run.estimate("mase").reason
    assert 'baseline="last", or a season as in baseline="7D"' in " ".join(str(run).split())
    with pytest.raises(ho.InputError, match=why):
        ho.evaluate(DummyRegressor(), as_data(frame), metric="mase", **QUICK)
    with pytest.raises(ho.InputError, match="which only evaluate has"):
        ho.score(frame["sold"], predictions=frame["price"], metric="mase")


@pytest.mark.parametrize(
    ("roles", "arguments", "message"),
    [
        ({}, {"baseline": "mean"}, "unknown baseline 'mean'"),
        ({}, {"baseline": "0D"}, "has no length"),
        ({}, {"baseline": "7"}, "ambiguous"),
        ({}, {"baseline": "30D"}, "'s0' has no training row a multiple of 30 days earlier"),
        ({"series": ["old"] * 159 + ["new"]}, {"baseline": "last"}, "row 159, its series 'new'"),
        ({"time": np.arange(160)}, {"baseline": "7D"}, "needs dates"),
        ({"time": None}, {"baseline": "last"}, "Give the time with time="),
        ({"time": None}, {"metric": "mase"}, "Give the time with time="),
    ],
)
def test_bad_input_names_its_cause(roles, arguments, message):
    with pytest.raises(ho.InputError, match=message):
        ho.evaluate(DummyRegressor(), as_data(sales(days=40), **roles), **arguments)
