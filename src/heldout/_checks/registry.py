"""The checks by code, and how they are run. None of them changes the data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from heldout._checks import (
    drift,
    duplicate_rows,
    grid_edge,
    id_column,
    imbalance,
    miscalibrated,
    no_better_than_baseline,
    rare_class,
    rarely_predicted_class,
    repeated_groups,
    target_leak,
    time_order,
    train_test_overlap,
    unused_hyperparameter,
)
from heldout._checks.context import PostFitContext, PreFitContext
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding
from heldout._checks.rarely_predicted_class import Predictions
from heldout._util.errors import describe_error

Subject = TypeVar("Subject")

BEFORE = {
    "target-leak": target_leak.check,
    "train-test-overlap": train_test_overlap.check,
    drift.CODE: drift.check,
    "id-column": id_column.check,
    "duplicate-rows": duplicate_rows.check,
    "repeated-groups": repeated_groups.check,
    "time-order": time_order.check,
    "rare-class": rare_class.check,
    "imbalance": imbalance.check,
}
_OF_COLUMNS = ("target-leak", "id-column", "repeated-groups", drift.CODE)
AFTER = {
    "no-better-than-baseline": no_better_than_baseline.check,
    "grid-edge": grid_edge.check,
    unused_hyperparameter.CODE: unused_hyperparameter.check,
}


def check_before(context: PreFitContext, *, features: bool = True) -> Sequence[Finding]:
    """Every check that needs no fitted model. The columns of a kernel are not `features`."""
    checks = {code: check for code, check in BEFORE.items() if features or code not in _OF_COLUMNS}
    return _run(checks, DataProfile(context))


def check_after(post_fit: PostFitContext) -> Sequence[Finding]:
    return _run(AFTER, post_fit)


def check_labels(predictions: Predictions) -> Sequence[Finding]:
    """The checks of one model's predicted labels, wherever they were made."""
    return _run({rarely_predicted_class.CODE: rarely_predicted_class.check}, predictions)


def check_probabilities(probabilities: miscalibrated.Probabilities) -> Sequence[Finding]:
    """The same for its probabilities."""
    return _run({miscalibrated.CODE: miscalibrated.check}, probabilities)


def _run(
    checks: Mapping[str, Callable[[Subject], Iterable[Finding]]], subject: Subject
) -> list[Finding]:
    """A check that breaks must neither stop the study nor pass for one that found nothing."""
    findings: list[Finding] = []
    for code, check in checks.items():
        try:
            with np.errstate(all="ignore"):
                findings.extend(check(subject))
        except Exception as error:
            message = f"The check for {code} could not run ({describe_error(error)})."
            findings.append(Finding("check-failed", "warning", message, evidence={"check": code}))
    return findings
