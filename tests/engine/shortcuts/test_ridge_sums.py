import copy
import gc
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from heldout._engine.execute import run_job
from heldout._engine.shortcuts import ridge_sums
from heldout._engine.shortcuts.preprocessing import PreprocessedFold
from heldout.metrics._losses import RMSE
from tests.support.routes import awkward_data, both_routes, inner_job, make_data

SCALED = make_pipeline(StandardScaler(), Ridge())
GRID = {"ridge__alpha": [0, 1e-6, 1, 1e3]}


@pytest.fixture(autouse=True, scope="module")
def _even_on_small_data():
    with mock.patch.object(ridge_sums, "MIN_CELLS", 0):
        yield


def job_on(data):
    return inner_job(SCALED, GRID, data, every=6, measures=(RMSE,))


def subtracts(job, data):
    return ridge_sums.by_subtraction(PreprocessedFold(job, data, {}), scale=True) is not None


@settings(max_examples=25)
@given(awkward_data(), st.sampled_from([SCALED, make_pipeline(Ridge())]))
def test_every_score_is_within_its_error_bound_of_the_estimators(data, model):
    for quick, real in both_routes(model, GRID, data, Ridge, every=6, measures=(RMSE,)).pairs():
        assert quick.scores == pytest.approx(real.scores, rel=0, abs=quick.error_bound, nan_ok=True)


@pytest.mark.parametrize("weighted", [False, True])
def test_an_outlier_among_the_test_rows_stops_the_subtraction(weighted):
    data = make_data(weighted=weighted)
    assert subtracts(job_on(data), copy.copy(data))
    data.X[0, 1] = 1e6
    assert not subtracts(job_on(data), copy.copy(data))


def test_a_row_that_is_there_twice_stops_the_subtraction():
    data = make_data()
    job = job_on(data)
    assert not subtracts(replace(job, train=np.append(job.train, 1)), data)


def test_remembered_sums_give_the_same_bits_as_fresh_ones():
    data = make_data()
    whole = job_on(data)
    jobs = [replace(whole, train=whole.train[cut:]) for cut in (0, 1, 0, 2, 3, 4, 5, 0, 1)]
    for job in jobs:
        warm, cold = run_job(job, data), run_job(job, copy.copy(data))
        assert [a.scores for a in warm.results] == [a.scores for a in cold.results]
    memory = ridge_sums._totals[data].cache_info()
    assert (memory.hits, memory.currsize) == (1, 4)


def test_the_sums_go_with_their_data():
    gc.collect()
    before, data = len(ridge_sums._totals), make_data()
    run_job(job_on(data), data)
    assert len(ridge_sums._totals) == before + 1
    del data
    assert len(ridge_sums._totals) == before
