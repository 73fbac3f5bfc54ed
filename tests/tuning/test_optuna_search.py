"""Optuna inside each fold, against Optuna run by hand."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

import heldout as ho
from heldout._util.seeds import derive_seed
from tests.support.estimators import Shrunk

optuna = pytest.importorskip("optuna")

rng = np.random.default_rng(3)
X = rng.normal(size=(45, 12))
Y = X[:, 0] + 2 * rng.normal(size=45)
OPTIONS = {"plan": KFold(2), "tuning_plan": KFold(2), "metric": "mse", "checks": False}


def space(trial):
    return {"alpha": trial.suggest_float("alpha", 1e-2, 1e3, log=True)}


def by_hand(rows, seed, trials):
    def objective(trial):
        scoring = {"cv": KFold(2), "scoring": "neg_mean_squared_error"}
        return cross_val_score(Ridge(**space(trial)), X[rows], Y[rows], **scoring).mean()

    sampler = optuna.samplers.TPESampler(seed=derive_seed(seed, "search"))
    study = optuna.create_study(sampler=sampler, direction="maximize")
    study.optimize(objective, trials)
    return study


@pytest.fixture(scope="module")
def run():
    return ho.evaluate({"m": ho.Tuned(Ridge(), space, n_candidates=13)}, X, Y, **OPTIONS)


def test_each_fold_runs_optunas_own_search_on_its_training_rows(run):
    for fold, (train, _) in enumerate(KFold(2).split(X)):
        study = by_hand(train, derive_seed(0, "split", 0, fold), 13)
        tried = run.tuning.query(f"fold == {fold}")
        alphas = [trial.params["alpha"] for trial in study.trials]
        assert [params["alpha"] for params in tried.params] == pytest.approx(alphas)
        assert list(tried.inner_score) == pytest.approx([-trial.value for trial in study.trials])
    best = by_hand(np.arange(len(X)), derive_seed(0, "final"), 13).best_params
    assert run.delivered.params == pytest.approx(best)
    assert "13 trials of Optuna's TPE sampler, over alpha from 0.01 to 1000 on a log" in run.methods


def test_distributions_are_the_same_search_and_nothing_is_logged(run, capfd):
    grid = {"alpha": optuna.distributions.FloatDistribution(1e-2, 1e3, log=True)}
    other = ho.evaluate({"m": ho.Tuned(Ridge(), grid, n_candidates=13)}, X, Y, **OPTIONS)
    assert other.estimate() == run.estimate()
    assert capfd.readouterr() == ("", "")


def test_choices_that_never_repeat_are_printed_as_a_range():
    run = ho.evaluate(
        {"m": ho.Tuned(Ridge(), space, n_candidates=2)}, X, Y, **OPTIONS | {"plan": 4}
    )
    alphas = [params["alpha"] for params in run.fits.query("model == 'm'").params]
    assert f"m chose alpha={min(alphas):.4g} to {max(alphas):.4g} in different folds" in str(run)


def test_a_repeat_is_not_fitted_again_and_a_failure_is_passed_over():
    def few(trial):
        if (alpha := trial.suggest_categorical("alpha", [-1, 0.5, 1, 30])) == 0.5:
            raise optuna.TrialPruned
        return {"alpha": alpha}

    with pytest.warns(ho.HeldoutWarning, match="alpha=-1 failed and was passed over"):
        run = ho.evaluate(ho.Tuned(Ridge(), few, n_candidates=14), X, Y, **OPTIONS)
    assert sorted(p["alpha"] for p in run.tuning.query("fold == 0").params) == [-1, 1, 30]


def test_an_interrupted_search_resumes(tmp_path, monkeypatch):
    log = tmp_path / "fits"
    model = {"m": ho.Tuned(Shrunk(log=str(log)), space, n_candidates=11)}
    with monkeypatch.context() as patch:
        patch.setattr(ho.Run, "save", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            ho.evaluate(model, X, Y, out=tmp_path / "run", **OPTIONS)
    log.write_text("")
    with monkeypatch.context() as patch:
        patch.setattr(ho.Run, "save", lambda *_: None)
        ho.evaluate(model, X, Y, out=tmp_path / "run", **OPTIONS)
    assert len(log.read_text().splitlines()) == 1


def test_a_curve_over_a_searched_hyperparameter_holds_it_fixed():
    model = ho.Tuned(Ridge(), space, n_candidates=11)
    curves = [
        ho.learning_curve(m, X, Y, over="alpha", at=[1, 9], **OPTIONS) for m in (model, Ridge())
    ]
    assert [p.value for p in curves[0].points] == [p.value for p in curves[1].points]


@pytest.mark.parametrize(
    ("grid", "trials", "words"),
    [
        (space, None, "needs n_candidates"),
        (lambda trial: 0.9, 5, "returned a float"),
        (lambda: 1, 5, "must take an Optuna trial"),
        (lambda trial: {"alfa": trial.suggest_int("a", 1, 3)}, 5, "Did you mean 'alpha'"),
        ({"alpha": optuna.distributions.IntDistribution(1, 3), "tol": 1}, 5, "'tol' needs one"),
    ],
)
def test_a_bad_space_is_refused(grid, trials, words):
    with pytest.raises(ho.InputError, match=words):
        ho.evaluate(ho.Tuned(Ridge(), grid, n_candidates=trials), X, Y, **OPTIONS)
