"""Small seeded data sets, and a way to compare results."""

import numpy as np
import pandas as pd


def two_classes(rows=120, seed=0, share=0.4):
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < share).astype(int)
    return rng.normal(size=(rows, 4)) + np.outer(y, [1.2, 0.6, 0, 0]), y


def three_classes(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.arange(rows) % 3)
    return rng.normal(size=(rows, 3)) + 1.5 * np.eye(3)[codes], np.array(["a", "b", "c"])[codes]


def numbers(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, X @ [2.0, -1.0, 0.0] + rng.normal(size=rows)


def loans(rows=160, seed=0):
    """Mixed types and missing cells; the positive class, "bad", sorts first."""
    rng = np.random.default_rng(seed)
    income, job = rng.normal(50, 10, rows).round(1), rng.choice(["fixed", "own", "part"], rows)
    risk = -(income - 50) / 5 + 1.5 * (job == "part") - 1
    frame = pd.DataFrame({"income": income, "job": job, "age": rng.integers(20, 70, rows)})
    frame.loc[::13, "income"] = np.nan
    frame.loc[::17, "job"] = None
    return frame.assign(status=np.where(rng.logistic(size=rows) < risk, "bad", "good"))


def figures(result):
    """A result's JSON without what may differ between equal runs: times and the command."""
    found = result if isinstance(result, dict) else result.to_dict()
    found.pop("provenance")
    for model in found["models"].values():
        model.pop("resources")
    return found
