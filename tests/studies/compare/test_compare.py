"""`compare` against statsmodels, SciPy and formulas written out in full."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower
from statsmodels.stats.proportion import proportion_confint

import heldout as ho

RNG = np.random.default_rng(0)


def compare(scores, **roles):
    return ho.compare(scores, higher_is_better=True, **roles)


def graded(groups, rng=RNG):
    effects = rng.normal(size=(3, groups.max() + 1))[:, groups]
    return dict(zip("ABC", 0.4 * effects + rng.normal(size=(3, len(groups))), strict=True))


def seeded(seeds=5, items=200, spread=0.1, seed=0):
    rng = np.random.default_rng(seed)
    hard = rng.normal(size=items)
    tables = {
        name: hard + spread * rng.normal(size=(seeds, 1)) + rng.normal(0, 0.3, (seeds, items))
        for name in "AB"
    }
    roles = {"items": np.tile(np.arange(items), seeds), "seeds": np.repeat(np.arange(seeds), items)}
    return tables, {name: table.ravel() for name, table in tables.items()}, roles


def bounds(found):
    return found.low, found.high


def clustered(values, groups):
    fit = sm.OLS(values, np.ones(len(values))).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    return fit.params[0], *fit.conf_int()[0], fit.pvalues[0]


def test_independent_items_give_the_paired_t_and_holms_correction():
    scores = graded(np.arange(40))
    result = compare(scores)
    expected = [stats.ttest_rel(scores[c.a], scores[c.b]) for c in result.comparisons]
    for pair, test in zip(result.comparisons, expected, strict=True):
        assert (pair.p_value, *bounds(pair)) == pytest.approx(
            (test.pvalue, *test.confidence_interval())
        )
    holm = multipletests([test.pvalue for test in expected], method="holm")[1]
    assert [pair.p_adjusted for pair in result.comparisons] == pytest.approx(holm)
    own = stats.ttest_1samp(scores["B"], 0).confidence_interval()
    assert bounds(result.estimate(model="B")) == pytest.approx(tuple(own))
    assert result.compare("B", "A").low == -result.compare("A", "B").high


@pytest.mark.parametrize("binary", [False, True])
def test_equal_clusters_and_samples_give_statsmodels_cluster_robust_test(binary):
    groups = np.repeat(np.arange(15), 12)
    scores = {name: (own > 0) * 1.0 if binary else own for name, own in graded(groups).items()}
    expected = clustered(scores["A"] - scores["B"], groups)
    for roles in ({"groups": groups}, {"groups": groups, "items": np.arange(180) // 2}):
        pair = compare(scores, **roles).compare("A", "B")
        assert (pair.difference, *bounds(pair), pair.p_value) == pytest.approx(expected)


def test_unequal_clusters_follow_the_matrix_formulas_and_approach_statsmodels():
    groups = np.repeat(np.arange(8), [1, 2, 3, 5, 8, 13, 21, 4])
    values, n = graded(groups)["A"] + groups % 3, len(groups)
    sizes, same = np.bincount(groups), groups[:, None] == groups
    means = np.bincount(groups, values) / sizes
    within = ((values - means[groups]) ** 2).sum() / (n - 8)
    shared = (sizes @ (means - values.mean()) ** 2 / 7 - within) / ((n - sizes @ sizes / n) / 7)
    covariance, residuals = within * np.eye(n) + shared * same, np.eye(n) - 1 / n
    form = residuals @ (same / (1 - sizes[groups] / n)[:, None]) @ residuals / n**2
    product = form @ covariance
    variance = values @ form @ values * covariance.mean() / np.trace(product)
    df = np.trace(product) ** 2 / np.trace(product @ product)
    with pytest.warns(ho.HeldoutWarning, match="only 8 groups"):
        found = compare({"A": values}, groups=groups).estimate()
    assert bounds(found) == pytest.approx(stats.t.interval(0.95, df, values.mean(), variance**0.5))
    groups = np.repeat(np.arange(300), RNG.integers(1, 20, 300))
    scores = graded(groups)
    pair, (_, low, high, _) = (
        compare(scores, groups=groups).compare("A", "B"),
        clustered(scores["A"] - scores["B"], groups),
    )
    assert pair.high - pair.low == pytest.approx(high - low, rel=0.02)


def test_right_and_wrong_answers_get_wilsons_interval_and_never_one_of_no_width():
    right = np.arange(200) < 150
    assert bounds(compare({"A": right}).estimate()) == pytest.approx(
        proportion_confint(150, 200, method="wilson")
    )
    result = compare({"A": np.ones(200), "B": np.ones(200)})
    assert result.estimate("A").low == pytest.approx(
        proportion_confint(200, 200, method="wilson")[0]
    )
    # The rule of three: 1.5% of new items could differ.
    assert result.compare("A", "B").high >= 3 / 200
    assert not result.meets("A >= B - 0.01")
    grouped = compare({"A": np.ones(200), "B": np.ones(200)}, groups=np.arange(200) % 10)
    assert min(1 - grouped.estimate("A").low, grouped.compare("A", "B").high) > 0.25
    assert "do not vary" in compare({"A": np.full(30, 3.5)}).estimate().reason


def test_every_item_counts_equally_however_many_samples_it_has():
    items = np.repeat(np.arange(30), RNG.integers(1, 6, 30))
    table = pd.DataFrame(graded(items))
    means = table.groupby(items).mean()
    found, expected = compare(table, items=items), compare(means)
    assert bounds(found.compare("A", "C")) == pytest.approx(bounds(expected.compare("A", "C")))
    assert "seeds=" in str(found)


def test_the_layout_and_order_of_the_lines_change_nothing():
    _, scores, roles = seeded()
    wide = pd.DataFrame(scores | roles).assign(groups=lambda t: t["items"] % 17)
    long = wide.melt([*roles, "groups"], value_name="score").sample(frac=1, random_state=0)
    named = ["items", "seeds", "groups"]
    a = compare(wide[["A", "B"]], **wide[named]).compare("A", "B")
    b = compare(long.score, models=long.variable, **long[named]).compare("A", "B")
    assert (a.difference, *bounds(a), a.p_value) == pytest.approx(
        (b.difference, *bounds(b), b.p_value)
    )


def test_seeds_show_their_spread_and_what_limits_the_claim():
    tables, scores, roles = seeded(items=2000, spread=0.2)
    result, means = compare(scores, **roles), {n: t.mean(axis=1) for n, t in tables.items()}
    seeds = result.estimate("A").seeds
    assert (*seeds.values.values(), seeds.sd) == pytest.approx(
        (*means["A"], means["A"].std(ddof=1))
    )
    low, high = stats.ttest_ind(means["A"], means["B"]).confidence_interval()
    assert bounds(result.compare("A", "B")) == pytest.approx((low, high), abs=0.1 * (high - low))
    assert "seeds limit this more" in " ".join(str(result).split())
    _, scores, roles = seeded(seeds=10, spread=0)
    scores["A"] += np.tile(RNG.normal(size=200), 10)
    assert "items limit this more" in " ".join(str(compare(scores, **roles)).split())
    assert "these fitted models only" in " ".join(str(compare(scores)).split())


def test_the_p_value_is_the_level_at_which_the_interval_reaches_zero():
    for seed in range(6):
        _, scores, roles = seeded(seeds=2 + seed, items=40, seed=seed)
        p = compare(scores, **roles).compare("A", "B").p_value
        pair = compare(scores, **roles, level=1 - p).compare("A", "B")
        assert min(map(abs, bounds(pair))) == pytest.approx(0, abs=1e-7)


def test_identical_methods_rarely_differ_over_seeds():
    def p_values(named):
        studies = (seeded(3, 100, seed=seed)[1:] for seed in range(150))
        return np.array(
            [
                compare(s, **{r: roles[r] for r in named}).comparisons[0].p_value
                for s, roles in studies
            ]
        )

    assert (
        np.mean(p_values(["items", "seeds"]) < 0.05)
        < 0.08
        < 0.4
        < np.mean(p_values(["items"]) < 0.05)
    )


def test_seeds_that_two_methods_share_are_paired():
    _, scores, roles = seeded(spread=0)
    shared = np.repeat(RNG.normal(size=5), 200)
    pair = compare(
        {"A": scores["A"] + shared + 0.2, "B": scores["B"] + shared}, **roles
    ).comparisons[0]
    assert 0.1 < pair.low < pair.high < 0.3


def test_one_score_a_seed_and_systems_with_fewer_seeds():
    a, b = [0.81, 0.83, 0.82, 0.84], [0.80, 0.78, 0.81, 0.79]
    result = compare({"A": a, "B": b}, seeds=range(4))
    assert result.compare("A", "B").p_value == pytest.approx(stats.ttest_ind(a, b).pvalue)
    assert "this test set only" in str(result)
    _, scores, roles = seeded()
    scores["B"][200:] = np.nan
    result = compare(scores, **roles)
    assert (result.estimate("B").seeds, result.estimate("B").value) == (
        None,
        pytest.approx(scores["B"][:200].mean()),
    )
    assert "claims on B are about the fitted model" in " ".join(str(result).split())


def test_needed_is_the_sample_size_of_a_paired_t():
    scores = graded(np.arange(500))
    result, sd = compare(scores), np.std(scores["A"] - scores["B"], ddof=1)
    for difference, power in ((0.05, 0.8), (-0.3, 0.95), (1.5, 0.5)):
        expected = TTestPower().solve_power(abs(difference) / sd, alpha=0.05, power=power)
        found = result.needed("A", "B", difference=difference, power=power)
        assert (type(found), found) == (int, pytest.approx(np.ceil(expected), abs=1, rel=1e-3))
    with pytest.raises(ho.InputError, match="Train more seeds"):
        compare(seeded()[1], **seeded()[2]).needed("A", "B", difference=0.01)
    for wrong in ({"difference": 0}, {"difference": "1%"}, {"power": 80}, {"power": 0.01}):
        with pytest.raises(ho.InputError, match=next(iter(wrong))):
            result.needed("A", "B", **wrong)


def test_a_saved_comparison_answers_as_it_did(tmp_path):
    _, scores, roles = seeded(spread=0.01)
    result = compare(scores, **roles, groups=roles["items"] % 23, out=tmp_path / "c")
    loaded = ho.load(tmp_path / "c")
    assert loaded.to_dict() == json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert str(loaded) == str(result)
    assert loaded.needed("A", "B", difference=0.1) == result.needed("A", "B", difference=0.1)
    assert list(loaded.summary()) == ["score", "low", "high", "seeds", "seed_sd"]


@pytest.mark.parametrize(
    ("scores", "roles", "cause"),
    [
        ({"A": [1, 0], "B": [1]}, {}, "lengths must be equal"),
        ({"A": [1, None, 0]}, {}, "'A' has no score at row 1"),
        ({"A": [1, np.inf]}, {}, "infinite"),
        ({"A": ["yes", "no"]}, {}, "must hold numbers"),
        ({}, {}, "at least one system"),
        ({"A": []}, {}, "no lines"),
        (np.ones((3, 2)), {}, "must name its systems"),
        ({"A": [1, 0, 1, 0]}, {"seeds": [1, 1, 2, 2]}, "items="),
        (
            {"A": [1, 0, 1]},
            {"seeds": [1, 1, 2], "items": list("pqp")},
            "item 'q' under the seed '2'",
        ),
        (
            {"A": [1, 0, 1]},
            {"seeds": [1, 2, 3], "items": list("pqr")},
            "item 'q' under the seed '1'",
        ),
        (
            [1, 0, 1],
            {"models": list("aab"), "items": list("pqq")},
            "'b' has no score for the item 'p'",
        ),
        ({"A": [1, 0]}, {"items": [7, 7], "groups": [1, 2]}, "belongs to one group"),
        ({"A": [1, 0]}, {"items": [7, None]}, "items is missing at row 1"),
        ({"A": [1], "B": [1]}, {"models": ["a"]}, "one column of scores"),
    ],
)
def test_bad_input_is_refused_with_its_cause(scores, roles, cause):
    with pytest.raises(ho.InputError, match=cause):
        compare(scores, **roles)


def test_the_direction_is_required_and_decides_the_verdict():
    scores = {"slow": RNG.normal(5, 1, 50), "fast": RNG.normal(2, 1, 50)}
    with pytest.raises(ho.InputError, match="higher_is_better"):
        ho.compare(scores)
    text = " ".join(str(ho.compare(scores, higher_is_better=False)).split())
    assert text.startswith("The mean score of fast")
    assert "better than slow" in text


def test_the_command_reads_wide_and_long_files(cli, tmp_path):
    _, scores, roles = seeded(seeds=3, items=30)
    wide = pd.DataFrame(scores | roles)
    wide.to_csv(tmp_path / "wide.csv", index=False)
    wide.melt(list(roles), value_name="score").to_csv(tmp_path / "long.csv", index=False)
    flags = ["--item", "items", "--seed-column", "seeds", "--higher-is-better", "--json"]
    expected = compare(scores, **roles).to_dict()["comparisons"][0]
    for layout in (
        ["wide.csv", "--scores", "A,B"],
        ["long.csv", "--scores", "score", "--model", "variable"],
    ):
        found = json.loads(cli("compare", tmp_path / layout[0], *layout[1:], *flags).out)
        assert found["comparisons"] == [pytest.approx(expected)]


def test_a_lucky_mistake_of_the_other_system_does_not_narrow_the_gap():
    topic, right = np.arange(200) // 20, np.ones(200)
    wrong_twice = np.where(np.arange(200) < 2, 0, right)
    result = ho.compare({"new": right, "old": wrong_twice}, groups=topic, higher_is_better=True)
    pair = result.compare("new", "old")
    # Ten topics do not show that only the old system has a hard one.
    assert pair.p_value > 0.05
    assert pair.difference - pair.low == pytest.approx(pair.high - pair.difference)
    assert not result.meets("new >= old - 0.03")
