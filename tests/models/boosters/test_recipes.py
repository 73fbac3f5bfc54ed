import sys

import numpy as np
import pytest

import heldout as ho
from heldout._cli.arguments import fitting_arguments
from heldout._data.dataset import Dataset
from heldout._engine.fitting import configure
from heldout._models.catalogue.recipes import build_from_catalogue
from tests.support.boosters import LIBRARIES, ROUNDS, awkward_table, numbers


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_catalogue_booster_learns_from_categories_with_the_seed_of_its_fit(library):
    pytest.importorskip(library)
    X, y = awkward_table()
    pipeline, grid = build_from_catalogue(library, Dataset(X, y), needs_probabilities=True)
    assert all(values == sorted(values) for values in grid.values())
    assert configure(pipeline, {}, 5)[-1].get_params()["random_state"] == 5
    pipeline.set_params(**{f"model__{ROUNDS[library]}": 20})
    model = ho.Tuned(pipeline).fit(X[:80], y[:80])
    assert np.mean(model.predict(X[80:]) == y[80:]) > 0.9


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_missing_library_gets_its_install_command(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ho.InputError, match=rf"pip install {library}.*heldout\[{library}\]"):
        ho.evaluate(library, *numbers())


def command_line(models):
    return fitting_arguments({"data": "example:wine", "models": models, "early_stopping": 2})


def test_the_flag_applies_to_the_boosters_among_the_models():
    pytest.importorskip("lightgbm")
    arguments = command_line("naive_bayes,lightgbm") | {"plan": ho.holdout(0.3), "checks": False}
    run = ho.evaluate(**arguments, tuning_plan=ho.holdout(0.3))
    params = dict(zip(run.fits["model"], run.fits["params"], strict=True))
    assert 0 < params["lightgbm"]["model__n_estimators"] < 2000
    assert "model__n_estimators" not in params["naive_bayes"]


def test_the_flag_needs_a_booster():
    with pytest.raises(ho.InputError, match="--early-stopping applies to LightGBM"):
        command_line("linear,boosting")
