"""Copies of a row that would land on both sides of a split."""

from collections.abc import Iterator

import numpy as np

from heldout._checks import cures
from heldout._checks.survey import Survey
from heldout._core.finding import Finding
from heldout._core.text import count_of
from heldout._plans.splitter import Splitter

# A stray pair moves no figure, unless it is a large part of its class.
FEWEST_COPIES, LEAST_SHARE, LEAST_SHARE_OF_CLASS = 2, 0.005, 0.05


def check(survey: Survey) -> Iterator[Finding]:
    rows, codes = survey.rows, survey.copies.codes
    is_copy = codes != np.arange(len(rows))
    if not is_copy.any():
        return
    separate = survey.context.plan is None
    if isinstance(survey.context.plan, Splitter) or (survey.context.in_time and not separate):
        is_copy &= np.isin(codes, codes[survey.straddling(codes)], kind="table")
    elif rows.groups is not None:
        is_copy &= rows.groups.codes != rows.groups.codes[codes]
    count = int(is_copy.sum())
    of_class = np.zeros(1)
    if rows.classes is not None:
        of_class = np.bincount(rows.truth, is_copy) / np.bincount(rows.truth).clip(1)
    matters = count >= LEAST_SHARE * len(rows) or of_class.max() >= LEAST_SHARE_OF_CLASS
    if count < FEWEST_COPIES or not matters:
        return
    first = int(np.argmax(is_copy))
    copy, original = (int(rows.position[row]) for row in (first, codes[first]))
    cure = cures.group(survey)
    message = (
        f"{count_of(count, 'row')} of {len(rows):,} repeat an earlier row, as "
        f"{survey.origin.row(copy)} repeats {survey.origin.row(original)}. "
        f"{'Tuning' if separate else 'A test'} would reward remembering them. "
    )
    if rows.classes is not None and of_class.max() > 10 * np.sort(of_class)[-2:][0]:
        name = rows.classes.names[int(of_class.argmax())]
        message += f"They are mostly of class {name!r}: oversample only inside the model. "
    message += f"Remove the copies, or keep them together with {cure}."
    evidence = {"copies": count, "rows": len(rows), "example": [original, copy]}
    yield Finding("duplicate-rows", "warning", message, (), evidence, cure)
