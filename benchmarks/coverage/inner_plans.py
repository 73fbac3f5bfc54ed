"""Shared inner fits against three ordinary inner folds, on the same data and outer splits."""

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from benchmarks.coverage import real_tables as real
from benchmarks.coverage import replicates
from benchmarks.coverage.learners import Discriminant, NeighbourMean, NeighbourVote, Ridge
from benchmarks.coverage.populations import Corners, Gaussians, Linear, Patients, Series, Waves
from benchmarks.coverage.settings import Setting
from benchmarks.coverage.summaries import Coverage
from benchmarks.coverage.tables import table

MIN_COVERAGE = 0.9
# Standard errors by which the delivered model may be worse, among so many settings.
MAX_SHORTFALL = 2.5
_HIGHER_IS_BETTER = ("auc", "accuracy", "f1")

_RIDGE = ho.Tuned(Ridge(), {"penalty": [0.1, 3, 10, 30, 100]})
_NEIGHBOURS = ho.Tuned(NeighbourMean(), {"k": [1, 2, 4, 8, 16]})
_VOTES = ho.Tuned(NeighbourVote(), {"k": [1, 5, 15, 31]})
_LDA = ho.Tuned(Discriminant(), {"penalty": [0.01, 1, 100]})
_COLUMNS = ho.Tuned(Discriminant(), {"columns": [(i,) for i in range(10)]})
_THREE = {
    "linear": Discriminant(),
    "bayes": GaussianNB(var_smoothing=0.01),
    "tree": DecisionTreeClassifier(max_depth=3, min_samples_leaf=10),
}


def _setting(name, population, rows, models, metric, plan=10, **options):
    return Setting(name, population, rows, models, metric, {"plan": plan, **options}, 10_000)


def _miss(cost):
    return {"costs": ho.Costs(fn=cost, fp=1)}


SETTINGS = [
    _setting("ridge, 5 penalties", Linear(20), 80, _RIDGE, "mse"),
    _setting("ridge, 4 folds", Linear(20), 80, _RIDGE, "mse", plan=4),
    _setting("ridge, 20 folds", Linear(20), 60, _RIDGE, "mse", plan=20),
    _setting("neighbours, 5 values", Waves(2, 0.5), 120, _NEIGHBOURS, "mae"),
    _setting("neighbours, 5 folds", Gaussians(), 150, _VOTES, "accuracy", plan=5),
    _setting("one of 10 columns, noise", Gaussians(10, distance=0), 100, _COLUMNS, "auc", plan=7),
    _setting("4 classes", Corners(), 120, _LDA, "log_loss"),
    _setting("3% positive", Gaussians(share=0.03), 400, _LDA, "auc"),
    _setting("miss costs 10", Gaussians(share=0.1), 400, Discriminant(), "cost", **_miss(10)),
    _setting("about 25 groups", Patients(), 200, _VOTES, "brier"),
    _setting("8 forward splits", Series(), 300, _RIDGE, "mse", plan=8),
    _setting("Fertility, best of three", real.FERTILITY, 300, _THREE, "auc"),
    _setting("flights, miss costs 25", real.LONG_DELAYS, 2000, Discriminant(), "cost", **_miss(25)),
]


def replicate(setting, rng, seed):
    """(truth, value, low, high) under each inner plan."""
    population = setting.population
    if isinstance(population, real.RealTable):
        draw, fresh = population.sample(rng, setting.rows)
    else:
        draw, fresh = population.draw(rng, setting.rows), population.fresh(rng, setting.fresh_rows)
    found = {}
    for name, inner in (("shared", None), ("ordinary", ho.kfold(3))):
        run = replicates.run_of(setting, draw, seed, tuning_plan=inner, n_jobs=1)
        own, truth = run.estimate(), replicates.truths(setting, run, fresh)[setting.metric]
        found[name] = [truth, own.value, own.low, own.high]
    return found


def _line(setting, found):
    """Differences are in percent of the true value, and positive where the model is better."""
    shared, ordinary = (np.array([one[plan] for one in found], float) for plan in found[0])
    scale = 100 / ordinary[:, 0].mean() * (1 if setting.metric in _HIGHER_IS_BETTER else -1)

    def mean(values):
        return (scale * values).mean(), (scale * values).std(ddof=1) / len(values) ** 0.5

    rates = [Coverage.of(lines).rate for lines in (shared, ordinary)]
    biases = [mean(lines[:, 1] - lines[:, 0]) for lines in (shared, ordinary)]
    gain = mean(shared[:, 0] - ordinary[:, 0])
    cells = [
        *(setting.name, f"{setting.rows:,}", setting.metric),
        *(f"{rate:.3f}" for rate in rates),
        *(f"{value:+.1f} ± {error:.1f}" for value, error in biases),
        f"{gain[0]:+.2f} ± {gain[1]:.2f}",
    ]
    return cells, rates[0] >= MIN_COVERAGE and gain[0] >= -MAX_SHORTFALL * gain[1]


def report(results):
    lines = list(map(_line, SETTINGS, results.get("inner", ())))
    header = [
        "Scenario",
        "Rows",
        "Metric",
        "Coverage, shared",
        "3 folds",
        "Bias, shared",
        "3 folds",
    ]
    text = table("Shared inner fits", [*header, "Final model's gain"], [row for row, _ in lines])
    return text if lines else "", all(met for _, met in lines)
