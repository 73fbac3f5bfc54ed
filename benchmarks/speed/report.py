"""The time and the size of reports on the largest results."""

import tempfile
from pathlib import Path

import numpy as np

import heldout as ho
from benchmarks.harness import Line, run_process
from benchmarks.speed.score import ROWS, predictions

MOST_SECONDS, MOST_MEGABYTES = 10, 2


def two_classes():
    table = predictions(ROWS)
    scores = {"a": table["a"], "b": table["b"]}
    return ho.score(table["truth"], scores, costs=ho.Costs(fn=5, fp=1))


def regression():
    rng = np.random.default_rng(0)
    truth = rng.lognormal(size=ROWS)
    return ho.score(truth, predictions={n: truth + rng.normal(size=ROWS) for n in "ab"})


def many_models_and_classes():
    rng = np.random.default_rng(0)
    truth = rng.integers(50, size=5000)
    odds = [rng.random((5000, 50)) + gap * np.eye(50)[truth] for gap in np.linspace(0.5, 1, 20)]
    scores = {f"model {i}": own / own.sum(axis=1, keepdims=True) for i, own in enumerate(odds)}
    return ho.score(truth, scores, task="classification")


CASES = {
    "1M rows, two models, costs": two_classes,
    "1M rows of a regression, two models": regression,
    "5,000 rows, 20 models, 50 classes": many_models_and_classes,
}


def measure():
    for work, make in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            make().save(folder)
            report = Path(folder) / "report.html"
            saved = report.read_bytes()
            report.unlink()
            seconds, peak = run_process("-m", "heldout", "report", folder)
            assert report.read_bytes() == saved
            assert b"could not be drawn" not in saved
        megabytes = len(saved) / 1e6
        yield Line(
            f"`heldout report`, {work}",
            f"{seconds:.1f} s from start to exit, {megabytes:.2f} MB",
            f"at most {MOST_SECONDS} s, under {MOST_MEGABYTES} MB",
            seconds <= MOST_SECONDS and megabytes < MOST_MEGABYTES,
            peak,
        )
