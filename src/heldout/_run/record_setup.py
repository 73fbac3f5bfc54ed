"""What a record tells the methods paragraph."""

from dataclasses import replace

import numpy as np

from heldout._inference.estimating import DEFAULT
from heldout._results.setup import DataSummary, ModelSummary, Setup
from heldout._run.record import BASELINE, Record


def setup_from_record(record: Record, *, without_target: int = 0) -> Setup:
    """All that a record alone tells: enough for `score`, and for a run stored without methods."""
    design, size = record.design, record.row_count
    data, test = DataSummary(design.rows, without_target), None
    if size < len(design.rows):
        # Where only one of the two sets had groups, the other's are stand-ins.
        rows = replace(design.rows, groups=None)
        data, test = (DataSummary(rows.take(p)) for p in np.split(np.arange(len(rows)), [size]))
    models = {
        name: ModelSummary(
            result.description if record.fitted_here else None,
            gives_scores=result.outputs is None or result.outputs.score is not None,
            candidates=len(result.candidates),
            tuning_metric=result.tuning_metric,
            tuning_plan=result.tuning_plan,
        )
        for name, result in record.results.items()
        if name != BASELINE
    }
    rule = None if record.rule is None else str(record.rule)
    return Setup(design, record.plan, record.measure, record.costs, rule, data, test, models)


def refit_evidence(record: Record) -> list[str]:
    """What the default intervals of the run's metric knew of the models fitted on all rows."""
    if record.interval != DEFAULT or record.has_test_set:
        return []
    results = [record.results[name] for name in record.own_models]
    thresholded = record.measure.needs == "prediction" and record.threshold_adds_variance(
        record.measure
    )
    found = {
        "the held-out scores at the final threshold": thresholded
        and not record.first_release
        and any(one.final and one.final.tuning.threshold is not None for one in results),
        "the models' predictions of their own training rows": any(
            result.in_sample_outputs for result in results
        ),
    }
    return [evidence for evidence, known in found.items() if known]
