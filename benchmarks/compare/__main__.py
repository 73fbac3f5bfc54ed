"""python -m benchmarks.compare [level] [rare] [power] [needed] [score], with a known truth."""

import itertools
import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

import heldout as ho
from benchmarks.compare.score import score

REPLICATES = 1000
# The spread of the logarithms of the clusters' sizes, and the noise of one answer.
SIZE_SPREAD, NOISE = 0.8, 0.6
# Clusters, with their mean size.
CLUSTERS = ((10, 20), (50, 8), (1000, 2))
# Standard deviations beside the items' 1: of topics, of seeds, and of a method's luck with a topic.
SOURCES = {
    "answers alone": (0, 0, 0),
    "topics and seeds": (0.5, 0.1, 0),
    "topics, by method too": (0.5, 0.03, 0.3),
}


@dataclass(frozen=True)
class World:
    """An answer is right when its method's skill exceeds a sum of normal effects."""

    clusters: int
    size: float
    seeds: int
    accuracy: float
    sources: tuple
    # B's accuracy is lower by this.
    gap: float = 0.0

    def draw(self, rng):
        topic, seed, luck = self.sources
        sizes = rng.lognormal(np.log(self.size) - SIZE_SPREAD**2 / 2, SIZE_SPREAD, self.clusters)
        group = np.repeat(np.arange(self.clusters), np.maximum(sizes.round(), 1).astype(int))
        hard = topic * rng.normal(size=self.clusters)[group] + rng.normal(size=len(group))
        spread, tables = np.linalg.norm([1, NOISE, *self.sources]), {}
        for name, accuracy in (("A", self.accuracy), ("B", self.accuracy - self.gap)):
            own = luck * rng.normal(size=self.clusters)[group] + seed * rng.normal(
                size=(self.seeds, 1)
            )
            noise = NOISE * rng.normal(size=own.shape)
            tables[name] = hard + own + noise < special.ndtri(accuracy) * spread
        seeds, items = np.indices(own.shape).reshape(2, -1)
        scores = {name: table.ravel() for name, table in tables.items()}
        result = ho.compare(
            scores, items=items, seeds=seeds, groups=group[items], higher_is_better=True
        )
        return result, [table.mean(axis=1) for table in tables.values()]

    def rates(self, seed, count=REPLICATES):
        """How often it rejects, covers the mean, covers the gap, and two t-tests reject."""
        rng, found, means = np.random.default_rng(seed), [], []
        for _ in range(count):
            result, by_seed = self.draw(rng)
            own, pair = result.estimate("A"), result.compare("A", "B")
            covered = own.low <= self.accuracy <= own.high, pair.low <= self.gap <= pair.high
            found.append((pair.p_value < 0.05, *covered))
            means.append(by_seed)
        a, b = np.moveaxis(means, 1, 0)
        tests = stats.ttest_rel(a, b, axis=1), stats.ttest_ind(a, b, axis=1, equal_var=False)
        return *np.mean(found, axis=0), *(np.mean(test.pvalue < 0.05) for test in tests)


def level():
    print("| Clusters | Seeds | Highest type I error | Lowest coverage of a mean | Of a true gap |")
    print("|---|---|---|---|---|")
    for (clusters, size), seeds in itertools.product(CLUSTERS, (2, 3, 5, 10)):
        cells = itertools.product((0.7, 0.99), SOURCES.values())
        worlds = [World(clusters, size, seeds, *cell) for cell in cells]
        equal = np.array([world.rates(i) for i, world in enumerate(worlds)])
        gaps = [replace(world, gap=min(1 - world.accuracy, 0.05)) for world in worlds[2::3]]
        covered = min(world.rates(i)[2] for i, world in enumerate(gaps))
        cells = f"{equal[:, 0].max():.3f} | {equal[:, 1].min():.3f} | {covered:.3f}"
        print(f"| {clusters:,} | {seeds} | {cells} |", flush=True)


def rare():
    print("| Accuracies | Luck with a topic | 3 seeds | 10 seeds |")
    print("|---|---|---|---|")
    for accuracy, luck in itertools.product((0.99, 0.995), (0.3, 0.6)):
        worlds = (World(10, 20, n, accuracy, (1, 0.03, luck), 1 - accuracy) for n in (3, 10))
        cells = " | ".join(f"{world.rates(0)[2]:.3f}" for world in worlds)
        print(f"| {accuracy} and {2 * accuracy - 1:.2f} | {luck} | {cells} |", flush=True)


def power():
    print("| Clusters | Seeds | What varies | `compare` | Paired t on the seeds | Welch's t |")
    print("|---|---|---|---|---|---|")
    # A t on the seeds holds its level only where no method has luck with a topic.
    for (clusters, size), seeds, name in itertools.product(CLUSTERS, (2, 3, 5, 10), [*SOURCES][:2]):
        world, rng = World(clusters, size, seeds, 0.8, SOURCES[name]), np.random.default_rng(0)
        error = np.std([world.draw(rng)[0].comparisons[0].difference for _ in range(100)])
        own, _, _, paired, welch = replace(world, gap=3 * error).rates(1, REPLICATES // 2)
        print(
            f"| {clusters:,} | {seeds} | {name} | {own:.2f} | {paired:.2f} | {welch:.2f} |",
            flush=True,
        )


def needed():
    print("| Seeds | Accuracy | Difference | Asked | Median clusters needed | Power there |")
    print("|---|---|---|---|---|---|")
    cases = [(1, 0.8, 0.05, 0.8), (1, 0.8, 0.15, 0.9), (1, 0.98, 0.02, 0.8), (1, 0.8, 0.04, 0.5)]
    for seeds, accuracy, gap, asked in [*cases, (5, 0.8, 0.05, 0.8), (10, 0.8, 0.03, 0.8)]:
        pilot, rng = (
            World(200, 8, seeds, accuracy, (0.5, 0.03 * (seeds > 1), 0.3), gap),
            np.random.default_rng(0),
        )
        pilots = [pilot.draw(rng)[0] for _ in range(20)]
        sizes = [result.needed("A", "B", difference=gap, power=asked) for result in pilots]
        found = np.mean(
            [replace(pilot, clusters=size).rates(i, 40)[0] for i, size in enumerate(sizes)]
        )
        print(
            f"| {seeds} | {accuracy} | {gap} | {asked} | {np.median(sizes):.0f} | {found:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    import warnings

    # SciPy warns of a single seed, and of seeds that all agree.
    warnings.simplefilter("ignore")
    for part in (level, rare, power, needed, score):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
