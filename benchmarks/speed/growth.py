"""How printing and saving a run grow with its models and its classes."""

import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import heldout as ho
from benchmarks.harness import Line, run_process

FEW_MODELS, MANY_MODELS = 25, 100
CLASSES, ROWS = 1000, 10_000
MOST_SECONDS, MOST_MEGABYTES = 3, 500


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def save(run):
    with tempfile.TemporaryDirectory() as folder:
        run.save(folder)


def scored_models(count):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=300)
    return ho.score(truth, predictions={f"m{i}": rng.normal(truth) for i in range(count)})


def evaluated_models(count):
    from sklearn.naive_bayes import GaussianNB

    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    models = {f"m{i}": GaussianNB(var_smoothing=(i + 1) / 100) for i in range(count)}
    return ho.evaluate(models, X, rng.normal(X[:, 0]) > 0, plan=ho.kfold(3), n_jobs=1)


def scored_labels():
    rng, truth = np.random.default_rng(0), np.arange(ROWS) % CLASSES
    labels = np.where(rng.random(ROWS) < 0.7, truth, rng.integers(CLASSES, size=ROWS))
    return ho.score(truth, predictions=labels, task="classification")


def scored_probabilities():
    rng, truth = np.random.default_rng(0), np.arange(ROWS) % CLASSES
    odds = rng.lognormal(size=(ROWS, CLASSES))
    odds[np.arange(ROWS), truth] *= 50
    odds /= odds.sum(axis=1, keepdims=True)
    return ho.score(truth, probabilities=odds)


def evaluated_classes():
    from sklearn.naive_bayes import GaussianNB

    rng, truth = np.random.default_rng(0), np.arange(ROWS) % CLASSES
    X = rng.normal(rng.normal(size=(CLASSES, 6))[truth], 0.3)
    return ho.evaluate(GaussianNB(), ho.Data(X, truth, task="classification"), n_jobs=1)


MODELS = {"`score` of a regression": scored_models, "`evaluate` of two classes": evaluated_models}
CLASS_CASES = {
    "`score` of predicted labels": scored_labels,
    "`score` of probabilities": scored_probabilities,
    "`evaluate` with probabilities": evaluated_classes,
}
STEPS = {"to_dict": lambda run: run.to_dict(), "save": save}


def models():
    # The baseline is one of the models that are compared.
    pairs = math.comb(MANY_MODELS + 1, 2) / math.comb(FEW_MODELS + 1, 2)
    for work, make in MODELS.items():
        # Imports would count against the smaller run, and hide the growth.
        save(make(2))
        for name, step in {"print": str, "save": save}.items():
            runs = make(FEW_MODELS), make(MANY_MODELS)
            few, many = (cpu_seconds(lambda run=run, step=step: step(run)) for run in runs)
            yield Line(
                f"First {name}, {work}, from {FEW_MODELS} to {MANY_MODELS} models",
                f"{few:.2f} s to {many:.2f} s: {many / few:.1f} times",
                f"at most {pairs:.1f} times, as the pairs",
                many <= pairs * few,
            )


def classes():
    for work in CLASS_CASES:
        for step in STEPS:
            with tempfile.TemporaryDirectory() as folder:
                timing = Path(folder, "seconds")
                _, peak = run_process("-m", __name__, work, step, timing)
                seconds = float(timing.read_text())
            yield Line(
                f"`{step}` in a new process, {work}, {CLASSES:,} classes, {ROWS:,} rows",
                f"{seconds:.1f} s",
                f"at most {MOST_SECONDS} s, under {MOST_MEGABYTES} MB",
                seconds <= MOST_SECONDS and peak < MOST_MEGABYTES,
                peak,
            )


def measure():
    yield from models()
    yield from classes()


def main(work, step, timing):
    run = CLASS_CASES[work]()
    Path(timing).write_text(str(cpu_seconds(lambda: STEPS[step](run))))


if __name__ == "__main__":
    main(*sys.argv[1:])
