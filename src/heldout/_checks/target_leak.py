"""target-leak: one column that almost gives away the target.

A score alone cannot tell a leak from an easy problem: a petal's width names an iris 19 times in 20.
So a column must stand out from the others to be reported, and it is an error only with a sign that
it was made from the target. The thresholds are empirical: benchmarks/leaks measures what they find.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from heldout._checks import fixes
from heldout._checks.evidence import measures, names
from heldout._checks.evidence.leak_signs import LeakSigns
from heldout._checks.evidence.predictors import (
    EXACT,
    GOOD,
    HIGH,
    NEARLY_EXACT,
    VERY_HIGH,
    Predictor,
    find_predictors,
)
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.evidence.row_order import RowOrder
from heldout._checks.finding import Finding, Severity

MIN_SCORE = 0.75  # Legitimate features often score up to this.
# Labels get here with 7% and 3.5% of two classes wrong, and a measurement with 1.5%.
NOISY_COPY, CLEAN_COPY, SEPARATES = 0.86, 0.93, 0.97
HARD, VERY_HARD = 0.6, 0.4  # A problem is hard when no other column scores more than this.
MIN_ERROR_RATIO = 3  # A column stands out when the next best makes this many times its errors.
MIN_LEAD, MIN_LEAD_IN_ROWS = 0.04, 11  # In an easy problem, a few lucky rows give a smaller lead.
TIE = 0.05  # Columns this close in score may be the same leak.
COLUMNS_PER_LEAK = 3  # If more than one column in this many is as good, the problem is easy.
FEW_COLUMNS = 5  # Among fewer measurements, it is less odd that one separates the classes.


def check(profile: DataProfile) -> Iterator[Finding]:
    predictors = find_predictors(profile)
    if not (strong := [p for p in predictors if p.score >= MIN_SCORE]):
        return
    order = RowOrder(profile)
    signs = LeakSigns(profile, predictors, order)
    # Columns that are leaks whatever the others do are no evidence of an easy problem.
    obvious = [p for p in strong if _is_obvious(profile, p, signs) and not order.is_lag(p)]
    legitimate = [p for p in predictors if p not in obvious]
    found = []
    for predictor in strong:
        others = [other for other in legitimate if other is not predictor]
        severity = "error" if predictor in obvious else _severity(profile, predictor, others)
        if severity is None or order.is_lag(predictor):
            continue
        if (sign := signs.sign(predictor)) is None:
            severity = _severity_without_sign(profile, predictor, order, signs)
        if severity:
            found.append((predictor, severity, sign, [other.score for other in others]))
        if severity == "error":
            legitimate = others
    dropped = {predictor.column for predictor, *_ in found} | set(profile.identifiers)
    for predictor, severity, sign, other_scores in found:
        column = predictor.column
        fix = fixes.drop(profile, column, with_others=len(dropped) - 1)
        advice = f"Unless it is known when the prediction is made, {fix.advice}."
        advice = fix.sentence if column in profile.identifiers else advice
        why = sign or "the check finds no sign that it was made from the target"
        message = f"{column.title} {_how(profile, predictor)}. {why.capitalize()}. {advice}"
        evidence = {
            "form": predictor.form,
            "skill": round(predictor.score, 4),
            "next_best_skill": round(max(other_scores), 4) if other_scores else None,
            "rows": predictor.rows,
        }
        yield Finding("target-leak", severity, message, (column.name,), evidence, fix.cure)


def _is_obvious(profile: DataProfile, predictor: Predictor, signs: LeakSigns) -> bool:
    if not profile.has_classes:
        return len(profile.columns) > 1 and signs.exact_sign(predictor) is not None
    if predictor.column in profile.identifiers:
        return predictor.score >= HIGH
    needed = {"copy": CLEAN_COPY, "missing": CLEAN_COPY, "category": NEARLY_EXACT}
    return predictor.score >= needed.get(predictor.form, np.inf)


def _severity(profile: DataProfile, own: Predictor, others: list[Predictor]) -> Severity | None:
    """By how far a column stands out from the others."""
    score, scores, width = own.score, [other.score for other in others], len(profile.columns)
    if profile.has_classes and own.form != "measurement":
        # Good measurements do not excuse a column of labels. Other good labels do, in part.
        labels = [other.score for other in others if other.form != "measurement"]
        if sum(other >= score - TIE for other in labels) > width / COLUMNS_PER_LEAK:
            return None
        hard, alone = (_next_best(s, score - TIE, width) <= HARD for s in (scores, labels))
        if score < NOISY_COPY:
            return "warning" if hard else None
        excused = not alone or (own.form == "category" and score < CLEAN_COPY and not hard)
        return "warning" if excused else "error"
    if width == 1:
        return "warning" if score >= EXACT else None
    if profile.has_classes:
        return _severity_of_measurement(own, scores, width)
    next_best = _next_best(scores, NEARLY_EXACT if score >= NEARLY_EXACT else np.inf, width)
    if score < HIGH or not _stands_out(score, next_best):
        return None
    return "error" if score >= VERY_HIGH else "warning"


def _severity_of_measurement(own: Predictor, scores: list[float], width: int) -> Severity | None:
    score, next_best, few = own.score, max(scores, default=0), width < FEW_COLUMNS
    if score >= SEPARATES:
        if width > 2 and _next_best(scores, CLEAN_COPY, width) <= (VERY_HARD if few else HARD):
            return "error"
        leads = score - next_best >= max(MIN_LEAD, MIN_LEAD_IN_ROWS / own.rows)
        if not few and leads and _stands_out(score, next_best):
            return "error"
    return "warning" if score >= GOOD and next_best <= VERY_HARD else None


def _next_best(scores: Sequence[float], tied_from: float, width: int) -> float:
    """The best other score, passing over a few that are as good: a table may hold several leaks."""
    rest = [score for score in scores if score < tied_from]
    few = len(scores) - len(rest) + 1 <= width / COLUMNS_PER_LEAK
    return max(rest if few else scores, default=0)


def _stands_out(score: float, next_best: float) -> bool:
    return MIN_ERROR_RATIO * (1 - score) < 1 - next_best


def _severity_without_sign(
    profile: DataProfile, predictor: Predictor, order: RowOrder, signs: LeakSigns
) -> Severity | None:
    """A column that is merely strong is worth a look, unless its strength has a known cause."""
    column, form = predictor.column, predictor.form
    if column in profile.identifiers or column in profile.group_columns or form == "derived":
        return None
    if order.lag_predicts_as_well(predictor):
        return "note" if profile.has_classes else None
    if profile.has_classes and form != "measurement":
        return "warning" if predictor.score >= HIGH else "note"
    if names.has_time_name(column) or form == "missing":
        return "note"
    for groups in profile.group_columns:
        _, firsts, level = np.unique(groups.values, return_index=True, return_inverse=True)
        if np.mean(column.values == column.values[firsts][level]) > measures.NEARLY_ALL:
            return "note"  # It is constant within the groups.
    suspicious = predictor.score >= NEARLY_EXACT and signs.may_be_noisy_copy(predictor)
    return "warning" if suspicious else "note"


def _how(profile: DataProfile, predictor: Predictor) -> str:
    classes = profile.rows.classes
    gives = "almost gives away" if predictor.score >= HIGH else "strongly predicts"
    if classes is None:
        if predictor.form == "missing":
            return "is missing mainly for one range of the target"
        if predictor.form == "derived":
            return "follows the target closely"
        what = "the variance of its ranks" if predictor.ranked else "its variance"
        return f"{gives} the target: alone, it explains {predictor.score:.1%} of {what}"
    accuracy = f"{predictor.balanced_accuracy:.1%} balanced accuracy"
    if predictor.form != "missing":
        return f"{gives} the target: alone, it reaches {accuracy}"
    what = "target"
    if predictor.of_class is not None:
        what = f"class {classes.names[predictor.of_class]!r}"
        accuracy += " for that class against the rest"
    return f"{gives} the {what} by being missing or not: that alone reaches {accuracy}"
