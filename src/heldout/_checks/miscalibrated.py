"""miscalibrated: probabilities that are clearly far from the proportions observed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from heldout._checks.finding import Finding
from heldout._data.origin import Origin
from heldout._util.text import shorten
from heldout.metrics._calibration import Forecasts
from heldout.metrics._sample import Sample
from heldout.stats import Estimate
from heldout.stats._results import format_value

CODE = "miscalibrated"
# A whole interval must lie beyond the first of each pair, and beyond the second for a warning.
# Of the mean gap; and of observed over expected or its inverse, which shows a rare class's.
GAPS, RATIOS = (0.05, 0.1), (1.5, 2.0)
# Intervals take a pass over the rows each, so only so many of the worst classes get one.
_MAX_CLASSES = 3
# So many rows show the mean gap to within this much, and save most large runs a sort.
_ROWS_SCREENED, _SCREENING_ERROR = 50_000, 0.01


@dataclass(frozen=True, eq=False)
class Probabilities:
    """One model's held-out probabilities. Their intervals are computed only if they are needed."""

    model: str
    sample: Sample
    error: Callable[[], Estimate]
    # Of one class, with a correction for having picked it among so many.
    observed_over_expected: Callable[[int, int], Estimate]
    # Whether the metric or the predicted labels take the probabilities at their word.
    relied_on: bool
    origin: Origin
    # Whether `calibrate` could mend the model, and whether it has tried.
    fitted_here: bool
    calibrated: bool = False


@dataclass(frozen=True)
class _Fault:
    """What is off, in words and in numbers, and whether grossly."""

    text: str
    evidence: dict[str, object]
    gross: bool


def check(given: Probabilities) -> Iterator[Finding]:
    faults = [fault for fault in (_of_a_class(given), _of_the_bins(given)) if fault]
    if not faults:
        return
    cure = None
    if given.calibrated:
        advice = "That is after calibration: try the other method, or look for drift."
    elif given.fitted_here:
        cure = given.origin.option("--calibrate sigmoid", 'calibrate="sigmoid"')
        advice = f"If you need them as probabilities, use {cure}."
    else:
        advice = "If you need them as probabilities, calibrate them on other rows."
    yield Finding(
        CODE,
        "warning" if given.relied_on or any(fault.gross for fault in faults) else "note",
        f"The probabilities of {shorten(given.model, 40)} are off: {faults[0].text}. {advice}",
        evidence={"model": given.model} | {k: v for f in faults for k, v in f.evidence.items()},
        cure=cure,
    )


def _of_the_bins(given: Probabilities) -> _Fault | None:
    some, size = given.sample, len(given.sample)
    if size > _ROWS_SCREENED:
        some = some.take(
            np.random.default_rng(0).choice(size, _ROWS_SCREENED, p=some.weight / some.total)
        )
        some = replace(some, weights=None)
    if Forecasts(some).error.value <= GAPS[0] - _SCREENING_ERROR * (size > _ROWS_SCREENED):
        return None
    if (error := given.error()).low is None or error.low <= GAPS[0]:
        return None
    text = f"on average they miss the observed proportions by {format_value(error)}"
    return _Fault(text, {"ece": error.value}, error.low > GAPS[1])


def _of_a_class(given: Probabilities) -> _Fault | None:
    sample, classes = given.sample, given.sample.classes
    assert classes is not None
    observed, expected = sample.class_sizes / sample.total, sample.weight @ sample.probability
    expected = expected / sample.total
    if classes.positive is not None:
        expected = np.where(np.arange(2) == classes.positive, expected, 1 - expected)
    # A class that is absent altogether has a finding of its own.
    ratio = np.where((observed > 0) & (expected > 0), observed / expected, 1)
    (off,) = np.nonzero(np.maximum(ratio, 1 / ratio) > RATIOS[0])
    evidence = (observed - expected)[off] ** 2 / (observed + expected)[off]
    for code in off[np.argsort(-evidence)][:_MAX_CLASSES].tolist():
        found = given.observed_over_expected(code, 1 if len(classes) == 2 else len(classes))
        if found.low is None or not found.high:
            continue
        if (factor := max(found.low, 1 / found.high)) > RATIOS[0]:
            name, mean, share = classes.names[code], float(expected[code]), float(observed[code])
            return _Fault(
                f"for {shorten(name, 40)!r} they average {mean:.2g}, but its proportion is "
                f"{share:.2g}",
                {"class": name, "predicted": mean, "observed": share},
                factor > RATIOS[1],
            )
    return None
