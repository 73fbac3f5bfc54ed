"""Predictions as other tools save them: lines in any order, and rounded probabilities."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import heldout as ho
from heldout import metrics

LABELS = {
    "caret": lambda repeat, fold, k: f"Fold{fold + 1}.Rep{repeat + 1}",
    "repeat first": lambda repeat, fold, k: f"Repeat{repeat + 1}_Fold{fold + 1}",
    "running number": lambda repeat, fold, k: repeat * k + fold,
    "running text": lambda repeat, fold, k: f"split {repeat * k + fold}",
    "shared": lambda repeat, fold, k: fold,
}


def repeated(label, rows=60, k=5, repeats=3):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 2
    return pd.concat(
        pd.DataFrame(
            {
                "y": y,
                "p": 1 / (1 + np.exp(1 - 2 * y + rng.normal(size=rows))),
                "row": np.arange(rows),
                "repeat": repeat,
                "fold": [label(repeat, fold, k) for fold in rng.permutation(rows) % k],
            }
        )
        for repeat in range(repeats)
    ).reset_index(drop=True)


def facts(lines, **more):
    run = ho.score(lines.y, lines.p, folds=lines.fold, rows=lines.row, **more)
    estimate = run.estimate()
    by_fold = run.models["p"].folds.to_dict()
    return run.plan, pytest.approx([estimate.value, estimate.low, estimate.high]), by_fold


def orders(table):
    yield from (table.sort_values(column, kind="stable") for column in ("fold", "row", "p"))
    yield table[::-1]


@pytest.mark.parametrize("size", [(60, 5), (20, 10)], ids=["large folds", "folds of two"])
@pytest.mark.parametrize("style", list(LABELS)[:-1])
def test_a_label_is_one_fold_in_any_order(style, size):
    table = repeated(LABELS[style], *size)
    plan, estimate, by_fold = facts(table, repeats=table.repeat)
    assert (plan["splits"], plan["repeats"]) == (3 * size[1], 3)
    for lines in orders(table):
        found = facts(lines)
        assert (found[0], found[1].expected, found[2]) == (plan, estimate, by_fold)


def test_overlapping_test_sets_are_kept_whole():
    table = repeated(lambda repeat, fold, k: "" if fold else f"Resample{repeat}", k=3, repeats=8)
    for lines in orders(table[table.fold != ""]):
        assert facts(lines)[0]["splits"] == 8


def test_shared_labels_follow_the_lines_only_where_these_show_the_repeats():
    table = repeated(LABELS["shared"], rows=600)
    plan, estimate, by_fold = facts(table, repeats=table.repeat)
    for lines in (table, table.sort_values("row", kind="stable")):
        assert facts(lines)[2] == by_fold
    mixed = []
    for column in ("fold", "p"):
        with pytest.warns(ho.HeldoutWarning, match="Name them with repeats="):
            found = facts(table.sort_values(column))
        assert found[0] == plan
        assert found[1].expected == pytest.approx(estimate.expected, abs=0.002)
        mixed.append(found)
    assert (mixed[0][1].expected, mixed[0][2]) == mixed[1][1:]


def test_lines_sorted_by_score_do_not_make_a_repeat_of_each_rows_lowest():
    table = repeated(LABELS["shared"], rows=600)
    expected = np.mean([reference.roc_auc_score(t.y, t.p) for _, t in table.groupby("repeat")])
    lines = table.sort_values("p")
    found = ho.score(lines.y, lines.p, rows=lines.row).estimate().value
    assert found == pytest.approx(expected, abs=0.002)


def test_labels_that_name_repeats_need_the_rows():
    table = repeated(LABELS["caret"])
    with pytest.warns(ho.HeldoutWarning, match="name 3 repeats.*rows="):
        ho.score(table.y, table.p, folds=table.fold)


def dirichlet(classes, concentration=1.0, rows=300):
    rng = np.random.default_rng(classes)
    return np.arange(rows) % classes, rng.dirichlet(np.full(classes, concentration), rows)


@given(
    st.sampled_from([2, 3, 10, 26, 100]),
    st.sampled_from([0.1, 1.0, 50.0]),
    st.sampled_from(["%.1f", "%.2f", "%.3f", "%.2g", "%.3g"]),
    st.sampled_from([np.float32, np.float64]),
)
def test_rounded_probabilities_are_taken_as_they_are(classes, concentration, written, dtype):
    y, exact = dirichlet(classes, concentration)
    rounded = np.char.mod(written, exact).astype(dtype)
    if not rounded.any():
        return
    squares = (rounded - np.eye(classes)[y]) ** 2
    expected = squares[:, 1].mean() if classes == 2 else squares.sum(axis=1).mean()
    assert metrics.brier(y, rounded) == pytest.approx(expected)


@pytest.mark.parametrize("decimals", [2, 3, 16])
@pytest.mark.parametrize("classes", [3, 10, 26])
def test_what_rounding_cannot_explain_is_refused(classes, decimals):
    y, exact = dirichlet(classes + 1)
    with pytest.raises(ho.HeldoutError, match="add up to"):
        ho.score(y % classes, probabilities=exact[:, 1:].round(decimals))


def test_a_probability_a_hair_above_one_is_one():
    assert metrics.brier([1, 0], [1.0000001, -1e-9]) == 0
    with pytest.raises(ho.HeldoutError, match="not a probability"):
        metrics.brier([1, 0], [1.01, 0])


def test_a_true_class_rounded_to_zero_is_noted():
    y, exact = dirichlet(10)
    run = ho.score(y, probabilities=exact.round(2))
    zeros = np.count_nonzero(exact.round(2)[np.arange(300), y] == 0)
    assert f"exactly 0 in {zeros} predictions" in " ".join(run.notes)
    assert run.estimate().value == reference.accuracy_score(y, exact.round(2).argmax(axis=1))
    assert not ho.score(y, probabilities=exact).notes
