"""The coverage of importances' intervals: `python -m benchmarks.explain.importance [RUNS]`."""

import sys
import warnings

import numpy as np
from scipy.signal import lfilter
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeRegressor

import heldout as ho

SLOPES = np.array([1, 0.5, 0.2, 0])
NEW_ROWS = 40_000
OWN = ho.Metric("own", score=lambda y, p: np.abs(y - p).mean(), higher_is_better=False)
TREE = DecisionTreeRegressor(min_samples_leaf=10)
# The model, the metric, the rows, how they depend on each other, and the plan.
SETTINGS = {
    "RMSE, 300 rows, 2 x 5 folds": (LinearRegression(), "rmse", 300, None, ho.kfold(5, repeats=2)),
    "RMSE of a tree, 300 rows": (TREE, "rmse", 300, None, 5),
    "AUC, 300 rows": (LogisticRegression(), "auc", 300, None, 5),
    "Accuracy, 300 rows": (LogisticRegression(), "accuracy", 300, None, 5),
    "A custom metric, 300 rows": (LinearRegression(), OWN, 300, None, 5),
    "RMSE, 20 groups of 15 rows": (LinearRegression(), "rmse", 300, "groups", 5),
    "RMSE, 10 groups, each left out": (LinearRegression(), "rmse", 150, "groups", 10),
    "RMSE, 600 rows in time": (LinearRegression(), "rmse", 600, "time", None),
    "RMSE, 300 rows with weights": (LinearRegression(), "rmse", 300, "weights", 5),
    "RMSE, 30 rows, each left out": (LinearRegression(), "rmse", 30, None, ho.leave_one_out()),
    "RMSE, a test set of 100 rows": (LinearRegression(), "rmse", 300, "test", None),
}


def draw(rng, rows, kind, classify):
    """Every column and the noise are standard normal, however the rows depend on each other."""
    z, roles = rng.normal(size=(rows, 5)), {}
    if kind == "groups":
        roles = {"groups": np.arange(rows) // 15}
        shared = np.array([0.3, 1, 0, 0.5, 0.3])
        z = z * np.sqrt(1 - shared) + rng.normal(size=z.shape)[roles["groups"]] * np.sqrt(shared)
    elif kind == "time":
        z, roles = lfilter([np.sqrt(0.75)], [1, -0.5], z, axis=0), {"time": np.arange(rows)}
    elif kind == "weights":
        roles = {"weights": rng.lognormal(0, 0.7, rows)}
    y = z[:, :4] @ SLOPES + z[:, 4]
    return z[:, :4], (y > 0).astype(int) if classify else y, roles


def true_importance(model, metric, X, y):
    """Of the delivered model, on many new rows."""

    def loss(X):
        if metric == "auc":
            return -metrics.roc_auc_score(y, model.predict_proba(X)[:, 1])
        errors = np.abs(model.predict(X) - y)
        return np.sqrt(np.mean(errors**2)) if metric == "rmse" else errors.mean()

    plain = loss(X)
    shuffled = (np.where(np.arange(4) == i, np.roll(X, 1, axis=0), X) for i in range(3))
    return [*(loss(one) - plain for one in shuffled), 0.0]


def one_run(seed, model, metric, rows, kind, plan, new):
    rng, classify = np.random.default_rng(seed), isinstance(model, LogisticRegression)
    X, y, roles = draw(rng, rows, kind, classify)
    how = {"test": draw(rng, 100, None, classify)[:2]} if kind == "test" else {"plan": plan}
    quick = {"n_jobs": 1, "checks": False, "random_state": seed}
    run = ho.evaluate(model, ho.Data(X, y, **roles), metric=metric, explain=True, **how, **quick)
    found = sorted(run.importance, key=lambda entry: entry.feature)
    truth = true_importance(run.model, metric, *new)
    covered = [entry.low <= true <= entry.high for entry, true in zip(found, truth, strict=True)]
    return [*covered, "0" in run.importance.clear, "3" in run.importance.clear]


def main(runs=100):
    warnings.simplefilter("ignore")
    print("| Setting | Strong | Medium | Weak | Noise | Strong is clear | Noise is clear |")
    print(f"|{'---|' * 7}")
    for name, setting in SETTINGS.items():
        classify = isinstance(setting[0], LogisticRegression)
        new = draw(np.random.default_rng(2**20), NEW_ROWS, None, classify)[:2]
        shares = np.mean([one_run(seed, *setting, new) for seed in range(runs)], axis=0)
        print(f"| {name} | {' | '.join(f'{share:.2f}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
