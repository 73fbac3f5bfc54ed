import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import model_selection
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import heldout as ho
from tests.support.data import loans, numbers, three_classes, two_classes
from tests.support.witnesses import Witness

QUICK = {"plan": ho.kfold(3), "checks": False}


def values(curve, model=None):
    return [point.value for point in curve.points if model in (None, point.model)]


def words(result):
    return " ".join(str(result).split())


@pytest.fixture
def seen():
    Witness.seen.clear()
    return Witness.seen


def test_a_size_curve_equals_scikit_learns_on_the_same_subsets():
    X, y = two_classes(150)
    curve = ho.learning_curve(GaussianNB(), X, y, over="size", at=[20, 0.5, 1], **QUICK)
    sizes = [point.x for point in curve.points]
    assert sizes == [20, 50, 100]
    # scikit-learn takes the first rows of each split, so order them as they join.
    cv = [
        (pd.unique(np.concatenate([train for train, _ in steps])), steps[0][1])
        for steps in zip(*map(curve.subsets, sizes), strict=True)
    ]
    _, _, theirs = model_selection.learning_curve(
        GaussianNB(), X, y, train_sizes=sizes, cv=cv, scoring="roc_auc"
    )
    assert values(curve) == pytest.approx(theirs.mean(axis=1), abs=1e-12)


@pytest.mark.parametrize(("over", "at"), [("size", 1), ("noise", 0), ("missing", 0)])
def test_the_untouched_point_is_what_evaluate_gives_with_tuning_and_costs(over, at):
    X, y = two_classes()
    model = ho.Tuned(GaussianNB(), {"var_smoothing": [1e-9, 10]})
    data, costs = ho.Data(X, y, weights=1 + np.arange(120) % 3), ho.Costs(fn=4, fp=1)
    curve = ho.learning_curve(model, data, over=over, at=[at], costs=costs, **QUICK)
    assert values(curve) == [ho.evaluate(model, data, costs=costs, **QUICK).estimate().value]


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from(["rows", "groups", "time"]))
def test_subsets_are_nested_and_respect_classes_groups_and_time(seed, manner):
    X, y = two_classes(160, seed, share=0.3)
    rng = np.random.default_rng(seed)
    facts = {"groups": {"groups": rng.integers(40, size=160)}, "time": {"time": rng.random(160)}}
    data = ho.Data(X, y, **facts.get(manner, {}))
    curve = ho.learning_curve(Witness(), data, at=[0.3, 0.6, 1], metric="accuracy", **QUICK)
    for steps in zip(*(curve.subsets(point.x) for point in curve.points), strict=True):
        (small, test), (middle, _), (whole, _) = steps
        assert set(small) < set(middle) < set(whole)
        assert all(np.array_equal(test, own) for _, own in steps)
        rest = np.setdiff1d(whole, small)
        if manner == "rows":
            assert abs(y[small].sum() - len(small) * y[whole].mean()) <= 1
        elif manner == "groups":
            assert not set(data.groups[small]) & set(data.groups[[*rest, *test]])
        else:
            assert data.time[rest].max() < data.time[small].min()
            assert data.time[small].max() < data.time[test].min()


def test_tuning_stays_inside_each_subset(seen):
    X, y = np.arange(90.0)[:, None], np.arange(90.0) % 7 / 2
    model = ho.Tuned(Witness(), {"knob": [0, 1]})
    curve = ho.learning_curve(model, X, y, at=[30], plan=ho.holdout(0.3), checks=False)
    ((train, _),) = curve.subsets(30)
    assert sorted(len(visit["X"]) for visit in seen) == [20] * 6 + [30]
    assert {row for visit in seen for row in visit["X"].ravel()} == set(train)


@pytest.mark.parametrize(
    ("arguments", "direction"),
    [
        ({"over": "size"}, None),
        ({"over": "noise"}, "worsening"),
        ({"over": "noise", "noise": "features"}, "worsening"),
        ({"over": "missing"}, "worsening"),
    ],
)
def test_curves_move_the_right_way_over_at_least_five_points(arguments, direction):
    X, y = numbers(300)
    curve = ho.learning_curve(DecisionTreeRegressor(), X, y, **arguments, **QUICK)
    first, *between, last = curve.points
    assert len(between) >= 3
    if direction is None:
        assert first.difference_low > 0
    else:
        assert last.difference_low > 0
        assert curve.trends[0].direction == direction


def test_the_text_says_who_still_improves_and_where_the_curves_cross():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, size=(900, 2))
    y = 3 * X[:, 0] + np.sin(4 * X[:, 1]) + rng.normal(0, 0.1, 900)
    models = {"line": LinearRegression(), "near": KNeighborsRegressor()}
    curve = ho.learning_curve(models, X, y, at=[15, 300, 600], **QUICK)
    assert "line has levelled off" in words(curve)
    assert "near is still improving: from 300 to 600 rows" in words(curve)
    assert "near overtakes line between 15 and 300 rows." in words(curve)
    assert [crossing.clear for crossing in curve.crossings] == [True]


def test_label_noise_is_exact_nested_and_never_touches_test_labels(seen):
    _, y = three_classes(100)
    X, plan = np.arange(100.0)[:, None], [(np.arange(80), np.arange(80, 100))]
    curve = ho.learning_curve(Witness(), X, y, over="noise", at=[0, 0.2, 0.5, 1], plan=plan)
    wrong = [visit["y"] != y[:80] for visit in seen]
    assert [flags.sum() for flags in wrong] == [0, 16, 40, 80]
    assert np.array_equal(seen[1]["y"][wrong[1]], seen[2]["y"][wrong[1]])
    assert values(curve) == [pytest.approx(np.mean(y[80:] == visit["y"][0])) for visit in seen]


def test_a_model_that_learns_wholly_flipped_labels_is_wholly_wrong_on_true_ones():
    X, y = two_classes()
    model = ho.Tuned(GaussianNB(), {"var_smoothing": [1e-9, 1]})
    curve = ho.learning_curve(model, y[:, None] + X / 100, y, over="noise", at=[0, 1], **QUICK)
    assert values(curve) == [1, 0]


def test_a_parameter_curve_equals_scikit_learns_validation_curve():
    X, y = numbers(60)
    pipeline = Pipeline([("powers", PolynomialFeatures(3)), ("ridge", Ridge())])
    at, cv = [0.001, 3, 1000], model_selection.KFold(3)
    curve = ho.learning_curve(pipeline, X, y, over="alpha", at=at, plan=cv, metric="mse")
    training, held_out = model_selection.validation_curve(
        pipeline,
        X,
        y,
        param_name="ridge__alpha",
        param_range=at,
        cv=cv,
        scoring="neg_mean_squared_error",
    )
    assert values(curve) == pytest.approx(-held_out.mean(axis=1))
    assert [point.training for point in curve.points] == pytest.approx(-training.mean(axis=1))
    assert [point.optimistic for point in curve.points] == [False, True, False]
    assert "best at alpha = 3" in words(curve)
    assert "That estimate is optimistic" in words(curve)


def test_a_swept_parameter_leaves_the_grid_and_the_rest_is_still_tuned(seen):
    model = ho.Tuned(Witness(), {"knob": [1, 2, 3], "other": [5, 6]})
    ho.learning_curve(model, *numbers(), over="knob", at=[9], plan=ho.holdout(0.2), checks=False)
    assert sorted((v["knob"], v["other"]) for v in seen) == [(9, 5)] * 4 + [(9, 6)] * 3


def test_a_parameter_has_default_points_and_models_without_it_are_left_out():
    models = {"near": KNeighborsClassifier(), "bayes": GaussianNB()}
    with pytest.warns(ho.HeldoutWarning, match="bayes has no parameter 'n_neighbors'"):
        curve = ho.learning_curve(models, *two_classes(), over="n_neighbors", **QUICK)
    assert [(p.model, p.x) for p in curve.points] == [("near", k) for k in (1, 3, 5, 11, 25, 51)]


def test_values_that_are_no_numbers_keep_their_order():
    tree = DecisionTreeRegressor()
    curve = ho.learning_curve(tree, *numbers(), over="max_depth", at=[2, 1, None], **QUICK)
    assert curve.to_frame().x.tolist() == [2, 1, None]
    assert curve.points[-1].training == 0
    assert [label.get_text() for label in curve.plot().get_xticklabels()] == ["2", "1", "None"]


def test_an_unfittable_point_has_its_reason_and_the_others_stand():
    X, y = two_classes()
    curve = ho.learning_curve(LogisticRegression(), X, y, over="missing", at=[0, 0.2], **QUICK)
    assert curve.points[0].value > 0.7
    assert curve.points[1].value is None
    assert "NaN" in curve.to_dict()["points"][1]["reason"]
    assert not [finding for finding in curve.findings if finding.code == "model-failed"]
    curve = ho.learning_curve(GaussianNB(), X, y, at=[0.001, 1], **QUICK)
    assert "one class only among 1 training row" in words(curve)
    tuned = ho.Tuned(LogisticRegression(), {"C": [0.1, 1]})
    rare = ho.learning_curve(tuned, X, X[:, 0] > np.quantile(X[:, 0], 0.9), at=[6, 1], **QUICK)
    assert "has only one of 6 training rows" in rare.points[0].reason
    assert curve.points[1].value > 0.7


@pytest.mark.parametrize("study", [ho.learning_curve, ho.resources])
def test_a_size_of_nothing_is_a_point_without_a_value(study):
    found = study(Ridge(), *numbers(), at=[0, 0.5, 1], **QUICK)
    assert (found.points[0].x, found.points[0].value) == (0, None)
    assert "at 0 rows: there are no training rows" in words(found)
    assert values(found)[1:] == values(study(Ridge(), *numbers(), at=[0.5, 1], **QUICK))
    assert not found.findings
    assert found.plot().has_data()


@pytest.mark.parametrize(
    "search",
    [
        model_selection.GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2),
        model_selection.GridSearchCV(Ridge(), [{"alpha": [1]}, {"alpha": [2]}], cv=2),
        model_selection.RandomizedSearchCV(Ridge(), {"alpha": [1, 2]}, n_iter=1, cv=2),
        make_pipeline("passthrough", ho.Tuned(Ridge(), {"alpha": [1, 2]})),
    ],
)
def test_a_search_within_the_model_does_not_tune_the_swept_parameter_back(search):
    def curve(model):
        return values(ho.learning_curve(model, *numbers(), over="alpha", at=[0.1, 1e4], **QUICK))

    before = repr(search)
    assert curve(search) == pytest.approx(curve(Ridge()))
    assert repr(search) == before


def test_a_separate_test_set_is_the_same_at_every_point(seen):
    table = loans(100).drop(columns="status")
    y = np.arange(100.0) / 3
    data, test = ho.Data(table[:70], y[:70]), ho.Data(table[70:], y[70:])
    ho.learning_curve(Witness(), data, over="missing", at=[0.5], where="train", test=test)
    (visit,) = seen
    assert visit["X"].isna().to_numpy().mean() > 0.4
    pd.testing.assert_frame_equal(visit["test"], table[70:], check_dtype=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"over": "knb"}, "Did you mean 'knob'"),
        ({"over": "sise"}, "Did you mean 'size'"),
        ({"over": "copy"}, "could mean 'standardscaler-1__copy', 'standardscaler-2__copy'"),
        ({"over": "knob"}, "List the values"),
        ({"over": "noise", "at": [0, 1.5]}, "from 0 to 1"),
        ({"over": "missing", "at": [-0.1]}, "from 0 to 1"),
        ({"over": "missing", "at": [np.nan]}, "from 0 to 1"),
        ({"over": "noise", "where": "test"}, "test labels are never corrupted"),
        ({"over": "noise", "noise": "feature"}, "Did you mean 'features'"),
        ({"noise": "labels"}, "for a curve over noise"),
        ({"at": [54]}, "beyond the 53 training rows"),
        ({"at": [0]}, "a size above 0"),
        ({"at": [1.5]}, "a proportion from 0 to 1"),
        ({"at": [-0.1, 1]}, "a proportion from 0 to 1"),
        ({"at": []}, "no point"),
        ({"metrc": "mae"}, "Did you mean 'metric'"),
        ({"seed": 1}, "Did you mean 'random_state'"),
        ({"train_sizes": [1]}, "Did you mean 'at'"),
        ({"groups": [1]}, r"pass Data\(X, y, groups="),
    ],
)
def test_bad_input_is_refused_before_any_fitting(arguments, message, seen):
    model = make_pipeline(StandardScaler(), StandardScaler(), Witness())
    with pytest.raises(ho.HeldoutError, match=message):
        ho.learning_curve(model, *numbers(), **arguments, **QUICK)
    assert not seen


def test_a_curve_saves_loads_plots_and_shows_progress(tmp_path, capsys):
    X, y = numbers()
    curve = ho.learning_curve(Ridge(), X, y, out=tmp_path / "c", progress=True, **QUICK)
    assert "jobs" in capsys.readouterr().err
    loaded = ho.load(tmp_path / "c")
    assert (loaded.to_dict(), str(loaded)) == (curve.to_dict(), str(curve))
    size = curve.points[1].x
    np.testing.assert_equal(loaded.subsets(size), curve.subsets(size))
    assert loaded.plot().lines[0].get_ydata().tolist() == values(curve)
    assert loaded.to_frame().value.tolist() == values(curve)
    assert "<table>" in loaded._repr_html_()


@pytest.mark.filterwarnings("error::heldout.HeldoutWarning")
@pytest.mark.parametrize("over", ["noise", "missing"])
def test_an_interrupted_curve_resumes_to_the_same_figures(over, tmp_path, monkeypatch):
    fit, fits = DecisionTreeRegressor.fit, []

    def counted(self, X, y):
        fits.append(len(y))
        if len(fits) == 7:
            raise KeyboardInterrupt
        return fit(self, X, y)

    def curve(**more):
        tree = DecisionTreeRegressor()
        return ho.learning_curve(tree, *numbers(), over=over, at=[0.1, 0.3, 0.5], **more, **QUICK)

    whole = curve()
    monkeypatch.setattr(DecisionTreeRegressor, "fit", counted)
    with pytest.raises(KeyboardInterrupt):
        curve(out=tmp_path / "c")
    assert curve(out=tmp_path / "c").points == whole.points
    assert len(fits) == 9 + 1
