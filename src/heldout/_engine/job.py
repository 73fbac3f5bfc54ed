"""A job, what comes back from it, and the procedures that yield jobs."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.outputs import Outputs
from heldout._data.rows import Rows
from heldout._plans.timeline import Length
from heldout._util.errors import describe_error
from heldout._util.types import Array, Estimator, Params
from heldout.metrics._decision import Decision
from heldout.metrics._mase import scales_for_choosing
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample

K = TypeVar("K")
T = TypeVar("T")
NO_ROWS = np.empty(0, dtype=np.intp)
# Arguments for `fit`, or a function of a validation set (X, y) that returns them.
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
class Shuffles:
    """Test rows to predict again, with one feature after another taken from other rows."""

    rows: Array
    # By shuffle and row: the row whose value it takes.
    donors: Array
    # For each column, the number of its feature.
    feature: Array
    # "prediction" or "score".
    needs: str

    @property
    def predictions(self) -> int:
        return len(self.rows) + (int(self.feature.max()) + 1) * self.donors.size

    def features(self) -> list[Array]:
        """The columns of each."""
        order = np.argsort(self.feature, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.feature))[:-1])


@dataclass(frozen=True, eq=False)
class OutputRequest:
    """What an outer job brings back beside the test rows' outputs."""

    estimator: bool = False
    training_outputs: bool = False
    probe: Probe | None = None
    # Training rows whose predictions inform the intervals. Failing on these is no failure.
    in_sample: Array | None = None
    # Only the selected model makes these, and failing on them is no failure either.
    shuffles: Shuffles | None = None

    def without_in_sample(self) -> "OutputRequest":
        return replace(self, in_sample=None)


@dataclass(frozen=True, eq=False)
class Job:
    """Fit each candidate on the training rows, and apply it to the test rows."""

    estimator: Estimator
    candidates: tuple[Params, ...]
    train: Array
    test: Array
    seed: int
    fit_params: FitParams = None
    # What is left out before an early-stopping set, when the data has a time.
    gap: Length = 0
    variant: Variant | None = None
    # Which of "prediction" and "score" to compute; with "margins", of any number of classes.
    needs: tuple[str, ...] = ("prediction", "score")
    # With measures, their values on the decided outputs come back in place of the outputs.
    measures: tuple[Measure, ...] = ()
    decision: Decision = field(default_factory=Decision)
    # An inner job only informs a choice, so it is neither sized nor timed in detail.
    inner: bool = False
    shortcuts: bool = False
    request: OutputRequest = OutputRequest()
    # The journal keeps no estimator, so it cannot stand in for a job that is run to get one.
    resumable: bool = True
    # The rounds without improvement after which a booster stops.
    early_stopping: int | None = None
    # Positions among the test rows that are scored apart, one for each outer fold that shares the
    # fit. What a part gets, a failure included, must not depend on the other rows' targets.
    parts: tuple[Array, ...] = ()
    # The length of an early-stopping set, if the plan's test periods have one.
    horizon: Length | None = None


# Never changed, though not frozen: a ridge path makes thousands, at a fifth of the cost this way.
@dataclass(eq=False)
class CandidateResult:
    """What became of one candidate."""

    error: str | None = None
    outputs: Outputs | None = None
    scores: tuple[float, ...] = ()
    training_outputs: Outputs | None = None
    # "fit_seconds", "predict_seconds" (a row), "size" (bytes), and whatever a probe adds.
    usage: Mapping[str, float] = field(default_factory=dict)
    estimator: Estimator = None
    # How far the first score may be from the ordinary route's, where a shortcut is not exact.
    error_bound: float = 0.0
    in_sample_outputs: Outputs | None = None
    shuffled_outputs: Outputs | None = None
    shuffle_error: str | None = None
    # What an outer fit chose for itself, and whether a search in it had no score to choose by.
    chosen: Params = field(default_factory=dict)
    unscored_search: bool = False
    # Whether it failed with the weights, and was fitted without them.
    unweighted: bool = False
    # One for each of the job's parts, unless the outputs or the error here are those of them all.
    parts: tuple["CandidateResult", ...] = ()
    # Its own, apart from those of any work that it shared with other candidates.
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()

    def of_part(self, job: Job, part: int) -> "CandidateResult":
        if self.parts:
            return self.parts[part]
        if job.parts and self.outputs is not None:
            return CandidateResult(outputs=self.outputs.take(job.parts[part]))
        return self


@dataclass(frozen=True, eq=False)
class JobResult:
    """What became of a job's candidates, in their order."""

    results: tuple[CandidateResult, ...]
    seconds: float = 0.0
    # What the estimator warned of.
    warnings: tuple[str, ...] = ()
    # Those of the warnings that came from work which candidates shared.
    shared_warnings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, results: tuple[CandidateResult, ...], seconds: float, shared: Sequence[str]
    ) -> "JobResult":
        texts = dict.fromkeys([*shared, *(text for one in results for text in one.warnings)])
        # Their order must not depend on which candidates were fitted together.
        warnings = sorted(texts) if len(results) > 1 else texts
        return cls(results, seconds, tuple(warnings), tuple(dict.fromkeys(shared)))

    @classmethod
    def failure(cls, job: Job, error: str) -> "JobResult":
        return cls((CandidateResult(error),) * len(job.candidates))


def identity(value: Any) -> object:
    """What tells two values of a hyperparameter apart, even those that cannot be compared."""
    # The type counts: max_features=1 is one feature, and max_features=1.0 is all of them.
    return (type(value), value) if isinstance(value, str | int | float) else id(value)


def inner_result(job: Job, outputs: Outputs, tested: Rows, rows: Rows) -> CandidateResult:
    """What an inner job returns for a candidate that gave these outputs. `rows` are the data's."""
    if not job.measures:
        return CandidateResult(outputs=outputs)
    if not job.parts:
        return _scored(job, outputs, tested, rows)
    return result_by_part(
        job, lambda part: _scored(job, outputs.take(part), tested.take(part), rows)
    )


def _scored(job: Job, outputs: Outputs, tested: Rows, rows: Rows) -> CandidateResult:
    decided = job.decision.apply(outputs, tested.classes, tested.cost_columns)
    sample = Sample.of(tested, decided, scales_for_choosing(rows, job.train, tested))
    return CandidateResult(scores=tuple(measure.value_or_nan(sample) for measure in job.measures))


def result_by_part(job: Job, result: Callable[[Array], CandidateResult]) -> CandidateResult:
    """Each part fails alone."""
    results = []
    for part in job.parts:
        try:
            results.append(result(part))
        except (Exception, SystemExit) as error:
            results.append(CandidateResult(describe_error(error)))
    return CandidateResult(parts=tuple(results))


# Yields batches of jobs or of other procedures, and is sent their results in the same order.
Procedure: TypeAlias = Generator[Sequence["Job | Procedure[Any]"], list[Any], T]


def together(procedures: Mapping[K, Procedure[T]]) -> Procedure[dict[K, T]]:
    """Run several procedures side by side, and give their results by key."""
    results = yield list(procedures.values())
    return dict(zip(procedures, results, strict=True))
