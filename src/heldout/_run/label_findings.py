"""The checks of predicted labels, as `evaluate` and `score` apply them to a run."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from heldout._checks.finding import Finding
from heldout._checks.rarely_predicted_class import Predictions
from heldout._checks.registry import check_labels
from heldout._data.origin import Origin
from heldout._run.estimates import RunEstimates
from heldout._run.record import DELIVERED
from heldout._run.thresholds import predicts_one_class
from heldout._util.types import Array
from heldout.metrics._decision import Decision
from heldout.metrics._sample import Sample

# Unless costs call for it, a model with a lower recall in some class is not recommended.
MIN_RECALL = 0.1


def label_findings(
    estimates: RunEstimates, origin: Origin, from_catalogue: Collection[str] = ()
) -> Iterator[Finding]:
    """Of the delivered model, or of every model whose predictions were made elsewhere."""
    record = estimates.record
    if record.delivered is None or record.classes is None:
        return
    for model in [record.delivered] if record.fitted_here else record.own_models:
        name = DELIVERED if record.fitted_here else model
        sample, row, held_out = estimates.sample(name), record.design_of(name).row, True
        if predicts_one_class(threshold := record.threshold(model)):
            # Whatever the folds' thresholds did, the one that will be used predicts one class.
            constant = Decision(threshold).apply(sample.outputs, sample.classes)
            sample = replace(sample, outputs=constant)
        elif record.in_sample_design and (dropped := dropped_class(estimates, name)):
            sample, row, held_out = dropped[1], record.in_sample_design.row, False
        named = model in from_catalogue
        trained = record.is_trained(model)
        rule = None if trained else record.rule
        yield from check_labels(
            Predictions(model, sample, row, record.costs, rule, origin, named, held_out, trained)
        )


def dropped_class(estimates: RunEstimates, name: str) -> tuple[int, Sample] | None:
    """A class that the folds' models found, but the delivered one misses in its own training rows.

    It comes with the predictions of those rows, which are optimistically biased.
    """
    final, design = estimates.record.final, estimates.record.in_sample_design
    if final is None or design is None or final.in_sample_outputs is None:
        return None
    if name not in (DELIVERED, estimates.record.delivered) or design.rows.classes is None:
        return None
    own = design.sample(final.in_sample_outputs)
    recalls, held_out = class_recalls(own), class_recalls(estimates.sample(name))
    (dropped,) = np.nonzero((recalls < MIN_RECALL) & (2 * recalls < held_out) & (held_out < np.inf))
    return (int(dropped[np.argmax(held_out[dropped])]), own) if len(dropped) else None


def class_recalls(sample: Sample) -> Array:
    """Infinite for a class that is absent."""
    right, actual, _ = sample.margins
    return np.asarray(np.divide(right, actual, out=np.full(len(actual), np.inf), where=actual > 0))
