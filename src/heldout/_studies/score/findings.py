"""What to know before trusting the estimates from predictions made elsewhere."""

from collections.abc import Iterator

import numpy as np

from heldout._checks.finding import Finding
from heldout._data.origin import Origin
from heldout._inference.design import Design
from heldout._run.estimates import RunEstimates
from heldout._run.label_findings import label_findings
from heldout._run.probability_findings import probability_findings
from heldout._studies.score.thresholding import count_split_groups
from heldout._util.errors import listing, warn
from heldout._util.text import count_of
from heldout.stats._results import format_value

# An AUC that is 0.5 but for rounding error is not below chance.
_BELOW_CHANCE = 0.5 - 1e-12


def findings_of(estimates: RunEstimates, origin: Origin) -> Iterator[Finding]:
    design = estimates.record.design
    yield from _absent_classes(design, origin)
    yield from _reversed_scores(estimates, origin)
    yield from _split_groups(design, origin)
    yield from estimates.interval_findings()
    yield from label_findings(estimates, origin)
    yield from probability_findings(estimates, origin)


def _columns(origin: Origin, *roles: str) -> tuple[str, ...]:
    return tuple(origin.columns[role] for role in roles if role in origin.columns)


def _absent_classes(design: Design, origin: Origin) -> Iterator[Finding]:
    rows = design.rows
    if rows.classes is None:
        return
    sizes = np.bincount(rows.truth, rows.weights, len(rows.classes))
    absent = [name for name, size in zip(rows.classes.names, sizes, strict=True) if not size]
    if not absent:
        return
    if np.count_nonzero(sizes) == 1:
        message = (
            f"Only one class is present in {origin.column('y')}: "
            f"{rows.classes.names[sizes.argmax()]!r}, and no {listing(absent)}. "
            "AUC and the other metrics that need two classes are undefined."
        )
    else:
        message = (
            f"No row of {origin.column('y')} is {listing(absent)}. "
            "Recall and AUC are means over the classes that are present."
        )
    warn(message)
    yield Finding("absent-class", "warning", message, _columns(origin, "y"), {"classes": absent})


def _reversed_scores(estimates: RunEstimates, origin: Origin) -> Iterator[Finding]:
    record, classes = estimates.record, estimates.record.design.rows.classes
    if classes is None:
        return
    if classes.positive is None:
        hint = "Check that each column holds the probabilities of the class it stands for."
    else:
        hint = (
            f"A higher score is taken to mean {classes.names[classes.positive]!r}. If the "
            f"direction is the opposite, change {origin.option('--positive', 'positive=')} or "
            "negate the scores."
        )
    for name in record.own_models:
        auc = estimates.estimate(name, estimates.measures["auc"])
        if auc.value is not None and auc.value < _BELOW_CHANCE:
            message = f"The AUC of {name} is {format_value(auc)}, below the 0.5 of chance. {hint}"
            evidence = {"model": name, "auc": auc.value}
            yield Finding("reversed-scores", "warning", message, evidence=evidence)


def _split_groups(design: Design, origin: Origin) -> Iterator[Finding]:
    if not design.fixed and (count := count_split_groups(design)):
        yield Finding(
            "groups-across-folds",
            "warning",
            f"{count_of(count, 'group has', 'groups have')} rows in more than one fold, so the "
            "models were trained on groups that they were tested on. For new groups the estimates "
            "are optimistically biased. Cross-validate again with each group in one fold.",
            _columns(origin, "groups", "folds"),
            {"groups": count},
        )
