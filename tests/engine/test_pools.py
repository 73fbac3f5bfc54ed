import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._engine.engine import Engine
from heldout._engine.job import Job
from heldout._engine.pools import cluster as cluster_module
from tests.support.data import figures, loans, numbers
from tests.support.estimators import DiesOnce, Shrunk

pytestmark = pytest.mark.xdist_group("pools")
OWN_MODEL = """
from far_helper import double
from sklearn.linear_model import Ridge

class Doubled(Ridge):
    def predict(self, X):
        return double(super().predict(X))
"""


@pytest.fixture(params=["local", "dask"])
def workers(request):
    if request.param == "local":
        return {"n_jobs": 2}
    return {"executor": request.getfixturevalue("client")}


def mixed_run(**how):
    X = loans()
    data = ho.Data(X, X.pop("status"), positive="bad")
    misses = ho.Metric("misses", loss=lambda truth, called: 1.0 * (truth != called))
    models = ["linear", "tree"]
    return ho.evaluate(models, data, plan=ho.kfold(3), metric=misses, threshold="youden", **how)


def assert_identical(run, other):
    assert figures(run) == figures(other)
    pd.testing.assert_frame_equal(run.predictions, other.predictions, check_exact=True)
    pd.testing.assert_frame_equal(run.tuning, other.tuning, check_exact=True)


def test_workers_give_the_numbers_of_one_job(workers):
    assert_identical(mixed_run(**workers), mixed_run())


def test_a_thread_pool_gives_the_numbers_of_one_job():
    with ThreadPoolExecutor(2) as executor:
        assert_identical(mixed_run(executor=executor), mixed_run())


def test_threads_do_not_race_on_the_global_generator():
    class Noisy(Shrunk):
        def fit(self, X, y):
            super().fit(X, y)
            self.coef_ += np.random.normal(size=3)
            return self

    def run(**how):
        return ho.evaluate(Noisy(seconds=0.01), *numbers(), plan=ho.kfold(8), **how)

    before = np.random.get_state()[1].copy()
    alone = run()
    np.testing.assert_array_equal(np.random.get_state()[1], before)
    with ThreadPoolExecutor(4) as executor:
        assert_identical(run(executor=executor), alone)


def test_kept_workers_get_each_studys_own_data(workers):
    for seed in (1, 2):
        X, y = numbers(seed=seed)
        run = ho.evaluate(Shrunk(), X, y, plan=ho.kfold(8), **workers)
        assert_identical(run, ho.evaluate(Shrunk(), X, y, plan=ho.kfold(8)))


def test_a_worker_killed_midway_is_replaced(workers, tmp_path):
    model = DiesOnce(log=str(tmp_path / "log"))
    run = ho.evaluate(model, *numbers(), plan=ho.kfold(6), **workers)
    assert (tmp_path / "log.died").exists()
    assert_identical(run, ho.evaluate(model, *numbers(), plan=ho.kfold(6)))


def test_a_job_that_kills_its_worker_twice_fails_its_model_alone(workers):
    X, y = numbers()
    models = {"deadly": Shrunk(needs_row=X[0, 0], deadly=True), "sound": Shrunk()}
    with pytest.warns(ho.HeldoutWarning, match="deadly failed.*died twice"):
        run = ho.evaluate(models, X, y, plan=ho.kfold(3), select=False, **workers)
    assert run.estimate(model="sound") == ho.evaluate(Shrunk(), X, y, plan=ho.kfold(3)).estimate()


def test_a_model_from_a_file_runs_on_a_scheduler(client, cli, tmp_path):
    (tmp_path / "far_model.py").write_text(OWN_MODEL)
    (tmp_path / "far_helper.py").write_text("def double(x):\n    return 2 * x\n")
    words = ["evaluate", "example:diabetes", "--models", f"{tmp_path}/far_model.py:Doubled"]
    words += ["--folds", 3, "--json"]
    there = cli(*words, "--scheduler", client.scheduler.address, "-o", tmp_path / "run")
    assert (there.code, there.err) == (0, "")
    assert figures(there.json) == figures(cli(*words, "--jobs", 1).json)


def test_an_unreachable_scheduler_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        done = cli("evaluate", "example:wine", "--scheduler", address)
    assert done.code == 2
    assert f"no Dask scheduler answers at {address}" in done.err


def test_a_cluster_without_workers_is_a_clear_error(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(cluster_module, "NO_WORKER_SECONDS", 0.2)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        pytest.raises(ho.HeldoutError, match="dask worker ADDRESS"),
    ):
        ho.evaluate(Shrunk(), *numbers(), executor=empty.scheduler_address)


def test_a_missing_extra_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    done = cli("evaluate", "example:wine", "--scheduler", "tcp://127.0.0.1:1")
    assert done.code == 2
    assert "heldout[dask]" in done.err


@pytest.fixture
def two_workers():
    """A cluster of its own: the shared one has had workers killed, and may still lack one."""
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_dasks_replica_reduction_takes_no_workers_data_away(two_workers):
    client = two_workers
    pool = cluster_module.Cluster(data := Dataset(*numbers(5000)), client, None)
    job = Job(Shrunk(), ({},), np.arange(50), np.arange(50, 60), seed=0)
    client.wait_for_workers(2, timeout=60)
    pool._count_threads()
    for future in [pool.submit(job) for _ in range(2)]:
        future.result(60)
        assert pool.collect(future).results[0].error is None
    client.amm.run_once()
    held = client.run(lambda dask_worker: dask_worker.state.nbytes)
    homes = {worker: client.who_has([copy])[copy.key] for worker, copy in pool._copies.items()}
    pool.close()
    assert [list(holders) for holders in homes.values()] == [[worker] for worker in homes]
    assert len(homes) == 2
    assert min(held.values()) > data.X.nbytes


def test_spare_time_is_used_while_one_job_runs_elsewhere_and_its_failure_is_none_of_the_run():
    X, y = np.arange(20.0)[:, None], np.arange(20.0) / 3
    job, started = (
        Job(LinearRegression(), ({},), np.arange(15), np.arange(15, 20), 0),
        threading.Event(),
    )

    def procedure():
        return (yield [job])

    with ThreadPoolExecutor(1) as executor, Engine(Dataset(X, y), executor=executor) as engine:
        executor.submit(started.wait, 30)
        (done,) = engine.run(procedure(), [lambda: 1 / 0, started.set])
    assert started.is_set()
    np.testing.assert_allclose(done.results[0].outputs.prediction, y[15:])
