"""Whatever runs in `cross_val_predict` runs in `evaluate`, and gives the same predictions."""

import itertools
import pickle
import warnings

import pytest
from sklearn.model_selection import KFold, cross_val_predict

import heldout as ho
from tests.support.conformance import (
    CASES,
    CONDITIONS,
    GROUPS,
    LABELS,
    WEIGHTS,
    OddNames,
    X,
    applies,
    assert_conforms,
)


def covering_selection():
    """Each estimator with weights and groups, and every third with less. The rest takes turns."""
    for turn, (name, case) in enumerate(CASES.items()):
        for both in (True,) if turn % 3 else (True, False):
            own = [c for c in CONDITIONS if applies(case, c) and (c.weights and c.groups) == both]
            yield name, own[turn * 5 % len(own)]


SELECTION = list(covering_selection())


@pytest.mark.parametrize(("name", "condition"), SELECTION, ids=str)
def test_the_predictions_are_those_of_cross_val_predict(name, condition):
    run = assert_conforms(CASES[name], condition)
    assert b"heldout" not in pickle.dumps(run.model.estimator)


def test_the_selection_covers_every_kind_of_label_with_routing_on_and_off():
    pairs = {(condition.labels, condition.routing) for _, condition in SELECTION}
    assert pairs == set(itertools.product(LABELS, (True, False)))


def test_odd_parameter_names_are_not_taken_for_what_they_mean_elsewhere():
    data = ho.Data(X, LABELS["text"], groups=GROUPS, weights=WEIGHTS)
    with warnings.catch_warnings():
        warnings.simplefilter("error", ho.HeldoutWarning)
        run = ho.evaluate(OddNames(), data, plan=ho.kfold(2), checks=False, n_jobs=1)
    assert not run.findings
    assert "beforehand" not in run.methods


def test_a_model_whose_probabilities_are_not_implemented_still_predicts():
    class OnlyLabels(OddNames):
        def predict_proba(self, X):
            raise NotImplementedError

    y, plan = LABELS["text"], KFold(2)
    run = ho.evaluate({"m": OnlyLabels()}, X, y, plan=plan, metric="accuracy", n_jobs=1)
    got = run.predictions.query("model == 'm'").sort_values("row").prediction
    assert got.tolist() == cross_val_predict(OnlyLabels(), X, y, cv=plan).tolist()
