"""The AUC of more than two classes, in the averages other than the plain one-vs-rest mean."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._ranking import AUC
from heldout.metrics._sample import Sample, Undefined

TWO_CLASSES = Classes(np.arange(2), positive=1)


@dataclass(frozen=True)
class _Average:
    """Each class has the mean AUC of its contests. Classes count equally or by their sizes."""

    pairwise: bool
    by_size: bool

    def _contests(self, sample: Sample, present: Array) -> Iterator[tuple[list[int], Array]]:
        """The classes that a contest counts for, its positive one first, and its rows."""
        if not self.pairwise:
            yield from (([code], np.arange(len(sample))) for code in present)
            return
        rows = {code: np.flatnonzero(sample.truth == code) for code in present}
        for a, b in permutations(present, 2):
            yield [a, b], np.concatenate([rows[a], rows[b]])

    def _solve(self, sample: Sample, *, influence: bool) -> tuple[float, Array]:
        sizes = np.bincount(sample.truth, sample.weights, sample.class_count)
        present = np.flatnonzero(sizes)
        if len(present) < 2:
            raise Undefined("only one class is present")
        shares = sizes / sizes.sum() if self.by_size else (sizes > 0) / len(present)
        contests_a_class = 2 * (len(present) - 1) if self.pairwise else 1
        by_class, pulls = np.zeros(len(sizes)), np.zeros(len(sample))
        for codes, rows in self._contests(sample, present):
            contest = Sample(
                (sample.truth[rows] == codes[0]).astype(np.intp),
                Outputs(score=sample.score[rows, codes[0]]),
                TWO_CLASSES,
                None if sample.weights is None else sample.weights[rows],
            )
            by_class[codes] += AUC.value(contest) / contests_a_class
            if influence:
                part = shares[codes].sum() / contests_a_class
                pulls[rows] += AUC.influence(contest) * part * sample.total / contest.total  # type: ignore[misc]
        value = float(shares @ by_class)
        # The sizes are estimates too.
        return value, pulls + (by_class[sample.truth] - value) if self.by_size else pulls

    def value(self, sample: Sample) -> float:
        if sample.score.ndim == 1:
            return AUC.value(sample)
        return self._solve(sample, influence=False)[0]

    def influence(self, sample: Sample) -> Array:
        return self._solve(sample, influence=True)[1]

    def measure(self, name: str) -> Measure:
        return Measure(name, self.value, True, "score", influence=self.influence, by_fold=True)


WEIGHTED_ONE_VS_REST = _Average(pairwise=False, by_size=True).measure("auc_weighted")
HAND_TILL = _Average(pairwise=True, by_size=False).measure("auc_hand_till")
WEIGHTED_ONE_VS_ONE = _Average(pairwise=True, by_size=True).measure("auc_ovo_weighted")
