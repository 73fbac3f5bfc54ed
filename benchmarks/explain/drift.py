"""How often `test-drift` is reported: `python -m benchmarks.explain.drift [RUNS]`."""

import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import heldout as ho
from heldout._checks import drift
from heldout._checks.context import PreFitContext
from heldout._checks.evidence.profile import DataProfile
from heldout._data.data import unwrap

# Training rows, test rows, and how the rows depend on each other.
SETTINGS = {
    "100 and 30 rows": (100, 30, None),
    "500 and 100 rows": (500, 100, None),
    "2,000 and 500 rows": (2000, 500, None),
    "40 and 10 groups of 20 rows": (800, 200, "groups"),
    "10 and 3 groups of 50 rows": (500, 150, "groups 50"),
    "800 and 200 rows in time, autocorrelation 0.9": (800, 200, "time"),
    "800 and 200 rows with lognormal weights": (800, 200, "weights"),
}


def table(rng, rows, kind):
    """Eight columns: normal, skewed, counted, binary, with gaps, and categories."""
    z, roles = rng.normal(size=(rows, 8)), {}
    if kind == "time":
        z, roles = lfilter([np.sqrt(0.19)], [1, -0.9], z, axis=0), {"time": np.arange(rows)}
    elif kind == "weights":
        roles = {"weights": rng.lognormal(size=rows)}
    elif kind:
        groups = np.arange(rows) // (20 if kind == "groups" else 50)
        shared = np.linspace(0.1, 1, 8)
        z = z * np.sqrt(1 - shared) + rng.normal(size=(rows, 8))[groups] * np.sqrt(shared)
        roles = {"groups": groups}
    columns = {"a": z[:, 0], "b": np.exp(z[:, 1]), "c": np.exp(z[:, 2]).round(), "d": z[:, 3] > 1}
    columns |= {"e": np.where(z[:, 4] > 1, np.nan, z[:, 4]), "h": z[:, 7]}
    columns |= {"f": z[:, 5].round().astype(str), "g": (z[:, 6] * 8).round().astype(str)}
    return pd.DataFrame(columns), roles


def reported(seed, setting, shift):
    rng, (train, test, kind) = np.random.default_rng(seed), setting
    X, roles = table(rng, train + test, kind)
    X.loc[train:, "a"] += shift
    y = rng.normal(size=len(X))
    sets = [
        unwrap(ho.Data(X[part], y[part], **{role: own[part] for role, own in roles.items()}))
        for part in (slice(train), slice(train, None))
    ]
    profile = DataProfile(PreFitContext(*sets, None, (), "rmse", seed, False))
    return [column for found in drift.check(profile) for column in found.columns]


def main(runs=300):
    print(
        "| Training and test set | No move | Half a standard deviation | One |\n|---|---|---|---|"
    )
    for name, setting in SETTINGS.items():
        shares = [np.mean([bool(reported(seed, setting, 0)) for seed in range(runs)])]
        for shift in (0.5, 1):
            shares.append(np.mean(["a" in reported(s, setting, shift) for s in range(runs // 3)]))
        print(f"| {name} | {' | '.join(f'{share:.3f}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
