"""One column that all but gives the answer.

Skill alone cannot tell a leak from an easy problem: a petal's width names an iris 19 times in 20.
But there the other columns come close, while a leak stands alone or has the target's own form.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from heldout._checks import cures
from heldout._checks.descent import Descent
from heldout._checks.skill import ranks, smoothness
from heldout._checks.survey import Survey
from heldout._checks.suspects import Suspect, find_suspects
from heldout._core.finding import Finding, Severity

# A problem is hard when no other column has more skill than this.
HARD, VERY_HARD = 0.6, 0.4
# A column stands out when the next best makes this many times its errors.
STANDS_OUT = 3
LEAST_SKILL, NEARLY_EXACT, EXACT = 0.75, 0.98, 0.9999


def check(survey: Survey) -> Iterator[Finding]:
    suspects = find_suspects(survey)
    if not suspects or suspects[0].skill < LEAST_SKILL:
        return
    descent = Descent(survey, suspects)
    # Columns that are leaks whatever the others do are no evidence of an easy problem.
    honest = [suspect for suspect in suspects if not _is_blatant(survey, suspect)]
    for suspect in suspects:
        if suspect.skill < LEAST_SKILL:
            break
        others = [other for other in honest if other is not suspect]
        severity = _judge(survey, suspect, others) if suspect in honest else "error"
        if severity == "error" and _may_be_honest(survey, suspect, others, descent):
            severity = "warning"
        if severity:
            yield _finding(survey, suspect, severity, [other.skill for other in others])
        if severity == "error":
            honest = others


def _may_be_honest(
    survey: Survey, suspect: Suspect, others: Sequence[Suspect], descent: Descent
) -> bool:
    if suspect.form != "measurement" or suspect.column in survey.identifiers:
        return False
    classes = survey.rows.classes
    # Of several classes in clusters, some measurement parts all while the others part a few.
    if classes is not None and len(classes) > 2 and any(o.skill > VERY_HARD for o in others):
        return not descent.has_targets_form(suspect)
    return not descent.seems_made_from_target(suspect)


def _is_blatant(survey: Survey, suspect: Suspect) -> bool:
    if survey.rows.classes is None:
        bar = {"derived": 0.999, "missing": 0.9}.get(suspect.form, EXACT)
        return suspect.skill >= bar and len(survey.columns) > 1
    if suspect.column in survey.identifiers:
        return suspect.skill >= 0.9
    bars = {"copy": 0.93, "missing": 0.93, "category": NEARLY_EXACT}
    return suspect.form in bars and suspect.skill >= bars[suspect.form]


def _judge(survey: Survey, suspect: Suspect, others: Sequence[Suspect]) -> Severity | None:
    rivals = [other.skill for other in others]
    if survey.rows.classes is not None and suspect.form != "measurement":
        return _judge_labels(survey, suspect, others)
    if len(survey.columns) == 1:
        return "warning" if suspect.skill >= EXACT else None
    if survey.rows.classes is None:
        return _judge_in_regression(survey, suspect, rivals)
    return _judge_measurement(survey, suspect, rivals)


def _judge_labels(survey: Survey, suspect: Suspect, others: Sequence[Suspect]) -> Severity | None:
    """Good measurements do not excuse a column of labels. Other good labels do, in part."""
    skill = suspect.skill
    labels = [other.skill for other in others if other.form != "measurement"]
    if sum(rival >= skill - 0.05 for rival in labels) > len(survey.columns) / 3:
        return None
    hard = _without_peers(survey, [other.skill for other in others], skill - 0.05) <= HARD
    alone = _without_peers(survey, labels, skill - 0.05) <= HARD
    if skill < 0.86:
        return "warning" if hard else None
    excused = not alone or (suspect.form == "category" and skill < 0.93 and not hard)
    return "warning" if excused else "error"


def _judge_measurement(
    survey: Survey, suspect: Suspect, rivals: Sequence[float]
) -> Severity | None:
    skill, rival, width = suspect.skill, max(rivals, default=0), len(survey.columns)
    if skill >= 0.97:
        # Among a handful of measurements, it is less odd that one parts the classes.
        few = width < 5
        if width > 2 and _without_peers(survey, rivals, 0.93) <= (VERY_HARD if few else HARD):
            return "error"
        # In an easy problem the lead must also be more than a few lucky rows.
        if not few and skill - rival >= max(0.04, 11 / suspect.rows) and _stands_out(skill, rival):
            return "error"
    return "warning" if skill >= 0.85 and rival <= VERY_HARD else None


def _judge_in_regression(
    survey: Survey, suspect: Suspect, rivals: Sequence[float]
) -> Severity | None:
    skill = suspect.skill
    rival = _without_peers(survey, rivals, NEARLY_EXACT if skill >= NEARLY_EXACT else np.inf)
    if skill < 0.9 or not _stands_out(skill, max(rival, _persistence(survey))):
        return None
    return "error" if skill >= 0.95 else "warning"


def _without_peers(survey: Survey, rivals: Sequence[float], bar: float) -> float:
    """The best rival, passing over a few that are as good: a table may hold several leaks."""
    rest = [skill for skill in rivals if skill < bar]
    few = len(rivals) - len(rest) + 1 <= len(survey.columns) / 3
    return max(rest if few else rivals, default=0)


def _stands_out(skill: float, rival: float) -> bool:
    return STANDS_OUT * (1 - skill) < 1 - rival


def _persistence(survey: Survey) -> float:
    """The skill of the previous target, which is an honest feature of a series."""
    if not survey.context.in_time:
        return 0.0
    rows = survey.rows
    keys = [coded.codes for coded in (rows.time, rows.groups) if coded is not None]
    order = np.lexsort([np.arange(len(rows)), *keys])
    return 2 * smoothness(ranks(rows.truth)[order], labels=False) - 1


def _finding(
    survey: Survey, suspect: Suspect, severity: Severity, rivals: Sequence[float]
) -> Finding:
    cure = cures.drop(survey, suspect.column)
    if suspect.column in survey.identifiers:
        advice = f"The rows were numbered in order of the target. Leave it out with {cure}."
    else:
        advice = f"Unless it is known when the prediction is made, leave it out with {cure}."
    message = f"{cures.quoted(suspect.column)} {_how(survey, suspect)}. {advice}"
    evidence = {
        "form": suspect.form,
        "skill": round(suspect.skill, 4),
        "next_best_skill": round(max(rivals), 4) if rivals else None,
        "rows": suspect.rows,
    }
    return Finding("target-leak", severity, message, (suspect.column.name,), evidence, cure)


def _how(survey: Survey, suspect: Suspect) -> str:
    classes = survey.rows.classes
    if classes is None:
        if suspect.form == "missing":
            return "is missing for just one range of the target"
        if suspect.form == "derived":
            return "follows the target so closely that it seems computed from it"
        return f"all but gives the target: alone, it explains {suspect.skill:.1%} of its variation"
    chance = 1 / 2 if suspect.form == "missing" else 1 / len(classes)
    right = f"{chance + suspect.skill * (1 - chance):.1%} balanced accuracy"
    if suspect.form != "missing":
        return f"all but gives the target: alone, it reaches {right}"
    what = "target" if suspect.of_class is None else f"class {classes.names[suspect.of_class]!r}"
    return f"all but gives the {what} by being missing or not: that alone reaches {right}"
