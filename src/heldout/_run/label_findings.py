"""The checks of predicted labels, as `evaluate` and `score` apply them to a run."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from heldout._checks.finding import Finding
from heldout._checks.rarely_predicted_class import Predictions
from heldout._checks.registry import check_labels
from heldout._data.origin import Origin
from heldout._run.estimates import RunEstimates
from heldout._run.record import DELIVERED
from heldout._run.views.error_rates import dropped_class, predicts_one_class
from heldout.metrics._decision import Decision


def label_findings(
    estimates: RunEstimates, origin: Origin, from_catalogue: Collection[str] = ()
) -> Iterator[Finding]:
    """Of the delivered model, or of every model whose predictions were made elsewhere."""
    record = estimates.record
    if record.delivered is None or record.design.rows.classes is None:
        return
    judged = {name: name for name in record.own_models}
    if record.study == "evaluate":
        judged = {record.delivered: DELIVERED}
    for model, name in judged.items():
        sample, row, held_out = estimates.sample(name), record.design.row, True
        if (fit := record.results[model].final) and predicts_one_class(fit.tuning.threshold):
            # Whatever the folds' thresholds did, the one that will be used predicts one class.
            constant = Decision(fit.tuning.threshold).apply(sample.outputs, sample.classes)
            sample = replace(sample, outputs=constant)
        elif record.in_sample_design and (dropped := dropped_class(estimates, name)):
            sample, row, held_out = dropped[1], record.in_sample_design.row, False
        named = model in from_catalogue
        yield from check_labels(
            Predictions(model, sample, row, record.costs, record.rule, origin, named, held_out)
        )
