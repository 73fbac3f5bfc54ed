import dataclasses
import itertools
import json
import re

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from heldout import stats
from heldout._util.errors import HeldoutWarning, InputError
from heldout.stats._wilcoxon import midranks

seeds = st.integers(0, 2**32 - 1)
TRUTH, SCORES = [0, 0, 1, 0, 1, 1], [0.1, 0.4, 0.35, 0.2, 0.8, 0.4]


@given(st.integers(0, 60), st.integers(0, 60), st.sampled_from([0.8, 0.95, 0.999]))
def test_proportions_equal_scipy(hits, misses, level):
    size = max(hits + misses, 1)
    for function, method in ((stats.wilson, "wilson"), (stats.clopper_pearson, "exact")):
        found = function(hits, size, level=level)
        expected = scipy.stats.binomtest(hits, size).proportion_ci(level, method)
        assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)


def placements_by_pairs(truth, scores):
    pairs = (np.sign(scores[truth][:, None] - scores[~truth]) + 1) / 2
    return pairs.mean(axis=1), pairs.mean(axis=0)


@given(seeds)
def test_delong_equals_its_definition_on_tied_scores(seed):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(30) < 11
    a, b = rng.integers(6, size=(2, 30)) + truth
    (a1, a0), (b1, b0) = placements_by_pairs(truth, a), placements_by_pairs(truth, b)
    covariance = np.cov(a1, b1) / 11 + np.cov(a0, b0) / 19
    found, test = stats.delong(truth, a), stats.delong_test(truth, a, b)
    assert (found.value, found.variance) == pytest.approx((a1.mean(), covariance[0, 0]))
    assert test.covariance == pytest.approx(covariance[0, 1])
    z = (a1.mean() - b1.mean()) / np.sqrt([1, -1] @ covariance @ [1, -1])
    assert (test.statistic, test.p_value) == pytest.approx((z, 2 * scipy.stats.norm.sf(abs(z))))


def test_copies_within_a_group_add_nothing_to_delong():
    copied = stats.delong(TRUTH * 5, SCORES * 5, groups=list("abcdef") * 5)
    assert copied.variance == pytest.approx(stats.delong(TRUTH, SCORES).variance)


def test_delong_with_groups_of_both_classes_gives_the_true_variance():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(40), 8)
    found = []
    for _ in range(400):
        truth = rng.random(320) < 0.4
        scores = 2 * rng.normal(size=40)[groups] + rng.normal(1, 2, 40)[groups] * truth
        found.append(stats.delong(truth, scores + rng.normal(size=320), groups=groups))
    spread = np.var([estimate.value for estimate in found])
    assert np.mean([estimate.variance for estimate in found]) == pytest.approx(spread, rel=0.2)


@given(seeds)
def test_delong_with_groups_is_obuchowskis_formula(seed):
    rng = np.random.default_rng(seed)
    truth, scores = rng.permutation(40) < 15, rng.integers(8, size=40)
    groups = np.arange(40) // 3
    high, low = placements_by_pairs(truth, scores)
    sums = [
        np.bincount(groups[rows], placed - high.mean(), 14)
        for rows, placed in ((truth, high), (~truth, low))
    ]
    with_high, with_low = len(set(groups[truth])), len(set(groups[~truth]))
    s10 = with_high / ((with_high - 1) * 15) * sums[0] @ sums[0]
    s01 = with_low / ((with_low - 1) * 25) * sums[1] @ sums[1]
    s11 = 14 / 13 * sums[0] @ sums[1]
    expected = s10 / 15 + s01 / 25 + 2 * s11 / (15 * 25)
    assert stats.delong(truth, scores, groups=groups).variance == pytest.approx(expected)


def test_delong_neither_flips_nor_hides_a_degenerate_answer():
    assert stats.delong(TRUTH, np.negative(SCORES)).value == pytest.approx(1.5 / 9)
    assert "too narrow" in str(stats.delong(TRUTH, TRUTH))
    assert stats.delong_test(TRUTH, SCORES, np.exp(SCORES)).p_value == 1
    assert stats.delong_test(TRUTH, TRUTH, [0] * 6).p_value is None
    assert stats.delong([0, 0, 1, 1], 2**60 + np.arange(4)).value == 1


@given(st.integers(0, 40), st.integers(0, 40))
def test_mcnemar_is_a_binomial_test_of_the_disagreements(wins, losses):
    truth = ["x"] * (wins + losses) + ["x", "y", "z"]
    a = ["x"] * wins + ["y"] * losses + ["x", "x", "z"]
    b = ["z"] * wins + ["x"] * losses + ["x", "z", "z"]
    found = stats.mcnemar(truth, a, b)
    expected = scipy.stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1
    assert (found.only_a_right, found.only_b_right) == (wins, losses)
    assert found.p_value == pytest.approx(expected)
    assert found.difference == pytest.approx((wins - losses) / len(truth))


@pytest.mark.parametrize("count", [0, 1, 2, 500])
@pytest.mark.parametrize("form", [{}, {"exact": False}, {"exact": False, "continuity": False}])
def test_mcnemar_on_an_even_split_gives_one(count, form):
    assert stats.mcnemar_counts(count, count, **form).p_value == 1


def test_mcnemar_warns_of_a_label_that_the_truth_lacks():
    with pytest.warns(HeldoutWarning, match="a holds '-1'"):
        assert stats.mcnemar([1, 0, 1], [1, -1, 1], [1, 0, 1]).only_b_right == 1


def test_mcnemar_chi_square():
    plain = stats.mcnemar_counts(9, 3, exact=False, continuity=False)
    assert (plain.statistic, plain.p_value) == pytest.approx(tuple(scipy.stats.chisquare([9, 3])))
    assert stats.mcnemar_counts(9, 3, exact=False).statistic == pytest.approx(25 / 12)


def test_mcnemar_interval_is_bonett_and_prices():
    a, b = (1 + 1) / 23, (7 + 1) / 23
    half = scipy.stats.norm.ppf(0.975) * np.sqrt((a + b - (a - b) ** 2) / 23)
    found = stats.mcnemar_counts(1, 7, rows=21)
    assert (found.low, found.high) == pytest.approx((a - b - half, a - b + half))


def test_mcnemar_interval_covers_the_true_difference():
    draws = np.random.default_rng(0).multinomial(60, [0.15, 0.05, 0.8], size=1000)
    tests = [stats.mcnemar_counts(wins, losses, rows=60) for wins, losses, _ in draws]
    assert 0.935 < np.mean([test.low <= 0.1 <= test.high for test in tests]) < 0.98


@given(seeds)
def test_t_tests_equal_scipy(seed):
    a, b = np.random.default_rng(seed).random((2, 10))
    found, expected = stats.paired_t(a, b, level=0.9), scipy.stats.ttest_rel(a, b)
    assert (found.statistic, found.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(0.9))
    corrected = stats.corrected_t(a, b, n_train=9, n_test=1)
    assert corrected.statistic == pytest.approx(expected.statistic / np.sqrt(1 + 10 / 9))


def test_five_by_two_by_hand():
    # Each repeat's differences are 3 and 1, so each has a variance of 2.
    a, b = [[3, 1]] * 5, np.zeros(10)
    assert stats.five_by_two_t(a, b).statistic == pytest.approx(3 / np.sqrt(2))
    found = stats.five_by_two_f(a, b)
    assert (found.statistic, found.p_value) == pytest.approx((2.5, scipy.stats.f.sf(2.5, 10, 5)))


@pytest.mark.parametrize("test", [stats.paired_t, stats.five_by_two_t, stats.five_by_two_f])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_rounding_is_neither_a_difference_nor_a_spread(test, kind):
    tenths = np.arange(1, 11)
    assert test(kind(tenths * 0.1), kind(tenths / 10)).p_value == 1
    constant = test(kind(tenths / 10), kind((tenths - 1) / 10))
    assert constant.p_value is None
    assert "never varies" in constant.reason


@given(st.lists(st.integers(-4, 4), min_size=2, max_size=9).filter(any), st.booleans(), seeds)
def test_wilcoxon_ties_differences_that_rounding_split(thousandths, drop, seed):
    exact = np.array(thousandths)
    base = np.random.default_rng(seed).integers(100, 900, len(exact))
    scores, zeros = ((base + exact) * 0.001, base / 1000), "drop" if drop else "split"
    expected = scipy.stats.wilcoxon(
        exact, zero_method="wilcox" if drop else "zsplit", method="approx"
    )
    assert stats.wilcoxon(*scores, zeros=zeros, exact=False).p_value == pytest.approx(
        expected.pvalue
    )
    counted = exact[exact != 0] if drop else exact
    signed = scipy.stats.rankdata(abs(counted)) * np.sign(counted)
    flips = np.array(list(itertools.product([-1, 1], repeat=len(signed))))
    as_extreme = np.mean(abs(flips @ signed) >= abs(signed.sum()))
    assert stats.wilcoxon(*scores, zeros=zeros).p_value == pytest.approx(as_extreme)


@pytest.mark.parametrize("zeros", ["split", "drop"])
@pytest.mark.parametrize("exact", [True, False])
def test_wilcoxon_of_equal_scores_gives_one(zeros, exact):
    assert stats.wilcoxon([0.3, 0.5], [0.1 + 0.2, 0.5], zeros=zeros, exact=exact).p_value == 1


def test_wilcoxon_keeps_small_differences_beside_large_scores():
    assert stats.wilcoxon([1e9, 2e-9, 4e-9], [1e9, 1e-9, 1e-9]).r_plus == 5.5


def test_holm():
    adjusted = stats.holm([0.04, np.nan, 0.01, 0.03, 0.9])
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.9])


@pytest.mark.parametrize(
    "result",
    [
        stats.delong(TRUTH, SCORES),
        stats.delong_test(TRUTH, SCORES, TRUTH),
        stats.mcnemar_counts(3, 1, exact=False),
        stats.five_by_two_f(np.arange(10), np.ones(10)),
        stats.wilcoxon(SCORES, TRUTH),
    ],
    ids=lambda result: result.method,
)
def test_results_are_frozen_records_and_no_tuples(result):
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["method"] == result.method
    assert "None" not in str(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.low = 0
    with pytest.raises(TypeError):
        iter(result)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.wilson(5, 3), "Check their order"),
        (lambda: stats.clopper_pearson("1", 3), "two numbers"),
        (lambda: stats.clopper_pearson(1, 3, level=95), "such as 0.95"),
        (lambda: stats.delong(list("aabb"), [1, 2, 3, 4]), "positive="),
        (lambda: stats.delong([1, 1], [1, 2]), "two classes"),
        (lambda: stats.delong([0, 0, 1], [1, 2, 3]), "at least 2 rows of each class"),
        (lambda: stats.delong(TRUTH, [*SCORES[1:], None]), "scores is missing at row 5"),
        (lambda: stats.delong(TRUTH, SCORES, groups=[7] * 6), "one group only"),
        (lambda: stats.delong_test(TRUTH, SCORES, [1]), "b has 1 rows where 6"),
        (lambda: stats.mcnemar(TRUTH, TRUTH, SCORES), "b holds '0.1'"),
        (lambda: stats.mcnemar(["x", "y"], [0, 1], [1, 1]), "spelled as in truth"),
        (lambda: stats.mcnemar_counts(4, 4, rows=7), "at least 8"),
        (lambda: stats.paired_t([], []), "empty"),
        (lambda: stats.paired_t([1], [2]), "at least 2 pairs"),
        (lambda: stats.paired_t([1, np.inf], [2, 1]), "not finite at row 1"),
        (lambda: stats.corrected_t([1, 2], [2, 1], n_train=0, n_test=1), "n_train"),
        (lambda: stats.five_by_two_t(np.ones((2, 5)), np.ones((2, 5))), "shape (2, 5)"),
        (lambda: stats.wilcoxon([1], [2], zeros="keep"), "'split' or 'drop'"),
        (lambda: stats.holm([1.5]), "between 0 and 1"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call()


@pytest.mark.parametrize("seed", range(5))
def test_midranks_equal_scipy(seed):
    values = np.random.default_rng(seed).choice([-np.inf, -1, 0, 1e-300, 0.5, np.inf], 30)
    assert midranks(values).tolist() == scipy.stats.rankdata(values).tolist()
