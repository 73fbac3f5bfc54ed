"""Nested cross-validation of several models, with the choice among them inside each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from heldout._data.split import Split
from heldout._engine.engine import Engine
from heldout._engine.job import NO_ROWS, Procedure
from heldout._run.record import Fit, Trial
from heldout._studies.evaluate.in_sample import worth_predicting
from heldout._studies.experiment import Experiment
from heldout._studies.model_results import make_trial, pass_on_warnings, with_extra
from heldout._tuning.assessing import Assessment, Wanted, assess, refit
from heldout._tuning.choosing import Choice, choose, first_best
from heldout._util.errors import warn
from heldout._util.seeds import derive_seed
from heldout.metrics._measure import Measure


@dataclass(frozen=True, eq=False)
class Nested:
    trials: Mapping[str, Trial]
    # The model that each split's own inner fits picked.
    choices: tuple[str, ...] = ()
    # The model picked on all rows, and its fit on them.
    winner: str | None = None
    final: Assessment | None = None
    # The model picked in each of the experiment's extra splits.
    extra_choices: tuple[str, ...] = ()
    # The tuning on all rows of each model that the winner was picked from.
    final_choices: Mapping[str, Choice] = field(default_factory=dict)


def expected_jobs(experiment: Experiment, selecting: bool) -> int:
    inner = [experiment.inner_jobs(c, competing=selecting) for c in experiment.contenders.values()]
    final = sum(inner if selecting else inner[:1]) + 1 if experiment.test is None else 0
    jobs = len(experiment.splits) * (sum(inner) + len(inner)) + final
    if (extra := experiment.extra) is None:
        return jobs
    each = len(inner) + (0 if extra.inherit_choices else sum(inner))
    return jobs + len(extra.design.splits) * each


def pick(choices: Mapping[str, Choice], measure: Measure) -> str:
    """The model with the best inner score; ties go to the first."""
    return list(choices)[first_best([c.merit for c in choices.values()], measure) or 0]


def run_nested(
    engine: Engine, experiment: Experiment, *, selecting: bool, training_loss: bool = False
) -> Nested:
    names, splits = list(experiment.contenders), experiment.splits
    eligible = names if selecting else names[:1]
    # With a separate test set the outer fit is already the final one.
    separate = experiment.test is not None
    wanted = Wanted(model=separate, training_outputs=training_loss)
    failed: set[str] = set()
    in_sample = experiment.in_sample
    seen = dict(zip(splits, in_sample.splits, strict=True)) if in_sample else {}

    def on_split(name: str, split: Split | None) -> Procedure[Assessment]:
        if name in failed:
            return Assessment(Choice(error="not run, after an earlier failure"))
        contender, setting = experiment.contenders[name], experiment.setting(split)
        setting = replace(setting, competing=selecting)
        if split is None:
            choice = yield from choose(contender, experiment.data, experiment.all_rows, setting)
            return Assessment(choice)
        rows = seen[split].test if seen and worth_predicting(contender.estimator) else None
        own = replace(wanted, in_sample=rows)
        done = yield from assess(contender, experiment.data, split.train, split.test, setting, own)
        if done.error is not None:
            failed.add(name)
        return done

    tasks: list[tuple[str, Split | None]] = [(name, split) for split in splits for name in names]
    tasks += [] if separate else [(name, None) for name in eligible]
    answers = engine.run(on_split(*task) for task in tasks)
    outer_count = len(splits) * len(names)
    outer = {name: answers[i : outer_count : len(names)] for i, name in enumerate(names)}
    finals = dict(zip(eligible, answers[0 if separate else outer_count :], strict=False))
    trials = {
        name: make_trial(experiment, experiment.contenders[name], outer[name]) for name in names
    }
    nested = _deliver(engine, experiment, trials, outer, finals)
    nested = _with_extra_fits(engine, experiment, nested, outer, selecting)
    engine.stop()
    for name in names:
        final = [nested.final] if nested.final and name == nested.winner else []
        pass_on_warnings(name, [*outer[name], *final])
    return nested


def _deliver(
    engine: Engine,
    experiment: Experiment,
    trials: dict[str, Trial],
    outer: Mapping[str, Sequence[Assessment]],
    finals: Mapping[str, Assessment],
) -> Nested:
    """Refit the winner on all rows. If that fails, it has failed, and the next best is tried."""
    measure = experiment.goal.measure
    while alive := [name for name in finals if trials[name].error is None]:
        broken = [name for name in alive if finals[name].error is not None]
        winner = broken[0] if broken else pick({n: finals[n].choice for n in alive}, measure)
        final = finals[winner]
        if experiment.test is None:
            (final,) = engine.run([_final_fit(experiment, winner, trials[winner], final.choice)])
        elif final.error is None and final.attempt.model is None:
            # The journal holds its predictions only. The model that is delivered is tested anew.
            (final,) = engine.run([_test_again(experiment, winner, final)], reuse=False)
            trials[winner] = make_trial(experiment, experiment.contenders[winner], [final])
        if final.error is None:
            choices = tuple(
                pick({name: outer[name][i].choice for name in alive}, measure)
                for i in range(len(experiment.splits))
            )
            final_choices = {name: finals[name].choice for name in alive}
            for name, choice in final_choices.items():
                fit = Fit(choice.index, choice.decision.threshold)
                trials[name] = replace(trials[name], final_fit=fit)
            return Nested(trials, choices, winner, final, final_choices=final_choices)
        trials[winner] = Trial(trials[winner].description, error=f"{final.error} (on all rows)")
    return Nested(trials)


def _test_again(experiment: Experiment, name: str, known: Assessment) -> Procedure[Assessment]:
    (split,) = experiment.splits
    wanted = Wanted(model=True, training_outputs=known.attempt.training_outputs is not None)
    contender, setting = experiment.contenders[name], experiment.setting(split)
    return refit(contender, known.choice, split.train, split.test, setting, wanted)


def _final_fit(
    experiment: Experiment, name: str, trial: Trial, choice: Choice
) -> Procedure[Assessment]:
    """It predicts the same training rows as the folds' models did, each of them once."""
    rows = places = None
    if experiment.in_sample is not None and trial.in_sample_outputs is not None:
        rows, places = np.unique(experiment.in_sample.row, return_inverse=True)
    contender, setting = experiment.contenders[name], experiment.setting(None)
    wanted = Wanted(model=True, in_sample=rows)
    done = yield from refit(contender, choice, experiment.all_rows, NO_ROWS, setting, wanted)
    if places is None or (outputs := done.attempt.in_sample_outputs) is None:
        return done
    return replace(done, attempt=replace(done.attempt, in_sample_outputs=outputs.take(places)))


def _with_extra_fits(
    engine: Engine,
    experiment: Experiment,
    nested: Nested,
    outer: Mapping[str, Sequence[Assessment]],
    selecting: bool,
) -> Nested:
    extra, trials = experiment.extra, dict(nested.trials)
    names = [name for name, trial in trials.items() if trial.error is None]
    if extra is None or not names:
        return nested

    def on_split(name: str, number: int, split: Split) -> Procedure[Assessment]:
        contender, setting = experiment.contenders[name], experiment.setting(split)
        if extra.inherit_choices:
            return refit(contender, outer[name][number].choice, split.train, split.test, setting)
        setting = replace(setting, seed=derive_seed(setting.seed, "extra"), competing=selecting)
        return assess(contender, experiment.data, split.train, split.test, setting)

    splits = list(enumerate(extra.design.splits))
    answers = engine.run(on_split(name, *split) for split in splits for name in names)
    done = {name: answers[i :: len(names)] for i, name in enumerate(names)}
    trials |= {name: with_extra(trials[name], done[name]) for name in names}
    for name in names:
        late = engine.timeout_of(experiment.contenders[name].estimator)
        if late and any(one.error for one in done[name]):
            warn(f"{name}: its intervals do without their extra fits, because {late}.")
    eligible = names if selecting else names[:1]
    choices = tuple(
        pick({name: done[name][i].choice for name in eligible}, experiment.goal.measure)
        for i, _ in splits
    )
    return replace(nested, trials=trials, extra_choices=choices if nested.final else ())
