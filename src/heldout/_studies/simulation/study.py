"""Draw many data sets, and measure each way of estimating risk against the truth."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from heldout._checks.finding import Finding, worst_first
from heldout._data.dataset import Dataset
from heldout._engine.job import together
from heldout._results.provenance import provenance
from heldout._studies.execution import Execution
from heldout._studies.experiment import Experiment, prepare
from heldout._studies.inner_plans import InnerPlans
from heldout._studies.models import kind_of_models, name_models
from heldout._studies.options import (
    ExecutionOptions,
    LevelOptions,
    TuningOptions,
    study,
    with_defaults,
)
from heldout._studies.setup import setup_of
from heldout._studies.simulation.drawing import (
    Drawn,
    check_classes,
    check_one_distribution,
    check_seeding,
    draw,
)
from heldout._studies.simulation.problems import DataGenerator, Problem, find_problem
from heldout._studies.simulation.replicate import (
    Replicate,
    Resampling,
    as_loss,
    list_resamplings,
    settle_sweep,
)
from heldout._studies.simulation.report import Simulation
from heldout._studies.simulation.result import (
    ESTIMATORS,
    EstimatorErrors,
    ReplicateEstimate,
    against_tuning_fits,
    describe_errors,
)
from heldout._studies.warning_log import WarningLog
from heldout._util.arguments import check_proportion, whole_number
from heldout._util.errors import InputError, ModelError
from heldout._util.seeds import derive_seed
from heldout.metrics._custom import Metric

# Enough that the error in a true loss is small beside the error of any estimate.
MIN_TEST_ROWS, TEST_ROWS_A_ROW = 10_000, 20


class SimulationOptions(ExecutionOptions, LevelOptions, TuningOptions, total=False):
    """The shared options that a simulation takes."""


@study
def simulate(
    problem: str | DataGenerator = "polynomial",
    models: Any = None,
    *,
    rows: int = 40,
    replicates: int = 100,
    folds: int = 10,
    test_size: float = 0.4,
    over: str | None = None,
    at: Iterable[float] | None = None,
    metric: str | Metric | None = None,
    test_rows: int | None = None,
    **options: Unpack[SimulationOptions],
) -> Simulation:
    """Measure how far five estimates of a model's loss fall from its true loss.

    The model is the one that `evaluate` would deliver: tuned and refitted on all of a data set.
    The estimates are its `training` loss; a `holdout` with tuning inside it; `kfold` with the
    delivered hyperparameters held fixed; the `best_tuning_score`; and `nested` cross-validation.

    Args:
        problem: "polynomial", "gaussians", "file.py:name", or a function of a number of rows
            and a NumPy random generator that returns (X, y) or a `Data`.
        models: As for `evaluate`. A built-in problem has a model of its own.
        rows: The number of rows in each data set.
        replicates: How many data sets to draw.
        folds: The number of folds in `kfold` and `nested`.
        test_size: The proportion of the rows that `holdout` tests on.
        over: Also sweep "test_size" or "folds".
        at: The points of the sweep.
        metric: By default "mse" or "error". A score such as "auc" counts as the loss 1 - score.
        test_rows: New rows that each true loss is measured on; by default 20 times `rows`, and
            at least 10,000.
        level: The confidence level of the intervals whose coverage is measured.
        random_state: The seed of the data, the splits, and every model that has none.
    """
    execution = Execution(options)
    known = find_problem(problem)
    rows = whole_number(rows, "the number of rows", least=2)
    replicates = whole_number(replicates, "the number of replicates", least=2)
    folds = whole_number(folds, "the number of folds", least=2)
    test_size = check_proportion(test_size, "the test size", example=0.3)
    if test_rows is None:
        test_rows = max(MIN_TEST_ROWS, TEST_ROWS_A_ROW * rows)
    test_rows = whole_number(test_rows, "the number of test rows", least=100)
    seed = with_defaults(options)["random_state"] or 0
    named = _name_models(models, known, rows)
    draws = [Drawn(known.source, rows, derive_seed(seed, "sample", i)) for i in range(replicates)]
    first, findings = _try_source(draws[0], test_rows, kind_of_models(named))
    metric = metric or ("mse" if first.task == "regression" else "error")
    experiment = prepare(named, first, None, {**options, "plan": folds, "metric": metric})
    findings = [*findings, *experiment.check_models()]
    over, points = settle_sweep(over, at, first)
    resamplings = list_resamplings(
        first,
        [test_size, *(points if over == "test_size" else ())],
        [folds, *(points if over == "folds" else ())],
    )
    with execution.engine(first, replicates * _jobs_a_replicate(experiment, resamplings)) as engine:
        log, procedures = WarningLog(), {}
        for i, drawn in enumerate(draws):
            seeded = experiment.options | {"random_state": derive_seed(seed, "fit", i)}
            own = replace(experiment, options=seeded, variant=drawn)
            procedures[i] = Replicate(i, own, drawn, test_rows, log).run(resamplings)
        found = list(engine.run(together(procedures)).values())
        engine.stop()
        log.warn()
        findings += log.dropped_models() + log.unscored_searches()
        readings = [reading for replicate in found for reading in replicate]
        measure = experiment.objective.measure
        main = {"holdout": test_size, "kfold": folds, "nested": folds}
        swept = ("holdout",) if over == "test_size" else ("kfold", "nested")
        best = known.best_possible.get(measure.name)
        result = Simulation(
            problem=known.name,
            models=tuple(named),
            task=first.task,
            rows=rows,
            replicates=replicates,
            test_rows=test_rows,
            metric=measure.name,
            loss=f"1 - {measure.name}" if measure.higher_is_better else measure.name,
            level=experiment.level,
            true_loss=_mean_true_loss(found),
            bayes_loss=None if best is None else as_loss(best, measure),
            estimators={n: describe_errors(readings, n, main.get(n)) for n in ESTIMATORS},
            over=over,
            sweep=tuple(describe_errors(readings, name, x) for name in swept for x in points),
            findings=worst_first([*findings, *_report_losses(found)]),
            provenance=provenance(seed=seed, data=known.name, fingerprint=None),
            tuning_optimism=_tuning_optimism(readings),
            _estimates=tuple(readings),
            _setup=setup_of(
                experiment, competing=len(named) > 1, inner_plans=lambda: [_inner_plans(experiment)]
            ),
        )
        return execution.finish(result)


def _name_models(models: Any, problem: Problem, rows: int) -> dict[str, Any]:
    if models is not None:
        return name_models(models)
    if problem.models is None:
        raise InputError("your own generator needs a model to go with it. Name one: 'linear', say.")
    return name_models(problem.models(rows))


def _try_source(first: Drawn, test_rows: int, kind: str | None) -> tuple[Dataset, list[Finding]]:
    """The first data set. A large sample settles its task and classes."""
    large = draw(first.source, test_rows, derive_seed(first.seed, "large"), kind)
    check_classes(large)
    check_seeding(first, large)
    another = replace(first, rows=test_rows).apply(large)
    return first.apply(large), check_one_distribution(large, another)


def _inner_plans(experiment: Experiment) -> InnerPlans:
    return InnerPlans(experiment, [*experiment.folds(), experiment.fold()])


def _jobs_a_replicate(experiment: Experiment, resamplings: Sequence[Resampling]) -> int:
    main = _inner_plans(experiment)
    jobs = main.selection_jobs() + main.final_fits()
    for one in resamplings:
        folds = experiment.folds(one.plan.splits(experiment.data, experiment.seed))
        if one.estimator == "kfold":
            jobs += len(folds)
        elif one.plan != experiment.plan:
            jobs += InnerPlans(experiment, folds).selection_jobs()
    return jobs


def _tuning_optimism(readings: Sequence[ReplicateEstimate]) -> EstimatorErrors | None:
    errors = describe_errors(against_tuning_fits(readings), "best_tuning_score", None)
    return None if errors.bias is None else errors


def _mean_true_loss(found: Sequence[Sequence[ReplicateEstimate]]) -> float:
    truths = np.array([readings[0].true_loss for readings in found])
    if np.isnan(truths).all():
        raise ModelError(f"no data set gave a model with a true loss: {found[0][0].reason}")
    return float(np.nanmean(truths))


def _report_losses(found: Sequence[Sequence[ReplicateEstimate]]) -> list[Finding]:
    lost = [readings[0] for readings in found if np.isnan(readings[0].true_loss)]
    if not lost:
        return []
    message = (
        f"{len(lost)} of {len(found)} data sets gave no model with a true loss, and the rest may "
        f"not be a fair sample. The first: {lost[0].reason}"
    )
    return [Finding("model-failed", "warning", message, evidence={"replicates": len(lost)})]
