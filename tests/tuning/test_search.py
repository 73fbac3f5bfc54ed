"""A search that is not a grid: it proposes its next candidates from the scores it is told."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

import heldout as ho
from heldout._tuning import tuned
from heldout._tuning.search import Grid

rng = np.random.default_rng(3)
X = rng.normal(size=(45, 12))
Y = X[:, 0] + 2 * rng.normal(size=45)


@dataclass(frozen=True)
class Zoom:
    """Three penalties, and then two around the best of them."""

    size = 5

    def describe(self):
        return "a zoom"

    def propose(self, seed):
        first = [0.1, 20.0, 4000.0]
        scores = yield tuple({"alpha": alpha} for alpha in first)
        best = first[int(np.argmax(scores))]
        yield {"alpha": best / 4}, {"alpha": best * 4}


def zoom_by_hand(rows):
    def score(params):
        options = {"cv": KFold(3), "scoring": "neg_mean_squared_error"}
        return cross_val_score(Ridge(**params), X[rows], Y[rows], **options).mean()

    search = Zoom().propose(0)
    tried = next(search)
    tried += search.send([score(params) for params in tried])
    return list(tried), [-score(params) for params in tried]


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr(tuned, "make_search", lambda *arguments: Zoom())
    options = {"plan": KFold(3), "tuning_plan": KFold(3), "metric": "mse"}
    return ho.evaluate({"ridge": Ridge()}, X, Y, **options)


def test_each_fold_searches_afresh_and_keeps_its_own_candidates(run, tmp_path):
    run.save(tmp_path / "run")
    expected = [zoom_by_hand(train) for train, _ in KFold(3).split(X)]
    assert len({repr(tried) for tried, _ in expected}) > 1
    for result in (run, ho.load(tmp_path / "run")):
        fits = result.fits.query("model == 'ridge'")
        for fold, (tried, errors) in enumerate(expected):
            table = result.tuning.query(f"fold == {fold}")
            assert list(table.params) == tried
            assert list(table.inner_score) == pytest.approx(errors)
            assert fits.params.iloc[fold] == tried[int(np.argmin(errors))]
        tried, errors = zoom_by_hand(np.arange(len(X)))
        assert result.delivered.params == tried[int(np.argmin(errors))]
        assert sum(wins.folds for wins in result.models["ridge"].settings) == 3


def test_a_restricted_grid_has_no_repeats():
    grid = Grid(tuple({"a": a, "b": b} for a in (1, 1.0) for b in "xy"))
    left = grid.restricted(lambda params: {"a": params["a"]})
    assert [repr(params["a"]) for params in next(left.propose(0))] == ["1", "1.0"]
