"""An accuracy that always predicting the largest class would match."""

from collections.abc import Iterator

import numpy as np

from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding

# The largest class's share that earns a warning when accuracy is the metric, and a note otherwise.
LOPSIDED, VERY_LOPSIDED = 0.8, 0.9


def check(profile: DataProfile) -> Iterator[Finding]:
    rows, metric = (profile.context.test or profile.context.data).rows, profile.context.metric
    if rows.classes is None:
        return
    totals = np.bincount(rows.truth, rows.weights)
    proportion, name = float(totals.max() / totals.sum()), rows.classes.names[int(totals.argmax())]
    misleads = metric in ("accuracy", "error")
    if proportion < (LOPSIDED if misleads else VERY_LOPSIDED):
        return
    cure = None
    advice = "Read any accuracy against that."
    if misleads:
        cure = profile.origin.option("--metric balanced_accuracy", "metric='balanced_accuracy'")
        advice = f"Judge by {cure} instead, or give the costs of the errors."
    target = profile.origin.columns.get("y")
    yield Finding(
        "imbalance",
        "warning" if misleads else "note",
        f"Always predicting {name!r} has an accuracy of {proportion:.1%}. {advice}",
        () if target is None else (target,),
        {"majority": name, "share": round(proportion, 6), "metric": metric},
        cure,
    )
