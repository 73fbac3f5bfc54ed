"""Wrote pickles.pkl with the first release (commit 6acf211). Never run it again."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.linear_model import LogisticRegression

import heldout as ho

FILE = Path(__file__).with_name("pickles.pkl")
rng = np.random.default_rng(0)
X = pd.DataFrame({"size": rng.normal(size=80), "shop": rng.choice(list("uv"), 80)})

if __name__ == "__main__":
    y = np.where(X["size"] + rng.normal(size=80) > 0, "yes", "no")
    run = ho.evaluate("linear", X, y, plan=2, costs=ho.Costs(fn=3, fp=1), checks=False)
    metric = ho.Metric(name="own", score=ho.metrics.mcc)
    tuned = ho.Tuned(LogisticRegression(), {"C": [1, 2]}, plan=ho.kfold(2), metric=metric)
    models = [(run.model, list(X)), (tuned.fit(X[["size"]], y), ["size"])]
    kept = [(pickle.dumps(m), columns, m.predict(X[columns]).tolist()) for m, columns in models]
    FILE.write_bytes(pickle.dumps((sklearn.__version__, kept)))
