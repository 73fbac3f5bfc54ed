import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GroupKFold, KFold

import heldout as ho
from tests.support.checked import clean_table, codes, errors, findings, only


def oversampled():
    X, y, rng = clean_table(shares=[0.8, 0.2])
    source = np.r_[np.arange(400), rng.choice(np.flatnonzero(y), 150)]
    return X.iloc[source], y[source], source


def test_oversampling_is_counted_and_named():
    X, y, source = oversampled()
    finding = only("duplicate-rows", X, y)
    assert (finding.severity, finding.evidence["copies"]) == ("warning", X.duplicated().sum())
    assert finding.evidence["example"] == [source[400], 400]
    assert "class '1': oversample" in finding.message


def test_copies_with_new_row_numbers_are_still_copies():
    X, y, _ = oversampled()
    assert only("duplicate-rows", X.assign(n=np.arange(550)), y).evidence["copies"] == 150


@pytest.mark.parametrize("plan", [None, ho.leave_one_out(), ho.holdout(), GroupKFold(3)], ids=str)
def test_groups_cure_copies_only_if_they_hold_them(plan):
    X, y, source = oversampled()
    assert "duplicate-rows" not in codes(ho.Data(X, y, groups=source), plan=plan)
    assert "duplicate-rows" in codes(ho.Data(X, y, groups=np.arange(550)), plan=plan)


def few_levels(kind, rows, rng):
    if kind == "independent":
        return rng.integers(4, size=(rows, 6))
    if kind == "dependent":
        return (rng.integers(3, size=(rows, 1)) + (rng.random((rows, 14)) < 0.05)) % 3
    if kind == "rounded":
        return np.c_[rng.normal(size=rows).round(3), rng.integers(2, size=rows)]
    spread = pd.get_dummies(pd.DataFrame(rng.integers(8, size=(rows, 4)).astype(str)))
    return sparse.csr_matrix(spread.to_numpy(float)) if kind == "sparse" else spread


@pytest.mark.parametrize("kind", ["independent", "dependent", "rounded", "one-hot", "sparse"])
@pytest.mark.parametrize("rows", [100, 2000])
def test_rows_that_are_equal_by_chance_are_no_copies(kind, rows):
    rng = np.random.default_rng(rows)
    X, y = few_levels(kind, 2 * rows, rng), rng.integers(2, size=2 * rows)
    assert not codes(X, y)
    assert not errors(X[:rows], y[:rows], test=(X[rows:], y[rows:]))


def test_copies_in_a_table_of_many_categories_are_found():
    rng = np.random.default_rng(0)
    rows = np.arange(600) % 500
    X, y = rng.integers(4, size=(500, 15))[rows], rng.integers(2, size=500)[rows]
    assert only("duplicate-rows", X, y).evidence["copies"] == 100


def test_rows_shared_with_the_test_set_are_an_error():
    X, y, _ = clean_table()
    assert not findings(X[:300], y[:300], test=(X[300:], y[300:]))
    finding = only("train-test-overlap", X[:300], y[:300], test=(X[280:], y[280:]))
    assert finding.severity == "error"
    assert finding.evidence == {"shared_rows": 20, "test_rows": 120, "example": [280, 0]}


def test_one_stray_shared_row_is_a_warning():
    X, y, _ = clean_table()
    finding = only("train-test-overlap", X[:300], y[:300], test=(X[299:], y[299:]))
    assert finding.severity == "warning"


def test_shared_rows_are_found_under_new_numbers_and_other_dtypes():
    X, y, _ = clean_table()
    train = X[:300].assign(n=np.arange(300)).astype({"region": "category"})
    test = X[250:].assign(n=np.arange(300, 450)).astype({"age": float}).iloc[:, ::-1]
    finding = only("train-test-overlap", train, y[:300], test=(test, y[250:]))
    assert finding.evidence["shared_rows"] == 50


def test_identifiers_show_shared_rows_whose_values_are_common():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.integers(2, size=(200, 2))), rng.integers(2, size=200)
    train, test = X[:120].assign(n=np.arange(120)), X[100:].assign(n=np.arange(100, 200))
    finding = only("train-test-overlap", train, y[:120], test=(test, y[100:]))
    assert finding.evidence["shared_rows"] == 20
    assert not errors(train, y[:120], test=(X[120:].assign(n=np.arange(80)), y[120:]))


def test_groups_shared_with_the_test_set_are_an_error():
    X, y, _ = clean_table()
    group = np.arange(400) // 8

    def sides(cut):
        test = ho.Data(X[cut:], y[cut:], groups=group[cut:].astype(float))
        return {"X": ho.Data(X[:cut], y[:cut], groups=group[:cut]), "test": test}

    assert not findings(**sides(320))
    finding = only("train-test-overlap", **sides(324))
    assert (finding.severity, finding.evidence["shared_groups"]) == ("error", 1)


def test_a_splitter_that_parts_groups_is_an_error():
    X, y, _ = clean_table()
    data = ho.Data(X, y, groups=np.arange(400) % 40)
    assert not findings(data, plan=GroupKFold(4))
    finding = only("train-test-overlap", data, plan=KFold(4))
    assert (finding.severity, finding.evidence["shared_groups"]) == ("error", 40)


def test_a_splitter_that_trains_on_its_test_rows_is_an_error():
    X, y, _ = clean_table()
    assert not findings(X, y, plan=[(np.arange(250), np.arange(300, 400))])
    finding = only("train-test-overlap", X, y, plan=[(np.arange(310), np.arange(300, 400))])
    assert (finding.severity, finding.evidence["shared_rows"]) == ("error", 10)
