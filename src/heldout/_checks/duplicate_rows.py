"""Copies of a row that would land on both sides of a split."""

from collections.abc import Iterator

import numpy as np

from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding, Severity
from heldout._plans.splitter import Splitter
from heldout._util.text import count_of, join_words

# A stray pair moves no figure, unless it is a large part of its class.
MIN_COPIES, MIN_SHARE, MIN_SHARE_OF_CLASS = 2, 0.005, 0.05
# Rows with identifiers of their own claim to be different cases, and a few may well be.
SHARE_DESPITE_IDENTIFIERS = 0.1
# So may a few equal rows, unless the columns could tell this power of the row count apart.
SHARE_IF_COARSE, FINE = 0.05, 5


def check(profile: DataProfile) -> Iterator[Finding]:
    rows, codes = profile.rows, profile.duplicates.codes
    is_copy = codes != np.arange(len(rows))
    if not is_copy.any():
        return
    separate = profile.context.plan is None
    if isinstance(profile.context.plan, Splitter) or (profile.context.in_time and not separate):
        is_copy &= np.isin(codes, codes[profile.seen_in_training(codes)], kind="table")
    elif rows.groups is not None:
        is_copy &= rows.groups.codes != rows.groups.codes[codes]
    count = int(is_copy.sum())
    of_class = np.zeros(1)
    if rows.classes is not None:
        of_class = np.bincount(rows.truth, is_copy) / np.bincount(rows.truth).clip(1)
    matters = count >= MIN_SHARE * len(rows) or of_class.max() >= MIN_SHARE_OF_CLASS
    if count < MIN_COPIES or not matters:
        return
    first = int(np.argmax(is_copy))
    copy, original = (int(rows.position[row]) for row in (first, codes[first]))
    differing = [
        repr(column.label)
        for column in profile.identifiers
        if (column.values[is_copy] != column.values[codes[is_copy]]).any()
    ]
    apart = f" apart from {join_words(differing)}" if differing else ""
    message = (
        f"{count_of(count, 'row')} of {len(rows):,} repeat an earlier row{apart}, as "
        f"{profile.origin.row(copy)} repeats {profile.origin.row(original)}. "
        f"{'Tuning' if separate else 'A test'} would reward remembering them. "
    )
    if rows.classes is not None and of_class.max() > 10 * np.sort(of_class)[-2:][0]:
        top = int(of_class.argmax())
        if np.mean(rows.truth[is_copy] == top) > 0.5:
            name = rows.classes.names[top]
            message += f"They are mostly of class {name!r}: oversample, if at all, in the model. "
    message += "If they are copies, remove them, or give each row and its copies one group."
    evidence = {"copies": count, "rows": len(rows), "example": [original, copy]}
    proportion = max(count / len(rows), of_class.max() / 2)
    uncertain = bool(differing) and proportion < SHARE_DESPITE_IDENTIFIERS
    uncertain = uncertain or (proportion < SHARE_IF_COARSE and _is_coarse(profile))
    # The fix for a suspected group also keeps the copies within it together.
    group_codes = profile.group_codes if profile.group_columns else None
    covered = (
        group_codes is not None and np.mean((group_codes == group_codes[codes])[is_copy]) > 0.9
    )
    severity: Severity = "note" if uncertain or covered else "warning"
    yield Finding("duplicate-rows", severity, message, (), evidence)


def _is_coarse(profile: DataProfile) -> bool:
    columns = [column for column in profile.columns if column not in profile.identifiers]
    if any(column.words_per_text >= 5 for column in columns):
        return False
    log_combinations = sum(np.log(len(np.unique(c.values[:10_000]))) for c in columns[:200])
    return bool(log_combinations < FINE * np.log(min(len(profile.rows), 10_000)))
