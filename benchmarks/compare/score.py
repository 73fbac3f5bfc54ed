"""`score` over training seeds, where the truth is known."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import special

import heldout as ho

REPLICATES = 800
ROWS, GROUPS = 300, 30
# Standard deviations beside a row's own 1: of one prediction's noise, and of a group's effect.
NOISE, GROUP_EFFECT = 0.6, 0.5
# That of a seed's skill, in relation to the mean. The rows limit the first, the seeds the second.
LUCK = (0.02, 0.15)


@dataclass(frozen=True)
class World:
    """Two equal methods. A seed scales the signal in a score, or the error of a regression."""

    metric: str
    seeds: int
    grouped: bool
    luck: float

    @property
    def spread(self):
        return np.linalg.norm([1, NOISE, GROUP_EFFECT * self.grouped])

    @property
    def truth(self):
        """The mean over all seeds of the metric on all rows. With even classes, F1 is accuracy."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(40)
        skill = 1 + self.luck * nodes
        values = {
            "auc": special.ndtr(np.sqrt(2) * skill / self.spread),
            "f1": special.ndtr(skill / self.spread),
            "rmse": np.abs(skill) * self.spread,
        }
        return np.average(values[self.metric], weights=weights)

    def draw(self, rng):
        seed, row = np.indices((self.seeds, ROWS)).reshape(2, -1)
        sizes = rng.lognormal(0, 0.5, GROUPS)
        group = rng.choice(GROUPS, ROWS, p=sizes / sizes.sum())
        hard = rng.normal(size=ROWS) + self.grouped * GROUP_EFFECT * rng.normal(size=GROUPS)[group]
        regression = self.metric == "rmse"
        y = (rng.normal(0, 3, ROWS) if regression else rng.integers(2, size=ROWS))[row]
        outputs = {}
        for name in "AB":
            skill = rng.normal(1, self.luck, self.seeds)[seed]
            error = hard[row] + NOISE * rng.normal(size=len(row))
            outputs[name] = y + skill * error if regression else 0.5 + (2 * y - 1) * (skill + error)
        return ho.score(
            y,
            **{"predictions" if regression else "scores": outputs},
            rows=row,
            seeds=seed,
            groups=group[row] if self.grouped else None,
            metric=self.metric,
        )

    def rates(self, rng, count):
        """How often it rejects, and how often it covers each method's true value."""
        found, truth = [], self.truth
        for _ in range(count):
            run = self.draw(rng)
            covered = [
                own.low <= truth <= own.high for own in (run.estimate(model=n) for n in "AB")
            ]
            found.append((run.compare("A", "B").p_value < 0.05, np.mean(covered)))
        return np.mean(found, axis=0)


def score():
    print("| Metric | Groups | Seeds | Type I error | Coverage |")
    print("|---|---|---|---|---|")
    cells, halves = itertools.product(("auc", "f1", "rmse"), (False, True), (2, 3, 10)), []
    for number, (metric, grouped, seeds) in enumerate(cells):
        rng = np.random.default_rng(number)
        halves += [World(metric, seeds, grouped, luck).rates(rng, REPLICATES // 2) for luck in LUCK]
        error, coverage = np.mean(halves[-2:], axis=0)
        groups = GROUPS if grouped else "none"
        print(f"| {metric} | {groups} | {seeds} | {error:.3f} | {coverage:.3f} |", flush=True)
    errors, coverage = np.transpose(halves)
    print(
        f"\nIn any half: type I error up to {errors.max():.3f}, coverage from {coverage.min():.3f}"
    )
