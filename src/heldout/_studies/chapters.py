"""The chapter of each kind of result."""

from collections.abc import Iterable, Sequence
from functools import partial, singledispatch
from typing import Any

from heldout._render.description import Description, Plot, Section
from heldout._results.frame import split_screen
from heldout._results.metric_words import explained
from heldout._results.tabled import Storable
from heldout._studies.check.result import Checkup
from heldout._studies.conditions.result import StudyResult
from heldout._studies.curve.result import LearningCurve
from heldout._studies.lesion.result import LesionStudy
from heldout._studies.permutation.result import PermutationTest
from heldout._studies.rank.result import Ranking
from heldout._studies.resources.result import ResourceStudy
from heldout._studies.simulation.result import Simulation
from heldout._util.text import format_level


@singledispatch
def chapter_of(result: Storable) -> Description:
    raise NotImplementedError(f"a {type(result).__name__} has no chapter")


def _study(
    result: Any,
    name: str,
    pictures: Sequence[Plot],
    explanation: str | None,
    models: Iterable[str] = (),
) -> Description:
    """The result's own screen, with its pictures after the verdict."""
    opening, rest = split_screen(result._blocks())
    return _described(name, opening, [Section("Results", [*pictures, *rest])], explanation, models)


def _described(
    name: str, opening: Any, sections: Any, explanation: str | None, models: Iterable[str] = ()
) -> Description:
    return Description(
        title=name,
        verdict=next(one.text for one in opening if one.style == "verdict"),
        findings=[one for one in opening if one.style != "verdict"],
        findings_after=0 if opening[0].style == "verdict" else None,
        explanation=explanation or "",
        models=list(models),
        build_sections=lambda _: sections,
    )


def _explained(study: StudyResult) -> str:
    return explained(study.metric, study.task, study.positive, study.higher_is_better)


@chapter_of.register
def _curve(curve: LearningCurve) -> Description:
    reading = {
        "size": "A curve that is still improving at the right would gain from more rows.",
        "parameter": "A growing gap to the dashed line, which is on the training rows, is "
        "overfitting. The best point is picked with hindsight, so its value is optimistic.",
    }.get(curve.over, "The flatter a curve, the better that model stands up to the damage.")
    caption = (
        f"Each dot is measured on held-out rows, and its bar is the {format_level(curve.level)} "
        f"interval. {reading}"
    )
    picture = Plot(f"The {curve._spoken} against {curve.x_label}", caption, curve.plot)
    return _study(curve, "Learning curve", [picture], _explained(curve), curve._by_model)


@chapter_of.register
def _lesions(study: LesionStudy) -> Description:
    caption = (
        f"The change when a model is retrained without a part, with its "
        f"{format_level(study.level)} interval. {'Left' if study.higher_is_better else 'Right'} "
        "of zero, the part is missed. A hollow dot could be chance."
    )
    picture = Plot("What each part is worth", caption, study.plot)
    return _study(study, "Lesion study", [picture], _explained(study), study.full)


@chapter_of.register
def _resources(study: ResourceStudy) -> Description:
    beaten = "Left is cheaper. A hollow dot is beaten by a model that is both cheaper and better."
    growth = "The steeper a line, the more each further row costs."
    pictures = [
        Plot("Quality against the time to learn", beaten, study.plot),
        Plot(
            "Quality against the time to answer",
            beaten,
            partial(study.plot, resource="row_seconds"),
        ),
        Plot("How the time to learn grows", growth, study.plot_growth),
        Plot("How the model grows", growth, partial(study.plot_growth, resource="size")),
    ]
    return _study(study, "Resource study", pictures, _explained(study), study.growth)


@chapter_of.register
def _simulation(study: Simulation) -> Description:
    caption = (
        "How far the estimates fall from the true loss, over all the simulated data sets. A good "
        "estimator is narrow and centred on zero; below zero it is optimistic."
    )
    picture = Plot("The errors of each estimator", caption, study.plot)
    return _study(study, "Simulation", [picture], explained(study.metric, study.task))


@chapter_of.register
def _permutations(test: PermutationTest) -> Description:
    caption = (
        "The grey bars are what the procedure scores when the labels mean nothing. The further "
        "the line stands from them on the better side, the less chance can explain it."
    )
    picture = Plot("Real against permuted labels", caption, test.plot)
    return _study(test, "Permutation test", [picture], explained(test.metric, test.task))


@chapter_of.register
def _ranking(ranking: Ranking) -> Description:
    caption = (
        "Each model hangs from its mean rank, the best at the left. Two models are shown to "
        "differ only if no bar joins them."
    )
    picture = Plot("Mean ranks", caption, ranking.plot)
    return _study(ranking, "Ranking", [picture], None)


@chapter_of.register
def _checkup(checkup: Checkup) -> Description:
    opening, rest = split_screen(checkup._blocks(), leading=["error"])
    return _described("Data check", opening, [Section("Findings", rest)], None)
