"""Two workers against one."""

import time

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

import heldout as ho
from benchmarks.harness import Line


def measure():
    X, y = make_classification(2_000, 20, random_state=0)
    forest = RandomForestClassifier(40)

    def run(**how):
        started = time.perf_counter()
        done = ho.evaluate(forest, X, y, plan=ho.kfold(10, repeats=10), **how)
        return time.perf_counter() - started, done

    one, alone = run(n_jobs=1)
    fit = alone.models["RandomForestClassifier"].resources["fit_seconds"]
    for state in ("new workers", "kept workers"):
        two, together = run(n_jobs=2)
        assert together.predictions.equals(alone.predictions)
        yield Line(
            f"Two workers, 101 fits of {fit:.2f} s, {state}",
            f"{two:.1f} s against {one:.1f} s for one: {one / two:.2f} times",
            "1.7 times",
            one / two >= 1.7,
        )
