"""The folds joined into one result: for a model, for the selection, and for the baseline."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from time import perf_counter

from heldout._data.outputs import Outputs, join_outputs
from heldout._data.split import Split
from heldout._engine.job import Procedure
from heldout._inference.baseline import Baseline
from heldout._inference.design import Design
from heldout._inference.naive import NaiveForecast, describe_naive
from heldout._studies.experiment import Experiment
from heldout._studies.models import describe
from heldout._studies.warning_log import WarningLog
from heldout._tuning.nested import NestedResult, nested_cv
from heldout._tuning.results import FoldResult, ModelResult, TuningResult
from heldout._tuning.spec import ModelSpec
from heldout._util.types import Array
from heldout.metrics._constant import Constant
from heldout.metrics._mase import scales_for_choosing
from heldout.metrics._sample import Sample


def model_result(
    experiment: Experiment, name: str, spec: ModelSpec, nested: NestedResult
) -> ModelResult:
    if name in nested.failures:
        return ModelResult(describe(spec), error=str(nested.failures[name]))
    fits = [fit for fold, fit in nested.fits[name].items() if not fold.is_final]
    return ModelResult(
        describe(spec),
        all_joined(fit.outputs for fit in fits),
        tuple(fit.without_outputs() for fit in fits),
        tuning_metric=(spec.measure or experiment.objective.measure).name,
        in_sample_outputs=all_joined(fit.in_sample_outputs for fit in fits),
    )


def selected_sample(
    experiment: Experiment,
    design: Design,
    log: WarningLog,
    tuned: Sequence[Mapping[str, TuningResult]] = (),
) -> Procedure[Sample]:
    """The test rows of each split, as predicted by the model that it selects.

    `tuned` holds what each split has already chosen.
    """
    folds = experiment.folds(design.splits)
    if tuned:
        folds = [replace(fold, tuned=own) for fold, own in zip(folds, tuned, strict=True)]
    nested = log.add((yield from nested_cv(experiment.specs, folds, refit_all=False)))
    outputs = all_joined(nested.best(fold).outputs for fold in folds)
    assert outputs is not None
    return design.sample(outputs)


def all_joined(blocks: Iterable[Outputs | None]) -> Outputs | None:
    """None unless every fold gave its part."""
    listed = list(blocks)
    present: Sequence[Outputs] = [block for block in listed if block is not None]
    return join_outputs(present) if len(present) == len(listed) else None


def baseline_result(experiment: Experiment, *, training_loss: bool = False) -> ModelResult:
    """It sees no features, so it is computed here and takes no job."""
    if experiment.design.rows.baseline is not None:
        return _naive_result(experiment, training_loss)
    objective, started = experiment.objective, perf_counter()
    baseline = Baseline(experiment.design, objective.costs, objective.rule)
    constants = baseline.constants(objective.measure)
    seconds = (perf_counter() - started) / len(constants)
    fits = []
    for constant, split in zip(constants, experiment.splits, strict=True):
        fit = FoldResult(usage=_usage(constant, split, seconds))
        if training_loss:
            outputs = constant.for_rows(experiment.data.rows.take(split.train))
            value = _training_value(experiment, split, split.train, outputs)
            fit = replace(fit, training_value=value)
        fits.append(fit)
    outputs, description = baseline.of_run(objective.measure, constants)
    return ModelResult(description, outputs, tuple(fits))


def _naive_result(experiment: Experiment, training_loss: bool) -> ModelResult:
    started, design = perf_counter(), experiment.design
    naive = NaiveForecast(design)
    outputs = naive.outputs()
    # Nothing is fitted or kept, so all the work is that of predicting.
    usage = dict.fromkeys(("fit_seconds", "tuning_seconds", "size"), 0.0)
    usage["predict_seconds"] = (perf_counter() - started) / len(design.row)
    values = (
        _training_value(experiment, split, *naive.in_sample(split)) if training_loss else None
        for split in design.splits
    )
    fits = tuple(FoldResult(usage=usage, training_value=value) for value in values)
    return ModelResult(describe_naive(design.rows), outputs, fits)


def _training_value(experiment: Experiment, split: Split, rows: Array, outputs: Outputs) -> float:
    own = experiment.data.rows.take(rows)
    scales = scales_for_choosing(experiment.data.rows, split.train, own)
    return experiment.objective.measure.value_or_nan(Sample.of(own, outputs, scales))


def _usage(constant: Constant, split: Split, fit_seconds: float) -> dict[str, float]:
    started, one = perf_counter(), constant.outputs
    constant.repeated(len(split.test))
    return {
        "fit_seconds": fit_seconds,
        "predict_seconds": (perf_counter() - started) / len(split.test),
        "size": sum(part.nbytes for part in (one.prediction, one.score) if part is not None),
        "tuning_seconds": 0.0,
    }
