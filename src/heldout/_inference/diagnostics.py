"""The finding `unreliable-interval`: where a confidence interval may be too narrow, and why."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from heldout._checks.finding import Finding
from heldout._inference import intervals
from heldout._inference.design import Design
from heldout._inference.means import NORMAL_DISPERSION, target_skewness
from heldout._inference.point_estimate import ExtraPredictions, PointEstimate
from heldout._util.text import count_of, join_words
from heldout._util.types import Json
from heldout.metrics._forecasting import WAPE, quantile_of
from heldout.metrics._losses import MSE
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import Estimate
from heldout.stats._proportions import critical_value

UNRELIABLE_INTERVAL = "unreliable-interval"
# With fewer independent rows, or groups or blocks of time, a variance is too uncertain.
MIN_ROWS, MIN_UNITS = 20, 5
# An effective count is a quotient, which may fall this short of a whole number.
_ROUNDING = 1e-9
# Units that count as less than this proportion of their number are worth calling uneven.
_UNEVEN = 0.8
# Tails are heavy where losses vary this much, and so few rows make up the variance.
_HEAVY_DISPERSION, _MAX_DOMINANT_ROWS = 3 * NORMAL_DISPERSION, 10
# So many independent periods pass either limit about once in fifty times.
_PERIODS, _MAX_AUTOCORRELATION, _MAX_TREND = 24, 0.37, 0.42
# A regression's bias must be significant at this level, and be this part of the squared error.
_BIAS_LEVEL, _MIN_BIAS = 0.98, 0.2
# A target is almost free of noise where the model leaves this part of the error of chance.
_LITTLE_ERROR = 0.1
# Normal errors are noise, which more rows do not remove. Beyond this they are not normal.
_NOT_NORMAL = 1.3 * NORMAL_DISPERSION
# A gain from more rows below this part of the half-width is not worth a warning.
_SMALL_GAIN = 0.45
_TOO_NARROW = ("fold-t", "wald")


@dataclass(frozen=True)
class _Diagnosis:
    """One reason why an interval may be too narrow."""

    cause: str
    # What follows "The interval may be too narrow: ".
    why: str
    evidence: Json
    cure: str | None = None


def _method(point: PointEstimate, found: Estimate) -> _Diagnosis | None:
    if found.low == found.high:
        why = f"the method {found.method} gives it no width when no row differs. Use the default."
        return _Diagnosis("no-width", why, {"method": found.method})
    if found.method not in _TOO_NARROW or len(point.design.splits) == 1:
        return None
    why = (
        f"the method {found.method} treats folds as independent, though their training rows "
        "overlap, and misses the true value more often than its level says. Use the default."
    )
    return _Diagnosis("method", why, {"method": found.method})


def _few_units(point: PointEstimate, found: Estimate) -> _Diagnosis | None:
    design = point.design
    units = design.effective_units
    if units + _ROUNDING >= (MIN_UNITS if design.clustered else MIN_ROWS):
        return None
    count = count_of(design.units, design.unit_name)
    uneven = f", so uneven that they count as {units:.1f}" if units < _UNEVEN * design.units else ""
    why = f"it rests on {count}{uneven}. Only more {design.unit_name}s can fix that."
    return _Diagnosis("few-units", why, {"units": design.units, "effective_units": units})


def _rare_class(point: PointEstimate, found: Estimate) -> _Diagnosis | None:
    design, classes = point.design, point.sample.classes
    # Wilson's interval allows for what a few rows can hide; a variance from those rows cannot.
    if classes is None or point.measure.family in ("share", "f1", "cost"):
        return None
    truth = point.sample.truth
    units, code = min(
        (int(np.count_nonzero(np.bincount(design.unit[truth == code]))), code)
        for code in np.flatnonzero(np.bincount(truth))
    )
    if units >= min(MIN_UNITS, design.units):
        return None
    name, count = classes.names[code], count_of(units, design.unit_name)
    why = f"the class {name!r} is tested in only {count}. Add rows of that class."
    return _Diagnosis("rare-class", why, {"class": name, "units": units})


def _dispersion(point: PointEstimate) -> float:
    """Of a regression's losses: their variance over their squared mean."""
    sample, loss = point.sample, point.measure.loss
    power = 1 if point.measure is WAPE else 2
    losses = np.abs(sample.truth - sample.prediction) ** power if loss is None else loss(sample)
    mean = sample.mean(np.abs(losses))
    return sample.mean(((losses - sample.mean(losses)) / mean) ** 2) if mean else 0.0


def _heavy_tails(point: PointEstimate, found: Estimate) -> _Diagnosis | None:
    if point.sample.classes is not None or point.measure.influence is None:
        return None
    dispersion, units = _dispersion(point), point.design.informative_units(point.influence)
    evidence = {"dispersion": dispersion, "informative_units": units}
    # These grow no faster than the errors, so MAE would be no steadier.
    name = point.measure.name
    cure = None if name in ("mae", WAPE.name) or quantile_of(name) else "--metric mae"
    instead = f"{'the metric mae, or ' if cure else ''}a transformed target."
    if dispersion >= _HEAVY_DISPERSION and units <= _MAX_DOMINANT_ROWS:
        why = (
            "a few very large errors dominate it, and new data may hold larger ones still. Check "
            f"those rows, and consider {instead}"
        )
        return _Diagnosis("heavy-tails", why, evidence, cure)
    if (skewness := target_skewness(point)) is None:
        return None
    why = f"{_skew_text(skewness)} Consider {instead}"
    return _Diagnosis("heavy-tails", why, evidence | {"target_skewness": skewness}, cure)


def _skew_text(skewness: float) -> str:
    return (
        f"the target is skewed (skewness {skewness:.1f}), so squared errors depend on rare extreme "
        "rows, and new data may hold larger ones than this data."
    )


def _skew_note(points: Mapping[str, PointEstimate]) -> list[Finding]:
    """Every regression reports RMSE and R², whatever its own metric is."""
    found = {
        name: skewness
        for name, point in points.items()
        if (skewness := target_skewness(replace(point, measure=MSE)))
    }
    if not found:
        return []
    skewness = next(iter(found.values()))
    message = f"The mse, rmse and r2 intervals may be too narrow: {_skew_text(skewness)}"
    evidence = {"cause": "heavy-tails", "models": list(found), "target_skewness": skewness}
    return [Finding(UNRELIABLE_INTERVAL, "note", message, evidence=evidence)]


def _lags_behind(point: PointEstimate) -> bool:
    """Whether a regression errs to one side, period after period, by enough to matter."""
    sample, design = point.sample, point.design
    if sample.classes is not None:
        return False
    errors = sample.truth - sample.prediction
    bias = sample.mean(errors)
    z = critical_value(_BIAS_LEVEL, design.degrees_of_freedom)
    noise = z**2 * design.variance(errors - bias)
    return bias**2 > max(noise, _MIN_BIAS * sample.mean(errors**2))


def _drift(point: PointEstimate, found: Estimate) -> _Diagnosis | None:
    """Blocks of time count as independent, so even shorter periods should be nearly so."""
    design, time = point.design, point.design.rows.time
    if time is None or point.measure.influence is None:
        return None
    period = design.time_blocks(_PERIODS)
    weights = np.bincount(period, design.weight)
    sums = np.bincount(period, design.weight * point.influence)
    means = sums[weights > 0] / weights[weights > 0]
    means -= means.mean()
    if len(means) < _PERIODS / 2 or not means.any():
        return None
    autocorrelation = float(means[1:] @ means[:-1] / (means @ means))
    trend = -point.measure.sign * float(np.corrcoef(means, np.arange(len(means)))[0, 1])
    if autocorrelation < _MAX_AUTOCORRELATION and trend < _MAX_TREND and not _lags_behind(point):
        return None
    why = (
        "the model's errors drift or come in long spells, so the future may be unlike the periods "
        "tested. Look at the folds in order, and weigh the latest most."
    )
    return _Diagnosis("drift", why, {"neighbour_correlation": autocorrelation, "trend": trend})


def _almost_noise_free(sample: Sample, part_left: float) -> bool:
    if sample.classes is not None:
        return part_left < _LITTLE_ERROR
    squares = (sample.truth - sample.prediction) ** 2
    mean = sample.mean(squares)
    if not 0 < mean < _LITTLE_ERROR * sample.mean((sample.truth - sample.mean(sample.truth)) ** 2):
        return False
    return sample.mean((squares / mean - 1) ** 2) > _NOT_NORMAL


def _steep_curve(point: PointEstimate, found: Estimate) -> _Diagnosis | None:
    """Without smaller fits, the slope is guessed from how far the model has come from no skill."""
    design, measure = point.design, point.measure
    if design.fixed or design.pooled or (point.extra is not None and point.extra.smaller):
        return None
    left, start = (intervals.shortfall(point, v) for v in (point.value, point.chance_value))
    if not left or not start or not _almost_noise_free(point.sample, left / start):
        return None
    slope = math.log(start / left) / math.log(max(design.final_size, 2))
    # Against the interval for the folds' models, since the allowance for refitting is a guess here.
    interval = intervals.default(point)
    good_end = interval.high if measure.higher_is_better else interval.low
    gain = left * (1 - math.exp(-slope * intervals.log_size_ratio(design)))
    if gain < _SMALL_GAIN * abs(good_end - point.value):
        return None
    why = (
        "the target is almost free of noise, so the delivered model, which learns from more rows "
        "than the folds' models, may be better than it says. The default plan measures that gap; "
        "more folds shrink it."
    )
    return _Diagnosis("steep-curve", why, {"guessed_slope": slope})


_CHECKS = (_method, _few_units, _rare_class, _heavy_tails, _drift)


def unreliable_intervals(
    measure: Measure,
    samples: Mapping[str, Sample],
    design: Design,
    estimates: Mapping[str, Estimate],
    extras: Mapping[str, ExtraPredictions | None] | None = None,
    *,
    refitted: bool = True,
    designs: Mapping[str, Design] | None = None,
) -> list[Finding]:
    """One finding for each cause, however many of the named models it holds for.

    `refitted` says that the intervals are a run's: meant for models refitted on all the rows, and
    reported in every metric. `designs` are the models' own, where their seeds may differ.
    """
    diagnoses: dict[str, dict[str, _Diagnosis]] = {}
    points = {}
    for name, found in estimates.items():
        if found.value is None or found.low is None:
            continue
        extra, own = (extras or {}).get(name), (designs or {}).get(name, design)
        point = points[name] = PointEstimate(
            measure, samples[name], own, found.value, found.level, extra
        )
        for check in (*_CHECKS, _steep_curve) if refitted else _CHECKS:
            with suppress(Undefined):
                if (diagnosis := check(point, found)) is not None:
                    diagnoses.setdefault(diagnosis.cause, {})[name] = diagnosis
    findings = [_finding(measure, by_model, len(estimates)) for by_model in diagnoses.values()]
    if refitted and design.rows.task == "regression" and "heavy-tails" not in diagnoses:
        findings += _skew_note(points)
    return findings


def _finding(measure: Measure, by_model: Mapping[str, _Diagnosis], models: int) -> Finding:
    names, diagnosis = list(by_model), next(iter(by_model.values()))
    whose = f" of {join_words(names)}" if len(names) < models else ""
    message = f"The {measure.name} interval{whose} may be too narrow: {diagnosis.why}"
    evidence = {"cause": diagnosis.cause, "models": names, **diagnosis.evidence}
    return Finding(UNRELIABLE_INTERVAL, "warning", message, evidence=evidence, cure=diagnosis.cure)
