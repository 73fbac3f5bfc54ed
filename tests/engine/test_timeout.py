"""A fit that hangs fails its model by name, wherever it runs, and leaves no process."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import heldout as ho
from heldout._engine.pools import start as choosing
from heldout._engine.pools.pool import TimedOut, run_packed
from tests.support.data import figures, numbers
from tests.support.estimators import Shrunk
from tests.support.processes import Stuck, logged_pids, survivors

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="hangs in the C library's sleep"),
    pytest.mark.xdist_group("pools"),
]
PLAN = ho.kfold(3)


def test_a_fit_stuck_in_c_fails_its_model_alone_and_only_once(tmp_path):
    # Each job of the slow model outlasts the timeout, but none of its fits does.
    slow = ho.Tuned(Shrunk(seconds=0.3), {"alpha": [1, 2, 3, 4]}, plan=ho.holdout())
    models = {"stuck": Stuck(log := tmp_path / "log"), "slow": slow}
    how = {"test": numbers(30, seed=1), "checks": False}
    with pytest.warns(ho.HeldoutWarning, match="stuck failed.*longer than the timeout of 1 s"):
        run = ho.evaluate(models, *numbers(), timeout=1, **how)
    quick = slow.set_params(estimator=Shrunk())
    assert run.estimate() == ho.evaluate({"slow": quick}, *numbers(), **how).estimate()
    assert len(logged_pids(log)) == 2
    assert not survivors(logged_pids(log))


def test_a_fit_on_a_cluster_is_ended_and_its_worker_lives(tmp_path):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        with pytest.warns(ho.HeldoutWarning, match="Stuck failed.*timeout of 0.5 s"):
            ho.evaluate(
                Stuck(log := tmp_path / "log"),
                *numbers(),
                plan=ho.holdout(),
                executor=client,
                timeout=0.5,
            )
        assert client.submit(abs, -1).result() == 1
    assert not survivors(logged_pids(log))


@pytest.fixture
def mock_timeouts(monkeypatch):
    """Starting a child takes seconds. Here a fit of `Stuck` runs out of time at once."""

    class Mock:
        def __init__(self, seconds):
            pass

        def run(self, packed, data):
            outcome = run_packed(packed, data)
            if b"out of time" in outcome:
                raise TimedOut
            return outcome

        def end(self):
            pass

    def fit(self, X, y):
        assert len(y) < self.rows, "out of time"
        self.coef_ = Shrunk().fit(X, y).coef_
        return self

    monkeypatch.setattr(choosing, "Timed", Mock)
    monkeypatch.setattr(Stuck, "fit", fit)


@pytest.mark.usefixtures("mock_timeouts")
@pytest.mark.parametrize(
    "command",
    [
        "evaluate --folds 2",
        "curve --folds 2 --at 0.2,1",
        "lesion --folds 2 --parts age",
        "resources --folds 2 --at 0.2,1",
        "permute --folds 2 --permutations 2",
        "simulate --rows 200 --replicates 2 --folds 2",
    ],
)
def test_every_command_that_fits_takes_a_timeout(command, cli, tmp_path):
    source = "from tests.support.processes import Stuck\nmodel = lambda: Stuck(rows=100)\n"
    (tmp_path / "hangs.py").write_text(source)
    name, *flags = command.split()
    data = [] if name == "simulate" else ["example:diabetes", "--no-checks"]
    models = f"{tmp_path}/hangs.py:model"
    done = cli(name, *data, "--models", models, "--jobs", 1, "--timeout", 7, *flags)
    assert done.code == 1
    assert "model failed" in done.err
    assert "timeout of 7 s" in done.err


@pytest.mark.usefixtures("mock_timeouts")
def test_a_curve_keeps_the_sizes_that_fit_in_time():
    how = {"plan": PLAN, "at": [0.5, 1], "checks": False}
    with ThreadPoolExecutor(1) as executor, pytest.warns(ho.HeldoutWarning, match="Stuck.*timeout"):
        curve = ho.learning_curve(Stuck(rows=40), *numbers(), timeout=1, executor=executor, **how)
    small, large = (point.value for point in curve.points)
    assert (small, large) == (ho.learning_curve(Shrunk(), *numbers(), **how).points[0].value, None)


@pytest.mark.usefixtures("mock_timeouts")
@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
def test_a_longer_timeout_repeats_only_what_ran_out_of_time(tmp_path, monkeypatch):
    monkeypatch.setattr("heldout._results.base.page_of", lambda named: "")
    sound = Shrunk(log=str(log := tmp_path / "log"))
    how = {"plan": PLAN, "out": tmp_path / "run", "select": False}
    ho.evaluate({"sound": sound, "late": Stuck()}, *numbers(), timeout=1, **how)
    log.unlink()
    run = ho.evaluate({"sound": sound, "late": Stuck(rows=99)}, *numbers(), timeout=9, **how)
    assert len(log.read_text().split()) == 1
    assert figures(ho.load(tmp_path / "run")) == figures(run)


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "5", True])
def test_a_timeout_is_a_positive_number(timeout):
    with pytest.raises(ho.InputError, match="timeout must be a number of seconds"):
        ho.evaluate(Shrunk(), *numbers(), timeout=timeout)
