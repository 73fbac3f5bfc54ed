"""id-column, repeated-groups and time-order."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, PredefinedSplit, TimeSeriesSplit

import heldout as ho
from tests.support.checked import clean_table, codes, findings, only

SHUFFLED = np.random.default_rng(1).permutation(400)
DAYS = pd.Timestamp("2021-01-01") + pd.to_timedelta(SHUFFLED, "D")


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("n", SHUFFLED + 1000, True),
        ("n", np.arange(400) * 7.0, True),
        ("key", [f"a-{n:x}" for n in SHUFFLED], True),
        ("OrderID", SHUFFLED * 7919, True),
        ("price", SHUFFLED * 7919, False),
        ("paid", SHUFFLED * 7919, False),
        ("ratio", SHUFFLED / 400, False),
        ("store_id", SHUFFLED % 4, False),
        ("review", [f"this is what buyer {n} had to say" for n in SHUFFLED], False),
    ],
)
def test_identifiers(name, values, is_id):
    X, y, _ = clean_table()
    found = [(f.code, f.columns) for f in findings(X.assign(**{name: values}), y)]
    assert found == ([("id-column", (name,))] if is_id else [])


def visits():
    X, y, rng = clean_table(80)
    patient = rng.permutation(np.repeat(np.arange(80), 5))
    X = X.iloc[patient].reset_index(drop=True)
    return X.assign(weight=X.weight + rng.normal(0, 0.3, 400)), y[patient], patient


@pytest.mark.parametrize("name", ["patient", "SpeakerID", "customer_no", "x7"])
@pytest.mark.parametrize("spell", [int, "P{}".format])
def test_an_undeclared_group_is_found_by_name_or_by_likeness(name, spell):
    X, y, patient = visits()
    finding = only("repeated-groups", X.assign(**{name: [spell(n) for n in patient]}), y)
    assert (finding.columns, finding.evidence["groups"]) == ((name,), 80)
    assert finding.cure == f"Data(X, y, groups=X[{name!r}])"


def test_groups_that_stay_whole_are_no_fault():
    X, y, patient = visits()
    assert not findings(ho.Data(X, y, groups=patient))
    X, early = X.assign(patient=patient), patient < 60
    assert codes(X, y) == {"repeated-groups", "id-column"}
    assert codes(X, y, plan=PredefinedSplit(patient % 4)) == {"id-column"}
    assert codes(X[early], y[early], test=(X[~early], y[~early])) == {"id-column"}
    assert "repeated-groups" in codes(X[:300], y[:300], test=(X[300:], y[300:]))


def test_ordinary_categories_and_counts_are_no_groups():
    X, y, rng = clean_table()
    X = X.assign(
        customer_age=X.age, tenure=X.age - 18, state=rng.integers(50, size=400).astype(str)
    )
    assert not findings(X.assign(user_rating=rng.integers(10, size=400), users=X.age % 30), y)


@pytest.mark.parametrize(
    "dates", [DAYS, DAYS.tz_localize("UTC"), DAYS.date, DAYS.strftime("%F"), DAYS.to_period("D")]
)
def test_dates_about_to_be_shuffled(dates):
    X, y, _ = clean_table()
    (finding,) = findings(X.assign(sold=dates), y)
    assert (finding.code, finding.cure) == ("time-order", "Data(X, y, time=X['sold'])")


def test_a_plan_in_time_cures_dates():
    X, y, _ = clean_table()
    X = X.assign(sold=DAYS.sort_values())
    assert codes(X, y, plan=KFold(5)) == {"time-order"}
    assert not codes(ho.Data(X, y, time=X.sold))
    assert not codes(X, y, plan=TimeSeriesSplit())
    assert not codes(X, y, plan=[(np.arange(300), np.arange(300, 400))])


def test_birthdays_and_durations_do_not_date_the_rows():
    X, y, _ = clean_table()
    assert not codes(X.assign(date_of_birth=DAYS, time=SHUFFLED % 12, year=SHUFFLED % 9), y)
    assert codes(X.assign(year=np.sort(SHUFFLED % 9)), y) == {"time-order"}


def test_drift_is_found_without_a_date():
    X, y, rng = clean_table(classes=0)
    trend, noise = np.linspace(0, 3, 400), rng.normal(size=400)
    assert only("time-order", X, noise.cumsum()).cure == "plan=forward()"
    assert codes(X, trend + noise) == {"time-order"}
    assert codes(X, trend + noise / 2 > 1.5) == {"time-order"}
    assert "features drift" in only("time-order", rng.normal(size=(400, 5)).cumsum(0), y).message
    assert not codes(X, noise.cumsum(), plan=ho.forward())


@pytest.mark.parametrize("classes", [0, 3])
def test_a_file_sorted_by_its_target_does_not_drift(classes):
    X, y, _ = clean_table(classes=classes)
    assert not codes(X.iloc[np.argsort(y)], np.sort(y))


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(("start", "earlier"), [(0, 100), (369, 30), (399, 0), (400, 0)])
def test_a_test_set_from_before_the_last_training_row(dated, start, earlier):
    def data(days, seed):
        X = np.random.default_rng(seed).normal(size=(len(days), 3))
        time = pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D") if dated else days
        return ho.Data(X[:, :2], X.sum(axis=1), time=time)

    run = ho.evaluate(Ridge(), data(SHUFFLED, 0), test=data(start + np.arange(100), 1))
    said = [one.message.split(".")[0] for one in run.findings if one.code == "time-order"]
    expected = f"The training rows reach later in time than {earlier} of the 100 test rows"
    assert said == [expected] * bool(earlier)
