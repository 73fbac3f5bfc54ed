"""One column that all but gives the answer.

Skill alone cannot tell a leak from an easy problem: a petal's width names an iris 19 times in 20.
So a column must stand out from the others to be reported, and it is an error only with a sign that
it was made from the target.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from heldout._checks import fixes, names
from heldout._checks.descent import Descent
from heldout._checks.finding import Finding, Severity
from heldout._checks.profile import DataProfile
from heldout._checks.series import Series
from heldout._checks.suspects import Suspect, find_suspects

# A problem is hard when no other column has more skill than this.
HARD, VERY_HARD = 0.6, 0.4
# A column stands out when the next best makes this many times its errors.
STANDS_OUT = 3
MIN_SKILL, GIVES_TARGET, NEARLY_EXACT, EXACT = 0.75, 0.95, 0.98, 0.9999


def check(profile: DataProfile) -> Iterator[Finding]:
    suspects = find_suspects(profile)
    strong = [suspect for suspect in suspects if suspect.skill >= MIN_SKILL]
    if not strong:
        return
    series = Series(profile)
    descent = Descent(profile, suspects, series)
    # Columns that are leaks whatever the others do are no evidence of an easy problem.
    blatant = [s for s in strong if _is_blatant(profile, s, descent) and not series.is_lag(s)]
    honest = [suspect for suspect in suspects if suspect not in blatant]
    found = []
    for suspect in strong:
        others = [other for other in honest if other is not suspect]
        severity = "error" if suspect in blatant else _judge(profile, suspect, others)
        if severity is None or series.is_lag(suspect):
            continue
        if (sign := descent.sign(suspect)) is None:
            severity = _without_sign(profile, suspect, series, descent)
        if severity:
            found.append((suspect, severity, sign, [other.skill for other in others]))
        if severity == "error":
            honest = others
    dropped = {suspect.column for suspect, *_ in found} | set(profile.identifiers)
    for suspect, severity, sign, rivals in found:
        fix = fixes.drop(profile, suspect.column, with_others=len(dropped) - 1)
        yield _finding(profile, suspect, severity, sign, rivals, fix)


def _without_sign(
    profile: DataProfile, suspect: Suspect, series: Series, descent: Descent
) -> Severity | None:
    """A column that is merely strong is worth a look, unless its strength has a known cause."""
    if suspect.column in profile.identifiers or suspect.form == "derived":
        return None
    if any(suspect.column is entity.column for entity in profile.entities):
        return None
    if series.previous_target_rivals(suspect):
        return None if profile.rows.classes is None else "note"
    if profile.rows.classes is not None and suspect.form != "measurement":
        return "warning" if suspect.skill >= 0.9 else "note"
    timed = names.has_time_name(suspect.column)
    if timed or suspect.form == "missing" or _is_constant_in_groups(profile, suspect):
        return "note"
    suspicious = suspect.skill >= NEARLY_EXACT and descent.may_be_noisy_copy(suspect)
    return "warning" if suspicious else "note"


def _is_constant_in_groups(profile: DataProfile, suspect: Suspect) -> bool:
    values = suspect.column.values
    for entity in profile.entities:
        _, firsts, level = np.unique(entity.column.values, return_index=True, return_inverse=True)
        if np.mean(values == values[firsts][level]) > 0.99:
            return True
    return False


def _is_blatant(profile: DataProfile, suspect: Suspect, descent: Descent) -> bool:
    if profile.rows.classes is None:
        return len(profile.columns) > 1 and descent.exact_sign(suspect) is not None
    if suspect.column in profile.identifiers:
        return suspect.skill >= 0.9
    bars = {"copy": 0.93, "missing": 0.93, "category": NEARLY_EXACT}
    return suspect.form in bars and suspect.skill >= bars[suspect.form]


def _judge(profile: DataProfile, suspect: Suspect, others: Sequence[Suspect]) -> Severity | None:
    rivals = [other.skill for other in others]
    if profile.rows.classes is not None and suspect.form != "measurement":
        return _judge_labels(profile, suspect, others)
    if len(profile.columns) == 1:
        return "warning" if suspect.skill >= EXACT else None
    if profile.rows.classes is None:
        return _judge_in_regression(profile, suspect, rivals)
    return _judge_measurement(profile, suspect, rivals)


def _judge_labels(
    profile: DataProfile, suspect: Suspect, others: Sequence[Suspect]
) -> Severity | None:
    """Good measurements do not excuse a column of labels. Other good labels do, in part."""
    skill = suspect.skill
    labels = [other.skill for other in others if other.form != "measurement"]
    if sum(rival >= skill - 0.05 for rival in labels) > len(profile.columns) / 3:
        return None
    hard = _without_peers(profile, [other.skill for other in others], skill - 0.05) <= HARD
    alone = _without_peers(profile, labels, skill - 0.05) <= HARD
    if skill < 0.86:
        return "warning" if hard else None
    excused = not alone or (suspect.form == "category" and skill < 0.93 and not hard)
    return "warning" if excused else "error"


def _judge_measurement(
    profile: DataProfile, suspect: Suspect, rivals: Sequence[float]
) -> Severity | None:
    skill, rival, width = suspect.skill, max(rivals, default=0), len(profile.columns)
    if skill >= 0.97:
        # Among a handful of measurements, it is less odd that one parts the classes.
        few = width < 5
        if width > 2 and _without_peers(profile, rivals, 0.93) <= (VERY_HARD if few else HARD):
            return "error"
        # In an easy problem the lead must also be more than a few lucky rows.
        if not few and skill - rival >= max(0.04, 11 / suspect.rows) and _stands_out(skill, rival):
            return "error"
    return "warning" if skill >= 0.85 and rival <= VERY_HARD else None


def _judge_in_regression(
    profile: DataProfile, suspect: Suspect, rivals: Sequence[float]
) -> Severity | None:
    skill = suspect.skill
    rival = _without_peers(profile, rivals, NEARLY_EXACT if skill >= NEARLY_EXACT else np.inf)
    if skill < 0.9 or not _stands_out(skill, rival):
        return None
    return "error" if skill >= GIVES_TARGET else "warning"


def _without_peers(profile: DataProfile, rivals: Sequence[float], bar: float) -> float:
    """The best rival, passing over a few that are as good: a table may hold several leaks."""
    rest = [skill for skill in rivals if skill < bar]
    few = len(rivals) - len(rest) + 1 <= len(profile.columns) / 3
    return max(rest if few else rivals, default=0)


def _stands_out(skill: float, rival: float) -> bool:
    return STANDS_OUT * (1 - skill) < 1 - rival


def _finding(
    profile: DataProfile,
    suspect: Suspect,
    severity: Severity,
    sign: str | None,
    rivals: Sequence[float],
    fix: fixes.Fix,
) -> Finding:
    advice = f"Unless it is known when the prediction is made, {fix.advice}."
    if suspect.column in profile.identifiers:
        advice = fix.sentence
    why = sign or "The check finds no sign that it was made from the target"
    message = f"{fixes.quoted(suspect.column)} {_how(profile, suspect)}. {why}. {advice}"
    evidence = {
        "form": suspect.form,
        "skill": round(suspect.skill, 4),
        "next_best_skill": round(max(rivals), 4) if rivals else None,
        "rows": suspect.rows,
    }
    return Finding("target-leak", severity, message, (suspect.column.name,), evidence, fix.cure)


def _how(profile: DataProfile, suspect: Suspect) -> str:
    classes = profile.rows.classes
    gives = "all but gives" if suspect.skill >= 0.9 else "says much about"
    if classes is None:
        if suspect.form == "missing":
            return "is missing mainly for one range of the target"
        if suspect.form == "derived":
            return "follows the target closely"
        what = "the variance of its ranks" if suspect.ranked else "its variance"
        return f"{gives} the target: alone, it explains {suspect.skill:.1%} of {what}"
    right = f"{suspect.balanced_accuracy:.1%} balanced accuracy"
    if suspect.form != "missing":
        return f"{gives} the target: alone, it reaches {right}"
    what = "target"
    if suspect.of_class is not None:
        what = f"class {classes.names[suspect.of_class]!r}"
        right += " for that class against the rest"
    return f"{gives} the {what} by being missing or not: that alone reaches {right}"
