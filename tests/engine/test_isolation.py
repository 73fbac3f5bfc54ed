import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn.neighbors  # noqa: F401 - loads OpenMP
from threadpoolctl import threadpool_info, threadpool_limits

from heldout._engine.global_generator import generator_put_back
from heldout._engine.isolation import isolated


def thread_counts():
    return {library["num_threads"] for library in threadpool_info()}


def test_a_job_has_one_thread_and_gives_the_others_back_even_if_it_fails():
    def job():
        with isolated():
            raise RuntimeError(thread_counts())

    with threadpool_limits(2):
        before = thread_counts()
        with pytest.raises(RuntimeError, match=r"^\{1\}$"):
            job()
        assert thread_counts() == before


def test_warnings_are_kept_whatever_the_users_filters_which_come_back():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        before = (list(warnings.filters), warnings.showwarning)
        with isolated() as said:
            warnings.warn("first line\nsecond line", stacklevel=1)
            warnings.warn("old", DeprecationWarning, stacklevel=1)
        assert (warnings.filters, warnings.showwarning) == before
    assert said == ["UserWarning: first line"]


def test_the_users_global_generator_is_left_as_it_was():
    np.random.seed(3)
    with generator_put_back():
        np.random.seed(4)
    assert np.random.random() == np.random.RandomState(3).random()


def test_a_job_within_a_job_keeps_its_own_warnings():
    with isolated() as outer:
        with isolated() as inner:
            warnings.warn("inner", stacklevel=1)
        warnings.warn("outer", stacklevel=1)
    assert (outer, inner) == (["UserWarning: outer"], ["UserWarning: inner"])


def test_a_models_helper_thread_is_heard():
    with isolated() as said, ThreadPoolExecutor(1) as helpers:
        helpers.submit(warnings.warn, "from a helper").result()
    assert said == ["UserWarning: from a helper"]


def test_overlapping_jobs_keep_their_own_warnings_and_their_one_thread():
    first_began, both_began, first_ended = (threading.Event() for _ in range(3))

    def first():
        with isolated() as said:
            first_began.set()
            assert both_began.wait(20)
            warnings.warn("first", stacklevel=1)
        first_ended.set()
        return said

    def second():
        assert first_began.wait(20)
        with isolated() as said:
            both_began.set()
            assert first_ended.wait(20)
            warnings.warn("second", stacklevel=1)
            return said, thread_counts()

    with threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        with isolated():
            pass  # This hands the limit over to whichever thread wants it.
        before = (thread_counts(), list(warnings.filters), warnings.showwarning)
        one, two = pool.submit(first), pool.submit(second)
        assert one.result() == ["UserWarning: first"]
        assert two.result() == (["UserWarning: second"], {1})
        assert (thread_counts(), warnings.filters, warnings.showwarning) == before
