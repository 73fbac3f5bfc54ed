import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout as ho
from tests.support.data import numbers
from tests.support.witnesses import ReadsColumn, Witness

QUICK = {"plan": KFold(4), "checks": False, "metric": "mse"}


def planted(rows=200, seed=0):
    X, y = numbers(rows, seed)
    return pd.DataFrame(X, columns=["strong", "weak", "noise"]), y


def mse(model, X, y):
    return np.mean((cross_val_predict(model, X, y, cv=KFold(4)) - y) ** 2)


def by_part(study):
    return {lesion.without: lesion for lesion in study.lesions}


def test_planted_effects_are_recovered():
    study = ho.lesion(LinearRegression(), *planted(2000), **QUICK)
    # Without an independent column of variance 1, the error grows by its coefficient squared.
    for part, truth in {"strong": 4, "weak": 1}.items():
        assert by_part(study)[part].low < truth < by_part(study)[part].high
    assert [lesion.effect for lesion in study.lesions] == ["worse", "worse", "unclear"]
    assert "It does worse without strong or weak." in " ".join(str(study).split())


def test_no_useless_column_is_called_useful_across_seeds():
    effects = []
    for seed in range(20):
        X, y = numbers(100, seed)
        X = np.column_stack([X, np.random.default_rng([seed, 1]).normal(size=(100, 2))])
        effects.append([one.effect for one in ho.lesion(Ridge(), X, y, **QUICK).lesions])
    called_useful = (np.array(effects) == "worse").sum(axis=0)
    assert called_useful[0] == 20
    assert called_useful[2:].tolist() == [0, 0, 0]


def test_the_figures_are_evaluates_with_holms_correction():
    X, y = planted()
    study = ho.lesion(Ridge(), X, y, **QUICK)
    for lesion in study.lesions:
        assert lesion.value == pytest.approx(mse(Ridge(), X.drop(columns=lesion.without), y))
        assert lesion.difference == pytest.approx(lesion.value - mse(Ridge(), X, y))
    ranked = sorted(study.lesions, key=lambda lesion: lesion.p_value)
    holm = np.maximum.accumulate(
        [min(k * one.p_value, 1) for k, one in zip((3, 2, 1), ranked, strict=True)]
    )
    assert [lesion.p_adjusted for lesion in ranked] == pytest.approx(holm)
    without = make_pipeline(ColumnTransformer([("c", "passthrough", ["strong", "noise"])]), Ridge())
    run = ho.evaluate({"a": without, "b": Ridge()}, X, y, select=False, **QUICK)
    paired, weak = run.compare("a", "b"), by_part(study)["weak"]
    assert (weak.low, weak.high) == pytest.approx((paired.low, paired.high))


def test_columns_that_stand_in_for_each_other_show_only_as_a_set():
    X, y = planted()
    X["twin"] = X.strong
    parts = ["strong", 3, "pair=strong+twin", ["weak", "noise"]]
    found = by_part(ho.lesion(Ridge(), X, y, parts=parts, **QUICK))
    assert {name: lesion.effect == "worse" for name, lesion in found.items()} == {
        "strong": False,
        "twin": False,
        "pair": True,
        "weak+noise": True,
    }
    assert found["pair"].columns == ("strong", "twin")


def test_a_dropped_column_reaches_neither_the_fit_nor_the_tuning():
    Witness.seen.clear()
    X, y = planted(40)
    model = ho.Tuned(Witness(), {"knob": [0, 1]})
    ho.lesion(model, pl.from_pandas(X), y, parts="weak", plan=ho.holdout(0.2), checks=False)
    shown = [visit["X"].columns for visit in Witness.seen]
    assert shown == [["strong", "weak", "noise"]] * 7 + [["strong", "noise"]] * 7


def test_steps_and_variants_equal_the_models_built_by_hand():
    X, y = planted()
    X["noise"] *= 100
    near = KNeighborsRegressor()
    model = Pipeline([("scale", StandardScaler()), ("near", near)])
    parts = {
        "scaling": "scale",
        "line": LinearRegression(),
        "nearest": {"n_neighbors": 1},
        "last step": lambda pipeline: pipeline[-1:],
    }
    found = by_part(ho.lesion(model, X, y, parts=parts, **QUICK))
    by_hand = [near, parts["line"], make_pipeline(StandardScaler(), KNeighborsRegressor(1)), near]
    assert [one.value for one in found.values()] == pytest.approx([mse(m, X, y) for m in by_hand])
    assert (found["scaling"].effect, found["line"].effect) == ("worse", "better")


def test_a_removed_step_takes_its_part_of_the_grid_with_it():
    X, y = planted()
    grid = {"pca__n_components": [1, 2], "ridge__alpha": [1000, 1]}
    model = ho.Tuned(make_pipeline(PCA(), Ridge()), grid)
    parts = {"pca": "step:pca", "stiff": lambda m: m.set_params(ridge__alpha=1e12)}
    without, stiff = ho.lesion(model, X, y, parts=parts, **QUICK).lesions
    assert without.value == pytest.approx(mse(Ridge(), X, y))
    assert stiff.value == pytest.approx(mse(Ridge(1e12), X, y))


@pytest.mark.parametrize("columns", [["strong", "weak"], [0, 1], slice(0, 2)])
def test_a_pipeline_that_picks_columns_loses_just_the_one(columns):
    X, y = planted()
    picker = ColumnTransformer([("picked", StandardScaler(), columns)])
    study = ho.lesion(make_pipeline(picker, LinearRegression()), X, y, **QUICK)
    left = (["weak"], ["strong"], ["strong", "weak"])
    expected = [mse(LinearRegression(), X[names], y) for names in left]
    assert [lesion.value for lesion in study.lesions] == pytest.approx(expected)
    assert "held constant" in str(study)


@pytest.mark.parametrize("as_array", [True, False])
def test_a_users_own_way_of_finding_columns_is_neither_broken_nor_shifted(as_array):
    X, _ = planted()
    model = ReadsColumn(1 if as_array else "weak")
    study = ho.lesion(model, X.to_numpy() if as_array else X, X.weak, **QUICK)
    assert [lesion.effect for lesion in study.lesions] == ["unclear", "worse", "unclear"]
    assert [lesion.held_constant for lesion in study.lesions] == [as_array, True, as_array]


def test_a_lesion_that_cannot_be_fitted_has_its_reason_and_the_others_stand():
    X, y = planted()
    study = ho.lesion(ReadsColumn("weak"), X, y, hold_constant=False, **QUICK)
    assert [lesion.difference for lesion in study.lesions] == [0, None, 0]
    assert "KeyError" in study.to_dict()["lesions"][1]["reason"]
    assert "without weak: KeyError" in str(study)


def test_a_model_that_fails_in_full_is_a_finding_and_the_others_stand():
    with pytest.warns(ho.HeldoutWarning, match="broken failed"):
        study = ho.lesion({"broken": ReadsColumn("x"), "ridge": Ridge()}, *planted(), **QUICK)
    assert "model-failed" in [finding.code for finding in study.findings]
    assert {lesion.model for lesion in study.lesions} == {"ridge"}
    assert "broken has no value" in str(study)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (["strnog"], "Did you mean 'strong'"),
        (["scal"], "Did you mean 'scale'"),
        (["step:scal"], "no model has a step 'scal'. Did you mean 'scale'"),
        (["strong+waek"], "Did you mean 'weak'"),
        (["model"], "what predicts"),
        ([3], "Positions run from 0 to 2"),
        ({"all": ["strong", "weak", "noise"]}, "the last column"),
        ({"none": []}, "empty"),
        (["weak", 1], "two parts are named 'weak'"),
        ([], "empty"),
        ({"v": {"knb": 1}}, "Did you mean 'knob'"),
        ({"v": lambda model: model.nothing}, "take an estimator and return one"),
    ],
)
def test_bad_parts_are_refused_before_any_fitting(parts, message):
    Witness.seen.clear()
    model = Pipeline([("scale", StandardScaler()), ("model", Witness())])
    with pytest.raises(ho.HeldoutError, match=message):
        ho.lesion(model, *planted(), parts=parts, **QUICK)
    assert not Witness.seen


def test_a_search_within_the_model_does_not_put_a_part_back():
    pipeline = Pipeline([("squeeze", PCA(1)), ("ridge", Ridge())])
    search = GridSearchCV(pipeline, {"squeeze": [PCA(1)], "ridge__alpha": [1.0]}, cv=2)
    parts = ["step:squeeze", {"alpha": 1e6}]
    found, plain = (ho.lesion(m, *planted(), parts=parts, **QUICK) for m in (search, pipeline))
    assert found.summary().value.tolist() == pytest.approx(plain.summary().value.tolist())
    with pytest.raises(ValueError, match="the grid replaces the step 'squeeze'"):
        ho.lesion(search, *planted(), parts=[{"n_components": 2}], **QUICK)


def test_the_only_column_cannot_be_removed():
    X, y = planted()
    with pytest.raises(ValueError, match="the last column"):
        ho.lesion(Ridge(), X[["strong"]], y)


def test_a_separate_test_set_loses_the_column_too():
    (X, y), (new_X, new_y) = planted(), planted(seed=1)
    study = ho.lesion(Ridge(), X, y, test=(new_X, new_y), parts="weak", metric="mse")
    kept = ["strong", "noise"]
    errors = Ridge().fit(X[kept], y).predict(new_X[kept]) - new_y
    assert study.lesions[0].value == pytest.approx(np.mean(errors**2))


def test_a_lesion_study_saves_loads_and_plots(tmp_path):
    X, y = planted()
    study = ho.lesion(Ridge(), X[["noise", "strong", "weak"]], y, out=tmp_path / "l", **QUICK)
    loaded = ho.load(tmp_path / "l")
    assert (loaded.to_dict(), loaded.lesions) == (study.to_dict(), study.lesions)
    assert [tick.get_text() for tick in loaded.plot().get_yticklabels()] == list(X)
    assert loaded.to_frame().without.tolist() == ["noise", "strong", "weak"]


def test_a_long_table_and_its_picture_keep_the_largest_effects_in_both_directions():
    X, y = planted(100)
    X["noise"] *= 100
    X = X.assign(**{f"flat{i}": 0.0 for i in range(42)})
    study = ho.lesion(KNeighborsRegressor(), X, y, plan=ho.holdout(0.5), checks=False)
    assert by_part(study)["noise"].effect == "better"
    assert any(line.startswith("noise ") for line in str(study).splitlines())
    assert "(5 smaller, in the JSON)" in " ".join(str(study).split())
    assert study.plot().get_yticklabels()[-1].get_text() == "noise"
