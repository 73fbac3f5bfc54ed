"""Rows pair by position, and never in silence where pandas indexes say otherwise."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

import heldout as ho
from heldout import metrics, stats

RNG = np.random.default_rng(0)
IDS = [f"id{i}" for i in range(60)]
Y = pd.Series(np.arange(60) % 2, index=IDS)
P = (0.3 * Y + 0.7 * RNG.random(60)).rename("p")
X = pd.DataFrame({"a": P, "b": RNG.normal(size=60)})
GROUP = pd.Series(np.arange(60) // 3, index=IDS)


def fit(**arguments):
    return ho.evaluate(GaussianNB(), X, Y, plan=ho.kfold(2), checks=False, **arguments)


# Each passes one of its inputs through `moved`.
CALLS = {
    "scores": lambda moved: ho.score(Y, moved(P)),
    "two models": lambda moved: ho.score(Y.to_numpy(), {"a": P, "b": moved(P)}),
    "frame": lambda moved: ho.score(Y, moved(X[["a"]])),
    "by class": lambda moved: ho.score(Y, probabilities={0: moved(1 - P), 1: moved(P)}),
    "score's groups": lambda moved: ho.score(Y, P, groups=moved(GROUP)),
    "score's folds": lambda moved: ho.score(Y, P, folds=moved(GROUP % 2)),
    "y": lambda moved: ho.Data(X, moved(Y)),
    "weights": lambda moved: ho.Data(X.to_numpy(), Y, weights=moved(P)),
    "groups": lambda moved: ho.Data(X, Y, groups=moved(GROUP)),
    "time": lambda moved: ho.Data(X, Y, time=moved(GROUP)),
    "by": lambda moved: fit(by=moved(GROUP % 2)),
    "Tuned": lambda moved: ho.Tuned(GaussianNB()).fit(X, moved(Y)),
    "auc": lambda moved: metrics.auc(Y, moved(P)),
    "auc of text": lambda moved: metrics.auc(Y.map({0: "no", 1: "yes"}), moved(P)),
    "accuracy": lambda moved: metrics.accuracy(Y, Y, weights=moved(P)),
    "mae": lambda moved: metrics.mae(P, moved(P)),
    "delong": lambda moved: stats.delong(Y, moved(P)),
    "delong_test": lambda moved: stats.delong_test(Y, P, moved(X.b)),
    "mcnemar": lambda moved: stats.mcnemar(Y, Y, moved(1 - Y)),
    "paired_t": lambda moved: stats.paired_t(P, moved(X.b)),
    "wilcoxon": lambda moved: stats.wilcoxon(P, moved(X.b)),
    "5x2": lambda moved: stats.five_by_two_t(P[:10], moved(X.b[:10])),
    "bootstrap": lambda moved: stats.bootstrap(metrics.auc, Y, moved(P), draws=5),
}


def index_warnings(call):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        call()
    return [str(one.message) for one in said if "index" in str(one.message)]


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_another_order_is_warned_of_and_the_same_is_not(call):
    assert index_warnings(lambda: call(lambda values: values[::-1]))
    assert not index_warnings(lambda: call(lambda values: values))


def test_the_pairing_stays_and_the_run_keeps_the_warning():
    with pytest.warns(ho.HeldoutWarning, match="row 0 is 'id59' in one and 'id0'") as said:
        run = ho.score(Y, P[::-1])
    assert run.estimate().value == pytest.approx(metrics.auc(Y.to_numpy(), P.to_numpy()[::-1]))
    assert str(said[0].message) in run.notes
    with pytest.warns(ho.HeldoutWarning, match="index of by"):
        assert "index of by" in " ".join(fit(by=(GROUP % 2)[::-1]).notes)


@pytest.mark.parametrize(
    ("first", "second", "warned"),
    [
        ([7, 2, 9, 1], range(4), False),  # A test set, and predictions numbered afresh.
        ([1, 2, 3, 4], [2, 3, 4, 5], False),  # A lag.
        (list("abcd"), list("wxyz"), False),
        ([1.0, 2.0, 3.0, np.nan], [1, 2, 3, None], False),
        (list("abce"), list("acde"), True),  # Each lacks another row.
        ([0, 1, 0, 1], [0, 0, 1, 1], True),
        ([3, 1, 0, 2], range(4), True),
        (pd.date_range("2020", periods=4), pd.date_range("2020", periods=4)[::-1], True),
        (*(pd.MultiIndex.from_product([k, [1, 2]]) for k in (["a", "b"], ["b", "a"])), True),
        (pd.MultiIndex.from_product([["a", "b"], [1, 2]]), range(4), False),
    ],
)
def test_which_indexes_conflict(first, second, warned):
    a, b = (pd.Series([1.0, 2, 3, 5], index=index) for index in (first, second))
    assert bool(index_warnings(lambda: metrics.mae(a, b))) == warned


@given(st.permutations(range(6)))
def test_every_reordering_is_noticed(order):
    said = index_warnings(lambda: metrics.mse(P[:6], P.iloc[order]))
    assert len(said) == (order != sorted(order))
