"""Patterns that arithmetic leaves between two columns, and nature seldom does."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from heldout._checks.evidence import measures
from heldout._checks.evidence.measures import MIN_SAMPLE, SIGMAS, correlation, ranks
from heldout._util.types import Array

ROUNDING, EXACT_LINE, ONE_STEP = 1e-9, 1 - 1e-7, 1.001  # Each allows for floating-point error.
MIN_CONSISTENT = 0.98  # A formula gives equal results for equal inputs, a few edited rows aside.
# A formula is interpolated to within this part of a step, at this proportion of its points.
INTERPOLATION_ERROR, MIN_INTERPOLATED, MAX_POINTS = 0.002, 0.6, 100
MIN_ROUNDED_LEVELS = 8  # A line can be laid through fewer steps by chance.
TAIL, THIN_TAIL = 0.2, 0.12  # An even spread has a fifth of its values in a fifth of its range.
MAX_LEVELS, MIN_ROWS_PER_LEVEL = 20, 5  # More values, or rarer ones, are no categories.
MAX_MISPLACED = 0.01  # The proportion of rows that rounding or slips may put in the wrong band.
MAX_DENSITY_DIP = 2  # Values this many times sparser at a cut than beside it are two populations.
MAX_COPY_NOISE, MAX_Z = 0.1, 4  # A copy's noise has little of the variance, and no clear bias.
MIN_Z_LEAD = 4  # In squared z scores, about the 5% point of chi-squared on one degree of freedom.
CONSTANT, SELDOM = 0.995, 0.05  # How often one value occurs in a class that it marks, and outside.
MIN_SD_RATIO, MIN_MEAN_RATIO = 3, 4  # A class is near 0 if the others are this many times larger.
# A value is too rare to mark a kind of case under the first proportion of the rows, or under the
# second if the other values are the classes one for one.
STRAY_VALUE, UNDECIDED_VALUE = 0.02, 0.06
# A mixed value holds this proportion and number of all exceptions, in this proportion of its rows.
MAX_EXCEPTIONS, MIN_EXCEPTIONS, MIN_MIXED = 0.75, 5, 0.15


def is_formula(source: Array, result: Array) -> bool:
    """Whether `result` is a smooth function of `source`, without noise, in most rows."""
    x, first, level = np.unique(source, return_index=True, return_inverse=True)
    y = result[first]
    if len(x) < MIN_SAMPLE or np.isclose(result, y[level], ROUNDING, 0).mean() < MIN_CONSISTENT:
        return False
    if correlation(x / np.abs(x).max(), y / np.abs(y).max()) ** 2 > EXACT_LINE:
        return True
    # Each point from the cubic through two neighbours on either side. With the points thinned
    # out, rounding is small beside the steps between them.
    x, y = (values[:: len(x) // MAX_POINTS + 1] for values in (x, y))
    at, sides = np.arange(2, len(x) - 2), (-2, -1, 1, 2)
    guess = sum(
        y[at + i]
        * np.prod([(x[at] - x[at + j]) / (x[at + i] - x[at + j]) for j in sides if j != i], 0)
        for i in sides
    )
    errors = np.abs(guess - y[at]) / np.abs(y[at + 1] - y[at - 1])
    return bool(np.mean(errors < INTERPOLATION_ERROR) > MIN_INTERPOLATED)


def has_no_exception(source: Array, result: Array) -> bool:
    """Whether each value of `source` has one result, and none juts out from its neighbours."""
    _, first, level = np.unique(source, return_index=True, return_inverse=True)
    y = result[first]
    if not np.allclose(result, y[level], rtol=ROUNDING, atol=0):
        return False
    directions = np.sign(np.diff(y)[~np.isclose(y[1:], y[:-1], rtol=ROUNDING, atol=0)])
    runs = np.diff(np.flatnonzero(np.diff(directions, prepend=0, append=0)))
    return bool((runs > 1).all())


def is_rounded_formula(source: Array, result: Array) -> bool:
    """Whether `result` is a line in `source`, its logarithm or a simple power, rounded to steps."""
    levels = np.unique(result)
    if len(levels) < MIN_ROUNDED_LEVELS or not keeps_order(source, result):
        return False
    steps = (result - levels[0]) / np.diff(levels).min()
    x = source / np.abs(source).max()
    scales = (x, np.log(x), np.log1p(source), np.sqrt(x), x**2, 1 / x)
    return any(_narrowest_strip(s, steps) < ONE_STEP for s in scales if np.isfinite(s).all())


def _narrowest_strip(x: Array, y: Array) -> float:
    """The height of the narrowest straight strip that holds all points, if that is about 1."""
    x = (x - x.min()) / np.ptp(x)
    rest = y - (y[x.argmax()] - y[x.argmin()]) * x
    best = optimize.minimize_scalar(lambda tilt: np.ptp(rest - tilt * x), bounds=(-2, 2))
    return float(best.fun)


def has_thin_tails(values: Array) -> bool:
    """As a sample has, on a scale that undoes its skew. A total passes through its range evenly."""
    logs = np.log(values) if values.min() > 0 else np.arcsinh(values)
    for scale in (values, np.sqrt(values - values.min()), np.cbrt(values), logs):
        place = (scale - scale.min()) / np.ptp(scale)
        if max(np.mean(place < TAIL), np.mean(place > 1 - TAIL)) < THIN_TAIL:
            return True
    return False


def is_recoding(first: Array, second: Array) -> bool:
    """Whether two columns of a few values, each seen many times, pair them off exactly."""
    count = len(np.unique(first))
    if not 2 <= count <= min(MAX_LEVELS, len(first) / MIN_ROWS_PER_LEVEL):
        return False
    return count == len(np.unique(second)) == len(np.unique(np.c_[first, second], axis=0))


def keeps_order(first: Array, second: Array) -> bool:
    """Whether no two rows are in one order by one column and in the opposite by the other."""
    return any(
        (np.diff(signed[np.lexsort((signed, first))]) >= 0).all() for signed in (second, -second)
    )


def in_order_of(values: Array, labels: Array) -> Array:
    """The labels, numbered from the one with the lowest values to the one with the highest."""
    _, level, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.asarray(np.argsort(np.argsort(np.bincount(level, ranks(values)) / sizes))[level])


def never_overlap(labels: Array, values: Array) -> bool:
    """Whether each label has a range of the values to itself."""
    order = np.lexsort((values, bands := in_order_of(values, labels)))
    return bool((np.diff(values[order])[np.diff(bands[order]) > 0] > 0).all())


def are_bands(labels: Array, values: Array, *, misplaced: float = MAX_MISPLACED) -> bool:
    """Whether each label is a range of the values, cut where they are as dense as nearby.

    Two populations that lie apart also fill two ranges, but thin out towards the border.
    """
    sizes = np.bincount(level := in_order_of(values, labels))
    if len(sizes) < 2 or len(values) < MIN_ROWS_PER_LEVEL * len(sizes):
        return False
    order = np.argsort(values, kind="stable")
    if np.mean(level[order] != np.sort(level)) > misplaced:
        return False
    # Ties are spread over the step that they were rounded to.
    distinct, starts, ties = np.unique(values[order], return_index=True, return_counts=True)
    if len(distinct) < 2 * len(sizes):
        return False
    if len(sizes) == 2 and sizes[0] == ties[0] >= MIN_SAMPLE:
        # A flag for the least value, which is usually 0.
        return True
    within = (np.arange(len(values)) - np.repeat(starts, ties)) / np.repeat(ties, ties)
    spread = values[order] + within * np.diff(distinct).min()
    cuts = np.cumsum(sizes)[:-1]
    reach = max(MIN_SAMPLE, len(values) // 50)
    edges = np.clip(cuts + reach * np.array([[-3], [-1], [1], [3]]), 0, len(values) - 1)
    below, across, above = np.diff(spread[edges], axis=0) / np.diff(edges, axis=0)
    # A cut near an end has rows to compare with on one side only.
    beside = np.sqrt(np.where(below > 0, below, above) * np.where(above > 0, above, below))
    return bool(np.median(across / beside) < MAX_DENSITY_DIP)


def has_white_noise(truth: Array, values: Array) -> bool:
    """Whether what the target leaves unexplained changes freely from one row to the next."""
    # Rows that repeat a pair, as those of one patient may, count once.
    firsts = np.sort(np.unique(np.c_[truth, values], axis=0, return_index=True)[1])
    x, y = ranks(values[firsts]), ranks(truth[firsts])
    noise = x - np.sign(correlation(x, y)) * y
    return measures.autocorrelation(noise, categorical=False) < measures.chance_level(len(noise))


def _noise_z_scores(truth: Array, values: Array) -> list[float]:
    """Of the difference: for its mean, and its covariances with the target and with the values."""
    products = ((values - truth) * x for x in (1.0, truth - truth.mean(), values - values.mean()))
    return [float(abs(np.sum(product)) / np.sqrt(np.sum(product**2))) for product in products]


def is_close(truth: Array, values: Array) -> bool:
    return bool(np.mean((values - truth) ** 2) < MAX_COPY_NOISE * truth.var())


def is_noisy_copy(truth: Array, values: Array) -> bool:
    """Whether the values are the target plus noise that has a mean of 0 at any target."""
    return is_close(truth, values) and max(_noise_z_scores(truth, values)[:2]) < MAX_Z


def is_noisy_source(truth: Array, values: Array) -> bool:
    """If the target is the values plus noise, that noise goes with the target and not with them."""
    _, of_truth, of_values = _noise_z_scores(truth, values)
    return is_close(truth, values) and of_values < MAX_Z and of_truth**2 - of_values**2 > MIN_Z_LEAD


def class_runs(values: Array, truth: Array) -> Array:
    """The lengths of the runs of one class, along the sorted values."""
    along = truth[np.argsort(values, kind="stable")]
    return np.diff(np.flatnonzero(np.diff(along, prepend=-1, append=-1)))


def has_constant_class(values: Array, truth: Array) -> bool:
    """As with an amount refunded, which is 0 whenever there was no refund."""
    for label in np.flatnonzero(np.bincount(truth) >= MIN_SAMPLE):
        own, rest = values[truth == label], values[truth != label]
        if np.mean(own == np.median(own)) >= CONSTANT and np.mean(rest == np.median(own)) < SELDOM:
            return True
    return False


def has_near_zero_class(values: Array, truth: Array) -> bool:
    """As with days past due, which stay near 0 for one class and range widely for the others."""
    classes = [values[truth == code] for code in np.flatnonzero(np.bincount(truth) >= MIN_SAMPLE)]
    if len(classes) < 2:
        return False
    low, *others = sorted(classes, key=lambda own: abs(own.mean()))
    rest = np.concatenate(others)
    narrow = MIN_SD_RATIO * low.std() < rest.std()
    return bool(narrow and MIN_MEAN_RATIO * abs(low.mean()) < abs(rest.mean()))


@dataclass(frozen=True)
class ClassMeans:
    """Where the classes' means lie on one column."""

    # The smallest and the largest step between them, in SDs within a class.
    separation: float
    widest: float
    # Whether the steps are equal, and so is the spread around each mean.
    regular: bool
    from_zero: bool
    around_zero: bool


def class_means(values: Array, truth: Array) -> ClassMeans:
    _, level, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return ClassMeans(0.0, 0.0, regular=False, from_zero=False, around_zero=False)
    means = np.bincount(level, values) / sizes
    spreads = np.sqrt(np.bincount(level, (values - means[level]) ** 2) / sizes)
    steps, spread = np.diff(np.sort(means)), np.sqrt(spreads**2 @ sizes / len(values))
    error_bound = SIGMAS * spread / sizes.min() ** 0.5
    alike = (np.abs(spreads / spread - 1) < SIGMAS / np.sqrt(sizes)).all()
    regular = bool(alike and np.abs(steps - steps.mean()).max() < error_bound)
    from_zero, around_zero = np.abs(means).min() < error_bound, abs(means.mean()) < error_bound
    return ClassMeans(steps.min() / spread, steps.max() / spread, regular, from_zero, around_zero)


def has_mixed_value(values: Array, truth: Array) -> bool:
    """Whether one value holds most of the exceptions. Slips in copying would fall anywhere."""
    level = np.unique(values, return_inverse=True)[1]
    wrong = np.bincount(level, measures.majority_class(values, truth) != truth)
    worst = int(wrong.argmax())
    most = wrong[worst] >= min(wrong.sum(), max(MIN_EXCEPTIONS, MAX_EXCEPTIONS * wrong.sum()))
    mixed = level == worst
    otherwise_copy = is_recoding(values[~mixed], truth[~mixed])
    common = mixed.mean() >= (UNDECIDED_VALUE if otherwise_copy else STRAY_VALUE)
    return bool(most and common and wrong[worst] >= MIN_MIXED * mixed.sum())


def is_nested_in_runs(values: Array, truth: Array) -> bool:
    """Whether a class's rows come value by value, as the sites or plots of a study do."""
    changes = chance = 0.0
    for label in np.unique(truth):
        own = values[truth == label]
        sizes = np.unique(own, return_counts=True)[1]
        changes += np.count_nonzero(own[1:] != own[:-1])
        chance += len(own) - sizes @ sizes / len(own)
    # One rare value that stands together, as the open cases at the end of a file do, is no design.
    enough = chance >= max(MIN_SAMPLE, 2 * UNDECIDED_VALUE * len(values))
    return bool(enough and changes < chance / 2)
