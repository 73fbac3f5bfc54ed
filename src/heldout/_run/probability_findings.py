"""The checks of predicted probabilities, as `evaluate` and `score` apply them to a run."""

from collections.abc import Iterator
from functools import partial

from heldout._checks.finding import Finding
from heldout._checks.miscalibrated import Probabilities
from heldout._checks.registry import check_probabilities
from heldout._data.origin import Origin
from heldout._run.analyses.calibration_statistics import statistic
from heldout._run.analyses.curves import OneVsRest
from heldout._run.estimates import RunEstimates
from heldout._run.record import Record
from heldout.stats import Estimate


def probability_findings(
    estimates: RunEstimates, origin: Origin, *, calibrated: bool = False
) -> Iterator[Finding]:
    """Of the delivered model, or of every model whose predictions were made elsewhere."""
    record = estimates.record
    if record.delivered is None or record.classes is None:
        return
    for model in [record.delivered] if record.fitted_here else record.own_models:
        own = OneVsRest.of(estimates, model)
        if not own.sample.outputs.probabilistic:
            continue
        if not record.fitted_here and ((own.sample.score == 0) | (own.sample.score == 1)).all():
            continue  # These are labels, given as scores.
        fitted = record.fitted_here and not record.is_trained(model)
        error, ratio = partial(statistic, own, "error"), partial(_ratio, own)
        yield from check_probabilities(
            Probabilities(
                model,
                own.sample,
                error,
                ratio,
                _relies(record),
                origin,
                fitted,
                calibrated & fitted,
            )
        )


def _ratio(own: OneVsRest, code: int, among: int) -> Estimate:
    level = 1 - (1 - own.estimates.record.level) / among
    return statistic(own, "observed_over_expected", code, level)


def _relies(record: Record) -> bool:
    """A learned threshold makes up for any miscalibration. Least expected cost does not."""
    rule = record.rule
    by_expected_cost = rule is not None and (rule.by_row or record.task == "multiclass")
    return by_expected_cost or record.measure.needs == "probabilities"
