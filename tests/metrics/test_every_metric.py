"""What must hold for every built-in metric, and each one's agreement with scikit-learn."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout.metrics import _registry
from heldout.metrics._costs import CostTable
from heldout.metrics._sample import Sample, Scales

COSTS = np.array([[0.0, 1, 2], [5, -1, 3], [4, 7, 0.5]])
CLASSES = {"binary": 2, "multiclass": 3}


@dataclass(frozen=True)
class Case:
    task: str
    name: str

    def __str__(self):
        return f"{self.task}-{self.name}"

    def measure(self, order=None):
        order = list(range(CLASSES.get(self.task, 0))) if order is None else order
        costs = CostTable(COSTS[np.ix_(order, order)]) if order else None
        return _registry.find_measure(self.name, self.task, costs)

    def sample(self, seed, size=40):
        rng = np.random.default_rng(seed)
        weights = rng.integers(0, 4, size).astype(float)
        weights[:6] += 1
        if self.task == "regression":
            truth = rng.gamma(3, size=size)
            outputs, scales = Outputs(truth * rng.gamma(5, 0.2, size)), rng.gamma(3, size=size)
            return Sample(truth, outputs, None, weights, scales=Scales(lambda: scales))
        k = CLASSES[self.task]
        truth, calls = rng.integers(k, size=(2, size))
        truth[:k] = calls[k : 2 * k] = range(k)
        p = rng.dirichlet(np.ones(k), size) + np.eye(k)[truth] / 4
        p /= p.sum(axis=1, keepdims=True)
        # Binary scores have ties.
        outputs = Outputs(calls, p[:, 1].round(1).clip(0.1, 0.9) if k == 2 else p, True)
        return Sample(truth, outputs, Classes(np.arange(k), 1 if k == 2 else None), weights)


CASES = [
    Case(task, name)
    for task, measures in _registry._BUILT_IN.items()
    for name in [
        m.name for m in (*measures, *_registry._ON_REQUEST[task], *_registry._UNRESERVED[task])
    ]
    + ["cost"] * (task in CLASSES)
]
every_metric = pytest.mark.parametrize("case", CASES, ids=str)
seeds = st.integers(0, 2**32 - 1)
quickly = settings(max_examples=4)


@every_metric
@quickly
@given(seed=seeds, factor=st.sampled_from([1e-9, 0.3, 7.0, 1e12]))
def test_row_order_and_the_scale_of_the_weights_change_nothing(case, seed, factor):
    sample, value = case.sample(seed), case.measure().value
    shuffled = sample.take(np.random.default_rng(seed).permutation(len(sample)))
    assert value(shuffled) == pytest.approx(value(sample))
    assert value(replace(sample, weights=sample.weights * factor)) == pytest.approx(value(sample))


# Chance agreement depends on the number of rows, which weights share out and do not add to.
OF_THE_SAMPLE_SIZE = ("rand_score", "fowlkes_mallows_score", "adjusted_mutual_info_score")


@pytest.mark.parametrize(
    "case", [c for c in CASES if not c.name.endswith(OF_THE_SAMPLE_SIZE)], ids=str
)
@pytest.mark.parametrize("seed", range(3))
def test_a_weight_of_k_is_k_copies(case, seed):
    sample, value = case.sample(seed), case.measure().value
    copies = sample.take(np.repeat(np.arange(len(sample)), sample.weights.astype(int)))
    assert value(replace(copies, weights=None)) == pytest.approx(value(sample))


@pytest.mark.parametrize("case", [c for c in CASES if c.task in CLASSES], ids=str)
def test_renaming_the_classes_changes_nothing(case):
    sample = case.sample(0)
    order = [1, 0] if case.task == "binary" else [2, 0, 1]
    new, score = np.argsort(order), sample.score
    outputs = Outputs(new[sample.prediction], score if score.ndim == 1 else score[:, order], True)
    classes = Classes(sample.classes.values, 0 if case.task == "binary" else None)
    renamed = Sample(new[sample.truth], outputs, classes, sample.weights)
    assert case.measure(order).value(renamed) == pytest.approx(case.measure().value(sample))


@pytest.mark.parametrize("case", [c for c in CASES if c.measure().needs == "score"], ids=str)
@pytest.mark.parametrize("increasing", [np.log, lambda s: s * 1e-300, lambda s: np.exp(600 * s)])
def test_rank_metrics_see_only_the_order_of_the_scores(case, increasing):
    sample, value = case.sample(1), case.measure().value
    moved = replace(sample, outputs=Outputs(score=increasing(sample.score)))
    assert value(moved) == pytest.approx(value(sample))


@pytest.mark.parametrize("case", [c for c in CASES if c.measure().influence], ids=str)
def test_influence_is_the_slope_in_a_rows_weight(case):
    sample, measure = case.sample(2), case.measure()
    if case.name == "ece":
        # Whole weights put some rows exactly on the edge of a bin, where it has no slope.
        sample = replace(sample, weights=np.sqrt(sample.weights))
    for row in range(4):
        nudged = replace(sample, weights=sample.weights + 1e-6 * (np.arange(len(sample)) == row))
        slope = (measure.value(nudged) - measure.value(sample)) / 1e-6 * sample.total
        assert measure.influence(sample)[row] == pytest.approx(slope, rel=1e-3, abs=1e-4)


def _cost(truth, calls, sample_weight):
    counts = sk.confusion_matrix(truth, calls, sample_weight=sample_weight)
    return (counts * COSTS[: len(counts), : len(counts)]).sum() / counts.sum()


AVERAGED = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}
AVERAGED["jaccard"] = sk.jaccard_score


def brier_of_each_class(truth, p, **weights):
    if p.ndim == 1:
        return sk.brier_score_loss(truth, p, **weights)
    return sum(sk.brier_score_loss(truth == i, own, **weights) for i, own in enumerate(p.T))


def ece_by_pandas(truth, p, sample_weight):
    if p.ndim == 2:
        truth, p = p.argmax(axis=1) == truth, p.max(axis=1)
    weight = np.ones(len(p)) if sample_weight is None else sample_weight
    rows = pd.DataFrame({"weight": weight, "gap": weight * (truth - p)}) / weight.sum()
    tied = rows.groupby(p).sum()
    tenth = (10 * (tied.weight.cumsum() - tied.weight / 2)).round(9).astype(int).clip(upper=9)
    return tied.gap.groupby(tenth).sum().abs().sum()


PEERS = {
    "ece": ece_by_pandas,
    "accuracy": sk.accuracy_score,
    "error": sk.zero_one_loss,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "specificity": partial(sk.recall_score, pos_label=0),
    "npv": partial(sk.precision_score, pos_label=0),
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    "cost": _cost,
    "auc": partial(sk.roc_auc_score, multi_class="ovr"),
    "auc_weighted": partial(sk.roc_auc_score, multi_class="ovr", average="weighted"),
    "auc_hand_till": partial(sk.roc_auc_score, multi_class="ovo"),
    "auc_ovo_weighted": partial(sk.roc_auc_score, multi_class="ovo", average="weighted"),
    "average_precision": sk.average_precision_score,
    "top_k_accuracy": sk.top_k_accuracy_score,
    "brier": brier_of_each_class,
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
    "explained_variance": sk.explained_variance_score,
    **AVERAGED,
    **{
        f"{n}_{a}": partial(f, average=a)
        for n, f in AVERAGED.items()
        for a in ("macro", "weighted")
    },
}


# The others are scorers alone, which test_scorer_names.py compares.
@pytest.mark.parametrize("case", [c for c in CASES if _registry.is_reserved(c.name)], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
def test_agrees_with_scikit_learn(case, weighted):
    sample, measure = case.sample(3), case.measure()
    sample = theirs = sample if weighted else replace(sample, weights=None)
    name = (
        f"{case.name}_macro" if case.task == "multiclass" and case.name in AVERAGED else case.name
    )
    if weighted and name in ("auc_hand_till", "auc_ovo_weighted"):
        # Its pairwise AUC takes no weights, so it gets copies.
        copies = np.repeat(np.arange(len(sample)), sample.weights.astype(int))
        theirs = replace(sample.take(copies), weights=None)
    output = theirs.prediction if measure.needs == "prediction" else theirs.score
    peer = PEERS.get(name) or getattr(sk, name)
    expected = peer(theirs.truth, output, sample_weight=theirs.weights)
    assert measure.value(sample) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("task", "scorer", "name"),
    [
        ("multiclass", "roc_auc_ovo", "auc_hand_till"),
        ("multiclass", "roc_auc_ovr_weighted", "auc_weighted"),
        ("binary", "roc_auc_ovo_weighted", "auc"),
        ("multiclass", "f1_macro", "f1"),
        ("regression", "neg_median_absolute_error", "median_absolute_error"),
    ],
)
def test_scorer_names_are_aliases(task, scorer, name):
    assert scorer in sk.get_scorer_names()
    assert _registry.find_measure(scorer, task).name == name
