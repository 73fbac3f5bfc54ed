"""A unit of work, and what comes back from it."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.outputs import Outputs
from heldout._util.types import Array, Estimator
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure

T = TypeVar("T")
NO_ROWS = np.empty(0, dtype=np.intp)
Params: TypeAlias = Mapping[str, Any]
# Arguments for `fit`, or a function of a tuning set (X, y) that returns them.
FitParams: TypeAlias = Params | Callable[[Any, Any], Params] | None


class Variant(Protocol):
    """A change to the data, such as noise or a dropped column. Equal variants give equal data."""

    def apply(self, data: Dataset) -> Dataset: ...


class Probe(Protocol):
    """Extra measurements of a fit. It may call `fit` to fit the same model afresh."""

    def measure(
        self, fit: Callable[[], Estimator], fitted: Estimator, test: Dataset
    ) -> Mapping[str, float]: ...


@dataclass(frozen=True, eq=False)
class Job:
    """Fit each candidate on the training rows, and apply it to the test rows."""

    estimator: Estimator
    candidates: tuple[Params, ...]
    train: Array
    test: Array
    seed: int
    fit_params: FitParams = None
    # Rows left out before an early-stopping set, when the data has a time.
    gap: int = 0
    variant: Variant | None = None
    # Which of "prediction" and "score" to compute.
    needs: tuple[str, ...] = ("prediction", "score")
    # With measures, their values on the decided outputs come back in place of the outputs.
    measures: tuple[Measure, ...] = ()
    decision: Decision = field(default_factory=Decision)
    # An inner job only informs a choice, so it is neither sized nor timed in detail.
    inner: bool = False
    shortcuts: bool = False
    keep_model: bool = False
    predict_training: bool = False
    probe: Probe | None = None
    # Training rows to predict as well. Failing to is no failure of the model.
    in_sample: Array | None = None


@dataclass(frozen=True, eq=False)
class CandidateResult:
    """What became of one candidate."""

    error: str | None = None
    outputs: Outputs | None = None
    scores: tuple[float, ...] = ()
    training_outputs: Outputs | None = None
    # "fit_seconds", "predict_seconds" (a row), "size" (bytes), and whatever a probe adds.
    usage: Mapping[str, float] = field(default_factory=dict)
    model: Estimator = None
    # How far the first score may be from the ordinary route's, where a shortcut is not exact.
    error_bound: float = 0.0
    in_sample_outputs: Outputs | None = None


@dataclass(frozen=True, eq=False)
class JobResult:
    attempts: tuple[CandidateResult, ...]
    seconds: float = 0.0
    # What the estimator warned of.
    warnings: tuple[str, ...] = ()

    @classmethod
    def failure(cls, job: Job, error: str) -> "JobResult":
        return cls((CandidateResult(error),) * len(job.candidates))


# Yields batches of jobs, receives their outcomes in the same order, and returns its answer.
Procedure: TypeAlias = Generator[list[Job], list[JobResult], T]
