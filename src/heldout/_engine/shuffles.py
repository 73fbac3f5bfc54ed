"""A fitted model's outputs for its test rows, with one feature after another shuffled."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from heldout._data.dataset import Dataset
from heldout._data.donated import Donation, count_columns, value_codes, with_donations
from heldout._data.features import take_rows
from heldout._data.outputs import Outputs, join_outputs
from heldout._engine.fitting import RESTART, start_clock
from heldout._engine.isolation import isolated
from heldout._engine.job import Job, Shuffles
from heldout._models.predicting import predict_outputs
from heldout._util.types import Array, Estimator

# One call of `predict` costs as much as thousands of rows, and a batch must stay small in memory.
_BATCH_ROWS, _BATCH_CELLS = 8_192, 1_000_000
_CHECKED_ROWS = 50
# Single-precision sums differ by about this much with the size of the batch.
_SAME = 1e-5


def shuffled_outputs(job: Job, wanted: Shuffles, model: Estimator, data: Dataset) -> Outputs:
    """The rows as they are, and then for each feature once for each shuffle."""
    used, places = np.unique(np.vstack([wanted.rows, wanted.donors]), return_inverse=True)
    rows, *shuffles = places.reshape(-1, len(wanted.rows))
    # Where the labels follow from the scores, it is those that are needed.
    needs = (wanted.needs,) if "prediction" in job.needs else job.needs
    predictor = _Predictor(model, data, data.take(used).X, needs)
    # What a model says about rows that nobody gave it is not the user's concern.
    with isolated():
        blocks = [predictor.outputs(take_rows(predictor.X, rows))]
        apart = predictor.treats_rows_apart(rows, blocks[0])
        # For each copy of the rows, where their outputs are among all that are predicted.
        index, count, donations = [np.arange(len(rows))], len(rows), []
        for columns in wanted.features():
            codes = value_codes(predictor.X, columns) if apart else np.arange(len(used))
            for donors in shuffles:
                changed = np.flatnonzero((codes[rows] != codes[donors]) | (not apart))
                index.append(index[0].copy())
                index[-1][changed], count = count + np.arange(len(changed)), count + len(changed)
                donations.append(Donation(columns, rows[changed], donors[changed]))
        # A timeout is meant for no more rows at a time than the test rows.
        size = predictor.batch_size if apart and RESTART.get() is None else 0
        batches = _batches(donations, size) if size else ([d] for d in donations if len(d.rows))
        blocks += [predictor.outputs(with_donations(predictor.X, batch)) for batch in batches]
    return join_outputs(blocks).take(np.concatenate(index))


@dataclass(frozen=True, eq=False)
class _Predictor:
    """A model, with the test rows and their donors."""

    model: Estimator
    data: Dataset
    X: Any
    needs: tuple[str, ...]

    def outputs(self, X: Any) -> Outputs:
        start_clock()
        return predict_outputs(self.model, X, self.data.rows.classes, self.needs)[0]

    @property
    def batch_size(self) -> int:
        cells = count_columns(self.X) * int(np.prod(getattr(self.X, "shape", ())[2:]))
        if sparse.issparse(self.X):
            cells = self.X.nnz // self.X.shape[0]
        return min(_BATCH_ROWS, _BATCH_CELLS // max(cells, 1) + 1)

    def treats_rows_apart(self, rows: Array, known: Outputs) -> bool:
        """False of a model with a rolling window, say. It gets each shuffle whole and in order."""
        some = np.random.default_rng(0).integers(len(rows), size=_CHECKED_ROWS)
        try:
            again = self.outputs(take_rows(self.X, rows[some]))
        except Exception:
            return False
        found, expected = (o.prediction if o.score is None else o.score for o in (again, known))
        assert found is not None
        assert expected is not None
        return np.allclose(found, expected[some], _SAME, _SAME * float(np.std(expected)))


def _batches(donations: list[Donation], size: int) -> Iterator[list[Donation]]:
    batch, room = list[Donation](), size
    for columns, rows, donors in donations:
        while len(rows):
            batch.append(Donation(columns, rows[:room], donors[:room]))
            rows, donors, room = rows[room:], donors[room:], room - len(batch[-1].rows)
            if not room:
                yield batch
                batch, room = [], size
    if batch:
        yield batch
