"""Nested cross-validation of several models, with the choice among them inside each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from heldout._data.split import Split
from heldout._engine.engine import Engine
from heldout._engine.job import NO_ROWS, Procedure
from heldout._run.record import Fit, ModelResult
from heldout._studies.evaluate.in_sample import worth_predicting
from heldout._studies.experiment import Experiment
from heldout._studies.model_results import model_result, pass_on_warnings, with_extra
from heldout._tuning.assessing import FoldResult, Wanted, assess, refit
from heldout._tuning.choosing import TuningResult, choose, first_best
from heldout._util.errors import warn
from heldout._util.seeds import derive_seed
from heldout.metrics._measure import Measure


@dataclass(frozen=True, eq=False)
class Nested:
    results: Mapping[str, ModelResult]
    # The model that each split's own inner fits picked.
    choices: tuple[str, ...] = ()
    # The model picked on all rows, and its fit on them.
    winner: str | None = None
    final: FoldResult | None = None
    # The model picked in each of the experiment's extra splits.
    extra_choices: tuple[str, ...] = ()
    # The tuning on all rows of each model that the winner was picked from.
    final_choices: Mapping[str, TuningResult] = field(default_factory=dict)


def expected_jobs(experiment: Experiment, selecting: bool) -> int:
    inner = [experiment.inner_jobs(c, competing=selecting) for c in experiment.specs.values()]
    final = sum(inner if selecting else inner[:1]) + 1 if experiment.test is None else 0
    jobs = len(experiment.splits) * (sum(inner) + len(inner)) + final
    if (extra := experiment.extra) is None:
        return jobs
    each = len(inner) + (0 if extra.inherit_choices else sum(inner))
    return jobs + len(extra.design.splits) * each


def pick(choices: Mapping[str, TuningResult], measure: Measure) -> str:
    """The model with the best inner score; ties go to the first."""
    return list(choices)[first_best([c.best_inner_score for c in choices.values()], measure) or 0]


def run_nested(
    engine: Engine, experiment: Experiment, *, selecting: bool, training_loss: bool = False
) -> Nested:
    names, splits = list(experiment.specs), experiment.splits
    eligible = names if selecting else names[:1]
    # With a separate test set the outer fit is already the final one.
    separate = experiment.test is not None
    wanted = Wanted(model=separate, training_outputs=training_loss)
    failed: set[str] = set()
    in_sample = experiment.in_sample
    seen = dict(zip(splits, in_sample.splits, strict=True)) if in_sample else {}

    def on_split(name: str, split: Split | None) -> Procedure[FoldResult]:
        if name in failed:
            return FoldResult(TuningResult(error="not run, after an earlier failure"))
        spec, setting = experiment.specs[name], experiment.setting(split)
        setting = replace(setting, competing=selecting)
        if split is None:
            choice = yield from choose(spec, experiment.data, experiment.all_rows, setting)
            return FoldResult(choice)
        rows = seen[split].test if seen and worth_predicting(spec.estimator) else None
        own = replace(wanted, in_sample=rows)
        done = yield from assess(spec, experiment.data, split.train, split.test, setting, own)
        if done.error is not None:
            failed.add(name)
        return done

    tasks: list[tuple[str, Split | None]] = [(name, split) for split in splits for name in names]
    tasks += [] if separate else [(name, None) for name in eligible]
    answers = engine.run(on_split(*task) for task in tasks)
    outer_count = len(splits) * len(names)
    outer = {name: answers[i : outer_count : len(names)] for i, name in enumerate(names)}
    finals = dict(zip(eligible, answers[0 if separate else outer_count :], strict=False))
    results = {
        name: model_result(experiment, experiment.specs[name], outer[name]) for name in names
    }
    nested = _deliver(engine, experiment, results, outer, finals)
    nested = _with_extra_fits(engine, experiment, nested, outer, selecting)
    engine.stop()
    for name in names:
        final = [nested.final] if nested.final and name == nested.winner else []
        pass_on_warnings(name, [*outer[name], *final])
    return nested


def _deliver(
    engine: Engine,
    experiment: Experiment,
    results: dict[str, ModelResult],
    outer: Mapping[str, Sequence[FoldResult]],
    finals: Mapping[str, FoldResult],
) -> Nested:
    """Refit the winner on all rows. If that fails, it has failed, and the next best is tried."""
    measure = experiment.objective.measure
    while alive := [name for name in finals if results[name].error is None]:
        broken = [name for name in alive if finals[name].error is not None]
        winner = broken[0] if broken else pick({n: finals[n].choice for n in alive}, measure)
        final = finals[winner]
        if experiment.test is None:
            (final,) = engine.run([_final_fit(experiment, winner, results[winner], final.choice)])
        elif final.error is None and final.attempt.model is None:
            # The journal holds its predictions only. The model that is delivered is tested anew.
            (final,) = engine.run([_test_again(experiment, winner, final)], reuse=False)
            results[winner] = model_result(experiment, experiment.specs[winner], [final])
        if final.error is None:
            choices = tuple(
                pick({name: outer[name][i].choice for name in alive}, measure)
                for i in range(len(experiment.splits))
            )
            final_choices = {name: finals[name].choice for name in alive}
            for name, choice in final_choices.items():
                fit = Fit(choice.index, choice.decision.threshold)
                results[name] = replace(results[name], final_fit=fit)
            return Nested(results, choices, winner, final, final_choices=final_choices)
        results[winner] = ModelResult(
            results[winner].description, error=f"{final.error} (on all rows)"
        )
    return Nested(results)


def _test_again(experiment: Experiment, name: str, known: FoldResult) -> Procedure[FoldResult]:
    (split,) = experiment.splits
    wanted = Wanted(model=True, training_outputs=known.attempt.training_outputs is not None)
    spec, setting = experiment.specs[name], experiment.setting(split)
    return refit(spec, known.choice, split.train, split.test, setting, wanted)


def _final_fit(
    experiment: Experiment, name: str, result: ModelResult, choice: TuningResult
) -> Procedure[FoldResult]:
    """It predicts the same training rows as the folds' models did, each of them once."""
    rows = places = None
    if experiment.in_sample is not None and result.in_sample_outputs is not None:
        rows, places = np.unique(experiment.in_sample.row, return_inverse=True)
    spec, setting = experiment.specs[name], experiment.setting(None)
    wanted = Wanted(model=True, in_sample=rows)
    done = yield from refit(spec, choice, experiment.all_rows, NO_ROWS, setting, wanted)
    if places is None or (outputs := done.attempt.in_sample_outputs) is None:
        return done
    return replace(done, attempt=replace(done.attempt, in_sample_outputs=outputs.take(places)))


def _with_extra_fits(
    engine: Engine,
    experiment: Experiment,
    nested: Nested,
    outer: Mapping[str, Sequence[FoldResult]],
    selecting: bool,
) -> Nested:
    extra, results = experiment.extra, dict(nested.results)
    names = [name for name, result in results.items() if result.error is None]
    if extra is None or not names:
        return nested

    def on_split(name: str, number: int, split: Split) -> Procedure[FoldResult]:
        spec, setting = experiment.specs[name], experiment.setting(split)
        if extra.inherit_choices:
            return refit(spec, outer[name][number].choice, split.train, split.test, setting)
        setting = replace(setting, seed=derive_seed(setting.seed, "extra"), competing=selecting)
        return assess(spec, experiment.data, split.train, split.test, setting)

    splits = list(enumerate(extra.design.splits))
    answers = engine.run(on_split(name, *split) for split in splits for name in names)
    done = {name: answers[i :: len(names)] for i, name in enumerate(names)}
    results |= {name: with_extra(results[name], done[name]) for name in names}
    for name in names:
        late = engine.timeout_of(experiment.specs[name].estimator)
        if late and any(one.error for one in done[name]):
            warn(f"{name}: its intervals do without their extra fits, because {late}.")
    eligible = names if selecting else names[:1]
    choices = tuple(
        pick({name: done[name][i].choice for name in eligible}, experiment.objective.measure)
        for i, _ in splits
    )
    return replace(nested, results=results, extra_choices=choices if nested.final else ())
