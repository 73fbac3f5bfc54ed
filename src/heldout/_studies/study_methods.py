"""The methods of any study, as a paragraph for a paper."""

from collections.abc import Iterable
from functools import singledispatch

from heldout._checks.finding import Finding
from heldout._results import setup_text
from heldout._results.inference_text import interval_sentences
from heldout._results.metric_words import spoken
from heldout._results.setup import Setup
from heldout._results.setup_text import data_words, named_models, sentences, some_of
from heldout._results.tabled import Storable
from heldout._studies.check.result import Checkup
from heldout._studies.conditions.result import StudyResult
from heldout._studies.curve.result import LearningCurve
from heldout._studies.lesion.result import LesionStudy
from heldout._studies.permutation.result import PermutationTest
from heldout._studies.rank.result import Ranking
from heldout._studies.resources.result import ResourceStudy
from heldout._studies.simulation.estimator_errors import EstimatorErrors
from heldout._studies.simulation.result import Simulation
from heldout._util.text import count_of, format_level, join_words

MAX_POINTS_LISTED = 12
_POST_HOC = {
    "nemenyi": "Nemenyi's test",
    "wilcoxon": "Wilcoxon's signed-rank test with Holm's correction",
}


@singledispatch
def _study(result: Storable) -> str:
    raise NotImplementedError(f"a {type(result).__name__} has no methods")


def _procedure(setup: Setup, *, whole_folds: bool = True, selecting: bool = False) -> str:
    return sentences(
        setup_text.setting(setup),
        setup_text.data(setup),
        setup_text.splits(setup, training=whole_folds),
        setup_text.models(setup),
        setup_text.weights(setup),
        setup_text.tuning(setup),
        setup_text.selection(setup) if selecting else None,
        setup_text.metric(setup),
        setup_text.costs(setup),
        setup_text.threshold(setup),
    )


def _setting(study: StudyResult, models: Iterable[str], *, whole_folds: bool = True) -> str:
    if study._setup is not None:
        failed = [one.evidence["model"] for one in study.findings if one.code == "model-failed"]
        return sentences(
            _procedure(study._setup, whole_folds=whole_folds), setup_text.failed(failed)
        )
    # It was stored without its methods, and with none of the facts behind them but these.
    return sentences(
        f"We measured the {study._spoken} of {named_models(models)} on "
        f"{data_words(study.rows, study.task, study.positive)}, using {study.plan['description']}.",
        *study.notes,
    )


def _intervals(study: StudyResult) -> str:
    if (setup := study._setup) is None:
        return f"Confidence intervals were at the level of {format_level(study.level)}."
    text = interval_sentences(setup.log.estimates, setup.design)
    drawn = " Where training rows were corrupted, intervals and tests allowed for that random draw."
    return text + drawn * (setup.log.drawn and bool(text))


def _by_tests(study: StudyResult) -> str:
    tests = setup_text.tests_used(study._setup.log.comparisons) if study._setup else ""
    return f"tested by {tests}" if tests else "paired"


def _lacking(values: Iterable[float | None], noun: str) -> str:
    listed = list(values)
    count = sum(value is None for value in listed)
    return f"Of {count_of(len(listed), noun)}, {count:,} had no value." if count else ""


def _sizes(study: StudyResult) -> str:
    """Shares of unequal folds, and whole groups, make a point's sizes differ between splits."""
    return " Sizes are means over the splits." if study.plan["splits"] > 1 else ""


@_study.register
def _curve(curve: LearningCurve) -> str:
    xs = [f"{x:.6g}" if isinstance(x, float) else str(x) for x in curve._xs]
    many = len(xs) > MAX_POINTS_LISTED
    at = f"{len(xs)} values from {xs[0]} to {xs[-1]}" if many else join_words(xs)
    by_size, paired = curve.over == "size", len(xs) > 1
    return sentences(
        _setting(curve, curve._by_model, whole_folds=not by_size),
        f"The curve was taken over {curve.x_label}, at {at}." + _sizes(curve) * by_size,
        "Each training set contained the smaller ones." if by_size and paired else None,
        _lacking((point.value for point in curve.points), "point"),
        _intervals(curve),
        f"All points shared their splits, and their differences were {_by_tests(curve)}."
        if paired
        else None,
    )


@_study.register
def _lesions(study: LesionStudy) -> str:
    parts = len({lesion.without for lesion in study.lesions})
    tests = sum(lesion.p_value is not None for lesion in study.lesions)
    held = [*dict.fromkeys(lesion.model for lesion in study.lesions if lesion.held_constant)]
    dropped = any(o.columns and o.model in held and not o.held_constant for o in study.lesions)
    holm = f" The p-values were adjusted by Holm's method for {tests:,} tests." * (tests > 1)
    return sentences(
        _setting(study, study.full),
        "Each model was then retrained on the same splits with one part removed or replaced at "
        f"a time ({count_of(parts, 'part')} in all).",
        f"For {some_of(held)}, {'some ' * dropped}columns were held constant rather than dropped."
        if held
        else None,
        _lacking((lesion.value for lesion in study.lesions), "lesion"),
        _intervals(study),
        f"Differences from the full model were {_by_tests(study)}.{holm}" if tests else None,
    )


@_study.register
def _resources(study: ResourceStudy) -> str:
    sizes = [f"{x:,}" for x in dict.fromkeys(point.x for point in study.points)]
    memory = "resident and traced" if study.memory_method == "resident" else "traced Python"
    return sentences(
        _setting(study, study.growth, whole_folds=False),
        f"At {join_words(sizes)} training rows we recorded the time to tune and fit, the time to "
        "predict a single row, the time per row of a batch, the size of the model, and the peak "
        f"of {memory} memory in a fit.{_sizes(study)}",
        "Times are medians over the splits, and memory is that of one split."
        if study.plan["splits"] > 1
        else None,
        _lacking((point.value for point in study.points), "point"),
        _intervals(study),
    )


@_study.register
def _simulation(study: Simulation) -> str:
    setup, lost = study._setup, _lost_replicates(study.findings)
    estimators = [_estimator(line) for line in study.estimators.values() if line.replicates]
    points = [f"{x:g}" for x in dict.fromkeys(line.x for line in study.sweep)]
    swept = "holdout's test share" if study.over == "test_size" else "number of folds"
    return sentences(
        f"We drew {count_of(study.replicates, 'data set')} of {count_of(study.rows, 'row')} from "
        f"the problem {study.problem!r}, and fitted {join_words(study.models, 'or')} to each.",
        *(() if setup is None else (setup_text.models(setup), setup_text.tuning(setup))),
        setup_text.selection(setup) if setup and len(study.models) > 1 else None,
        f"We left out {count_of(lost, 'data set')} that gave no model." if lost else None,
        f"The true {study.loss} of each fitted model was measured on {study.test_rows:,} new rows, "
        f"and estimated from the data set alone by {join_words(estimators)}.",
        f"The {swept} was also set to {join_words(points)}." if points else None,
        "We report the bias and variance of the estimate minus the truth, and the coverage of "
        f"{format_level(study.level)} intervals.",
    )


def _estimator(line: EstimatorErrors) -> str:
    x = line.x or 0
    return {
        "training": "its value on the training rows",
        "holdout": f"a holdout of {100 * x:.3g}%",
        "kfold": f"{x:.0f}-fold cross-validation with the final hyperparameters held fixed",
        "best_tuning_score": "the best tuning score",
        "nested": f"nested {x:.0f}-fold cross-validation",
    }[line.estimator]


def _lost_replicates(findings: Iterable[Finding]) -> int:
    return sum(one.evidence.get("replicates", 0) for one in findings if one.code == "model-failed")


@_study.register
def _permutations(test: PermutationTest) -> str:
    lost, setup = test.permuted.count(None), test._setup
    if setup is None:
        setting = sentences(
            f"We measured the {spoken(test.metric)} of {named_models(test.models)} on "
            f"{data_words(test.rows, test.task)}, using {test.plan}.",
            *test.notes,
        )
    else:
        setting = _procedure(setup, selecting=len(test.models) > 1)
    apart = " within the training and the test set apart" * bool(setup and setup.test)
    return sentences(
        setting,
        f"The labels were then {test.shuffling}{apart}, {count_of(test.permutations, 'time')}, and "
        "the whole procedure was repeated each time. The p-value is "
        "(1 + b) / (1 + m), where b of the m permutations did at least as well as the real labels.",
        f"Permutations without a value ({lost:,}) counted as doing as well." if lost else None,
    )


@_study.register
def _ranking(ranking: Ranking) -> str:
    return (
        f"We ranked {named_models(ranking.mean_ranks)} by {spoken(ranking.metric or 'score')} on "
        f"each of {count_of(len(ranking.datasets), 'data set')}, giving ties their mean rank. "
        "Friedman's test, corrected for ties, asked whether all models rank alike, and pairs were "
        f"compared by {_POST_HOC[ranking.post_hoc]} at a significance level of "
        f"{1 - ranking.level:.6g}."
    )


@_study.register
def _checkup(checkup: Checkup) -> str:
    setup = checkup._setup
    return sentences(
        f"We screened {data_words(checkup.rows, checkup.task, checkup.positive)} for columns that "
        "leak the target, identifiers, copied rows, repeated entities, time order and rare "
        "classes, as far as each applied, for an evaluation using "
        f"{checkup.plan if setup is None else setup.plan}.",
        *(checkup.notes if setup is None else [setup_text.data(setup)]),
        _failed_checks(checkup.findings),
    )


def _failed_checks(findings: Iterable[Finding]) -> str:
    failed = [one.evidence["check"] for one in findings if one.code == "check-failed"]
    return f"The check for {join_words(failed)} could not run." if failed else ""
