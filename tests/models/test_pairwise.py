"""A precomputed kernel gives what the same kernel gives when the model computes it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import heldout as ho
from tests.support.conformance import FEATURES, LABELS, SIGNAL, X

KERNEL, Y = FEATURES["kernel"], LABELS["text"]
QUICK = {"plan": ho.kfold(2), "n_jobs": 1, "checks": False}


def ridge(kernel):
    return {"m": ho.Tuned(KernelRidge(kernel=kernel), {"alpha": [0.1, 100]}, plan=2)}


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_tuning_and_the_delivered_model(container):
    run = ho.evaluate(ridge("precomputed"), container(KERNEL), SIGNAL, **QUICK)
    plain = ho.evaluate(ridge("linear"), X, SIGNAL, **QUICK)
    pd.testing.assert_frame_equal(run.predictions, plain.predictions)
    new = X[:5] + 1
    np.testing.assert_allclose(run.model.predict(container(new @ X.T)), plain.model.predict(new))
    with pytest.raises(ho.InputError, match="72 columns"):
        run.model.predict(new)


def test_a_separate_test_set_has_a_column_for_each_training_row():
    run, plain = (
        ho.evaluate(ridge(kernel), own[:50], SIGNAL[:50], test=(own[50:], SIGNAL[50:]), n_jobs=1)
        for kernel, own in (("precomputed", KERNEL[:, :50]), ("linear", X))
    )
    pd.testing.assert_frame_equal(run.predictions, plain.predictions)


def test_a_grid_may_choose_the_precomputed_metric():
    run, plain = (
        ho.evaluate(
            ho.Tuned(KNeighborsClassifier(), {"metric": [metric], "n_neighbors": [1, 5]}, plan=2),
            own,
            Y,
            **QUICK,
        )
        for metric, own in (("precomputed", FEATURES["distances"]), ("euclidean", X))
    )
    pd.testing.assert_frame_equal(run.predictions, plain.predictions)


def test_a_learning_curve_cuts_the_columns_with_the_rows():
    found, plain = (
        ho.learning_curve(
            {"m": KernelRidge(kernel=kernel)}, own, SIGNAL, at=[10, 30], **QUICK
        ).summary()
        for kernel, own in (("precomputed", KERNEL), ("linear", X))
    )
    assert str(found) == str(plain)


def test_columns_are_not_checked_as_features():
    same_class = (Y[:, None] == Y) + np.eye(len(Y))
    run = ho.evaluate(SVC(kernel="precomputed"), same_class, Y, plan=ho.kfold(2), n_jobs=1)
    assert "target-leak" not in [finding.code for finding in run.findings]


def test_what_has_no_meaning_is_refused():
    model = SVC(kernel="precomputed")
    with pytest.raises(ho.InputError, match="one column for each of its 72 rows"):
        ho.evaluate(model, X, Y, **QUICK)
    with pytest.raises(ho.InputError, match="no target"), pytest.warns(ho.HeldoutWarning):
        ho.evaluate(model, KERNEL, [None, *Y[1:]], **QUICK)
    with pytest.raises(ho.InputError, match="precomputed"):
        ho.lesion(model, KERNEL, Y, **QUICK)
    with pytest.raises(ho.InputError, match="precomputed"):
        ho.learning_curve(model, KERNEL, Y, over="missing", **QUICK)


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
def test_rows_of_weight_zero_do_not_shift_the_kernels_columns(wrap):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 2))
    labels, weights, kernel = rows[:, 0] > 0, np.resize([0.0, 2.0], 60), rows @ rows.T
    tuned = ho.Tuned(wrap(SVC(kernel="precomputed"))).fit(kernel, labels, weights)
    expected = SVC(kernel="linear").fit(rows, labels, weights).decision_function(rows)
    np.testing.assert_allclose(tuned.decision_function(kernel), expected, atol=0.02)
