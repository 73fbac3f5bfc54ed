"""One data set: the delivered model's true loss, and each estimate of it."""

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._engine.job import OutputRequest, Procedure, together
from heldout._inference.design import Design
from heldout._inference.estimating import estimate
from heldout._plans.defaults import outer_plan
from heldout._plans.holdout import holdout
from heldout._plans.kfold import kfold
from heldout._plans.plan import Plan
from heldout._plans.stratification import count_units
from heldout._studies.experiment import Experiment
from heldout._studies.model_results import selected_sample
from heldout._studies.simulation.drawing import Drawn
from heldout._studies.simulation.result import ReplicateEstimate
from heldout._studies.warning_log import WarningLog
from heldout._tuning.inner_folds import inner_folds_of_last, rows_to_refit
from heldout._tuning.nested import nested_cv, tune_all
from heldout._tuning.results import FoldResult, TuningResult
from heldout._tuning.spec import OuterFold
from heldout._util.errors import InputError, ModelError, suggest
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined

# Enough new rows for a steady true loss, even where many inner fits share them.
_MIN_ROWS_A_FIT = 1000
# What one training set chose, by model.
_Chosen: TypeAlias = Mapping[str, TuningResult]


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True, eq=False)
class Replicate:
    """One simulated data set, on which every way of estimating the loss is tried."""

    number: int
    # Its variant is `drawn`.
    experiment: Experiment
    drawn: Drawn
    test_rows: int
    log: WarningLog

    def run(self, resamplings: Sequence[Resampling]) -> Procedure[list[ReplicateEstimate]]:
        data = self.experiment.varied_data()
        # As in `evaluate`, the folds and the final choice share their inner fits.
        *by_fold, on_all_rows = yield from tune_all(self.experiment.specs, self._folds)
        try:
            winner, final, truth = yield from self._deliver(data, on_all_rows)
        except (ModelError, Undefined) as error:
            wanted = [("training", None), ("best_tuning_score", None)]
            lost = [*wanted, *((one.estimator, one.x) for one in resamplings)]
            return [ReplicateEstimate(self.number, name, x, reason=str(error)) for name, x in lost]
        # The interval of someone who takes the training rows for new ones.
        seen = data.rows.take(rows_to_refit(self.experiment.specs[winner], self.experiment.fold()))
        as_if_new = Design(seen, [Split(0, 0, len(seen), np.arange(len(seen)))], fixed=True)
        assert final.training_outputs is not None
        training = Sample.of(seen, final.training_outputs)
        best_score = yield from self._best_score(winner, final.tuning, winner in on_all_rows)
        resampled = yield from together(
            {one: self._resample(one, data, {winner: final.tuning}, by_fold) for one in resamplings}
        )
        found = [self._read("training", None, training, as_if_new), best_score, *resampled.values()]
        return [replace(one, true_loss=truth) for one in found]

    @property
    def _measure(self) -> Measure:
        return self.experiment.objective.measure

    @cached_property
    def _folds(self) -> list[OuterFold]:
        """Those of the main plan, unless this data set is too small for it, and the final fit."""
        experiment, splits = self.experiment, []
        assert experiment.plan is not None
        with contextlib.suppress(InputError):
            splits = experiment.plan.splits(experiment.varied_data(), experiment.seed)
        return [experiment.fold(split) for split in (*splits, None)]

    @property
    def _extended(self) -> Drawn:
        """The data set, followed by the new rows that a true loss is measured on."""
        return replace(self.drawn, unseen=self.test_rows)

    def _on_new_rows(self, train: Array, test: Array, **changes: Any) -> OuterFold:
        split = Split(0, 0, self.drawn.rows + self.test_rows, self.drawn.rows + test, train)
        return replace(self.experiment.fold(variant=self._extended, **changes), split=split)

    def _deliver(self, data: Dataset, chosen: _Chosen) -> Procedure[tuple[str, FoldResult, float]]:
        """The model that is selected on all the rows, its fit on them, and its true loss."""
        specs, tuning = self.experiment.specs, self.experiment.fold(tuned=chosen)
        # The new rows are drawn only for the refit, and not for every inner job.
        nested = self.log.add((yield from nested_cv(specs, [tuning])))
        nested.best(tuning)
        tuned = {name: fits[tuning].tuning for name, fits in nested.fits.items()}
        request = OutputRequest(training_outputs=True)
        rows, new = np.arange(len(data)), np.arange(self.test_rows)
        fold = self._on_new_rows(rows, new, tuned=tuned, request=request)
        nested = self.log.add((yield from nested_cv({name: specs[name] for name in tuned}, [fold])))
        final = nested.best(fold)
        assert final.outputs is not None
        truths = self._extended.apply(self.experiment.data).rows.take(fold.split.test)
        truth = as_loss(self._measure.value(Sample.of(truths, final.outputs)), self._measure)
        return nested.selected[fold], final, truth

    def _best_score(
        self, winner: str, tuning: TuningResult, with_folds: bool
    ) -> Procedure[ReplicateEstimate]:
        name = "best_tuning_score"
        if math.isnan(tuning.best_inner_score):
            missing = f"no tuning fold has a {self._measure.name}"
            reason = missing if tuning.scores else "nothing is tuned"
            return ReplicateEstimate(self.number, name, None, reason=reason)
        loss = as_loss(tuning.best_inner_score, self._measure)
        try:
            truth = yield from self._tuning_true_loss(winner, tuning, with_folds)
        except ModelError:
            truth = math.nan
        return ReplicateEstimate(self.number, name, None, loss, tuning_true_loss=truth)

    def _tuning_true_loss(
        self, winner: str, tuning: TuningResult, with_folds: bool
    ) -> Procedure[float]:
        """The winner's inner fits are made again, and share out the new rows among them.

        One that failed with the folds was tuned again without them.
        """
        spec = self.experiment.specs[winner]
        fits = [fit for fit, _ in inner_folds_of_last(spec, self._folds[0 if with_folds else -1 :])]
        each = max(self.test_rows // len(fits), min(self.test_rows, _MIN_ROWS_A_FIT))
        tests = np.arange(each * len(fits)).reshape(-1, each) % self.test_rows
        folds = [
            self._on_new_rows(fit.train, test, seed=fit.seed, tuned={winner: tuning})
            for fit, test in zip(fits, tests, strict=True)
        ]
        nested = self.log.add((yield from nested_cv({winner: spec}, folds)))
        rows = self._extended.apply(self.experiment.data).rows
        values = [
            self._measure.value_or_nan(Sample.of(rows.take(fold.split.test), outputs))
            for fold in folds
            if (outputs := nested.best(fold).outputs) is not None
        ]
        return as_loss(float(np.mean(values)), self._measure)

    def _resample(
        self, one: Resampling, data: Dataset, delivered: _Chosen, by_fold: Sequence[_Chosen]
    ) -> Procedure[ReplicateEstimate]:
        experiment = self.experiment
        tuned = by_fold if one.plan == experiment.plan else ()
        try:
            design = Design(data.rows, one.plan.splits(data, experiment.seed))
            if one.estimator == "kfold":
                specs = {name: experiment.specs[name] for name in delivered}
                experiment, tuned = (
                    replace(experiment, specs=specs),
                    [delivered] * len(design.splits),
                )
            sample = yield from selected_sample(experiment, design, self.log, tuned)
        except (InputError, ModelError) as error:
            return ReplicateEstimate(self.number, one.estimator, one.x, reason=str(error))
        return self._read(one.estimator, one.x, sample, design)

    def _read(
        self, estimator: str, x: float | None, sample: Sample, design: Design
    ) -> ReplicateEstimate:
        measure = self._measure
        found = estimate(measure, sample, design, self.experiment.level)
        low, high = sorted((as_loss(found.low, measure), as_loss(found.high, measure)))
        reason = found.reason if found.low is None else None
        loss = as_loss(found.value, measure)
        return ReplicateEstimate(self.number, estimator, x, loss, low, high, reason=reason)


_DEFAULT_POINTS: dict[str, tuple[float, ...]] = {
    "test_size": (0.1, 0.2, 0.4, 0.5, 0.7),
    "folds": (2, 3, 5, 10, 20),
}


def settle_sweep(over: str | None, at: Any, data: Dataset) -> tuple[str | None, tuple[Any, ...]]:
    """What is swept, and at which points."""
    if over is None:
        if at is not None:
            raise InputError("there are points but nothing to sweep. Sweep test_size or folds.")
        return None, ()
    name = str(over).replace("-", "_")
    if name not in _DEFAULT_POINTS:
        raise InputError(f"{over!r} cannot be swept. {suggest(name, _DEFAULT_POINTS)}")
    if at is None:
        return name, tuple(x for x in _DEFAULT_POINTS[name] if x <= count_units(data.rows))
    points = list(at) if isinstance(at, Iterable) and not isinstance(at, str) else [at]
    if not points:
        raise InputError(f"a sweep needs points, such as {list(_DEFAULT_POINTS[name])}.")
    for x in points:
        (holdout if name == "test_size" else kfold)(x)
    return name, tuple(sorted({(float if name == "test_size" else int)(x) for x in points}))


def list_resamplings(
    data: Dataset, test_sizes: Iterable[float], fold_counts: Iterable[int]
) -> list[Resampling]:
    """Each once, though the main setting may also be a point of the sweep."""
    plans = {("holdout", float(share)): holdout(share) for share in test_sizes}
    plans |= {(name, k): kfold(k) for k in fold_counts for name in ("kfold", "nested")}
    return [Resampling(name, x, outer_plan(plan, data)) for (name, x), plan in plans.items()]
