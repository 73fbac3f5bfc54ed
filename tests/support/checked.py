"""Clean tables to plant faults in, and a short way to read what the checks found."""

import numpy as np
import pandas as pd

import heldout as ho


def clean_table(rows=400, *, classes=2, shares=None, seed=0):
    """Mixed columns that say a little about the target. With no classes it is a regression."""
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, rows, p=shares) if classes else rng.lognormal(4, 0.6, rows)
    signal = (y - y.mean()) / y.std()
    X = pd.DataFrame(
        {
            "height": rng.normal(size=rows) + 0.5 * signal,
            "weight": rng.normal(size=rows) - 0.4 * signal,
            "income": rng.lognormal(8, 1, rows).round(2),
            "age": rng.integers(18, 80, rows),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "debt": np.where(rng.random(rows) < 0.2, np.nan, rng.random(rows)),
        }
    )
    return X, y, rng


def findings(*data, **options):
    found = ho.check(*data, **options).findings
    assert not [finding for finding in found if finding.code == "check-failed"], found
    return found


def codes(*data, **options):
    return {finding.code for finding in findings(*data, **options)}


def errors(*data, **options):
    found = findings(*data, **options)
    return [(f.code, *f.columns) for f in found if f.severity == "error"]


def only(code, *data, **options):
    (finding,) = [finding for finding in findings(*data, **options) if finding.code == code]
    return finding
