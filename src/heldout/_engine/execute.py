"""Running one job, wherever the worker is."""

import contextlib
import functools
import sys
import warnings
from collections.abc import Iterator
from time import perf_counter

import cloudpickle
from threadpoolctl import ThreadpoolController

from heldout._core.data import Data
from heldout._core.errors import describe_error
from heldout._core.outputs import Outputs
from heldout._core.predicting import predict_outputs
from heldout._core.types import Estimator
from heldout._engine.fitting import fit_candidate
from heldout._engine.job import Attempt, Job, Outcome, Params
from heldout.metrics._sample import Sample


def run_job(job: Job, data: Data) -> Outcome:
    """A model's failure is part of the outcome, and never an exception."""
    started = perf_counter()
    with _one_thread(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for quiet in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", quiet)
        data = data if job.variant is None else job.variant.apply(data)
        attempts = tuple(_attempt(job, params, data) for params in job.candidates)
    said = (_first_line(warning) for warning in caught)
    return Outcome(attempts, perf_counter() - started, tuple(dict.fromkeys(said)))


def _attempt(job: Job, params: Params, data: Data) -> Attempt:
    try:
        # Each candidate gets its own copy of the rows, since a step may change them in place.
        train, test = data._take(job.train), data._take(job.test)
        train.X  # noqa: B018 - cut the rows now, so that it is not timed as fitting
        started = perf_counter()
        model = fit_candidate(job, params, train)
        usage = {"fit_seconds": perf_counter() - started}
        outputs = None
        if len(test):
            outputs, seconds = predict_outputs(model, test.X, data._rows.classes, job.needs)
            usage["predict_seconds"] = seconds / len(test)
        if job.inner:
            assert outputs is not None
            return judged(job, outputs, test)
        usage |= _size(model)
        if job.probe is not None:
            usage |= job.probe.measure(
                lambda: fit_candidate(job, params, data._take(job.train)),
                model,
                data._take(job.test),
            )
        training = None
        if job.predict_training:
            training, _ = predict_outputs(model, data._take(job.train).X, data._rows.classes)
        return Attempt(None, outputs, (), training, usage, model if job.keep_model else None)
    except (Exception, SystemExit) as error:
        return Attempt(describe_error(error))


def judged(job: Job, outputs: Outputs, test: Data) -> Attempt:
    """What an inner job returns for one candidate's outputs."""
    if not job.measures:
        return Attempt(outputs=outputs)
    sample = Sample.of(test._rows, job.decision.apply(outputs, test._rows.classes))
    return Attempt(scores=tuple(measure.value_or_nan(sample) for measure in job.measures))


def _first_line(warning: warnings.WarningMessage) -> str:
    first = str(warning.message).strip().partition("\n")[0]
    return f"{warning.category.__name__}: {first}"


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    # Finding the libraries takes longer than a small fit, and only an import can add one.
    return ThreadpoolController()


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """Sums split over threads round differently, so every job has one wherever it runs."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        yield


class _ByteCounter:
    count = 0

    def write(self, chunk: bytes) -> None:
        self.count += memoryview(chunk).nbytes


def _size(model: Estimator) -> dict[str, float]:
    """The model's pickled size, if it can be pickled."""
    counter = _ByteCounter()
    try:
        cloudpickle.dump(model, counter, protocol=5)
    except Exception:
        return {}
    return {"size": counter.count}
