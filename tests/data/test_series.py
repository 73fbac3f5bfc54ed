"""Series recur in the future: they stay features, raise no alarm, and are stored."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

import heldout as ho
from heldout._data.data import unwrap
from heldout._data.outputs import Outputs
from heldout._inference import intervals, paired
from heldout._inference.design import Design
from heldout._inference.intervals import gain_over_splits
from heldout._inference.point_estimate import PointEstimate
from heldout._inference.refit import Refit
from heldout.metrics._losses import MSE
from tests.support.panels import as_data, sales


def test_a_name_and_the_values_declare_the_same_series():
    frame = sales(days=5)
    assert as_data(frame).series.tolist() == frame["store_id"].tolist()
    assert as_data(frame, series=frame["store_id"]).series.tolist() == frame["store_id"].tolist()
    assert as_data(frame, series=None).series is None


def test_a_file_keeps_the_column_as_a_feature_unless_it_is_dropped(tmp_path):
    sales(days=5).to_csv(path := tmp_path / "sales.csv", index=False)
    roles = {"target": "sold", "time": "date", "series": "store_id"}
    assert list(ho.read_data(path, **roles).X) == ["store_id", "weekend", "price"]
    dropped = ho.read_data(path, **roles, drop="store_id")
    assert (list(dropped.X), dropped.series[1]) == (["weekend", "price"], "s1")
    with pytest.raises(ho.InputError, match="both the time and the series"):
        ho.read_data(path, **roles | {"series": "date"})


def test_series_that_are_spelled_alike_get_a_warning(tmp_path):
    frame = sales(days=5)
    frame.loc[0, "store_id"] = "S0"
    frame.to_csv(path := tmp_path / "sales.csv", index=False)
    with pytest.warns(ho.HeldoutWarning, match="'S0' and 's0' in 'store_id' as different series"):
        ho.read_data(path, target="sold", time="date", series="store_id")


def test_bad_series_are_refused():
    frame = sales(days=5)
    with pytest.raises(ho.InputError, match="series is missing at row 2"):
        as_data(frame, series=frame["store_id"].mask(frame.index == 2))
    with pytest.raises(ho.InputError, match="Did you mean 'store_id'"):
        as_data(frame, series="storeid")
    with pytest.raises(ho.InputError, match="each series lies within one group"):
        as_data(frame, groups=frame["store_id"])


def test_declaring_them_ends_the_alarm_that_suggests_it():
    frame = sales(stores=30, days=30).assign(shop_id=lambda own: "the " + own["store_id"])
    first, *_ = (f for f in ho.check(as_data(frame, series=None)).findings if f.columns)
    assert first.code == "repeated-groups"
    assert f"series=X[{first.columns[0]!r}]" in first.message
    assert not ho.check(as_data(frame)).findings


def test_numbered_series_are_reported_apart_and_stored(tmp_path):
    frame = sales(stores=25, days=12)
    frame["store_id"] = frame["store_id"].str[1:].astype(int) * 3 + 100
    data = as_data(frame.rename(columns={"store_id": "n"}), series="n")
    run = ho.evaluate(DummyRegressor(), data, by="n", plan=ho.forward(2), checks=False)
    assert len(run.subgroups.entries) == 25
    run.save(tmp_path / "run")
    again = ho.load(tmp_path / "run")
    assert "300 rows in 25 series" in str(again)
    assert again.estimate(metric="max_error") == run.estimate(metric="max_error")


def test_a_test_set_takes_its_series_from_the_same_feature():
    frame = sales(days=30)
    early, late = frame[:80], frame[80:]
    pair = late.drop(columns=["date", "sold"]), late["sold"]
    assert "80 rows in 4 series" in str(ho.evaluate(DummyRegressor(), as_data(early), test=pair))
    with pytest.raises(ho.InputError, match="the test set has series, but the data has none"):
        ho.evaluate(DummyRegressor(), as_data(early, series=None), test=as_data(late))


@pytest.mark.parametrize(("lasting", "least", "most"), [(0.0, 0.95, 1.1), (0.7, 0.75, 1.25)])
def test_the_variance_holds_spells_that_outlast_a_block_but_not_levels(lasting, least, most):
    series, blocks, rng = 400, 8, np.random.default_rng(0)
    time, store = np.divmod(np.arange(series * (blocks + 1)), series)
    data = unwrap(ho.Data(pd.DataFrame({"s": store}), time + 0.5, time=time, series="s"))
    design = Design(data.rows, ho.forward(blocks).splits(data))
    covariance = lasting ** np.abs(np.subtract.outer(np.arange(blocks), np.arange(blocks)))
    levels, found = rng.normal(0, 5, series), []
    for _ in range(400):
        losses = (
            np.linalg.cholesky(covariance) @ rng.normal(size=(blocks, series)) + levels
        ).ravel()
        found.append(design.variance(losses - losses.mean()))
    assert least < np.mean(found) / (covariance.mean() / series) < most


def test_the_interval_reaches_the_gain_that_the_splits_show():
    """With noise of variance 1, a mean of n days has the squared error 1 + 1/n."""
    time, store = np.divmod(np.arange(3000 * 18), 3000)
    y = np.random.default_rng(0).normal(size=len(time))
    data = unwrap(ho.Data(store[:, None], y, time=time, series=store))
    design = Design(data.rows, ho.forward(8).splits(data))
    means = [np.tile(y[split.train].reshape(-1, 3000).mean(axis=0), 2) for split in design.splits]
    sample = design.sample(Outputs(np.concatenate(means)))
    point = PointEstimate(MSE, sample, design, MSE.value(sample), 0.95, refit=Refit(sample))
    assert point.value - gain_over_splits(point) == pytest.approx(1 + 1 / 18, abs=0.02)
    assert intervals.default(point).low < 1 + 1 / 18
    exact = design.sample(Outputs(np.zeros(len(sample))))
    assert (
        paired.default(point, PointEstimate(MSE, exact, design, MSE.value(exact), 0.95)).low
        < 1 / 18
    )
