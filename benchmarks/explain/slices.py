"""How often a planted slice is found, one is reported in noise, and the intervals cover.

`python -m benchmarks.explain.slices [RUNS] [WORD]` prints the table, or its lines that hold WORD.
"""

import operator
import re
import sys
import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import signal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import heldout as ho

# Each holds 8% of the rows.
PLANTED = {
    "number": lambda X: X["x0"] > 1.405,
    "band": lambda X: X["x0"].between(0, 0.202),
    "category": lambda X: X["region"] == "north",
    "missing": lambda X: X["income"].isna(),
    "date": lambda X: X["opened"] >= pd.Timestamp("2022-07-09"),
    "pair": lambda X: (X["x0"] > 0.842) & X["member"],
}
REGIONS = {"north": 0.08, "south": 0.3, "east": 0.25, "west": 0.2, "isles": 0.02, "centre": 0.15}
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
GROUP_SIZE, AUTOCORRELATION = 20, 0.98


@dataclass(frozen=True)
class Setting:
    name: str
    planted: str | None = None
    # The slice's noise, as a multiple of the other rows'.
    times: float = 3
    rows: int = 4000
    # Any of groups, time, weights, tails, fitted, repeats, binary and rare.
    traits: str = ""


SETTINGS = [
    *(Setting(f"slice: {kind}", kind) for kind in PLANTED),
    Setting("slice: 1.3 times the noise", "number", 1.3),
    Setting("slice: 500 rows", "number", rows=500),
    Setting("slice: evaluate", "pair", traits="fitted"),
    Setting("slice: groups", "number", traits="groups"),
    Setting("slice: time, evaluate", "number", traits="time fitted"),
    Setting("slice: weights", "number", traits="weights"),
    Setting("slice: heavy tails", "number", traits="tails"),
    Setting("slice: two classes", "number", traits="binary"),
    Setting("none"),
    Setting("none: 300 rows", rows=300),
    Setting("none: evaluate", traits="fitted"),
    Setting("none: three repeats", traits="repeats"),
    Setting("none: groups", traits="groups"),
    Setting("none: time, evaluate", traits="time fitted"),
    Setting("none: groups and time, evaluate", traits="groups time fitted"),
    Setting("none: weights", traits="weights"),
    Setting("none: heavy tails", traits="tails"),
    Setting("none: two classes, 2% wrong", traits="binary rare"),
]


def features(rows, rng):
    X = pd.DataFrame(rng.normal(size=(rows, 6)), columns=[f"x{i}" for i in range(6)])
    X["income"] = np.where(rng.random(rows) < 0.08, np.nan, rng.lognormal(10, 1, rows).round())
    X["region"] = rng.choice(list(REGIONS), rows, p=list(REGIONS.values()))
    X["member"] = rng.random(rows) < 0.4
    X["opened"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1000, size=rows), "D")
    return X


def wandering(rows, rng):
    steps = rng.normal(size=rows + 500) * np.sqrt(1 - AUTOCORRELATION**2)
    return signal.lfilter([1], [1, -AUTOCORRELATION], steps)[500:]


def noise_scale(setting, X):
    planted = PLANTED[setting.planted](X) if setting.planted else np.zeros(len(X), dtype=bool)
    return np.where(planted, setting.times, 1.0)


def flip_chance(setting, X):
    return (0.02 if "rare" in setting.traits else 0.1) * noise_scale(setting, X)


def one_run(setting, seed):
    """The noise has unit variance. Groups and periods differ in it, and in x2 and x3, by chance."""
    rng, rows, traits = np.random.default_rng(seed), setting.rows, setting.traits
    X, roles = features(rows, rng), {}
    noise = rng.standard_t(3, rows) / np.sqrt(3) if "tails" in traits else rng.normal(size=rows)
    if "groups" in traits:
        roles["groups"] = group = rng.integers(rows // GROUP_SIZE, size=rows)
        if "time" in traits:
            # Groups come and go, so that later periods have new ones.
            group[:] = group[np.argsort(group + rng.normal(0, 5, rows))]
        X["x2"], X["x3"], spread = rng.normal(size=(3, rows // GROUP_SIZE))[:, group]
        noise *= np.exp(0.4 * spread - 0.4**2)
    if "time" in traits:
        roles["time"] = np.arange(rows)
        X["x3"], X["x4"] = wandering(rows, rng), wandering(rows, rng)
        noise *= np.exp(0.4 * wandering(rows, rng) - 0.4**2)
    if "weights" in traits:
        roles["weights"] = rng.lognormal(size=rows)
    if "binary" in traits:
        label = X["x1"].to_numpy() > 0
        truth = label ^ (rng.random(rows) < flip_chance(setting, X))
        return X, ho.score(truth, predictions=label, features=X, random_state=seed)
    y = X["x1"].to_numpy() + noise * noise_scale(setting, X)
    if "fitted" in traits:
        columns = make_column_transformer(("passthrough", ["x1", "x2"]))
        model = make_pipeline(columns, LinearRegression())
        options = {"plan": ho.forward(3) if "time" in traits else ho.kfold(3), "checks": False}
        data = ho.Data(X, y, **roles)
        return X, ho.evaluate(model, data, explain=True, n_jobs=1, random_state=seed, **options)
    row = np.tile(np.arange(rows), 3 if "repeats" in traits else 1)
    if "repeats" in traits:
        roles |= {"rows": row, "repeats": np.arange(len(row)) // rows}
    predictions = X["x1"].to_numpy()[row] + ("repeats" in traits) * rng.normal(0, 0.1, len(row))
    given = X.iloc[row]
    return X, ho.score(y[row], predictions=predictions, features=given, random_state=seed, **roles)


def meets(where, X):
    """Apply a rule as a reader would."""
    inside = np.ones(len(X), dtype=bool)
    for condition in where.split(" and "):
        inside &= np.asarray(_meets(condition, X))
    return inside


def _meets(condition, X):
    if found := re.fullmatch(r"(.+) (<=?) (\S+) (<=? .+)", condition):
        low, sign, name, upper = found.groups()
        return _meets(f"{name} {sign.replace('<', '>')} {low}", X) & _meets(f"{name} {upper}", X)
    name, sign, value = condition.split(" ", 2)
    column = X[name]
    if sign == "is":
        return column.isna() == (value == "missing")
    if column.dtype.kind == "b":
        return column == (value.lower() == "true")
    if column.dtype.kind not in "fiM":
        return column.isin(value.strip("{}").split(", "))
    cut = pd.Timestamp(value) if column.dtype.kind == "M" else float(value)
    return COMPARISONS.get(sign, operator.eq)(column, cut)


@cache
def population():
    return features(100_000, np.random.default_rng(10**6)).astype({"region": "category"})


def true_value(setting, where):
    X = population()
    inside = meets(where, X)
    if "binary" in setting.traits:
        return flip_chance(setting, X)[inside].mean()
    return np.sqrt(np.mean(noise_scale(setting, X)[inside] ** 2))


def line(setting, runs):
    """A slice is found if it and the planted one share half of the rows that either holds."""
    reported, found, covered = 0, 0, []
    for seed in range(runs):
        X, run = one_run(setting, seed)
        assert run.slices.reason is None
        reported += bool(run.slices)
        if setting.planted:
            planted = PLANTED[setting.planted](X).to_numpy()
            members = [meets(one.where, X) for one in run.slices]
            assert [m.sum() for m in members] == [one.rows for one in run.slices]
            found += any((m & planted).sum() >= (m | planted).sum() / 2 for m in members)
            covered += [s.low <= true_value(setting, s.where) <= s.high for s in run.slices]
    cells = [setting.name, runs, f"{reported / runs:.3f}"]
    cells += (
        [f"{found / runs:.2f}", f"{np.mean(covered):.2f} of {len(covered)}"]
        if covered
        else ["", ""]
    )
    return f"| {' | '.join(map(str, cells))} |"


def main(runs=100, word=""):
    warnings.simplefilter("ignore", ho.HeldoutWarning)
    print("| Setting | Runs | Any slice reported | Planted one found | Coverage |")
    print("|---|---|---|---|---|")
    with threadpool_limits(1):
        for setting in SETTINGS:
            if word in setting.name:
                # False alarms are rare, so they take more runs. Fitting takes most of the time.
                count = int(runs) * (1 if setting.planted else 2)
                print(line(setting, count // (2 if "fitted" in setting.traits else 1)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
