"""How often intervals cover on stationary panels: `python -m benchmarks.backtests.panels [RUNS]`.

The same series go on after the data ends, and the true value is the error over their long future.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.base import BaseEstimator, RegressorMixin

import heldout as ho

DAYS, FUTURE_ROWS, BURN_IN = 189, 400_000, 300
# The spread of the shock that all series share, and the day-to-day correlation of that shock, of
# each series' own noise and of the logarithm of its spread.
KINDS = {
    "independent": (0.0, 0.0, 0.0, None),
    "shared days": (1.0, 0.6, 0.5, None),
    "long spells": (0.0, 0.0, 0.5, 0.97),
}
CASES = [(kind, series, 8) for kind in KINDS for series in (3, 30, 1000)]
CASES += [("shared days", 3, 3), ("shared days", 30, 3)]


class SeriesMeans(RegressorMixin, BaseEstimator):
    """Each series' mean, and one slope."""

    def fit(self, X, y):
        series, x = X[:, 0].astype(int), X[:, 1]
        sizes = np.bincount(series)
        rest = y - (np.bincount(series, y) / sizes)[series]
        self.slope_ = rest @ x / (x @ x)
        self.means_ = np.bincount(series, y - self.slope_ * x) / sizes
        return self

    def predict(self, X):
        return self.means_[X[:, 0].astype(int)] + self.slope_ * X[:, 1]


def autoregression(rng, correlation, days, series):
    noise = rng.normal(size=(days + BURN_IN, series)) * np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], noise, axis=0)[BURN_IN:]


def draw(rng, kind, levels, spreads, days):
    """Features, and the target as days by series."""
    shared, of_shared, of_own, of_spread = KINDS[kind]
    count = len(levels)
    x, noise = rng.normal(size=(days, count)), autoregression(rng, of_own, days, count)
    if of_spread:
        noise *= np.exp(0.5 * autoregression(rng, of_spread, days, count))
    y = levels + x + spreads * (noise + shared * autoregression(rng, of_shared, days, 1))
    return np.column_stack([np.tile(np.arange(count), days), x.ravel()]), y


def naive_error(y, horizon):
    """The MAE of the latest value, over every starting day and every lead up to the horizon."""
    return np.mean([np.abs(y[lead:] - y[:-lead]).mean() for lead in range(1, horizon + 1)])


def coverage(kind, series, splits, runs):
    """For the model, the baseline and their difference: the coverage, and the relative width."""
    rng = np.random.default_rng([series, splits, list(KINDS).index(kind)])
    levels, spreads = rng.normal(0, 5, series), rng.lognormal(0, 0.5, series)
    X_future, future = draw(rng, kind, levels, spreads, max(FUTURE_ROWS // series, 2000))
    naive = naive_error(future, DAYS // (splits + 1))
    time = np.repeat(pd.date_range("2024-01-01", periods=DAYS).to_numpy(), series)
    found = []
    for _ in range(runs):
        X, y = draw(rng, kind, levels, spreads, DAYS)
        data = ho.Data(X, y.ravel(), time=time, series=X[:, 0])
        options = {"plan": ho.forward(splits), "metric": "mae", "checks": False, "n_jobs": 1}
        run = ho.evaluate(SeriesMeans(), data, baseline="last", **options)
        own = np.abs(future.ravel() - run.model.predict(X_future)).mean()
        a, b, both = run.estimate(), run.estimate(model="baseline"), run.delivered.versus_baseline
        found.append(
            [
                (value - true, e.low <= true <= e.high, e.high - e.low)
                for e, value, true in (
                    (a, a.value, own),
                    (b, b.value, naive),
                    (both, both.difference, own - naive),
                )
            ]
        )
    errors, covered, widths = np.array(found).T
    return covered.mean(axis=1), widths.mean(axis=1) / (2 * np.quantile(abs(errors), 0.95, axis=1))


def main(runs=150):
    warnings.simplefilter("ignore", ho.HeldoutWarning)
    print("| Panel | Series | Splits | Runs | Model | Baseline | Difference |\n|" + "---|" * 7)
    for kind, series, splits in CASES:
        own = runs if series < 1000 else runs * 2 // 3
        cells = (
            f"{c:.2f} ({w:.1f})" for c, w in zip(*coverage(kind, series, splits, own), strict=True)
        )
        print(f"| {kind} | {series:,} | {splits} | {own} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
