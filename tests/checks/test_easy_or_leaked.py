"""Skill alone makes no error: an honest cause can predict as well as a copy."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.model_selection import KFold, TimeSeriesSplit

import heldout as ho
from tests.support.checked import clean_table, codes, errors, only
from tests.support.tables import save

LEAK = [("target-leak", "planted")]


def linear(weights, noise):
    def make(seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(300, len(weights)))
        return X, X @ weights + rng.normal(0, noise, 300)

    return make


EASY = {
    "one cause": linear([3, 0, 0], 0.1),
    "one cause, hardly any noise": linear([3, 0], 0.01),
    "a main cause": linear([5, 1, 0.5], 0.3),
    "make_regression": lambda seed: datasets.make_regression(
        300, 5, n_informative=2, noise=1, random_state=seed
    ),
    "make_classification": lambda seed: datasets.make_classification(
        300, 10, n_redundant=0, n_clusters_per_class=1, class_sep=3, random_state=seed
    ),
    "make_blobs": lambda seed: datasets.make_blobs(300, 6, centers=3, random_state=seed),
}


@pytest.mark.parametrize("kind", EASY)
def test_easy_problems_raise_no_error(kind):
    assert not [seed for seed in range(6) if errors(*EASY[kind](seed))]


def test_a_lone_cause_is_still_pointed_out():
    assert only("target-leak", *EASY["one cause"](0)).severity == "warning"


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_rescaled_copy_that_supplants_honest_columns_is_an_error(classes):
    X, y, rng = clean_table(classes=classes)
    assert errors(X.assign(planted=40 * y + 7 + rng.normal(0, 4 * y.std(), len(y))), y) == LEAK


def test_among_useless_columns_the_targets_form_or_name_makes_an_error(tmp_path):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(200, 4))).add_prefix("x"), rng.normal(50, 10, 200)
    noisy = y + rng.normal(size=200)
    assert errors(X.assign(planted=noisy), y) == errors(X.assign(planted=np.log(y)), y) == LEAK
    assert errors(X.assign(planted=5 * (y > 50) + rng.normal(0, 0.3, 200)), y > 50) == LEAK
    file = save(tmp_path, X.assign(price_eur=2 * noisy, price=y).to_csv(index=False))
    assert errors(ho.read_data(file, target="price")) == [("target-leak", "price_eur")]


def test_a_few_patients_with_one_label_each_are_groups_and_no_leak():
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(8), 40))
    X = pd.DataFrame(rng.normal(size=(8, 4))[patient] + rng.normal(0, 0.05, (320, 4)))
    X, y = X.add_prefix("x").assign(patient=[f"P{n}" for n in patient]), patient % 2
    assert codes(X, y) == {"repeated-groups"}
    assert errors(X.assign(planted=y), y) == LEAK


@pytest.mark.parametrize(("levels", "width"), [(5, 4), (2, 10), (50, 2)])
def test_common_rows_overlap_when_too_many_have_a_twin(levels, width):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(levels, size=(400, width)), rng.integers(2, size=400)
        assert not errors(X[:300], y[:300], test=(X[300:], y[300:]))
        assert errors(X[:300], y[:300], test=(X[:100], y[:100])) == [("train-test-overlap",)]


def test_a_splitter_that_ignores_the_declared_time_is_pointed_out():
    X, y, _ = clean_table()
    data = ho.Data(X, y, time=np.arange(len(y)))
    assert only("time-order", data, plan=KFold(4)).evidence == {"splits": 3}
    assert not codes(data, plan=TimeSeriesSplit(4))
