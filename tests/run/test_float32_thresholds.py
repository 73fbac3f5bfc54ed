"""A float32 score that prints as the threshold reaches it, as in NumPy."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

import heldout as ho
from heldout._run.delivered import parts_of_model
from heldout._run.saving.decisions import with_any_decision
from heldout.metrics._decision import reaches

P = np.tile(np.arange(11) / 10, 4).astype(np.float32)
Y = np.arange(len(P)) % 2


class Echo(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]]).astype(np.float32)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@pytest.mark.parametrize("threshold", [0.3, 0.7, 0.9])
def test_in_score(threshold):
    labels = ho.score(Y, P, threshold=threshold).predictions.query("model == 'model'").prediction
    assert labels.astype(int).tolist() == (np.float32(threshold) <= P).tolist()


@pytest.mark.filterwarnings("ignore:The exported model holds")
def test_in_evaluate_and_in_the_delivered_model():
    X, wanted = P[:, None].astype(float), np.float32(0.7) <= P
    run = ho.evaluate(Echo(), X, Y, plan=2, threshold=0.7, checks=False, n_jobs=1)
    assert run.estimate("recall").value == pytest.approx(wanted[Y == 1].mean())
    plain = with_any_decision(run.model.estimator, *parts_of_model(run.model)[:2])
    for model in (run.model, run.model.to_sklearn(), plain):
        assert model.predict(X).tolist() == wanted.tolist()


def test_no_other_score_is_rounded_up():
    assert not reaches(np.array([np.nextafter(0.7, 0)]), 0.7).any()
    assert not reaches(np.array([1.0]), np.nextafter(1, 2)).any()
