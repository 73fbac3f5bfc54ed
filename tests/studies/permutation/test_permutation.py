import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from scipy import signal, stats
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._studies.permutation.shuffling import Permuted, donors, size_bands
from heldout._studies.permutation.study import permutation_test
from heldout._util.errors import InputError, ModelError
from heldout._util.seeds import derive_seed
from tests.support.known_truths import Mean, SignOf, coin_flips

QUICK = {"permutations": 19, "plan": 2, "metric": "accuracy", "checks": False}


def planted(rows=40, seed=0):
    X, y = coin_flips(rows, np.random.default_rng(seed))
    X[:, 0] += 4 * (y - 0.5)
    return X, y


@pytest.fixture(scope="module")
def skilled():
    return permutation_test(GaussianNB(), *planted(), **QUICK)


def test_a_planted_effect_has_the_least_possible_p(skilled):
    assert (skilled.as_good, skilled.p_value) == (0, 1 / 20)
    assert str(skilled).startswith("This procedure has skill")


@pytest.mark.parametrize("metric", ["accuracy", "error"])
def test_p_counts_the_permutations_that_do_as_well_with_ties(metric):
    X, y = coin_flips(12, np.random.default_rng(1))
    result = permutation_test(SignOf(), X, y, **QUICK | {"metric": metric, "permutations": 50})
    right = np.rint(12 * result.summary().value.to_numpy())
    right = right if metric == "accuracy" else 12 - right
    assert right[0] == np.sum((X[:, 0] > 0) == y)
    assert np.any(right[1:] == right[0])
    assert result.p_value == (1 + np.sum(right[1:] >= right[0])) / 51


def test_each_permutation_is_a_cross_validation_of_permuted_labels():
    data = Dataset(*planted())
    result = permutation_test(GaussianNB(), data, **QUICK | {"plan": KFold(3), "permutations": 3})
    for number, value in enumerate(result.permuted):
        y = Permuted(derive_seed(0, "permutation", number), 40).apply(data).y
        assert value == np.mean(cross_val_predict(GaussianNB(), data.X, y, cv=KFold(3)) == y)


def test_the_real_value_is_the_one_that_evaluate_gives():
    X, y = planted()
    X[:, 0] += np.random.default_rng(1).normal(scale=3, size=len(y))
    models = {"a": ho.Tuned(GaussianNB(), {"var_smoothing": [1e-9, 1]}), "b": GaussianNB()}
    shared = {"plan": ho.kfold(3), "costs": ho.Costs(fn=3, fp=1), "checks": False}
    result = permutation_test(models, X, y, permutations=1, **shared)
    assert result.value == pytest.approx(ho.evaluate(models, X, y, **shared).estimate("cost").value)
    assert "Too few permutations" in str(result)


def test_the_choice_among_models_is_made_again_for_each_permutation():
    X, y = planted()
    X[:, 1] = -X[:, 0]
    # The second model is always wrong when the first is right. A choice that stayed as the real
    # labels made it would give the first model's values.
    both = permutation_test({"a": SignOf(0), "b": SignOf(1)}, X, y, **QUICK)
    first = permutation_test(SignOf(0), X, y, **QUICK)
    assert both.value == first.value
    assert both.permuted != first.permuted


def grouped_noise(rng, sizes, labels):
    """Features that tell the groups apart, and say nothing about the labels."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=len(sizes))[groups] + 0.1 * rng.normal(size=len(groups))
    return X[:, None], labels(groups), groups


def test_false_alarms_with_groups_are_as_rare_as_the_level_says():
    rng, p_values = np.random.default_rng(0), {"respected": [], "ignored": []}
    for seed in range(30):
        X, y, groups = grouped_noise(rng, rng.integers(8, 16, size=12), lambda groups: groups % 2)
        for name, own in (("respected", groups), ("ignored", None)):
            arguments = QUICK | {"random_state": seed, "permutations": 9}
            result = permutation_test(SignOf(), ho.Data(X, y, groups=own), **arguments)
            p_values[name].append(result.p_value)
    most = stats.binom.ppf(0.95, 30, 0.1)
    assert np.sum(np.array(p_values["respected"]) <= 0.1) <= most
    assert np.sum(np.array(p_values["ignored"]) <= 0.1) > most


def mixed_groups(rng):
    def labels(groups):
        return (2 * rng.normal(size=14)[groups] + rng.normal(size=len(groups)) > 0).astype(int)

    X, y, groups = grouped_noise(rng, rng.integers(3, 20, size=14), labels)
    return Dataset(X, y, groups=groups)


def larger_positive_groups(rng):
    positive = np.arange(24) % 2
    sizes = rng.integers(2, 8, size=24) + positive * rng.integers(0, 20, size=24)
    X, y, groups = grouped_noise(rng, sizes, lambda groups: positive[groups])
    return Dataset(X + 2, y, groups=groups)


def slow_series(rng):
    x, z = signal.lfilter([1], [1, -0.9], rng.normal(size=(2, 100)))
    return Dataset(x[:, None], (z > np.median(z)).astype(int), time=np.arange(100))


def class_weights(rng):
    y = np.arange(60) % 2
    return Dataset(rng.normal(1, size=(60, 1)), y, weights=1 + 9 * y)


def feature_weights(rng):
    X = rng.normal(size=(60, 1))
    return Dataset(X, rng.integers(2, size=60), weights=np.exp(X[:, 0]))


@pytest.mark.parametrize(
    "null", [mixed_groups, larger_positive_groups, slow_series, class_weights, feature_weights]
)
def test_shuffling_keeps_false_alarms_rare_where_rows_are_not_exchangeable(null):
    rng, alarms = np.random.default_rng(0), 0
    for run in range(150):
        data = null(rng)
        versions = [data, *(Permuted(9 * run + i, len(data)).apply(data) for i in range(9))]
        real, *rest = (np.average((d.X[:, 0] > 0) == d.y, weights=d.weights) for d in versions)
        alarms += real > max(rest)
    assert alarms <= stats.binom.ppf(0.99, 150, 0.1)


@pytest.mark.parametrize("pairs", [False, True])
def test_skill_is_found_between_groups_and_within_them(pairs):
    groups = np.arange(60) // 2
    y = np.arange(60) % 2 if pairs else groups % 2
    X = y[:, None] - 0.5 + np.random.default_rng(0).normal(scale=0.3, size=(60, 1))
    result = permutation_test(SignOf(), ho.Data(X, y, groups=groups), **QUICK)
    assert result.p_value == 0.05
    assert ("rotated within" in result.shuffling) == pairs


@given(st.lists(st.integers(1, 6), min_size=2, max_size=30), st.integers(0, 99), st.booleans())
def test_each_group_takes_the_labels_of_one_other_of_its_band(sizes, seed, timed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    time = rng.integers(9, size=len(groups)) if timed else None
    data = Dataset(groups[:, None], rng.normal(size=len(groups)), groups=groups, time=time)
    source = donors(data.rows, rng)
    pairs = set(zip(groups, groups[source], strict=True))
    assert len(pairs) == len(sizes)
    for band in size_bands(np.array(sizes)):
        assert sorted(dict(pairs)[group] for group in band) == sorted(band)
    for taker, giver in pairs:
        assert len(set(source[groups == taker])) == min(sizes[taker], sizes[giver])


def test_in_time_labels_are_rotated_whatever_the_order_of_the_rows():
    time = np.random.default_rng(0).permutation(30)
    data = Dataset(np.zeros((30, 1)), time + 0.5, time=time)
    shifts = [set((Permuted(seed, 30).apply(data).y - data.y) % 30) for seed in range(9)]
    assert all(len(shift) == 1 for shift in shifts)
    assert len(set.union(*shifts)) > 4


def test_a_separate_test_set_keeps_its_own_labels():
    data = Dataset(np.zeros((30, 1)), np.arange(30) + 0.5)
    y = Permuted(0, 20).apply(data).y
    assert sorted(y[20:]) == list(data.y[20:]) != list(y[20:])
    arguments = QUICK | {"plan": None, "test": planted(30, seed=1)}
    result = permutation_test(GaussianNB(), *planted(), **arguments)
    assert (result.rows, result.p_value) == (40, 0.05)


def test_too_few_groups_to_permute_are_reported():
    groups = np.arange(40) // 10
    data = ho.Data(groups[:, None] % 2 - 0.5, groups % 2, groups=groups)
    result = permutation_test(SignOf(), data, **QUICK | {"permutations": 59})
    assert result.p_value == pytest.approx(1 / 6, abs=0.1)
    assert [finding.code for finding in result.findings] == ["few-permutations"]


def test_a_permutation_that_fails_counts_against_skill():
    class Fussy(SignOf):
        def fit(self, X, y):
            assert np.mean(self.predict(X) == y) > 0.7, "no pattern"
            return super().fit(X, y)

    result = permutation_test(Fussy(), *planted(), **QUICK)
    assert (result.p_value, set(result.permuted)) == (1, {None})
    assert "no pattern" in result.findings[0].message
    assert str(result).startswith("No skill was found")
    assert not sum(bar.get_height() for bar in result.plot().patches)


def test_a_model_that_fails_on_the_real_labels():
    X, y = np.zeros((20, 1)), np.arange(20) + 0.5
    with pytest.raises(ModelError, match="too few rows"):
        permutation_test(Mean(99), X, y, checks=False)
    with pytest.warns(ho.HeldoutWarning, match="bad failed, so the choice was among the others"):
        found = permutation_test({"bad": Mean(99), "good": Mean()}, X, y, permutations=1)
    failed = [f.evidence["model"] for f in found.findings if f.code == "model-failed"]
    assert failed == ["bad"]


def test_the_checks_run_first_and_the_default_is_five_folds():
    X, y = planted()
    assert "1 x 5-fold" in permutation_test(GaussianNB(), X, y, permutations=1).plan
    y = (np.arange(40) < 3).astype(int)
    checked = permutation_test(GaussianNB(), X, y, permutations=1, plan=5)
    assert "rare-class" in [finding.code for finding in checked.findings]


def test_it_saves_loads_and_plots(skilled, tmp_path):
    skilled.save(tmp_path / "kept")
    loaded = ho.load(tmp_path / "kept")
    assert loaded.to_dict() == json.loads(json.dumps(skilled.to_dict(), allow_nan=False))
    assert str(loaded) == str(skilled)
    ax = loaded.plot()
    assert sum(bar.get_height() for bar in ax.patches) == 19
    assert ax.lines[0].get_xdata()[0] == skilled.value
    pyplot.close("all")


@pytest.mark.parametrize("permutations", [0, -1, 2.5, "many"])
def test_a_bad_number_of_permutations_is_refused(permutations):
    with pytest.raises(InputError, match="the number of permutations"):
        permutation_test(GaussianNB(), *planted(), permutations=permutations)
