"""How far two samples differ in a binned column, and whether chance could explain it.

Counts are arrays of columns by side (training, test) by bin. A column's last bin is for its missing
values. A contrast gives each bin a score from 0 to 1, and compares the two sides' mean scores.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from heldout._data.rows import Rows
from heldout._util.types import Array

DECILES = 10
# An empty bin would make the index infinite. With this floor, a new bin matters from about 5%.
MIN_SHARE = 0.005
# Few blocks of time show slow swings, and many show short spells more precisely.
_TIME_BLOCKS = (8, 32)
# Those of the coarser blocks, on both sides.
_TIME_DF = 2 * (_TIME_BLOCKS[0] - 1)
_NO_VARIANCE = 1e-12


def decile_bins(columns: Array) -> Array:
    """For an array of columns by rows. A common value gets a bin of its own."""
    # One side may have been kept in single precision, which must not part equal values.
    columns = np.ascontiguousarray(columns, dtype=np.float32)
    missing = np.isnan(columns)
    present = columns.shape[1] - missing.sum(axis=1, keepdims=True)
    cuts = np.take_along_axis(np.sort(columns), present * np.arange(1, DECILES) // DECILES, 1)
    passed = np.zeros(columns.shape, dtype=np.uint8)
    for cut in cuts.T[:, :, None]:
        passed += columns > cut
        passed += columns >= cut
    return np.where(missing, np.uint8(DECILES), passed // 2)


def shares_of(counts: Array) -> Array:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def stability_terms(counts: Array) -> Array:
    """Each bin's part of the population stability index."""
    training, test = np.moveaxis(np.maximum(shares_of(counts), MIN_SHARE), -2, 0)
    return np.asarray((test - training) * np.log(test / training))


def contrasts(counts: Array, *, ordered: bool) -> Array:
    """Columns by contrasts by bins: each bin against the rest, then any location and spread."""
    columns, _, bins = counts.shape
    single = np.broadcast_to(np.eye(bins), (columns, bins, bins))
    if not ordered:
        return single
    shares = np.nan_to_num(shares_of(counts.sum(axis=1)[:, :-1]))
    rank = shares.cumsum(axis=1) - shares / 2
    scores = np.stack([rank, np.abs(2 * rank - 1)], axis=1)
    # A missing value scores the mean, and so counts for neither side.
    scores = np.concatenate([scores, scores @ shares[:, :, None]], axis=2)
    return np.concatenate([single, scores], axis=1)


def _moments(counts: Array, scores: Array) -> tuple[Array, Array]:
    """The mean and the variance of each contrast's score: columns by sides by contrasts."""
    shares, by_bin = shares_of(counts), scores.swapaxes(-1, -2)
    mean = shares @ by_bin
    return mean, shares @ by_bin**2 - mean**2


def standardised_differences(counts: Array, scores: Array) -> Array:
    mean, variance = _moments(counts, scores)
    spread = np.sqrt(np.maximum(variance.mean(axis=1), _NO_VARIANCE))
    return np.asarray(np.abs(mean[:, 1] - mean[:, 0]) / spread)


def p_values(counts: Array, scores: Array, sizes: Array, df: float = np.inf) -> Array:
    """Each column's smallest, with Bonferroni's correction for its contrasts.

    It is the likelihood-ratio test of two proportions at the effective `sizes`, scaled to the
    scores' variance. Unlike a z-test, it holds far out in the tail for rare bins and small sides.
    """
    mean, variance = _moments(counts, scores)
    mean = mean.clip(0, 1)
    share = sizes / sizes.sum(axis=-2, keepdims=True)
    pooled = (share * mean).sum(axis=1, keepdims=True).clip(0, 1)
    total = (share * (variance + (mean - pooled) ** 2)).sum(axis=1)
    divergence = special.rel_entr(mean, pooled) + special.rel_entr(1 - mean, 1 - pooled)
    varies = total > _NO_VARIANCE
    scale = (pooled * (1 - pooled))[:, 0] / np.where(varies, total, 1)
    deviance = np.where(varies, 2 * (sizes * divergence).sum(axis=1) * scale, 0)
    p = 2 * special.stdtr(df, -np.sqrt(deviance.max(axis=1).clip(0)))
    return np.asarray(np.minimum(p * np.maximum(varies.sum(axis=1), 1), 1))


@dataclass(frozen=True, eq=False)
class Side:
    """The rows of the training or the test set that are looked at."""

    rows: Rows

    @cached_property
    def weights(self) -> Array:
        weights = self.rows.weights
        return np.ones(len(self.rows)) if weights is None else weights / weights.mean()

    @cached_property
    def size(self) -> float:
        """The effective number of rows (Kish), were they independent."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    @cached_property
    def groups(self) -> Array | None:
        groups = self.rows.groups
        return None if groups is None else np.unique(groups.codes, return_inverse=True)[1]

    @cached_property
    def time_blocks(self) -> list[Array]:
        if self.rows.time is None:
            return []
        rank = np.searchsorted(np.sort(self.rows.time.codes), self.rows.time.codes)
        return [rank * count // len(rank) for count in _TIME_BLOCKS]

    def unit_size(self, units: Array) -> float:
        """The design effect, were all the rows of a unit alike."""
        totals = np.bincount(units, self.weights)
        return float(totals @ totals / (self.weights @ self.weights))

    def counts(self, bins: Array, width: int) -> Array:
        """The weight in each bin, for an array of columns by rows."""
        cells = (bins + width * np.arange(len(bins))[:, None]).ravel()
        weights = None if self.rows.weights is None else np.tile(self.weights, len(bins))
        return np.bincount(cells, weights, len(bins) * width).reshape(-1, width)

    def design_effect(self, units: Array, bins: Array, scores: Array) -> Array:
        """How many times these units raise each contrast's variance; NaN if that is not seen."""
        width = scores.shape[1]
        table = np.bincount(units * width + bins, self.weights, (units.max() + 1) * width)
        table = table.reshape(-1, width) / self.weights.sum()
        shares, totals = table.sum(axis=0), table.sum(axis=1)
        centred = scores - (scores @ shares)[:, None]
        variance = centred**2 @ shares
        if np.count_nonzero(totals) < 2:
            return np.full(len(scores), np.nan)
        # A large unit draws the mean towards itself, and so seems closer to it than it is.
        between = (1 / (1 - totals)) @ (table @ centred.T) ** 2
        return np.asarray(self.size * between / np.where(variance > _NO_VARIANCE, variance, np.nan))


def effective_sizes(sides: list[Side], bins: list[Array], scores: Array) -> tuple[Array, float]:
    """For one column, sides by contrasts, and the degrees of freedom that they rest on.

    The side that shows more dependence speaks for both, since a short or small test set hides its
    own. A side without declared groups or times is taken to be like the other.
    """
    sizes = np.array([[side.size] for side in sides])
    effect, df = np.ones((2, len(scores))), np.inf
    grouped = [(s, s.groups, b) for s, b in zip(sides, bins, strict=True) if s.groups is not None]
    members = [side.unit_size(groups) for side, groups, _ in grouped]
    if members and max(members) > 1 + _NO_VARIANCE:
        # Intraclass correlations, which carry over to groups of another size.
        seen = [
            (side.design_effect(groups, own, scores) - 1) / (size - 1)
            for (side, groups, own), size in zip(grouped, members, strict=True)
            if size > 1 + _NO_VARIANCE
        ]
        correlation = np.nan_to_num(np.fmax.reduce(seen), nan=1).clip(0, 1)
        effect = effect + (np.array(members)[:, None] - 1) * correlation
        df = max(sum(one[0].size / m - 1 for one, m in zip(grouped, members, strict=True)), 1)
    in_time = [
        side.design_effect(blocks, own, scores)
        for side, own in zip(sides, bins, strict=True)
        for blocks in side.time_blocks
    ]
    # Without two times on either side, nothing shows how the rows depend on each other.
    if in_time and not np.isnan(in_time).all():
        largest = np.fmax.reduce(in_time)
        # What is constant on each side, and differs between them, is as dependent as the rest.
        effect = np.maximum(effect, np.nan_to_num(largest, nan=np.nanmax(largest)))
        df = min(df, _TIME_DF)
    return np.maximum(sizes / effect, 1), df
