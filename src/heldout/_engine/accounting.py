"""Which of a job's seconds and warnings belong to one candidate."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any

from heldout._engine.isolation import isolated
from heldout._engine.job import CandidateResult


def accounted(fit: Callable[..., CandidateResult], *arguments: Any) -> CandidateResult:
    """The result with its own seconds and warnings, so that it can be recalled by itself."""
    started = perf_counter()
    with isolated() as warned:
        result = fit(*arguments)
    return replace(result, seconds=perf_counter() - started, warnings=tuple(dict.fromkeys(warned)))
