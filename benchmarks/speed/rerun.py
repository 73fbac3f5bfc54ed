"""One more model in the same folder, against a run into an empty one."""

import tempfile
from pathlib import Path

from sklearn.datasets import load_breast_cancer

import heldout as ho
from benchmarks.harness import Line, timed


def measure():
    X, y = load_breast_cancer(return_X_y=True)
    with tempfile.TemporaryDirectory() as scratch:

        def run(models, folder):
            out = Path(scratch, folder)
            return timed(lambda: ho.evaluate(models, X, y, plan=ho.kfold(10), out=out), repeats=1)

        run("linear,boosting", "kept")
        extended, reused = run("linear,knn,boosting", "kept")
        afresh, fresh = run("linear,knn,boosting", "empty")
        kept = Path(scratch, "kept", ".heldout", "journal").stat().st_size / 1e6
    assert reused.predictions.equals(fresh.predictions)
    assert reused.tuning.equals(fresh.tuning)
    yield Line(
        "Adding knn to linear and boosting in the same folder, breast cancer, 10 folds",
        f"{extended:.1f} s against {afresh:.1f} s into an empty folder; {kept:.1f} MB kept",
        "the same result, sooner",
        extended < afresh,
    )
