"""No test row reaches a fit or a choice, so chance is reported as chance."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline

import heldout as ho
from tests.support.data import figures, two_classes
from tests.support.estimators import OneColumn, Spy, SpyStep

ROWS = 96
GROUPS = np.random.default_rng(0).permutation(np.arange(ROWS) // 4)
TIME = np.random.default_rng(1).permutation(np.arange(ROWS) // 2)


def spied_run(plan, **facts):
    X, y = two_classes(ROWS)
    X[:, 0] = np.arange(ROWS)
    tuned = ho.Tuned(
        make_pipeline(SpyStep(), Spy()),
        {"spy__level": [0, 1]},
        fit_params=lambda X, y: {"spy__tuning_ids": X[:, 0].astype(int).tolist()},
    )
    models = {"tuned": tuned, "piped": make_pipeline(SpyStep(), Spy()), "plain": Spy()}
    Spy.calls.clear()
    run = ho.evaluate(models, ho.Data(X, y, **facts), plan=plan, costs=ho.Costs(fn=3, fp=1))
    assert not any(entry.error for entry in run.models.values())
    predictions = [(spy, ids) for kind, spy, ids in Spy.calls if kind == "predict"]
    assert any(spy.tuning_ids_ for spy, _ in predictions)
    # The intervals also look at a model's own training rows, in calls that hold no other row.
    new = [(spy, ids) for spy, ids in predictions if set(ids) - spy.fitted_ids_ - spy.tuning_ids_]
    fitted = {id(spy) for kind, spy, _ in Spy.calls if kind == "fit"}
    assert len(fitted - {id(spy) for spy, _ in new}) == 1, "only the final fit has no test rows"
    return run, new


class Memory(Spy):
    def predict_proba(self, X):
        known = np.isin(X[:, 0].astype(int), list(self.fitted_ids_))
        return np.column_stack([~known, known]).astype(float)


@pytest.mark.parametrize("plan", [ho.kfold(3, repeats=2), ho.holdout(0.3), ho.forward(2), None])
def test_no_prediction_of_a_training_row_is_reported(plan):
    X, y = two_classes(120)
    X[:, 0] = np.arange(120)
    run = ho.evaluate({"memory": Memory()}, X, y, plan=plan, checks=False)
    assert not run.predictions.query("model == 'memory'").score.any()
    assert run.estimate("recall").value == 0


@pytest.mark.parametrize("plan", [ho.kfold(3, repeats=2), ho.holdout(0.3)])
def test_no_fit_meets_a_row_or_group_that_it_predicts(plan):
    _, predictions = spied_run(plan, groups=GROUPS)
    for spy, ids in predictions:
        fitted, tuning = set(GROUPS[[*spy.fitted_ids_]]), set(GROUPS[[*spy.tuning_ids_]])
        assert not (fitted | tuning) & set(GROUPS[ids])
        assert not fitted & tuning


def test_every_fit_precedes_what_it_predicts():
    _, predictions = spied_run(ho.forward(2, gap=2), time=TIME)
    for spy, ids in predictions:
        assert TIME[[*spy.fitted_ids_, *spy.tuning_ids_]].max() + 1 < TIME[ids].min()
        assert (
            not spy.tuning_ids_ or TIME[[*spy.fitted_ids_]].max() < TIME[[*spy.tuning_ids_]].min()
        )


def test_a_forward_plan_orders_the_inner_loop_by_row():
    _, predictions = spied_run(ho.forward(2))
    assert all(max(spy.fitted_ids_) < ids.min() for spy, ids in predictions)


def test_a_folds_choices_do_not_depend_on_its_test_rows():
    X, y = two_classes()
    plan = [(np.arange(80), np.arange(80, 120))]
    models = {
        "a": ho.Tuned(OneColumn(), {"column": [0, 2]}),
        "b": ho.Tuned(OneColumn(), {"column": [1, 3]}),
    }

    def choices(X, y):
        run = ho.evaluate(models, X, y, plan=plan, costs=ho.Costs(fn=3, fp=1), checks=False)
        fits = run.fits.query("model != 'baseline'")[["params", "threshold", "chosen"]]
        return fits.to_dict(), run.tuning.inner_score.tolist()

    before = choices(X, y)
    X[80:], y[80:] = 100 * y[80:, None] - X[80:], 1 - y[80:]
    assert choices(X, y) == before


def test_picking_among_many_models_on_noise_reports_chance():
    picked, flattered = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(80, 15)), np.arange(80) % 2
        models = {f"m{i}": OneColumn(i) for i in range(15)}
        run = ho.evaluate(models, X, y, plan=ho.kfold(4), checks=False)
        picked.append(run.estimate("auc").value)
        flattered.append(max(run.estimate("auc", model=name).value for name in models))
    assert np.mean(picked) == pytest.approx(0.5, abs=0.05)
    assert np.mean(flattered) > 0.6


def test_the_seed_fixes_the_result():
    X, y = two_classes()

    def run(seed):
        trees = ExtraTreesClassifier(3)
        return figures(ho.evaluate(trees, X, y, plan=ho.kfold(3), random_state=seed))

    assert run(1) == run(1) != run(2)


def test_a_models_own_seed_is_kept_and_the_model_is_left_unfitted():
    X, y = two_classes()
    trees = ExtraTreesClassifier(3, random_state=7)
    run = ho.evaluate(trees, X, y, plan=ho.kfold(2))
    assert not hasattr(trees, "estimators_")
    np.testing.assert_array_equal(run.model.predict_proba(X), trees.fit(X, y).predict_proba(X))
