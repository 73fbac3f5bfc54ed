import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import heldout as ho
from heldout._checks.evidence.measures import (
    classification_score,
    correct_predictions,
    regression_score,
)
from tests.support.checked import clean_table, codes, errors, findings, only

LEAK = [("target-leak", "planted")]


def spoiled(y, rng, share=0.02):
    return np.where(rng.permutation(len(y)) < share * len(y), (y + 1) % (y.max() + 1), y)


OF_CLASS = {
    "copy": lambda y, rng: y,
    "noisy copy": spoiled,
    "text": lambda y, rng: [f"state {code}" for code in spoiled(y, rng)],
    "category": lambda y, rng: [f"r{3 * code + rng.integers(3)}" for code in y],
    "scrambled codes": lambda y, rng: rng.permutation(99)[3 * y + rng.integers(3, size=len(y))],
    "added noise": lambda y, rng: y + rng.normal(0, 0.1, len(y)),
    "not monotone": lambda y, rng: (y + rng.random(len(y)) / 2) * rng.choice([-1, 1], len(y)),
    "missing": lambda y, rng: np.where(y == 1, np.nan, rng.normal(size=len(y))),
    "present": lambda y, rng: np.where(y == 1, rng.choice(["a", "b"], len(y)), None),
}
OF_NUMBER = {
    "copy": lambda y, rng: y,
    "noisy copy": lambda y, rng: y + rng.normal(0, 0.1 * y.std(), len(y)),
    "log": lambda y, rng: -np.log(y),
    "rounded": lambda y, rng: y.round(-1),
    "square": lambda y, rng: (y - np.median(y)) ** 2,
    "wave": lambda y, rng: np.sin(y / 20),
    "bands": lambda y, rng: pd.qcut(y, 4, labels=list("dacb")),
    "flag": lambda y, rng: y > np.median(y),
    "with holes": lambda y, rng: np.where(rng.random(len(y)) < 0.1, np.nan, 2 * y),
    "missing": lambda y, rng: np.where(y > np.median(y), np.nan, rng.normal(size=len(y))),
}


@pytest.mark.parametrize("kind", OF_CLASS)
@pytest.mark.parametrize(
    "shape", [{}, {"rows": 1500, "shares": [0.96, 0.04]}, {"rows": 1000, "classes": 12}], ids=str
)
def test_a_leak_of_the_class_is_an_error(kind, shape):
    X, y, rng = clean_table(**shape)
    assert errors(X.assign(planted=OF_CLASS[kind](y, rng)), y) == LEAK


@pytest.mark.parametrize("kind", OF_NUMBER)
def test_a_leak_of_the_number_is_an_error(kind):
    X, y, rng = clean_table(classes=0)
    assert errors(X.assign(planted=OF_NUMBER[kind](y, rng)), y) == LEAK


@pytest.mark.parametrize("classes", [0, 2])
def test_leaks_do_not_hide_each_other(classes):
    X, y, rng = clean_table(classes=classes)
    X = X.assign(**{name: y + rng.normal(0, 0.05 * y.std(), len(y)) for name in "ab"}, c=y)
    assert sorted(errors(X, y)) == [("target-leak", name) for name in "abc"]


def test_a_leak_is_found_in_an_easy_problem():
    X, y = datasets.load_iris(return_X_y=True, as_frame=True)
    rng = np.random.default_rng(0)
    for planted in (spoiled(y, rng), y + rng.normal(0, 0.05, 150)):
        assert errors(X.assign(planted=planted), y) == LEAK


def test_a_category_of_many_distinct_classes_is_no_group():
    X, y = datasets.load_digits(return_X_y=True, as_frame=True)
    for seed in range(3):
        planted = OF_CLASS["category"](y, np.random.default_rng(seed))
        assert codes(X.assign(planted=planted), y) == {"target-leak"}


def test_a_rare_class_survives_the_sampling_of_a_large_table():
    X, _, rng = clean_table(60_000)
    y = rng.permutation(60_000) < 8
    assert errors(X.assign(planted=y), y) == LEAK


def test_a_weaker_copy_is_a_warning():
    X, y, rng = clean_table()
    assert only("target-leak", X.assign(planted=spoiled(y, rng, 0.1)), y).severity == "warning"


def test_the_finding_has_its_evidence_and_its_cure():
    X, y, rng = clean_table()
    planted = spoiled(y, rng)
    finding = only("target-leak", X.assign(planted=planted), y)
    right = balanced_accuracy_score(y, planted)
    assert finding.evidence["skill"] == pytest.approx(2 * right - 1, abs=1e-4)
    assert f"{right:.1%} balanced accuracy" in finding.message
    assert finding.cure == "X.drop(columns=['planted'])"
    assert finding.cure in finding.message


def test_skill_is_that_of_leaving_one_out():
    rng = np.random.default_rng(0)
    x = rng.integers(4, size=80).astype(float)
    y = np.where(rng.random(80) < 0.2, rng.integers(2, size=80), x % 2).astype(int)
    called = cross_val_predict(DecisionTreeClassifier(), x[:, None], y, cv=LeaveOneOut())
    expected = balanced_accuracy_score(y, called, adjusted=True)
    assert classification_score(
        correct_predictions(x, y, ordered=False, by_value=True), y
    ) == pytest.approx(expected)
    y = x + rng.normal(size=80)
    guess = cross_val_predict(DecisionTreeRegressor(), x[:, None], y, cv=LeaveOneOut())
    expected = 1 - np.mean((y - guess) ** 2) / y.var()
    assert regression_score(x, y, ordered=False, by_value=True) == pytest.approx(expected)


def test_easy_problems_are_no_leaks():
    X, y = datasets.load_iris(return_X_y=True)
    noise = np.random.default_rng(0).normal(size=(150, 20))
    easy = [(X, y), (X, y == 0), (X[:100], y[:100]), (X[:, 2:], y), (np.c_[X, noise], y)]
    easy += [datasets.load_digits(n_class=2, return_X_y=True)]
    easy += [datasets.make_blobs(300, 6, centers=2, random_state=seed) for seed in range(5)]
    for table in easy:
        assert "target-leak" not in codes(*table)


@pytest.mark.parametrize("classes", [0, 2])
def test_names_cannot_pass_for_a_leak_by_memorising(classes):
    X, y, _ = clean_table(classes=classes)
    X = X.assign(name=[f"name {i}" for i in range(len(y))])
    assert codes(X, y) == {"id-column"}
    oversampled = np.repeat(np.arange(len(y)), 12)
    assert not errors(X.iloc[oversampled], y[oversampled])


@pytest.mark.parametrize("declared", [False, True])
def test_what_is_constant_within_a_patient_is_no_leak(declared):
    X, y, rng = clean_table(40)
    patient = rng.permutation(np.repeat(np.arange(40), 25))
    X = X.iloc[patient].assign(pulse=rng.normal(size=1000))
    if declared:
        assert not errors(ho.Data(X, y[patient], groups=patient))
    else:
        assert not errors(X.assign(patient=[f"P{n}" for n in patient]), y[patient])
    assert errors(ho.Data(X.assign(planted=y[patient]), y[patient], groups=patient)) == LEAK


def test_speakers_who_each_keep_one_label_are_groups_and_no_leak():
    rng = np.random.default_rng(0)
    speaker, label = rng.permutation(np.repeat(np.arange(30), 30)), np.arange(30) % 2
    noise = pd.DataFrame(rng.normal(size=(900, 8))).add_prefix("f")
    voices, names = noise + rng.normal(size=(30, 8))[speaker], [f"s{n}" for n in speaker]
    assert codes(voices.assign(planted=names), label[speaker]) == {"repeated-groups"}
    assert errors(noise.assign(planted=names), label[speaker]) == LEAK


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_row_number_leaks_only_in_a_file_sorted_by_the_target(classes):
    X, y, _ = clean_table(classes=classes)
    X = X.assign(row=np.arange(len(y)))
    assert codes(X, y) == {"id-column"}
    assert [(f.code, f.columns) for f in findings(X, np.sort(y))] == [
        ("target-leak", ("row",)),
        ("id-column", ("row",)),
    ]


def test_yesterdays_value_is_an_honest_feature_of_a_series():
    X, _, rng = clean_table(1000)
    walk = rng.normal(size=1001).cumsum()
    X = X.assign(yesterday=walk[:-1], step=np.arange(1000))
    assert not errors(X, walk[1:], plan=ho.forward())
    assert errors(X.assign(planted=walk[1:] * 2), walk[1:], plan=ho.forward()) == LEAK


def test_luck_among_many_columns_is_no_leak():
    rng = np.random.default_rng(0)
    assert not errors(rng.integers(2, size=(14, 5000)), np.arange(14) % 2)
