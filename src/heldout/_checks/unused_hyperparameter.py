"""A grid's key that a training function takes through `**params`, and that changes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from heldout._checks.context import PostFitContext
from heldout._checks.finding import Finding
from heldout._util.text import stable_repr

CODE = "unused-hyperparameter"


def check(context: PostFitContext) -> Iterator[Finding]:
    for model in context.take_any_keyword:
        candidates, scores = context.candidates[model], np.array(context.inner_scores[model])
        if scores.size == 0 or not np.isfinite(scores).all():
            continue
        for name in dict.fromkeys(name for params in candidates for name in params):
            rivals = [own for own in _differing_only_in(name, candidates) if len(own) > 1]
            if rivals and not any(np.ptp(scores[:, own], axis=1).any() for own in rivals):
                yield Finding(
                    CODE,
                    "warning",
                    f"No value of {name!r} changed any inner score of {model}. Its function takes "
                    "any keyword, so check that it reads this one, under this spelling.",
                    evidence={"model": model, "parameter": name},
                )


def _differing_only_in(name: str, candidates: Sequence[Mapping[str, Any]]) -> list[list[int]]:
    alike: dict[str, list[int]] = {}
    for position, params in enumerate(candidates):
        if name in params:
            others = stable_repr({key: value for key, value in params.items() if key != name})
            alike.setdefault(others, []).append(position)
    return list(alike.values())
