from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

from heldout._data.dataset import Dataset
from heldout._engine.shortcuts import support_vectors
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure, mean_loss
from heldout.metrics._ranking import AUC
from tests.support.routes import awkward_data, both_routes, make_data

# Any one changed label changes it.
LABELS = Measure("labels", lambda s: float(s.prediction @ np.sqrt(np.arange(len(s)) + 2)), True)
BY_LABEL = {"measures": (LABELS,), "needs": ("prediction",)}
BY_RANK = {"measures": (AUC, LABELS), "needs": ("prediction", "score")}


def routes_and_questions(model, data, costs=(0.1, 10), **job):
    """The questions are the rows that the estimator itself predicted on the quick route."""
    asked = []

    def spy(name):
        method = getattr(SVC, name)
        return mock.patch.object(SVC, name, lambda m, X: asked.append(len(X)) or method(m, X))

    with spy("predict"), spy("decision_function"):
        routes = both_routes(model, {"C": costs}, data, SVC, **job)
    ordinary = len(costs) * len(job["needs"])
    return routes, sum(asked[:-ordinary])


@settings(max_examples=30)
@given(
    awkward_data(classes=(2, 4)),
    st.sampled_from(["rbf", "linear"]),
    st.sampled_from(["scale", "auto", 1e-12, 1e3]),
    st.sampled_from([BY_LABEL, BY_RANK]),
)
def test_scores_are_the_estimators_to_the_last_bit(data, kernel, gamma, job):
    model = SVC(kernel=kernel, gamma=gamma, max_iter=200)
    both_routes(model, {"C": [0.1, 10]}, data, SVC, **job).assert_identical()


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize(("classes", "job"), [(2, BY_LABEL), (2, BY_RANK), (4, BY_LABEL)])
def test_on_ordinary_data_the_estimator_predicts_nothing(kernel, classes, job):
    data = make_data(classes=classes, rows=120)
    frame = Dataset(pd.DataFrame(data.X, columns=list("abcd")), data.y)
    with mock.patch.object(support_vectors, "_BLOCK", 200):
        routes, questions = routes_and_questions(SVC(kernel=kernel), frame, **job)
    assert (routes.assert_identical(), routes.fits, questions) == (2, 2, 0)


def test_the_estimator_is_asked_about_rows_on_the_boundary():
    X, y = np.tile([[0.0], [-1.0], [1.0]], (8, 1)), np.tile([0, 0, 1, 1, 0, 1], 4)
    X[0] = 3
    routes, questions = routes_and_questions(SVC(kernel="linear"), Dataset(X, y), **BY_LABEL)
    assert (routes.assert_identical(), questions) == (2, 2 * 7)


@pytest.mark.parametrize(
    ("model", "job"),
    [
        (SVC(kernel="poly"), BY_LABEL),
        (SVC(break_ties=True), BY_LABEL),
        (SVC(), {**BY_LABEL, "needs": ("score",), "decision": Decision(0.3)}),
        (SVC(), {"needs": ("score",), "measures": (mean_loss("m", lambda s: s.score, "score"),)}),
        (SVC(), {"needs": ("score",)}),
    ],
)
def test_whatever_reads_the_margins_themselves_gets_the_estimators(model, job):
    routes, questions = routes_and_questions(model, make_data(classes=2), **job)
    assert (routes.assert_identical(), questions) == (2, 2 * 16)


def test_a_missing_value_in_a_test_row_fails_as_it_does_otherwise():
    data = make_data(classes=2)
    data.X[0, 0] = np.nan
    routes = both_routes(SVC(), {"C": [1, 2]}, data, SVC, **BY_LABEL)
    assert routes.assert_identical() == 0
