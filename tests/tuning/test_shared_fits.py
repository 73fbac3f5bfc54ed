"""Shared inner fits choose as a grid search on the same rows would, and never see a test row."""

import numpy as np
import pytest
from sklearn import model_selection as sk
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._plans.shared import share_fits
from heldout._tuning.spec import all_rows

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")

ROWS = 120
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROWS, 4))
Y = X[:, 0] + X[:, 1] ** 2 + RNG.normal(size=ROWS)
GROUPS = RNG.permutation(ROWS) // 4
QUIET = {"checks": False, "n_jobs": 1}
POISON = 1000.0


class Line(RegressorMixin, BaseEstimator):
    """Least squares on one column. A fragile one fails to learn or predict a marked row."""

    fits = 0

    def __init__(self, column=0, fragile=False):
        self.column, self.fragile = column, fragile

    def fit(self, X, y):
        Line.fits += 1
        if self.fragile and y.max() >= POISON:
            raise ValueError("planted")
        self.slope_ = X[:, self.column] @ y / (X[:, self.column] @ X[:, self.column])
        return self

    def predict(self, X):
        if self.fragile and X.max() >= POISON:
            raise ValueError("planted")
        return self.slope_ * X[:, self.column]


class Means(ClassifierMixin, BaseEstimator):
    """Scores by the difference of the classes' means in one column."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_, own = np.unique(y), X[:, self.column]
        self.weight_ = own[y == 1].mean() - own[y == 0].mean()
        return self

    def decision_function(self, X):
        return self.weight_ * X[:, self.column]

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


def lines(**more):
    return ho.Tuned(Line(), {"column": [0, 1, 2], **more})


def choices(run, repeat, fold):
    """All that a fold chose, and the scores that it chose by."""
    fits, tuning = (t[(t.repeat == repeat) & (t.fold == fold)] for t in (run.fits, run.tuning))
    fits = fits[fits.model != "baseline"][["model", "params", "threshold", "chosen"]]
    record = run._estimates.record
    at = [(split.repeat, split.fold) for split in record.design.splits].index((repeat, fold))
    decisions = [record.results[name].fits[at].tuning.decision for name in record.own_models]
    return repr([table.to_dict("records") for table in (fits, tuning)] + decisions)


def strict_loss(truth, prediction):
    if truth.max() >= POISON:
        raise ValueError("planted")
    return np.mean((truth - prediction) ** 2)


PLANS = {
    "ten": (sk.KFold(10, shuffle=True, random_state=0), {}),
    "repeated": (sk.RepeatedKFold(n_splits=4, n_repeats=2, random_state=0), {}),
    "merged": (sk.KFold(15), {}),
    "groups": (sk.GroupKFold(6), {"groups": GROUPS}),
    "forward": (ho.forward(6, gap=2), {"time": np.arange(ROWS)}),
}
_MEANS = {"a": ho.Tuned(Means(), {"column": [0, 1]}), "b": Means(2)}
_SHORTCUTS = {
    "ridge": ho.Tuned(Ridge(), {"alpha": [1.0, 1 + 1e-12, 30.0]}),
    "knn": ho.Tuned(KNeighborsRegressor(), {"n_neighbors": [1, 3, 7]}),
}
STUDIES = {
    "candidates that fail": (lines(fragile=[False, True]), None, {}),
    "shortcuts and near ties": (_SHORTCUTS, None, {}),
    "threshold": (_MEANS, 0.5, {"threshold": "youden"}),
    "costs and a rare class": (_MEANS, 0.9, {"costs": ho.Costs(fn=8, fp=1)}),
    "sigmoid": (_MEANS, 0.5, {"calibrate": "sigmoid", "metric": "brier"}),
    "isotonic and costs": (_MEANS, 0.9, {"calibrate": "isotonic", "costs": ho.Costs(fn=8, fp=1)}),
}


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize("name", PLANS)
def test_nothing_that_a_fold_chooses_depends_on_its_test_targets(name, study):
    (plan, roles), (models, quantile, options) = PLANS[name], STUDIES[study]
    rng = np.random.default_rng([len(name), len(study)])
    y = Y if quantile is None else (np.quantile(Y, quantile) < Y).astype(int)
    if name == "forward" and quantile:
        y[:16:2] = 1

    def run_on(targets):
        data = ho.Data(X, targets, **roles, positive=quantile and 1)
        return ho.evaluate(models, data, plan=plan, **options, **QUIET)

    before = run_on(y)
    splits = before._estimates.record.design.splits
    split = splits[rng.integers(len(splits) // 2, len(splits))]
    changed = y.copy()
    changed[split.test] = 1 - y[split.test] if quantile else POISON + rng.random(len(split.test))
    after = run_on(changed)
    assert "shared" in before.methods or "earlier forward splits" in before.methods
    assert choices(after, split.repeat, split.fold) == choices(before, split.repeat, split.fold)
    assert not after.tuning.equals(before.tuning) or split is splits[-1]


@pytest.mark.parametrize("by", ["prediction", "metric"])
def test_a_failure_on_one_folds_rows_is_none_for_that_fold(by):
    """Every other fold meets those rows, and passes the fragile candidates over or gives up."""
    from heldout._engine.engine import Engine
    from heldout._studies.experiment import prepare
    from heldout._tuning.inner import tune_together
    from heldout._tuning.inner_folds import shared_fits

    def tunings(features, targets):
        metric = ho.Metric(score=strict_loss, higher_is_better=False, name="strict")
        experiment = prepare(lines(fragile=[True]), X, Y, {"plan": sk.KFold(10), "metric": metric})
        folds, (spec,) = experiment.folds(), experiment.specs.values()
        (shared,) = shared_fits(folds)
        inner = {fold: shared.inner_folds[fold.split] for fold in folds}
        with Engine(Dataset(features, targets)) as engine:
            return list(engine.run(tune_together(spec, inner, competing=False)).values())

    features, targets = X.copy(), Y.copy()
    (features if by == "prediction" else targets)[0] = POISON
    (clean, *_), (own, *others) = tunings(X, Y), tunings(features, targets)
    assert (own.error, own.scores) == (None, clean.scores)
    assert all("planted" in other.error for other in others)


def test_a_model_that_fails_anywhere_leaves_the_run_as_it_is_without_it():
    y, options = np.r_[POISON, Y[1:]], {"plan": sk.KFold(5), **QUIET}
    rest = {"lines": lines(), "other": Line(3)}
    both = ho.evaluate({"fragile": Line(fragile=True), **rest}, X, y, **options)
    assert both.estimate() == ho.evaluate(rest, X, y, **options).estimate()


@pytest.mark.parametrize("name", ["ten", "groups", "forward"])
def test_each_fold_and_the_final_fit_equal_a_grid_search_on_the_same_rows(name):
    (plan, roles), y = PLANS[name], (np.median(Y) < Y).astype(int)
    model, grid = KNeighborsClassifier(), {"n_neighbors": [1, 5]}
    run = ho.evaluate(ho.Tuned(model, grid), ho.Data(X, y, **roles), plan=plan, **QUIET)
    design = run._estimates.record.design
    splits = [*design.splits, all_rows(ROWS)]
    (shared,) = share_fits(design.rows, dict.fromkeys(splits, 0))
    (result,) = (run._estimates.record.results[own] for own in run._estimates.record.own_models)
    for split, fit in [*zip(splits, (*result.fits, result.final), strict=True)][-3:]:
        cv = [(fold.fit.train, fold.test) for fold in shared.inner_folds[split]]
        search = sk.GridSearchCV(model, grid, cv=cv, scoring="roc_auc", refit=False).fit(X, y)
        np.testing.assert_allclose(fit.tuning.scores, search.cv_results_["mean_test_score"])
        assert fit.params == search.best_params_


def fits_made(study, *models, **options):
    Line.fits = 0
    result = study(*models, X, Y, **options, **QUIET)
    return Line.fits, result


def test_ten_folds_and_the_final_choice_take_nine_fits_a_candidate():
    fits, run = fits_made(ho.evaluate, lines(), plan=10)
    assert fits == 9 * 3 + 11
    assert "Inner plan: 9 shared fits." in str(run)
    assert "each of 9 fits left out 4 of the 10 outer folds" in run.methods


def test_a_named_inner_plan_shares_nothing():
    fits, run = fits_made(ho.evaluate, lines(), plan=10, tuning_plan=ho.kfold(3))
    assert fits == 33 * 3 + 11
    assert "shared" not in run.methods + str(run)


@pytest.mark.parametrize(
    ("study", "options", "runs"),
    [(ho.permutation_test, {"permutations": 2}, 3), (ho.learning_curve, {"at": [1.0]}, 1)],
)
def test_other_studies_share_too(study, options, runs):
    fits, result = fits_made(study, lines(), plan=10, **options)
    assert fits == runs * (9 * 3 + 10)
    assert "shared inner fits" in result.methods


def test_folds_with_noise_or_subsets_of_their_own_share_nothing():
    for options in ({"at": [0.5]}, {"over": "noise", "at": [0.5]}):
        fits, result = fits_made(ho.learning_curve, lines(), plan=5, **options)
        assert fits == 5 * (3 * 3 + 1)
        assert "shared" not in result.methods


def test_an_adaptive_search_meets_its_rivals_on_their_inner_folds():
    optuna = pytest.importorskip("optuna")
    space = {"column": optuna.distributions.CategoricalDistribution([0])}
    models = {"adaptive": ho.Tuned(Line(), space, n_candidates=2), "twin": Line(0)}
    run = ho.evaluate(models, X, Y, plan=4, **QUIET)
    results = run._estimates.record.results
    own, twin = ([fit.tuning.best_inner_score for fit in results[n].fits] for n in models)
    assert own == twin
    assert "on inner splits (shared inner fits" in run.methods
    assert "those of the tuning" not in run.methods


def test_a_final_choice_that_cannot_share_is_named():
    y, model = (np.arange(ROWS) < 6).astype(int), ho.Tuned(Means(), {"column": [0, 1]})
    run = ho.evaluate(model, X, y, plan=6, **QUIET)
    assert "Inner plan: 6 shared fits or 3 folds." in " ".join(str(run).split())


def test_a_model_that_fails_only_on_shared_fits_is_tuned_on_folds_of_its_own():
    sorted_levels = np.roll(np.arange(ROWS) // 24, 12)[:, None]
    model = ho.Tuned(make_pipeline(OneHotEncoder(), Ridge()), {"ridge__alpha": [1, 10]})
    options = {"plan": sk.KFold(5), **QUIET}
    with pytest.warns(ho.HeldoutWarning, match="inner folds of its own"):
        run = ho.evaluate(model, sorted_levels, Y, **options)
    named = ho.evaluate(model, sorted_levels, Y, tuning_plan=3, **options)
    assert run.tuning.equals(named.tuning)
    assert run.estimate() == named.estimate()


def test_the_best_of_many_candidates_on_noise_does_no_better_than_chance():
    model, found, flat = ho.Tuned(Means(), {"column": range(20)}), [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        run = ho.evaluate(model, rng.normal(size=(80, 20)), np.arange(80) % 2, plan=7, **QUIET)
        found.append(run.estimate().value)
        flat.append(run.tuning[run.tuning.chosen].inner_score.mean())
    assert abs(np.mean(found) - 0.5) < 0.06
    assert np.mean(flat) > 0.6
