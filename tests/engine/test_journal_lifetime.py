"""After a failure or an interruption, only what is missing is fitted."""

import numpy as np
import pytest

import heldout as ho
from tests.support.data import figures, numbers
from tests.support.estimators import Shrunk

X, Y = numbers()


class Fragile(Shrunk):
    """While a file beside its log exists, it lacks the memory for all the rows."""

    def fit(self, X, y):
        if len(y) == len(Y) and self.log.with_suffix(".tight").exists():
            raise KeyboardInterrupt if self.deadly else MemoryError
        return super().fit(X, y)


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr("heldout._results.base.page_of", lambda named: "")
    (tmp_path / "log.tight").touch()
    return tmp_path / "log"


def make_room(log):
    log.with_suffix(".tight").unlink()
    log.unlink()


def test_a_failed_final_fit_costs_one_fit(log, tmp_path):
    def study():
        return ho.evaluate(Fragile(log=log), X, Y, plan=ho.kfold(3), out=tmp_path / "run")

    with pytest.warns(ho.HeldoutWarning, match="MemoryError .on all rows"):
        study()
    make_room(log)
    assert study().delivered.model == "Fragile"
    assert len(log.read_text().split()) == 1


def test_outer_fits_on_a_test_set_are_reused_but_for_the_delivered_one(log, tmp_path):
    models = {name: Shrunk(alpha, log=log) for name, alpha in (("a", 500), ("b", 1), ("c", 900))}
    models["last"] = Fragile(2000, log=log, deadly=True)

    def study(**how):
        return ho.evaluate(models, X, Y, test=numbers(30, seed=1), **how)

    with pytest.raises(KeyboardInterrupt):
        study(out=tmp_path / "run")
    make_room(log)
    resumed = study(out=tmp_path / "run")
    # The interrupted fit, and the winner's.
    assert len(log.read_text().split()) == 2
    fresh = study()
    assert (figures(resumed), resumed.delivered.model) == (figures(fresh), "b")
    np.testing.assert_array_equal(resumed.model.predict(X), fresh.model.predict(X))


def test_a_model_that_cannot_be_stored_is_refused_before_it_would_replace_one(log, tmp_path):
    class Local(Shrunk):
        pass

    ho.evaluate(Shrunk(), X, Y, plan=ho.kfold(2), out=tmp_path / "run")
    with pytest.raises(ho.InputError, match="holds a delivered"), pytest.warns(match="be saved"):
        ho.evaluate(Local(log=str(log)), X, Y, plan=ho.kfold(2), out=tmp_path / "run")
    assert not log.exists()
