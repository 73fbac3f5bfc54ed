"""python -m benchmarks.explain.costs [REPLICATES]: costs by row, and the rule top=."""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from heldout._run.views.flagged import FLAGGED

FRESH_ROWS, FALSE_ALARM, TOP = 200_000, 10, 0.05
LINEAR = LinearDiscriminantAnalysis()
TREE = DecisionTreeClassifier(max_depth=4, min_samples_leaf=20)


@dataclass(frozen=True)
class Loans:
    """Log-normal amounts, and a logistic risk of default."""

    name: str
    rows: int
    # The standard deviation of the logarithm of the amounts.
    spread: float = 1.5
    intercept: float = -1.5
    slope: float = 1.5
    # A model of None is the true probability, judged by `score`.
    model: object = None
    threshold: float | None = None
    # Whether a true positive gains the amount, where otherwise a false negative costs it.
    gains: bool = False
    role: str | None = None

    def draw(self, rng, rows):
        group = np.arange(rows) // 10

        def normal():
            own = rng.normal(size=rows)
            shared = rng.normal(size=group[-1] + 1)[group]
            return (own + shared) / np.sqrt(2) if self.role == "groups" else own

        X = pd.DataFrame({"risk": normal(), "amount": np.exp(3 + self.spread * normal())})
        X["gain"] = -X["amount"]
        p = expit(self.intercept + self.slope * X["risk"].to_numpy())
        # The rows of a group share a part of their luck.
        luck = rng.random(rows)
        if self.role == "groups":
            luck = np.where(rng.random(rows) < 0.5, luck, rng.random(group[-1] + 1)[group])
        roles = {"groups": group, "weights": rng.exponential(size=rows), "time": np.arange(rows)}
        given = {self.role: roles[self.role]} if self.role else {}
        return X[["risk", "gain" if self.gains else "amount"]], (luck < p) * 1, p, given

    @property
    def costs(self):
        if self.gains:
            return ho.Costs(fn=0, fp=FALSE_ALARM, tp="gain")
        return ho.Costs(fn="amount", fp=FALSE_ALARM)

    def flags(self, p, X):
        if self.threshold is not None:
            return p >= self.threshold
        return p * X.iloc[:, 1].abs().to_numpy() >= (1 - p) * FALSE_ALARM

    def true_cost(self, flagged, p, X):
        of_positives = X.iloc[:, 1].to_numpy() * (flagged if self.gains else ~flagged)
        return float(np.mean(p * of_positives + (1 - p) * flagged * FALSE_ALARM))

    def run(self, X, y, scores, given, **options):
        if self.model is None:
            features = X.iloc[:, 1:] if "costs" in options else None
            return ho.score(y, scores, features=features, **given, **options)
        plan = ho.forward(5) if self.role == "time" else ho.kfold(5)
        quiet = {"checks": False, "progress": False, "n_jobs": 1}
        return ho.evaluate(self.model, ho.Data(X, y, **given), plan=plan, **quiet, **options)


COSTS = [
    Loans("score", 100),
    Loans("score", 1000),
    Loans("score, milder amounts", 300, spread=0.5),
    Loans("score, 3% positive", 1000, intercept=-4.5),
    Loans("score, one threshold", 300, threshold=0.5),
    Loans("score, one threshold, wilder amounts", 1000, spread=2, threshold=0.5),
    Loans("score, gains", 300, gains=True),
    Loans("score, groups", 500, role="groups"),
    Loans("score, groups, one threshold", 500, role="groups", threshold=0.5),
    Loans("score, weights", 500, role="weights"),
    Loans("linear", 300, model=LINEAR),
    Loans("linear, time", 900, model=LINEAR, role="time"),
    Loans("tree", 600, model=TREE),
]
TOPS = [Loans("linear", 600, model=LINEAR), Loans("tree", 600, model=TREE)]


def cost_replicate(loans, fresh, truth, rng):
    """Whether the interval covers, and its relative width. `truth` is that of a fixed model."""
    X, y, p, given = loans.draw(rng, loans.rows)
    run = loans.run(X, y, p, given, costs=loans.costs, threshold=loans.threshold)
    new, _, true_p, _ = fresh
    if loans.model is not None:
        truth = loans.true_cost(run.model.predict(new) == 1, true_p, new)
    found = run.estimate()
    return found.low <= truth <= found.high, (found.high - found.low) / abs(truth)


def null_replicate(loans, rng):
    """Two equally good models; and one whose small departures from the prevalence are noise."""
    X, y, p, given = loans.draw(rng, loans.rows)
    noisy = {name: expit(np.log(p / (1 - p)) + rng.normal(size=len(p))) for name in "ab"}
    noisy["noise"] = np.clip(p.mean() * np.exp(0.3 * rng.normal(size=len(p))), 0, 1)
    run = loans.run(X, y, noisy, given, costs=loans.costs, threshold=loans.threshold)
    versus = run.compare("noise", "baseline")
    return run.compare("a", "b").p_value < 0.05, versus.p_value < 0.05 and versus.difference < 0


def top_replicate(loans, fresh, rng):
    X, y, p, given = loans.draw(rng, loans.rows)
    run = loans.run(X, y, p, given, threshold=f"top={TOP}")
    found = run._estimates.estimate("delivered", FLAGGED)
    share = run.model.predict(fresh[0]).mean()
    # As the verdict prints them.
    return round(found.low, 3) <= share <= round(found.high, 3), share


def main(replicates=400):
    print("| Scenario | Rows | Coverage | Median width | False differences | False wins |")
    print("|---|---|---|---|---|---|")
    for number, loans in enumerate(COSTS):
        rng, scored = np.random.default_rng(number), loans.model is None
        fresh = new, _, p, _ = loans.draw(rng, FRESH_ROWS * (10 if scored else 1))
        truth = loans.true_cost(loans.flags(p, new), p, new)
        count = replicates if scored else replicates // 2
        covered, width = np.transpose(
            [cost_replicate(loans, fresh, truth, rng) for _ in range(count)]
        )
        null = ["", ""]
        if scored:
            rates = np.mean([null_replicate(loans, rng) for _ in range(count // 2)], axis=0)
            null = [f"{rate:.3f}" for rate in rates]
        cells = [f"{loans.rows:,}", f"{covered.mean():.3f}", f"{np.median(width):.2f}", *null]
        print(f"| {loans.name} | {' | '.join(cells)} |", flush=True)
    print("\n| Scenario | Rows | Coverage | Share of new rows, mean | Standard deviation |")
    print("|---|---|---|---|---|")
    for number, loans in enumerate(TOPS):
        rng = np.random.default_rng(number)
        fresh = loans.draw(rng, FRESH_ROWS // 10)
        done = [top_replicate(loans, fresh, rng) for _ in range(replicates // 4)]
        covered, share = np.transpose(done)
        cells = (f"{value:.3f}" for value in (covered.mean(), share.mean(), share.std()))
        print(f"| {loans.name} | {loans.rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
