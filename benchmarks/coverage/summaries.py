"""From replicates to rates."""

from dataclasses import dataclass

import numpy as np

ALPHA = 0.05


def monte_carlo_error(rate, count):
    return (rate * (1 - rate) / count) ** 0.5


@dataclass(frozen=True)
class Coverage:
    """A replicate without an interval counts as a miss."""

    held: np.ndarray
    # The median width, over twice the 95th percentile of |estimate - truth|.
    width: float
    zero_widths: int

    @classmethod
    def of(cls, lines):
        truth, value, low, high = np.array(lines, dtype=float).T
        oracle = 2 * np.nanquantile(np.abs(value - truth), 1 - ALPHA)
        held = (low <= truth) & (truth <= high)
        return cls(held, np.nanmedian(high - low) / oracle, int(np.sum(high == low)))

    @property
    def rate(self):
        return self.held.mean()

    @property
    def error(self):
        return monte_carlo_error(self.rate, len(self.held))


def by_key(replicates, section):
    """The coverage of each method, or of each metric."""
    keys = replicates[0][section]
    return {key: Coverage.of([one[section][key] for one in replicates]) for key in keys}


def rejection_rate(replicates, method, metric):
    p = np.array([one[method][metric] for one in replicates], dtype=float)
    return np.mean(p < ALPHA)
