"""Every container and dtype, and no false alarm on clean tables."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import heldout as ho
from heldout._checks import registry
from tests.support.checked import clean_table, codes, errors, findings, only

CONTAINERS = {
    "array": lambda X: X,
    "float32, by column": lambda X: np.asfortranarray(X, dtype=np.float32),
    "objects": lambda X: X.astype(object),
    "lists": lambda X: X.tolist(),
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).convert_dtypes(),
    "arrow": lambda X: pd.DataFrame(X).convert_dtypes(dtype_backend="pyarrow"),
    "polars": lambda X: pl.DataFrame(X, schema=[str(i) for i in range(X.shape[1])], orient="row"),
}


@pytest.mark.parametrize(
    ("container", "width"), [*((name, 6) for name in CONTAINERS), ("array", 900), ("csr", 900)]
)
def test_every_container_gives_the_same_findings(container, width):
    rng = np.random.default_rng(0)
    X, y, wrap = rng.normal(size=(200, width)), rng.integers(2, size=200), CONTAINERS[container]
    assert not findings(wrap(X), y)
    assert errors(wrap(X[:150]), y[:150], test=(wrap(X[140:]), y[140:])) == [
        ("train-test-overlap",)
    ]
    X[:, -2] = y
    rows = np.arange(230) % 200
    assert errors(wrap(X[rows]), y[rows]) == [("target-leak", str(width - 2))]
    assert only("duplicate-rows", wrap(X[rows]), y[rows]).evidence["copies"] == 30


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pl.Series])
def test_documents(wrap):
    texts, y = [f"note number {n} of the day" for n in range(100)], np.arange(100) % 2
    assert not findings(wrap(texts), y)
    assert codes(wrap(texts + texts[:20]), np.r_[y, y[:20]]) == {"duplicate-rows"}
    test = (wrap(texts[60:]), y[60:])
    assert errors(wrap(texts[:70]), y[:70], test=test) == [("train-test-overlap",)]


def test_odd_columns_are_checked_and_left_unchanged():
    X, y, rng = clean_table(60)
    n = rng.integers(5, size=60)
    X = X.assign(
        empty=np.nan,
        nothing=None,
        never=pd.NaT,
        constant=1,
        huge=rng.normal(size=60) * 1e300,
        unsigned=n.astype("uint64"),
        flag=pd.array(np.where(n == 0, None, n > 2), dtype="boolean"),
        span=pd.to_timedelta(n, "h"),
        clock=[datetime.time(i) for i in n],
        money=[decimal.Decimal(int(i)) for i in n],
        band=pd.cut(n, 3),
        lists=[[i] for i in n],
        vectors=[np.full(3, i) for i in n],
        mixed=[["a", 1, None, 2.5, b"x"][i] for i in n],
        waves=n * 1j,
        thin=pd.arrays.SparseArray(n, fill_value=0),
        planted=pd.Categorical(y),
    ).set_axis(np.zeros(60))
    X[("two", "parts")] = n
    before = repr(X.to_dict("list")), X.dtypes.tolist()
    assert errors(X, y) == [("target-leak", "planted")]
    assert ("train-test-overlap",) in errors(X.iloc[:50], y[:50], test=(X.iloc[40:], y[40:]))
    assert (repr(X.to_dict("list")), X.dtypes.tolist()) == before


@pytest.mark.parametrize("shape", [(4, 1), (30,), (30, 0), (30, 3, 4)])
def test_odd_shapes(shape):
    X = np.random.default_rng(0).normal(size=shape)
    assert not errors(X, np.arange(len(X)) % 2)
    assert not errors(ho.Data(X, np.ones(len(X)), task="regression"))


@given(st.integers(0, 10**6), st.integers(15, 600), st.sampled_from([0, 2, 2, 3, 7]))
def test_clean_tables_raise_no_alarm(seed, rows, classes):
    X, y, rng = clean_table(rows + 3 * classes, classes=classes, seed=seed)
    size = len(y)
    X = X.assign(
        rare=rng.random(size) < 0.02,
        count=rng.poisson(3, size),
        city=rng.zipf(1.5, size).clip(max=40).astype(str),
        spend=np.where(rng.random(size) < 0.7, 0, rng.integers(5000, size=size)),
    )
    some = X.sample(rng.integers(2, 11), axis="columns", random_state=seed)
    assert codes(some, y) <= {"rare-class"}


@pytest.mark.parametrize("name", ["breast-cancer", "diabetes", "wine", "digits"])
def test_the_examples_are_clean(name):
    assert not findings(ho.read_data(f"example:{name}"))


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("credit_data.csv", {"target": "Status"}, set()),
        ("credit_g.arff", {"target": "class"}, set()),
        ("labor.arff", {"target": "class"}, set()),
        ("zoo_sparse.arff", {"target": "type"}, {"id-column", "rare-class"}),
        ("auto_imports.csv", {"target": "last", "header": False}, set()),
        ("airquality_r.csv", {"target": "Ozone"}, {"time-order"}),
        ("ames.csv.gz", {"target": "Sale_Price"}, {"time-order"}),
        ("visits_predictions.csv", {"target": "y"}, {"id-column", "repeated-groups"}),
        (
            "winequality_red_semicolon.csv",
            {"target": "quality"},
            {"id-column", "duplicate-rows", "rare-class"},
        ),
    ],
)
def test_real_files(reference, name, options, expected):
    assert codes(ho.read_data(reference / "files" / name, **options)) == expected


def test_a_broken_check_is_reported_and_stops_nothing(monkeypatch):
    monkeypatch.setitem(registry.BEFORE, "id-column", lambda profile: 1 / 0)
    X, y, _ = clean_table()
    leak, failure = ho.check(X.assign(planted=y), y).findings
    assert (leak.code, failure.code) == ("target-leak", "check-failed")
    assert "id-column could not run (ZeroDivisionError" in failure.message
