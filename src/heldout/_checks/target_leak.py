"""One column that all but gives the answer.

Skill alone cannot tell a leak from an easy problem: a petal's width names an iris 19 times in 20.
So a column must stand out from the others to be reported, and it is an error only with a sign that
it was made from the target.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from heldout._checks import fixes
from heldout._checks.evidence import names
from heldout._checks.evidence.leak_signs import LeakSigns
from heldout._checks.evidence.predictors import Predictor, find_predictors
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.evidence.row_order import RowOrder
from heldout._checks.finding import Finding, Severity

# A problem is hard when no other column has more skill than this.
HARD, VERY_HARD = 0.6, 0.4
# A column stands out when the next best makes this many times its errors.
STANDS_OUT = 3
MIN_SKILL, GIVES_TARGET, NEARLY_EXACT, EXACT = 0.75, 0.95, 0.98, 0.9999


def check(profile: DataProfile) -> Iterator[Finding]:
    predictors = find_predictors(profile)
    strong = [predictor for predictor in predictors if predictor.score >= MIN_SKILL]
    if not strong:
        return
    row_order = RowOrder(profile)
    signs = LeakSigns(profile, predictors, row_order)
    # Columns that are leaks whatever the others do are no evidence of an easy problem.
    obvious = [s for s in strong if _is_obvious(profile, s, signs) and not row_order.is_lag(s)]
    legitimate = [predictor for predictor in predictors if predictor not in obvious]
    found = []
    for predictor in strong:
        others = [other for other in legitimate if other is not predictor]
        severity = "error" if predictor in obvious else _judge(profile, predictor, others)
        if severity is None or row_order.is_lag(predictor):
            continue
        if (sign := signs.sign(predictor)) is None:
            severity = _without_sign(profile, predictor, row_order, signs)
        if severity:
            found.append((predictor, severity, sign, [other.score for other in others]))
        if severity == "error":
            legitimate = others
    dropped = {predictor.column for predictor, *_ in found} | set(profile.identifiers)
    for predictor, severity, sign, other_scores in found:
        fix = fixes.drop(profile, predictor.column, with_others=len(dropped) - 1)
        yield _finding(profile, predictor, severity, sign, other_scores, fix)


def _without_sign(
    profile: DataProfile, predictor: Predictor, row_order: RowOrder, signs: LeakSigns
) -> Severity | None:
    """A column that is merely strong is worth a look, unless its strength has a known cause."""
    if predictor.column in profile.identifiers or predictor.form == "derived":
        return None
    if any(predictor.column is entity.column for entity in profile.group_columns):
        return None
    if row_order.lag_predicts_as_well(predictor):
        return None if profile.rows.classes is None else "note"
    if profile.rows.classes is not None and predictor.form != "measurement":
        return "warning" if predictor.score >= 0.9 else "note"
    timed = names.has_time_name(predictor.column)
    if timed or predictor.form == "missing" or _is_constant_in_groups(profile, predictor):
        return "note"
    suspicious = predictor.score >= NEARLY_EXACT and signs.may_be_noisy_copy(predictor)
    return "warning" if suspicious else "note"


def _is_constant_in_groups(profile: DataProfile, predictor: Predictor) -> bool:
    values = predictor.column.values
    for entity in profile.group_columns:
        _, firsts, level = np.unique(entity.column.values, return_index=True, return_inverse=True)
        if np.mean(values == values[firsts][level]) > 0.99:
            return True
    return False


def _is_obvious(profile: DataProfile, predictor: Predictor, signs: LeakSigns) -> bool:
    if profile.rows.classes is None:
        return len(profile.columns) > 1 and signs.exact_sign(predictor) is not None
    if predictor.column in profile.identifiers:
        return predictor.score >= 0.9
    bars = {"copy": 0.93, "missing": 0.93, "category": NEARLY_EXACT}
    return predictor.form in bars and predictor.score >= bars[predictor.form]


def _judge(
    profile: DataProfile, predictor: Predictor, others: Sequence[Predictor]
) -> Severity | None:
    other_scores = [other.score for other in others]
    if profile.rows.classes is not None and predictor.form != "measurement":
        return _judge_labels(profile, predictor, others)
    if len(profile.columns) == 1:
        return "warning" if predictor.score >= EXACT else None
    if profile.rows.classes is None:
        return _judge_in_regression(profile, predictor, other_scores)
    return _judge_measurement(profile, predictor, other_scores)


def _judge_labels(
    profile: DataProfile, predictor: Predictor, others: Sequence[Predictor]
) -> Severity | None:
    """Good measurements do not excuse a column of labels. Other good labels do, in part."""
    score = predictor.score
    labels = [other.score for other in others if other.form != "measurement"]
    if sum(next_best >= score - 0.05 for next_best in labels) > len(profile.columns) / 3:
        return None
    hard = _next_best_score(profile, [other.score for other in others], score - 0.05) <= HARD
    alone = _next_best_score(profile, labels, score - 0.05) <= HARD
    if score < 0.86:
        return "warning" if hard else None
    excused = not alone or (predictor.form == "category" and score < 0.93 and not hard)
    return "warning" if excused else "error"


def _judge_measurement(
    profile: DataProfile, predictor: Predictor, other_scores: Sequence[float]
) -> Severity | None:
    score, next_best, width = predictor.score, max(other_scores, default=0), len(profile.columns)
    if score >= 0.97:
        # Among a handful of measurements, it is less odd that one parts the classes.
        few = width < 5
        if width > 2 and _next_best_score(profile, other_scores, 0.93) <= (
            VERY_HARD if few else HARD
        ):
            return "error"
        # In an easy problem the lead must also be more than a few lucky rows.
        if (
            not few
            and score - next_best >= max(0.04, 11 / predictor.rows)
            and _stands_out(score, next_best)
        ):
            return "error"
    return "warning" if score >= 0.85 and next_best <= VERY_HARD else None


def _judge_in_regression(
    profile: DataProfile, predictor: Predictor, other_scores: Sequence[float]
) -> Severity | None:
    score = predictor.score
    next_best = _next_best_score(
        profile, other_scores, NEARLY_EXACT if score >= NEARLY_EXACT else np.inf
    )
    if score < 0.9 or not _stands_out(score, next_best):
        return None
    return "error" if score >= GIVES_TARGET else "warning"


def _next_best_score(profile: DataProfile, other_scores: Sequence[float], bar: float) -> float:
    """The best rival, passing over a few that are as good: a table may hold several leaks."""
    rest = [score for score in other_scores if score < bar]
    few = len(other_scores) - len(rest) + 1 <= len(profile.columns) / 3
    return max(rest if few else other_scores, default=0)


def _stands_out(score: float, next_best: float) -> bool:
    return STANDS_OUT * (1 - score) < 1 - next_best


def _finding(
    profile: DataProfile,
    predictor: Predictor,
    severity: Severity,
    sign: str | None,
    other_scores: Sequence[float],
    fix: fixes.Fix,
) -> Finding:
    advice = f"Unless it is known when the prediction is made, {fix.advice}."
    if predictor.column in profile.identifiers:
        advice = fix.sentence
    why = sign or "The check finds no sign that it was made from the target"
    message = f"{fixes.quoted(predictor.column)} {_how(profile, predictor)}. {why}. {advice}"
    evidence = {
        "form": predictor.form,
        "skill": round(predictor.score, 4),
        "next_best_skill": round(max(other_scores), 4) if other_scores else None,
        "rows": predictor.rows,
    }
    return Finding("target-leak", severity, message, (predictor.column.name,), evidence, fix.cure)


def _how(profile: DataProfile, predictor: Predictor) -> str:
    classes = profile.rows.classes
    gives = "all but gives" if predictor.score >= 0.9 else "says much about"
    if classes is None:
        if predictor.form == "missing":
            return "is missing mainly for one range of the target"
        if predictor.form == "derived":
            return "follows the target closely"
        what = "the variance of its ranks" if predictor.ranked else "its variance"
        return f"{gives} the target: alone, it explains {predictor.score:.1%} of {what}"
    right = f"{predictor.balanced_accuracy:.1%} balanced accuracy"
    if predictor.form != "missing":
        return f"{gives} the target: alone, it reaches {right}"
    what = "target"
    if predictor.of_class is not None:
        what = f"class {classes.names[predictor.of_class]!r}"
        right += " for that class against the rest"
    return f"{gives} the {what} by being missing or not: that alone reaches {right}"
