"""One data set: the delivered model's true loss, and each estimate of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._engine.job import Procedure
from heldout._inference.design import Design
from heldout._inference.estimating import estimate
from heldout._plans.plan import Plan
from heldout._studies.simulation.drawing import Drawn
from heldout._studies.simulation.estimator_errors import ReplicateEstimate
from heldout._studies.whole_procedure import WholeProcedure, Winner, together
from heldout._tuning.assessing import Wanted
from heldout._tuning.choosing import inner_fit_seed, inner_splits, needs_inner_fits
from heldout._util.errors import InputError, ModelError
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined

_MIN_ROWS_A_FIT = 1000


@dataclass(frozen=True)
class Resampling:
    """An estimator that needs fits of its own, at one test share or number of folds."""

    estimator: str
    x: float
    plan: Plan


def as_loss(value: float | None, measure: Measure) -> float:
    """A score becomes its shortfall from 1, so that too low always means optimistic."""
    if value is None:
        return math.nan
    return 1 - value if measure.higher_is_better else value


def chooses(procedure: WholeProcedure) -> bool:
    setting = procedure.setting(None)
    return any(needs_inner_fits(c, setting) for c in procedure.experiment.specs.values())


@dataclass(frozen=True, eq=False)
class Replicate:
    number: int
    procedure: WholeProcedure
    drawn: Drawn
    test_rows: int

    def run(self, resamplings: Sequence[Resampling]) -> Procedure[list[ReplicateEstimate]]:
        data = self.procedure.data
        try:
            winner, truth, training = yield from self._deliver(data)
        except (ModelError, Undefined) as error:
            wanted = [("training", None), ("best_tuning_score", None)]
            lost = [*wanted, *((one.estimator, one.x) for one in resamplings)]
            return [ReplicateEstimate(self.number, name, x, reason=str(error)) for name, x in lost]
        # The interval of someone who takes the training rows for new ones.
        as_if_new = Design(data.rows, [Split(0, 0, len(data), np.arange(len(data)))], fixed=True)
        best_score = yield from self._best_score(winner, data)
        readings = [self._read("training", None, training, as_if_new), best_score]
        readings += yield from together(self._resample(one, data, winner) for one in resamplings)
        return [replace(reading, true_loss=truth) for reading in readings]

    @property
    def _measure(self) -> Measure:
        return self.procedure.experiment.objective.measure

    def _deliver(self, data: Dataset) -> Procedure[tuple[Winner, float, Sample]]:
        """The model of all the rows, its true loss, and what it says of its own rows."""
        procedure, rows = self.procedure, np.arange(len(data))
        setting = procedure.setting(None)
        winner = yield from procedure.choose(rows, setting)
        extended = replace(self.drawn, unseen=self.test_rows)
        unseen = len(data) + np.arange(self.test_rows)
        final = yield from procedure.refit(
            winner, rows, unseen, replace(setting, variant=extended), Wanted(training_outputs=True)
        )
        outputs, training = final.attempt.outputs, final.attempt.training_outputs
        assert outputs is not None
        assert training is not None
        truths = extended.apply(procedure.experiment.data).rows.take(unseen)
        truth = as_loss(self._measure.value(Sample.of(truths, outputs)), self._measure)
        return winner, truth, Sample.of(data.rows, training)

    def _best_score(self, winner: Winner, data: Dataset) -> Procedure[ReplicateEstimate]:
        if math.isnan(winner.choice.best_inner_score):
            tuned = chooses(self.procedure)
            reason = f"no tuning fold has a {self._measure.name}" if tuned else "nothing is tuned"
            return ReplicateEstimate(self.number, "best_tuning_score", None, reason=reason)
        loss = as_loss(winner.choice.best_inner_score, self._measure)
        try:
            truth = yield from self._tuning_true_loss(winner, data)
        except ModelError:
            truth = math.nan
        return ReplicateEstimate(
            self.number, "best_tuning_score", None, loss, tuning_true_loss=truth
        )

    def _tuning_true_loss(self, winner: Winner, data: Dataset) -> Procedure[float]:
        """The winner's tuning fits are made again, and share out the new rows among them."""
        procedure, setting = self.procedure, self.procedure.setting(None)
        splits = inner_splits(procedure.experiment.specs[winner.name], data, setting)
        each = max(self.test_rows // len(splits), min(self.test_rows, _MIN_ROWS_A_FIT))
        tests = len(data) + np.arange(each * len(splits)).reshape(-1, each) % self.test_rows
        extended = replace(self.drawn, unseen=self.test_rows)
        done = yield from together(
            procedure.refit(
                winner,
                split.train,
                test,
                replace(setting, seed=inner_fit_seed(setting, split), variant=extended),
            )
            for split, test in zip(splits, tests, strict=True)
        )
        rows = extended.apply(procedure.experiment.data).rows
        values = [
            self._measure.value_or_nan(Sample.of(rows.take(test), one.attempt.outputs))
            for test, one in zip(tests, done, strict=True)
            if one.attempt.outputs is not None
        ]
        return as_loss(float(np.mean(values)), self._measure)

    def _resample(
        self, one: Resampling, data: Dataset, winner: Winner
    ) -> Procedure[ReplicateEstimate]:
        kept = winner if one.estimator == "kfold" else None
        try:
            design = Design(data.rows, one.plan.splits(data, self.procedure.experiment.seed))
            sample = yield from self.procedure.predict(design, kept)
        except (InputError, ModelError) as error:
            return ReplicateEstimate(self.number, one.estimator, one.x, reason=str(error))
        return self._read(one.estimator, one.x, sample, design)

    def _read(
        self, estimator: str, x: float | None, sample: Sample, design: Design
    ) -> ReplicateEstimate:
        measure = self._measure
        found = estimate(measure, sample, design, self.procedure.experiment.level)
        low, high = sorted((as_loss(found.low, measure), as_loss(found.high, measure)))
        reason = found.reason if found.low is None else None
        loss = as_loss(found.value, measure)
        return ReplicateEstimate(self.number, estimator, x, loss, low, high, reason=reason)
