"""The methods of the studies other than a run, each as a paragraph for a paper."""

from heldout._core.text import count_of, format_level, join_words
from heldout._results.checkup import Checkup
from heldout._results.pages.run_methods import data_words, named_models, plan_words, sentences
from heldout._results.permutation import PermutationTest
from heldout._results.ranking.result import Ranking
from heldout._results.simulation import Simulation
from heldout._results.variations.base import StudyResult
from heldout._results.variations.curve import LearningCurve
from heldout._results.variations.lesions import LesionStudy
from heldout._results.variations.resources import ResourceStudy
from heldout._results.verdict import spoken

_POST_HOC = {
    "nemenyi": "Nemenyi's test",
    "wilcoxon": "Wilcoxon's signed-rank test with Holm's correction",
}


def _setting(study: StudyResult, models: list[str]) -> str:
    return (
        f"We measured the {study._spoken} of {named_models(models)} on "
        f"{data_words(study.rows, study.task, study.positive)}, using "
        f"{plan_words(study.plan['description'])}. Any tuning was done within each training set."
    )


def of_curve(curve: LearningCurve) -> str:
    xs = [f"{x:.6g}" if isinstance(x, float) else str(x) for x in curve._xs]
    at = join_words(xs) if len(xs) <= 12 else f"{len(xs)} values from {xs[0]} to {xs[-1]}"
    return sentences(
        _setting(curve, list(curve._by_model)),
        f"The curve was taken over {curve.x_label}, at {at}.",
        "Each training set contained the smaller ones." if curve.over == "size" else None,
        "All points shared their splits, so differences between points were paired.",
        f"The {format_level(curve.level)} confidence intervals used heldout's default method for "
        "this metric and plan.",
    )


def of_lesions(study: LesionStudy) -> str:
    parts = len({lesion.without for lesion in study.lesions})
    tests = sum(lesion.p_value is not None for lesion in study.lesions)
    held = any(lesion.held_constant for lesion in study.lesions)
    return sentences(
        _setting(study, list(study.full)),
        f"Each model was then retrained on the same splits with one part removed or replaced at "
        f"a time ({count_of(parts, 'part')} in all).",
        "Where a model needed a column to be present, it was held constant." if held else None,
        f"Differences from the full model were paired on the held-out rows, with "
        f"{format_level(study.level)} confidence intervals, and p-values were adjusted by Holm's "
        f"method for {count_of(tests, 'test')}.",
    )


def of_resources(study: ResourceStudy) -> str:
    sizes = [f"{x:,}" for x in dict.fromkeys(point.x for point in study.points)]
    memory = "resident and traced" if study.memory_method == "resident" else "traced Python"
    return sentences(
        _setting(study, list(study.growth)),
        f"At {join_words(sizes)} training rows we recorded the time to tune and fit, the time to "
        f"predict one row and a row of a batch, the size of the model, and the peak of {memory} "
        "memory in a fit. Times are medians over the splits, on one thread.",
    )


def of_simulation(study: Simulation) -> str:
    return (
        f"We drew {count_of(study.replicates, 'data set')} of {count_of(study.rows, 'row')} from "
        f"the problem {study.problem!r}, and fitted {join_words(study.models, 'or')} to each. The "
        f"true {study.loss} of each fitted model was measured on {study.test_rows:,} new rows, and "
        f"estimated from the data set alone by these estimators: "
        f"{join_words([line._label for line in study.estimators.values()])}. We report the bias "
        "and variance of the estimate minus the truth, and the coverage of "
        f"{format_level(study.level)} intervals."
    )


def of_permutations(test: PermutationTest) -> str:
    return (
        f"We measured the {spoken(test.metric)} of {named_models(test.models)} on "
        f"{data_words(test.rows, test.task)}, using {plan_words(test.plan)}. The labels were then "
        f"{test.shuffling}, {count_of(test.permutations, 'time')}, and all fitting, tuning and "
        "selection was repeated each time. The p-value is (1 + b) / (1 + m), where b of the m "
        "permutations did at least as well as the real labels."
    )


def of_ranking(ranking: Ranking) -> str:
    return (
        f"We ranked {named_models(ranking.mean_ranks)} by {spoken(ranking.metric or 'score')} on "
        f"each of {count_of(len(ranking.datasets), 'data set')}, giving ties their mean rank. "
        "Friedman's test, corrected for ties, asked whether all models rank alike, and pairs were "
        f"compared by {_POST_HOC[ranking.post_hoc]} at a significance level of "
        f"{1 - ranking.level:.6g}."
    )


def of_checkup(checkup: Checkup) -> str:
    return (
        f"We screened {data_words(checkup.rows, checkup.task, checkup.positive)} for columns that "
        "leak the target, identifiers, copied rows, repeated entities, time order and rare "
        f"classes, as far as each applied, for an evaluation using {plan_words(checkup.plan)}."
    )
