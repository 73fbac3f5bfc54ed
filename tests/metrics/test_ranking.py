"""Every route through the sweep, against scikit-learn on the scores' exact ranks."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from heldout.metrics import _ranking, _sweep
from heldout.metrics._ranking import binary_auc, binary_average_precision, placements
from heldout.metrics._sample import Undefined
from heldout.metrics._sweep import sweep


def awkward_values(kind):
    if np.dtype(kind).kind == "f":
        info = np.finfo(kind)
        sizes = [0, info.smallest_subnormal, info.tiny, 1, 1 + info.eps, 2, info.max, np.inf]
        return np.concatenate([np.array(sizes, kind), -np.array(sizes, kind)]).astype(kind)
    info = np.iinfo(kind)
    return np.array([info.min, info.min + 1, 0, 1, info.max - 1, info.max], kind)


@st.composite
def problems(draw):
    kind = draw(st.sampled_from(["f8", "f8", "f4", "f4", "f2", ">f8", "i8", "u8", "i1"]))
    rng, size = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(2, 80))
    score = rng.choice(awkward_values(kind), 2 * size)
    if score.dtype.kind == "f":
        untied = rng.random(2 * size) < draw(st.sampled_from([0, 0.5, 1]))
        score[untied] = rng.normal(draw(st.sampled_from([-9, 0, 9])), size=untied.sum())
    # A column of a table of scores is not contiguous.
    return rng.permutation(size) < rng.integers(1, size), score[::2], rng


def check_against_scikit_learn(positive, score, weights):
    distinct, ranks = np.unique(score, return_inverse=True)
    before = score.tobytes()
    given = {"y_true": positive, "y_score": ranks, "sample_weight": weights}
    assert binary_auc(positive, score, weights) == pytest.approx(roc_auc_score(**given), abs=1e-13)
    precision = binary_average_precision(positive, score, weights)
    assert precision == pytest.approx(average_precision_score(**given), abs=1e-13)
    fpr, tpr, cuts = roc_curve(**given, drop_intermediate=False)
    thresholds, tp, fp = sweep(positive, score, weights)
    np.testing.assert_array_equal(thresholds, distinct[cuts[1:].astype(int)])
    np.testing.assert_allclose([tp / tp[-1], fp / fp[-1]], [tpr[1:], fpr[1:]])
    assert score.tobytes() == before


@settings(max_examples=120)
@given(problems(), st.sampled_from([1, 1000]), st.sampled_from([1, 7, 1000]))
def test_unweighted_routes_at_any_block_size(problem, fewest_rows, block):
    with mock.patch.multiple(_sweep, _MIN_ROWS=fewest_rows, _BLOCK=block):
        check_against_scikit_learn(*problem[:2], None)


@pytest.mark.parametrize("decimals", [1, 15])
def test_many_rows(decimals):
    rng = np.random.default_rng(0)
    positive = rng.random(70_000) < 0.3
    check_against_scikit_learn(positive, (positive + rng.normal(size=70_000)).round(decimals), None)


def some_weights(positive, rng):
    weights = rng.random(len(positive)) * (rng.random(len(positive)) < 0.7)
    weights[[positive.argmax(), positive.argmin()]] = 1
    return weights


@given(problems())
def test_weights(problem):
    positive, score, rng = problem
    check_against_scikit_learn(positive, score, some_weights(positive, rng))


@given(problems())
def test_placements_equal_a_count_of_pairs(problem):
    positive, score, rng = problem
    weights = some_weights(positive, rng)
    higher = (score[:, None] > score) + (score[:, None] == score) / 2
    rightly = np.where(positive[:, None], higher, 1 - higher)
    others = (positive[:, None] != positive) * weights
    expected = (rightly * others).sum(axis=1) / others.sum(axis=1)
    np.testing.assert_allclose(placements(positive, score, weights), expected, atol=1e-13)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("core", [_ranking.AUC, _ranking.AVERAGE_PRECISION], ids=lambda m: m.name)
@given(problem=problems())
def test_influence_is_the_slope_in_a_rows_weight(core, problem):
    positive, score, rng = problem
    binary, weights = core.value.__self__, some_weights(positive, rng)
    row = rng.choice(np.flatnonzero(weights))
    step = 1e-6 * weights[row] * (np.arange(len(weights)) == row)
    up, down = (binary.binary_value(positive, score, weights + s) for s in (step, -step))
    slope = (up - down) / (2 * step[row]) * weights.sum()
    influence = binary.binary_influence(positive, score, weights)
    assert np.isfinite(influence).all()
    assert influence[row] == pytest.approx(slope, abs=1e-4)


@pytest.mark.parametrize("function", [binary_auc, binary_average_precision, placements])
@pytest.mark.parametrize(
    ("positive", "weights"), [([], None), ([1, 1], None), ([0, 0], None), ([0, 1], np.eye(2)[0])]
)
def test_one_class_has_no_value(function, positive, weights):
    with pytest.raises(Undefined):
        function(np.array(positive, dtype=bool), np.ones(len(positive)), weights)
