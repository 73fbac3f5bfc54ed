"""rare-class, imbalance, no-better-than-baseline and grid-edge."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import heldout as ho
from heldout._checks.context import PostFitContext
from heldout._checks.registry import check_after
from heldout.stats import Comparison
from tests.support.checked import clean_table, codes, only


def with_classes(*sizes):
    X, _, rng = clean_table(sum(sizes))
    return X, rng.permutation(np.repeat(list("abc")[: len(sizes)], sizes))


def test_every_rare_class_is_named():
    finding = only("rare-class", *with_classes(100, 7, 3), plan=ho.kfold(5))
    assert finding.evidence["counts"] == {"c": 3, "b": 7}
    assert finding.cure == "plan=kfold(3)"


def test_rarity_depends_on_the_plan():
    X, y = with_classes(85, 15)
    assert not codes(X, y)
    assert codes(X, y, plan=ho.kfold(20)) == {"rare-class"}
    assert only("rare-class", X, y, plan=ho.holdout(0.2)).evidence["counts"] == {"b": 3}
    groups = np.where(y == "b", np.arange(100) % 2, np.arange(100) + 2)
    assert "'b' has 2 groups" in only("rare-class", ho.Data(X, y, groups=groups)).message


def test_imbalance_is_a_warning_only_under_accuracy():
    X, y = with_classes(380, 20)
    finding = only("imbalance", X, y, metric="accuracy")
    assert (finding.severity, finding.evidence["share"]) == ("warning", 0.95)
    assert only("imbalance", X, y).severity == "note"
    assert not codes(*with_classes(280, 120), metric="accuracy")
    assert not codes(ho.Data(X, y, weights=np.where(y == "b", 19, 1)), metric="accuracy")


def post_fit(difference=0.2, p=0.001, higher=True, grid=(), scores=(), name="C", **more):
    comparison = Comparison(difference, None, None, p, "test")
    candidates = {"m": [{name: value} for value in grid]}
    winners = {"m": [int(np.argmax(scores))] * 5 if scores else []}
    inner = {"m": [scores] * 5 if scores else []}
    return check_after(PostFitContext(comparison, higher, candidates, winners, inner, "m", **more))


@pytest.mark.parametrize(
    ("difference", "p", "higher", "words"),
    [
        (0.2, 0.01, True, None),
        (-0.2, 0.01, False, None),
        (None, None, True, None),
        (0.2, 0.2, True, "not shown"),
        (0.0, None, False, "not shown"),
        (0.2, 0.01, False, "worse"),
    ],
)
def test_skill_must_be_proven(difference, p, higher, words):
    found = [(f.code, words in f.message) for f in post_fit(difference, p, higher)]
    assert found == ([("no-better-than-baseline", True)] if words else [])


RISING, FALLING = (0.6, 0.7, 0.8), (0.8, 0.7, 0.6)


@pytest.mark.parametrize(
    ("name", "grid", "scores", "edge"),
    [
        ("C", (0.1, 1, 10), RISING, 10),
        ("C", (1, 10, 100), FALLING, 1),
        ("C", (10, 0.1, 1), FALLING, 10),
        ("max_depth", (3, 5, 9), FALLING, 3),
        ("C", (0.1, 10, 1), RISING, None),
        ("C", (0.1, 1, 10), (0.6, 0.799, 0.8), None),
        ("C", (0.1, 1), (0.6, 0.8), None),
        ("kernel", ("a", "b", "c"), RISING, None),
        ("min_samples_leaf", (1, 5, 20), FALLING, None),
        ("min_samples_split", (2, 5, 20), FALLING, None),
        ("alpha", (0, 1, 10), FALLING, None),
        ("l1_ratio", (0.1, 0.5, 1.0), RISING, None),
        ("max_depth", (None, 2, 4, 8), (0.5, *RISING), None),
    ],
)
def test_grid_edges(name, grid, scores, edge):
    found = [(f.code, f.evidence["value"]) for f in post_fit(name=name, grid=grid, scores=scores)]
    assert found == ([] if edge is None else [("grid-edge", edge)])


def test_a_run_reports_a_short_grid_and_no_skill():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 4))
    y = X.sum(axis=1) + rng.normal(size=100)

    def found(alphas, y):
        run = ho.evaluate(ho.Tuned(Ridge(), {"alpha": alphas}), X, y, plan=ho.kfold(4))
        return {finding.code for finding in run.findings}

    assert found([30, 100, 1000], y) == {"grid-edge"}
    assert not found([0.01, 1, 100], y)
    assert "no-better-than-baseline" in found([1], rng.normal(size=100))


def test_the_catalogues_grids_are_not_the_users_to_extend():
    X, y, _ = clean_table(600)
    run = ho.evaluate("tree", X, y, plan=ho.kfold(3))
    assert run.delivered.params == {"model__min_samples_leaf": 50}
    assert "grid-edge" not in {finding.code for finding in run.findings}
