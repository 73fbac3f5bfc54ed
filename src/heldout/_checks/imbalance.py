"""imbalance: an accuracy that always predicting the largest class would match."""

from collections.abc import Iterator

import numpy as np

from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding, Severity

# The largest class's proportion that earns a warning when accuracy is the metric, or else a note.
MAJORITY_TO_WARN, MAJORITY_TO_NOTE = 0.8, 0.9


def check(profile: DataProfile) -> Iterator[Finding]:
    rows, metric = (profile.context.test or profile.context.data).rows, profile.context.metric
    if rows.classes is None:
        return
    totals = np.bincount(rows.truth, rows.weights)
    proportion, name = float(totals.max() / totals.sum()), rows.classes.names[int(totals.argmax())]
    misleads = metric in ("accuracy", "error")
    if proportion < (MAJORITY_TO_WARN if misleads else MAJORITY_TO_NOTE):
        return
    advice, cure = "Compare any accuracy with that.", None
    if misleads:
        cure = profile.origin.option("--metric balanced_accuracy", "metric='balanced_accuracy'")
        advice = f"Use {cure} instead, or give the costs of the errors."
    severity: Severity = "warning" if misleads else "note"
    message = f"Always predicting {name!r} has an accuracy of {proportion:.1%}. {advice}"
    evidence = {"majority": name, "share": round(proportion, 6), "metric": metric}
    yield Finding("imbalance", severity, message, profile.role_columns("y"), evidence, cure)
