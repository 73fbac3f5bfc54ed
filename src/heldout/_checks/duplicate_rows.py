"""duplicate-rows: copies of a row that would land on both sides of a split."""

from collections.abc import Iterator

import numpy as np

from heldout._checks.evidence import measures
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding, Severity
from heldout._util.text import count_of, join_words

# A stray pair moves no estimate, unless it is a large part of its class.
MIN_COPIES, MIN_PROPORTION, MIN_PROPORTION_OF_CLASS = 2, 0.005, 0.05
# Up to these proportions, equal rows may be different cases: if their identifiers differ, or if the
# columns allow fewer combinations than this power of the row count.
DESPITE_IDENTIFIERS, IF_COARSE, COARSE_POWER = 0.1, 0.05, 5
OVERSAMPLED = 10  # A class with this many times the copies of any other was likely oversampled.
MAX_ROWS, MAX_COLUMNS = 10_000, 200  # Sampled for speed.


def check(profile: DataProfile) -> Iterator[Finding]:
    rows, codes = profile.rows, profile.original_of
    is_copy = codes != np.arange(len(rows))
    if not is_copy.any():
        return
    separate = profile.context.plan is None
    if profile.has_splitter or (profile.in_time and not separate):
        is_copy &= np.isin(codes, codes[profile.seen_in_training(codes)], kind="table")
    elif rows.groups is not None:
        is_copy &= rows.groups.codes != rows.groups.codes[codes]
    count = int(is_copy.sum())
    of_class = np.zeros(1)
    if rows.classes is not None:
        of_class = np.bincount(rows.truth, is_copy) / np.bincount(rows.truth).clip(1)
    matters = count >= MIN_PROPORTION * len(rows) or of_class.max() >= MIN_PROPORTION_OF_CLASS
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
        f"{'Tuning' if separate else 'Testing'} would reward a model for memorising them. "
    )
    if rows.classes is not None and of_class.max() > OVERSAMPLED * np.sort(of_class)[-2:][0]:
        top = int(of_class.argmax())
        if np.mean(rows.truth[is_copy] == top) > 0.5:
            name = rows.classes.names[top]
            message += f"They are mostly of class {name!r}: oversample, if at all, in the model. "
    message += "If they are copies, remove them, or give each row and its copies one group."
    evidence = {"copies": count, "rows": len(rows), "example": [original, copy]}
    proportion = max(count / len(rows), of_class.max() / 2)
    uncertain = bool(differing) and proportion < DESPITE_IDENTIFIERS
    uncertain = uncertain or (proportion < IF_COARSE and _is_coarse(profile))
    # The fix for a suspected group also keeps the copies within it together.
    groups = profile.groups if profile.group_columns else None
    covered = groups is not None and np.mean((groups == groups[codes])[is_copy]) > measures.MOST
    severity: Severity = "note" if uncertain or covered else "warning"
    yield Finding("duplicate-rows", severity, message, (), evidence)


def _is_coarse(profile: DataProfile) -> bool:
    if any(column.holds_documents for column in profile.non_identifiers):
        return False
    levels = (len(np.unique(c.values[:MAX_ROWS])) for c in profile.non_identifiers[:MAX_COLUMNS])
    return bool(sum(map(np.log, levels)) < COARSE_POWER * np.log(min(len(profile.rows), MAX_ROWS)))
