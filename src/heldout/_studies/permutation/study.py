"""Run the whole procedure on the real labels, and again on many permutations of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from heldout._checks.finding import Finding, worst_first
from heldout._engine.job import Procedure, together
from heldout._inference.design import Design
from heldout._inference.values import Value, value_of
from heldout._plans.defaults import feasible_folds
from heldout._plans.kfold import KFold
from heldout._results.setup import InferenceLog
from heldout._studies.execution import Execution
from heldout._studies.experiment import Experiment, prepare
from heldout._studies.inner_plans import InnerPlans
from heldout._studies.model_results import selected_sample
from heldout._studies.options import FittingOptions, study
from heldout._studies.permutation.report import PermutationTest
from heldout._studies.permutation.shuffling import Permuted, describe_shuffling
from heldout._studies.setup import setup_of
from heldout._studies.warning_log import WarningLog
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError, ModelError
from heldout._util.seeds import derive_seed
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Undefined

# The test is valid under any plan, and each further fold is paid for in every permutation.
DEFAULT_FOLDS = 5
# Equal values summed in another order differ by rounding, and are still as good.
TIE = 1e-12


@study
def permutation_test(
    models: Any,
    X: Any,
    y: Any = None,
    *,
    permutations: int = 99,
    **options: Unpack[FittingOptions],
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
        plan: As for `evaluate`, but by default 5 folds, once.
        level: Skill is reported when p is at most 1 - level.
    """
    permutations = whole_number(permutations, "the number of permutations", least=1)
    execution, experiment = Execution(options), prepare(models, X, y, options)
    if experiment.objective.measure.family == "row_cost":
        raise InputError(
            "a permutation test cannot use a cost that names a column: shuffling the labels also "
            "changes how much is at stake, whatever the model knows. Choose another metric, such "
            "as 'auc', or read the test against the baseline that evaluate gives."
        )
    experiment = _with_fewer_folds(experiment) if options.get("plan") is None else experiment
    jobs = InnerPlans(experiment, experiment.folds()).selection_jobs()
    findings, measure, warnings = (
        experiment.check_data(),
        experiment.objective.measure,
        WarningLog(),
    )
    with execution.engine(experiment.data, jobs * (1 + permutations)) as engine:
        real = engine.run(_observe(experiment, warnings))
        observed, log = real.value, InferenceLog(values=[real])
        procedures = {number: _shuffle(experiment, number) for number in range(permutations)}
        shuffles = list(engine.run(together(procedures)).values())
        engine.stop()
        warnings.warn()
        findings += warnings.dropped_models() + warnings.unscored_searches()
        as_good = sum(_as_good(one.value, observed, measure) for one in shuffles)
        findings += _report(shuffles, experiment.level)
        result = PermutationTest(
            task=experiment.data.task,
            rows=len(experiment.train),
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
            provenance=experiment.provenance(),
            _setup=setup_of(experiment, competing=len(experiment.specs) > 1, log=log),
        )
        return execution.finish(result)


@dataclass(frozen=True)
class _Shuffle:
    """The metric under one permutation, or why there is none."""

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


def _value(experiment: Experiment, log: WarningLog) -> Procedure[Value]:
    # Stratified folds depend on the labels. Real labels in folds made for them would have an
    # advantage over permuted labels in the same folds.
    plan, data = experiment.plan, experiment.varied_data()
    splits = experiment.splits if plan is None else plan.splits(data, experiment.seed)
    design = replace(experiment.design, rows=data.rows, splits=splits)
    sample = yield from selected_sample(experiment, design, log)
    return value_of(experiment.objective.measure, sample, design)


def _observe(experiment: Experiment, log: WarningLog) -> Procedure[Value]:
    try:
        return (yield from _value(experiment, log))
    except Undefined as reason:
        raise InputError(
            f"the real labels give no {experiment.objective.measure.name} to test: {reason}. "
            "Choose another metric or plan."
        ) from None


def _shuffle(experiment: Experiment, number: int) -> Procedure[_Shuffle]:
    variant = Permuted(derive_seed(experiment.seed, "permutation", number), len(experiment.train))
    permuted = replace(experiment, variant=variant)
    changed = not np.array_equal(permuted.varied_data().rows.truth, experiment.data.rows.truth)
    try:
        # What a model warns of on meaningless labels is of no use to anyone.
        return _Shuffle(changed, (yield from _value(permuted, WarningLog())).value)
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
