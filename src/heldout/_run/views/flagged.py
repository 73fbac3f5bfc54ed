"""What the rule `top=` flagged on the held-out rows."""

from dataclasses import replace

import numpy as np

from heldout._run.state import RunState
from heldout._util.types import Array
from heldout.metrics._measure import mean_loss
from heldout.metrics._sample import Sample
from heldout.metrics._sweep import sweep

# Ties matter where they keep every threshold this far from the share, as a part of it.
_FAR = 0.1


def _is_flagged(sample: Sample) -> Array:
    return np.asarray(sample.prediction == sample.positive)


FLAGGED = replace(
    mean_loss("flagged", _is_flagged, bounds=(0.0, 1.0), family="share"),
    influence=lambda sample: _is_flagged(sample) - sample.mean(_is_flagged(sample)),
    shares=lambda sample: [(_is_flagged(sample), np.ones(len(sample), dtype=bool))],
)


def share_flagged(run: RunState, name: str, share: float) -> str:
    found = run.estimates.estimate(name, FLAGGED)
    if found.value is None:
        return ""
    whole = "weight" if run.record.design.weighted else "rows"
    text = f"Its threshold aims to flag {100 * share:.4g}% of the {whole}; on held-out rows it "
    text += f"flags {_percent(found.value)}"
    if found.low is not None and found.high is not None:
        text += f" ({_percent(found.low)} to {_percent(found.high)})"
    ties = " Many scores are tied, and no threshold can divide those rows."
    return f"{text}.{ties * _ties_prevent(run, name, share)}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 else f"{100 * share:.2g}%"


def _ties_prevent(run: RunState, name: str, share: float) -> bool:
    """Each fold's model has ties of its own, which pooling would break."""
    sample, design = run.estimates.sample(name), run.record.design_of(name)
    folds = map(sample.take, design.folds) if run.record.fitted_here else [sample]
    prevented = []
    for fold in (fold for fold in folds if fold.weight.any()):
        _, tp, fp = sweep(fold.truth == fold.positive, fold.score, fold.weights)
        miss = np.abs(np.append(0, tp + fp) / fold.total - share).min()
        # Even distinct scores come in whole rows.
        prevented.append(miss > max(_FAR * min(share, 1 - share), fold.weight.max() / fold.total))
    return bool(2 * sum(prevented) >= len(prevented))
