"""The fits on half the rows, which show how much a model still has to learn."""

from typing import ClassVar

import numpy as np
import pytest

import heldout as ho
from benchmarks.coverage.learners import NeighbourMean, Ridge
from benchmarks.coverage.populations import Linear, Waves

WAVES = Waves().draw(np.random.default_rng(0), 2500)


class Spy(Ridge):
    """Its last column holds the rows' positions."""

    seen: ClassVar[list] = []

    def fit(self, X, y):
        self.rows_ = X[:, -1].astype(int)
        return super().fit(X, y)

    def predict(self, X):
        # A call on nothing but its own training rows is no test.
        if not np.isin(rows := X[:, -1].astype(int), self.rows_).all():
            self.seen.append((self.rows_, rows))
        return super().predict(X)


def spy_on(rows, roles=None, model=None, **options):
    Spy.seen.clear()
    draw = Linear().draw(np.random.default_rng(0), rows)
    data = ho.Data(np.column_stack([draw.X, np.arange(rows)]), draw.y, **roles or {})
    return ho.evaluate(model or Spy(), data, checks=False, **options)


def test_they_keep_groups_apart_and_stay_out_of_the_tables():
    run = spy_on(200, {"groups": np.arange(200) // 4})
    assert [len(train) < 100 for train, _ in Spy.seen] == [False] * 30 + [True] * 5
    assert not any(np.isin(test // 4, train // 4).any() for train, test in Spy.seen)
    assert len(run.fits.query("model == 'Spy'")) == 30
    assert len(run.predictions.query("model == 'Spy'")) == 600


def test_in_time_they_train_on_the_past():
    spy_on(180, {"time": np.arange(180)})
    assert len(Spy.seen) == 16
    assert all(train.max() < test.min() for train, test in Spy.seen)


@pytest.mark.parametrize(("rows", "plan", "fits"), [(200, ho.kfold(5), 5), (60, None, 30)])
def test_a_given_plan_and_small_data_get_none(rows, plan, fits):
    spy_on(rows, plan=plan)
    assert len(Spy.seen) == fits


def test_they_do_not_tune_again():
    spy_on(2100, model=ho.Tuned(Spy(), {"penalty": [1, 2]}))
    assert len(Spy.seen) == 9 * 2 + 10 + 5


def test_a_steep_curve_moves_only_the_good_end():
    allowed, plain = (
        ho.evaluate(NeighbourMean(1), WAVES.X, WAVES.y, plan=plan, checks=False)
        for plan in (None, ho.kfold(10))
    )
    assert allowed.estimate().value == plain.estimate().value
    assert allowed.estimate().high == plain.estimate().high
    # One neighbour's RMSE in two dimensions falls as the root of the rows: 5% for the last tenth.
    gain = (plain.estimate().low - allowed.estimate().low) / plain.estimate().value
    assert 0.04 < gain < 0.08
    assert allowed.estimate("r2").high > plain.estimate("r2").high
    assert "more rows still help" in " ".join(str(allowed).split())


class Greedy(NeighbourMean):
    def fit(self, X, y):
        if len(y) < 2000:
            raise ValueError("too few rows")
        return super().fit(X, y)


def test_their_failure_does_not_fail_the_model():
    run = ho.evaluate(Greedy(1), WAVES.X, WAVES.y, checks=False)
    assert run.estimate().method == "log-t"
    assert [finding.evidence["cause"] for finding in run.findings] == ["steep-curve"]


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
def test_they_are_stored(tmp_path):
    models = {"greedy": Greedy(1), "a": NeighbourMean(1), "b": NeighbourMean(2)}
    run = ho.evaluate(models, WAVES.X, WAVES.y, select=False, checks=False, out=tmp_path / "run")
    cubed = ho.Metric("cubed", loss=lambda truth, guess: np.abs(truth - guess) ** 3)
    stored = ho.load(tmp_path / "run")
    assert stored.estimate(cubed, "b").method == "log-t+slope"
    assert all(stored.estimate(cubed, name) == run.estimate(cubed, name) for name in models)
