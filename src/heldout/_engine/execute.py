"""Running one job, wherever the worker is."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from time import perf_counter

import cloudpickle
import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.outputs import Outputs
from heldout._data.rows import Rows
from heldout._engine.accounting import accounted
from heldout._engine.coding import with_coded_table
from heldout._engine.early_stopping import (
    fit_with_validation_set,
    needs_validation_set,
    rounds_chosen,
)
from heldout._engine.fitting import configure, fit_model, start_clock, timed_fit
from heldout._engine.global_generator import seed_global_generator
from heldout._engine.isolation import isolated
from heldout._engine.job import CandidateResult, Job, JobResult, inner_result, result_by_part
from heldout._engine.shortcuts import take_shortcuts
from heldout._engine.shuffles import shuffled_outputs
from heldout._models.estimators import example_models
from heldout._models.pairwise import against, has_square_features, is_pairwise
from heldout._models.predicting import predict_outputs
from heldout._models.searches import chosen_params, has_unscored_search
from heldout._util.errors import describe_error, warn
from heldout._util.types import Array, Estimator, Params

# glibc keeps twice as much freed memory as the largest block yet freed. Without this one, each fit
# on a table of a few megabytes maps its working memory afresh, which can take a third of its time.
np.empty(2**24, dtype=np.uint8)


def run_job(job: Job, data: Dataset) -> JobResult:
    """A model's failure is part of the result, and never an exception."""
    started = perf_counter()
    with isolated() as warned:
        data = data if job.variant is None else job.variant.apply(data)
        start_clock()
        coded = with_coded_table(job, data)
        shared = job.inner and job.shortcuts and not _has_pairwise(job, job.candidates, coded)
        quick = take_shortcuts(job, coded) if shared else {}
        results = tuple(
            quick.get(index) or accounted(_fit_and_predict, job, params, data, coded)
            for index, params in enumerate(job.candidates)
        )
    return JobResult.of(results, perf_counter() - started, warned)


@timed_fit()
def fit_candidate(job: Job, params: Params, train: Dataset) -> Estimator:
    seed_global_generator(job.seed)
    model = configure(job.estimator, params, job.seed)
    if needs_validation_set(job):
        return fit_with_validation_set(job, model, train)
    assert not callable(job.fit_params)
    return fit_model(model, train.X, train, job.fit_params or {})


def _has_pairwise(job: Job, candidates: Sequence[Params], data: Dataset) -> bool:
    if not has_square_features(data.take(job.train[:1])):
        return False
    return any(map(is_pairwise, example_models(job.estimator, candidates)))


def _fit_and_predict(job: Job, params: Params, data: Dataset, coded: Dataset) -> CandidateResult:
    try:
        # Each candidate gets its own copy of the rows, since a step may change them in place.
        take: Callable[[Array], Dataset] = coded.take
        if _has_pairwise(job, [params], coded):
            take = functools.partial(against, data, train=job.train)
        train, test = take(job.train), take(job.test)
        train.X  # noqa: B018 - cut the rows now, so that it is not timed as fitting
        started = perf_counter()
        try:
            model, unweighted = fit_candidate(job, params, train), False
        except Exception as error:
            if train.weights is None:
                raise
            take = functools.partial(_without_weights, take)
            started = perf_counter()
            model, unweighted = fit_candidate(job, params, take(job.train)), True
            why = describe_error(error)
            warn(f"a fit failed with the weights ({why}), and was made without them.")
        if job.inner:
            return _test_inner_fit(job, model, test, data.rows)
        usage = {"fit_seconds": perf_counter() - started}
        outputs = None
        if len(test):
            # Timed on rows as a user has them.
            test = test if coded is data else data.take(job.test)
            outputs, seconds = predict_outputs(model, test.X, data.rows.classes, job.needs)
            usage["predict_seconds"] = seconds / len(test)
        usage |= pickled_size(model)
        request = job.request
        if request.probe is not None:
            usage |= request.probe.measure(
                lambda: fit_candidate(job, params, take(job.train)),
                model,
                take(job.test),
            )
        training = None
        if request.training_outputs:
            needs = ("prediction", *job.needs)
            training, _ = predict_outputs(model, take(job.train).X, data.rows.classes, needs)
        kept, in_sample = model if request.estimator else None, _in_sample(job, model, take)
        result = CandidateResult(
            outputs=outputs,
            training_outputs=training,
            usage=usage,
            estimator=kept,
            in_sample_outputs=in_sample,
            chosen={**chosen_params(model), **rounds_chosen(job, params, model)},
            unscored_search=has_unscored_search(model),
            unweighted=unweighted,
        )
        return _with_shuffled(result, job, model, data)
    except (Exception, SystemExit) as error:
        return CandidateResult(describe_error(error))


def _test_inner_fit(job: Job, model: Estimator, test: Dataset, rows: Rows) -> CandidateResult:
    try:
        outputs, _ = predict_outputs(model, test.X, test.rows.classes, job.needs)
    except (Exception, SystemExit):
        if not job.parts:
            raise
        # A row that cannot be predicted must cost only the parts that hold it.
        whole = replace(job, parts=())
        return result_by_part(
            job, lambda part: _test_inner_fit(whole, model, test.take(part), rows)
        )
    return inner_result(job, outputs, test.rows, rows)


def _without_weights(take: Callable[[Array], Dataset], rows: Array) -> Dataset:
    part = take(rows)
    return part.replace(rows=replace(part.rows, weights=None))


def _in_sample(job: Job, model: Estimator, take: Callable[[Array], Dataset]) -> Outputs | None:
    if job.request.in_sample is None:
        return None
    try:
        rows = take(job.request.in_sample)
        return predict_outputs(model, rows.X, rows.rows.classes, job.needs)[0]
    except Exception:
        # A forecaster may refuse the past.
        return None


def _with_shuffled(
    result: CandidateResult, job: Job, model: Estimator, data: Dataset
) -> CandidateResult:
    if (wanted := job.request.shuffles) is None:
        return result
    try:
        return replace(result, shuffled_outputs=shuffled_outputs(job, wanted, model, data))
    except (Exception, SystemExit) as error:
        return replace(result, shuffle_error=describe_error(error))


class _ByteCounter:
    """A file that keeps only the count of what is written to it."""

    count = 0

    def write(self, chunk: bytes) -> None:
        self.count += memoryview(chunk).nbytes


def pickled_size(value: object) -> dict[str, float]:
    """Its "size" in bytes, if it can be pickled."""
    counter = _ByteCounter()
    try:
        cloudpickle.dump(value, counter, protocol=5)
    except Exception:
        return {}
    return {"size": counter.count}
