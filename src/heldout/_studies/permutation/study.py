"""Run the whole procedure on the real labels, and again on many permutations of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from heldout._checks.finding import Finding, worst_first
from heldout._checks.registry import check_before
from heldout._engine.job import Procedure
from heldout._inference.design import Design
from heldout._inference.values import Value, value_of
from heldout._plans.defaults import feasible_folds
from heldout._plans.kfold import KFold
from heldout._results.setup import InferenceLog
from heldout._studies.experiment import Experiment
from heldout._studies.options import Options, provenance_of, settle_options
from heldout._studies.permutation.result import PermutationTest
from heldout._studies.permutation.shuffling import Permuted, describe_shuffling
from heldout._studies.setup import setup_of
from heldout._studies.warning_log import WarningLog
from heldout._studies.whole_procedure import WholeProcedure, jobs_to_assess
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError, ModelError
from heldout._util.seeds import derive_seed
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Undefined

# The test is valid under any plan, and each further fold is paid for in every permutation.
DEFAULT_FOLDS = 5
# Equal values summed in another order differ by rounding, and are still as good.
TIE = 1e-12


def permutation_test(
    models: Any,
    X: Any,
    y: Any = None,
    *,
    permutations: int = 99,
    **options: Unpack[Options],
) -> PermutationTest:
    """Test the hypothesis that this whole procedure has no skill.

    Splitting, tuning, the threshold and the choice among models are all done again for each
    permutation of the labels. p is (1 + permutations that do as well) / (1 + permutations).
    Labels move between whole groups, and in time they are shifted and not shuffled.

    Args:
        models: An estimator, a `Tuned`, a catalogue name, or a dict of them by name.
        X: Features, or a `Data`.
        y: The target, unless X is a `Data`.
        permutations: The smallest possible p is 1 / (1 + permutations).
        **options: As in `evaluate`: plan (here by default 5 folds, once), test, metric, costs,
            threshold, prevalence, tuning_plan, checks, level (skill is reported when p is at most
            1 - level), random_state, shortcuts, n_jobs, executor, out, progress and timeout.
    """
    permutations = whole_number(permutations, "the number of permutations", least=1)
    experiment, execution, checks = settle_options(models, X, y, options, also=("permutations",))
    experiment = _with_fewer_folds(experiment) if options.get("plan") is None else experiment
    jobs = len(experiment.splits) * jobs_to_assess(experiment, experiment.splits)
    findings = list(check_before(experiment.check_context())) if checks else []
    measure, warning_log = experiment.objective.measure, WarningLog()
    with execution.engine(experiment.data, jobs * (1 + permutations)) as engine:
        (real,) = engine.run([_observe(WholeProcedure(experiment, None, warning_log))])
        observed, log = real.value, InferenceLog(values=[real])
        shuffles = engine.run(_shuffle(experiment, number) for number in range(permutations))
        engine.stop()
        findings += warning_log.pass_on()
        as_good = sum(_as_good(one.value, observed, measure) for one in shuffles)
        findings += _report(shuffles, experiment.level)
        result = PermutationTest(
            task=experiment.data.task,
            rows=len(experiment.own),
            models=tuple(experiment.specs),
            plan=experiment.describe_plan(),
            shuffling=describe_shuffling(experiment.data.rows),
            metric=measure.name,
            value=observed,
            permutations=permutations,
            as_good=as_good,
            p_value=(1 + as_good) / (1 + permutations),
            level=experiment.level,
            permuted=tuple(one.value for one in shuffles),
            notes=experiment.notes,
            findings=worst_first(findings),
            provenance=provenance_of(experiment),
            _setup=setup_of(experiment, competing=len(experiment.specs) > 1, log=log),
        )
        return execution.finish(result)


@dataclass(frozen=True)
class _Shuffle:
    # Whether any row's label is another than its own.
    changed: bool
    value: float | None
    reason: str | None = None


def _with_fewer_folds(experiment: Experiment) -> Experiment:
    if not isinstance(experiment.plan, KFold):
        return experiment
    data = experiment.data
    plan = KFold(feasible_folds(data.rows, DEFAULT_FOLDS))
    design = Design(data.rows, plan.splits(data, experiment.seed))
    return replace(experiment, plan=plan, design=design)


def _value(procedure: WholeProcedure) -> Procedure[Value]:
    experiment, data = procedure.experiment, procedure.data
    # Stratified folds depend on the labels. Real labels in folds made for them would have an
    # advantage over permuted labels in the same folds.
    plan = experiment.plan
    splits = experiment.splits if plan is None else plan.splits(data, experiment.seed)
    design = replace(experiment.design, rows=data.rows, splits=splits)
    sample = yield from procedure.predict(design)
    return value_of(experiment.objective.measure, sample, design)


def _observe(procedure: WholeProcedure) -> Procedure[Value]:
    try:
        return (yield from _value(procedure))
    except Undefined as reason:
        raise InputError(
            f"the real labels give no {procedure.experiment.objective.measure.name} "
            f"to test: {reason}. "
            "Choose another metric or plan."
        ) from None


def _shuffle(experiment: Experiment, number: int) -> Procedure[_Shuffle]:
    variant = Permuted(derive_seed(experiment.seed, "permutation", number), len(experiment.own))
    # What a model says about meaningless labels is of no use to anyone.
    procedure = WholeProcedure(experiment, variant, WarningLog())
    changed = not np.array_equal(procedure.data.rows.truth, experiment.data.rows.truth)
    try:
        return _Shuffle(changed, (yield from _value(procedure)).value)
    except (InputError, ModelError, Undefined) as error:
        return _Shuffle(changed, None, str(error))


def _as_good(value: float | None, observed: float, measure: Measure) -> bool:
    """A permutation without a value counts against skill, which keeps the test valid."""
    if value is None or math.isclose(value, observed, rel_tol=TIE):
        return True
    return measure.sign * value > measure.sign * observed


def _report(shuffles: Sequence[_Shuffle], level: float) -> list[Finding]:
    findings, total = [], len(shuffles)
    if lost := [one for one in shuffles if one.value is None]:
        message = (
            f"{len(lost)} of {total} permutations have no value. They count as doing as well as "
            f"the real labels, so p may be too large. The first: {lost[0].reason}"
        )
        findings.append(Finding("permutations-undefined", "warning", message))
    unchanged = sum(not one.changed for one in shuffles)
    if unchanged > max((1 - level) * total / 2, 1):
        message = (
            f"{unchanged} of {total} permutations left every label as it was, so the test can "
            "hardly find skill. There are too few rows, times or groups, or the groups' sizes "
            "give their labels away. Add more of them."
        )
        findings.append(Finding("few-permutations", "warning", message))
    return findings
