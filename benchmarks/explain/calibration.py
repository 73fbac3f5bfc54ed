"""How often calibration's intervals cover the truth, and how often `miscalibrated` fires.

python -m benchmarks.explain.calibration [scored] [fitted] [mended] [--runs N]
"""

import argparse
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout.metrics._calibration import Forecasts
from heldout.metrics._sample import Sample, Undefined

NAMES = ("slope", "intercept", "observed_over_expected", "error")
HEADER = "| Case | Runs | Slope | Intercept | Observed over expected | ECE | `miscalibrated` |"


@dataclass(frozen=True)
class Scored:
    """Predictions whose log-odds are the true ones, stretched and shifted."""

    rows: int
    base: float = -0.5
    spread: float = 1.5
    stretch: float = 1.0
    shift: float = 0.0
    group_size: int = 0
    weighted: bool = False
    digits: int | None = None
    classes: int = 2

    def draw(self, rng: np.random.Generator, rows: int) -> tuple[Any, Any, dict[str, Any]]:
        roles: dict[str, Any] = {"weights": rng.lognormal(size=rows)} if self.weighted else {}
        if self.classes > 2:
            z = self.spread * rng.normal(size=(rows, self.classes))
            return (z + rng.gumbel(size=z.shape)).argmax(1), softmax(self.stretch * z, 1), roles
        z = true = self.base + self.spread * rng.normal(size=rows)
        if self.group_size:
            roles["groups"] = groups = np.arange(rows) // self.group_size
            true = z + 0.8 * rng.normal(size=groups[-1] + 1)[groups]
        p = expit(self.stretch * z + self.shift)
        p = p if self.digits is None else p.round(self.digits)
        return (rng.random(rows) < expit(true)).astype(int), p, roles


SCORED = {
    "Calibrated, 60 rows": Scored(60),
    "Calibrated, 500 rows": Scored(500),
    "Calibrated, 15 events in 1,000 rows": Scored(1000, base=-5.2),
    "Calibrated and nearly separated, 200 rows": Scored(200, spread=8),
    "Calibrated, 500 rows with lognormal weights": Scored(500, weighted=True),
    "Calibrated, rounded to tenths with 0 and 1": Scored(500, spread=2.5, digits=1),
    "Calibrated, 4 classes, 300 rows": Scored(300, classes=4),
    "Nearly calibrated, 15 groups of 40": Scored(600, group_size=40),
    "Slightly too high (log-odds + 0.2), 3,000 rows": Scored(3000, shift=0.2),
    "Too extreme (slope 0.4), 1,000 rows": Scored(1000, stretch=2.5),
    "Too extreme, 4 classes, 500 rows": Scored(500, stretch=2.5, classes=4),
    "As after SMOTE (0.37 for 0.07), 300 rows": Scored(300, base=-3.2, spread=1.2, shift=2.5),
}
_TUNED = ho.Tuned(LogisticRegression(), {"C": [0.01, 1.0]})
_TREE = DecisionTreeClassifier(min_samples_leaf=25)
_BALANCED = LogisticRegression(class_weight="balanced")
# The model, the data's role, and the options.
FITTED: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "Logistic regression": (LogisticRegression(), "", {}),
    "Logistic regression, tuned by AUC": (_TUNED, "", {}),
    "Tree, 2 repeats": (_TREE, "", {"plan": ho.kfold(5, repeats=2)}),
    "Naive Bayes, groups": (GaussianNB(), "groups", {}),
    "Naive Bayes, time": (GaussianNB(), "time", {"plan": ho.forward(5)}),
    "Naive Bayes, weights": (GaussianNB(), "weights", {}),
}
MENDED: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "Balanced class weights": (_BALANCED, "", {}),
    "The same, sigmoid": (_BALANCED, "", {"calibrate": "sigmoid"}),
    "The same, isotonic": (_BALANCED, "", {"calibrate": "isotonic"}),
    "Linear SVM, sigmoid": (LinearSVC(), "", {"calibrate": "sigmoid"}),
}


def truths(y: Any, p: Any, weights: Any = None) -> list[float]:
    count = 2 if p.ndim == 1 else p.shape[1]
    classes = Classes(np.arange(count), 1 if count == 2 else None)
    forecasts, found = Forecasts(Sample(y, Outputs(None, p, True), classes, weights)), []
    for name in NAMES:
        try:
            found.append(getattr(forecasts, name).value)
        except Undefined:
            found.append(np.nan)
    return found


def outcome(run: Any, true: list[float]) -> list[float]:
    """Whether each interval covers (NaN without one), and whether the finding fired."""
    curve = run.calibration()
    estimates = [*(getattr(curve, name) for name in NAMES[:3]), run.estimate(metric="ece")]
    # A calibrated model's ECE is 0, which even the many rows that stand for the truth exceed.
    true = [*true[:3], true[3] * (true[3] > 0.003)]
    covered = [
        np.nan if e.low is None else e.low <= value <= e.high
        for e, value in zip(estimates, true, strict=True)
    ]
    return [*covered, any(finding.code == "miscalibrated" for finding in run.findings)]


def scored(case: Scored, runs: int) -> Iterable[list[float]]:
    rng = np.random.default_rng(0)
    true = truths(*case.draw(rng, 1_000_000)[:2])
    for _ in range(runs):
        y, p, roles = case.draw(rng, case.rows)
        given = {"scores" if p.ndim == 1 else "probabilities": p}
        yield outcome(ho.score(y, **given, **roles), true)


def table(rng: np.random.Generator, rows: int, role: str) -> tuple[Any, Any, dict[str, Any]]:
    X, index = rng.normal(size=(rows, 6)), np.arange(rows)
    z = X[:, :3] @ [1.0, 0.7, 0.4] - 1.5
    if role in ("groups", "time"):
        z += 0.7 * rng.normal(size=rows // 10)[index // 10]
    values = {"groups": index // 10, "time": index, "weights": rng.lognormal(0, 0.7, rows)}
    return X, (rng.random(rows) < expit(z)).astype(int), {role: values[role]} if role else {}


def fitted(case: tuple[Any, str, dict[str, Any]], runs: int) -> Iterable[list[float]]:
    """The truth is that of each run's own delivered model, on new rows."""
    (model, role, options), rng = case, np.random.default_rng(0)
    new_X, new_y, _ = table(rng, 30_000, role)
    for seed in range(runs):
        X, y, roles = table(rng, 400, role)
        more = {"plan": ho.kfold(5), "random_state": seed, "n_jobs": 1, **options}
        run = ho.evaluate(model, ho.Data(X, y, **roles), **more)
        yield outcome(run, truths(new_y, run.model.predict_proba(new_X)[:, 1]))


def main() -> None:
    parts: dict[str, tuple[dict[str, Any], Callable[[Any, int], Any], int]] = {
        "scored": (SCORED, scored, 200),
        "fitted": (FITTED, fitted, 100),
        "mended": (MENDED, fitted, 100),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for cases, simulate, usual in map(parts.__getitem__, arguments.parts):
        runs = arguments.runs or usual
        print(f"\n{HEADER}\n{'|---' * 7}|")
        for name, case in cases.items():
            means = np.nanmean(list(simulate(case, runs)), axis=0)
            print(f"| {name} | {runs} | {' | '.join(f'{m:.2f}' for m in means)} |", flush=True)


if __name__ == "__main__":
    main()
