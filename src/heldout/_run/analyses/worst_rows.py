"""The rows that a model got most wrong."""

import numpy as np
import pandas as pd

from heldout._data.outputs import Outputs
from heldout._run.estimates import RunEstimates
from heldout._run.tables import output_columns
from heldout._util.arguments import whole_number
from heldout._util.types import Array
from heldout.metrics._costs import CostTable
from heldout.metrics._losses import probability_of_truth
from heldout.metrics._ranking import placements
from heldout.metrics._sample import Sample, Undefined


def worst_rows_of(estimates: RunEstimates, name: str, count: int) -> pd.DataFrame:
    count = whole_number(count, "the number of rows", least=1)
    design, sample = estimates.record.design, estimates.sample(name)
    rows, errors = design.rows, _errors(sample, estimates.record.costs)
    by_row = np.bincount(design.row, np.where(sample.weight > 0, errors * design.once, 0))
    means, least = by_row[design.row], np.sort(by_row)[-count:][0]
    worst = np.flatnonzero((means >= least) & (means > 0))
    # Of a repeated row's predictions, the worst is shown.
    worst = worst[np.lexsort((-errors[worst], design.row[worst], -means[worst]))]
    shown = worst[np.diff(design.row[worst], prepend=-1) != 0][:count]
    row = design.row[shown]
    return pd.DataFrame(
        {
            "row": rows.position[row],
            "truth": rows.decode(rows.truth[row]),
            "error": means[shown],
            **output_columns(sample.outputs.take(shown), rows.classes),
        }
    )


def _errors(sample: Sample, costs: CostTable | None) -> Array:
    if sample.classes is None:
        return np.asarray(np.abs(sample.truth - sample.prediction))
    if sample.outputs.score is None:
        if costs is None:
            return np.asarray(sample.truth != sample.prediction, dtype=np.float64)
        return np.asarray((costs.matrix - costs.matrix.diagonal()[:, None]).ravel()[sample.cell])
    if sample.outputs.probabilistic:
        return 1 - probability_of_truth(sample)
    if sample.score.ndim == 2:
        return np.asarray(sample.score.max(axis=1) - sample.score[range(len(sample)), sample.truth])
    try:
        return 1 - placements(sample.truth == sample.positive, sample.score, sample.weights)
    except Undefined:
        labels = sample.truth if sample.outputs.prediction is None else sample.prediction
        return _errors(Sample(sample.truth, Outputs(labels), sample.classes), costs)
