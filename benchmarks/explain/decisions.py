"""python -m benchmarks.explain.decisions: coverage of the decision curve's and the gains' bands."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from benchmarks.coverage import real_tables as real
from benchmarks.coverage.learners import Discriminant
from benchmarks.coverage.populations import Gaussians, Patients, Series, fixed_outputs

# A fixed model needs no fits, and gets four times as many.
REPLICATES, FRESH_ROWS = 300, 100_000
THRESHOLDS, SHARES = np.array([0.05, 0.1, 0.2, 0.4, 0.7]), np.array([0.02, 0.05, 0.1, 0.3, 0.6])
LINEAR, TREE = Discriminant(), DecisionTreeClassifier(max_depth=4, min_samples_leaf=20)
# A model of None is a fixed one, judged by `score`.
SETTINGS = [
    ("score", Gaussians(share=0.3), 300, None),
    ("score, 3% positive", Gaussians(share=0.03), 1000, None),
    ("score, AUC 0.98", Gaussians(3, 3, distance=3, share=0.2), 400, None),
    ("score, groups", Patients(), 500, None),
    ("score, weights", Gaussians(share=0.3, positive_weight=0.3), 500, None),
    ("linear", Gaussians(share=0.3), 200, LINEAR),
    ("linear, groups", Patients(), 400, LINEAR),
    ("linear, time", Series("classification"), 900, LINEAR),
    ("tree", Gaussians(share=0.3), 600, TREE),
    ("linear, lending_club", real.LOANS, 1000, LINEAR),
    ("tree, Fertility", real.FERTILITY, 1500, TREE),
]


def true_curves(y, p, weights):
    weights = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    benefit = [weights @ ((p >= t) * np.where(y, 1, -t / (1 - t))) for t in THRESHOLDS]
    level = np.unique(-p, return_inverse=True)[1]
    taken, found = (np.append(0, np.bincount(level, w).cumsum()) for w in (weights, weights * y))
    return np.array(benefit), np.interp(SHARES, taken, found / found[-1])


def replicate(population, rows, model, rng):
    if isinstance(population, real.RealTable):
        draw, fresh = population.sample(rng, rows)
    else:
        draw, fresh = population.draw(rng, rows), population.fresh(rng, FRESH_ROWS)
    given = {"weights": draw.weights, "groups": draw.groups}
    if model is None:
        run = ho.score(draw.y, fixed_outputs(draw.X, "classification"), **given)
        p = fixed_outputs(fresh.X, "classification")
    else:
        data = ho.Data(draw.X, draw.y, time=draw.time, **given)
        plan = None if draw.time is not None else ho.kfold(5)
        run = ho.evaluate(model, data, plan=plan, checks=False, progress=False)
        p = run.model.predict_proba(fresh.X)[:, 1]
    benefit, recall = true_curves(fresh.y, p, fresh.weights)
    curve, gains = run.decision_curve(thresholds=THRESHOLDS), run.gains()
    low, high = (np.interp(SHARES, [0, *gains.share], [0, *one]) for one in (gains.low, gains.high))
    return (curve.low <= benefit) & (benefit <= curve.high), (low <= recall) & (recall <= high)


def main():
    print("| Scenario | Rows | Net benefit, lowest | Mean | Recall, lowest | Mean |")
    print("|---|---|---|---|---|---|")
    for number, (name, population, rows, model) in enumerate(SETTINGS):
        rng = np.random.default_rng(number)
        count = REPLICATES * (4 if model is None else 1)
        covered = np.mean([replicate(population, rows, model, rng) for _ in range(count)], 0)
        cells = " | ".join(f"{curve.min():.3f} | {curve.mean():.3f}" for curve in covered)
        print(f"| {name} | {rows:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
