"""The inner scores that made the final choice."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold

import heldout as ho
from tests.support.data import numbers

ALPHAS = [0.0, 10.0, 1000.0]


@pytest.fixture(scope="module")
def run():
    X, y = numbers()
    tuned = ho.Tuned(Ridge(), {"alpha": ALPHAS})
    models = {"ridge": tuned, "plain": LinearRegression()}
    return ho.evaluate(models, X, y, plan=ho.kfold(3), tuning_plan=KFold(4), metric="mae")


def grid_search_errors():
    search = GridSearchCV(
        Ridge(), {"alpha": ALPHAS}, cv=KFold(4), scoring="neg_mean_absolute_error"
    )
    return -search.fit(*numbers()).cv_results_["mean_test_score"]


def test_the_final_inner_scores_are_those_of_a_grid_search_on_all_rows(run):
    finals, errors = run._estimates.record.final_tunings, grid_search_errors()
    np.testing.assert_allclose(finals["ridge"].scores, errors)
    best = {name: tuning.best_inner_score for name, tuning in finals.items()}
    assert best == pytest.approx({"ridge": errors.min(), "plain": errors[0]})


def test_they_survive_saving(run, tmp_path):
    run.save(tmp_path / "run")
    before, after = (
        {name: (one.scores, one.best_inner_score) for name, one in record.final_tunings.items()}
        for record in (run._estimates.record, ho.load(tmp_path / "run")._estimates.record)
    )
    assert after == before != {}


def test_a_run_stored_without_them_opens():
    stored = ho.load(Path(__file__).parents[1] / "stored" / "format-1" / "binary")
    assert stored._estimates.record.final_tunings == {}


def test_they_are_in_the_json(run):
    lines = run.to_dict()["delivered"]["inner_scores"]
    assert [line["params"] for line in lines] == [*({"alpha": alpha} for alpha in ALPHAS), {}]
    assert [line["inner_score"] for line in lines[:3]] == pytest.approx(grid_search_errors())
    (chosen,) = (line for line in lines if line["chosen"])
    assert (chosen["model"], chosen["params"]) == (run.delivered.model, run.delivered.params)
    assert "training" not in run.to_dict()["models"]["ridge"]


def test_the_command_line_gives_them_with_the_training_error(cli):
    command = ("evaluate", "example:diabetes", "--models", "tree", "--folds", 2, "--jobs", 1)
    command += ("--no-checks", "--training-loss")
    found, screen = cli(*command, "--json").json, cli(*command).out
    data = ho.read_data("example:diabetes")
    fits = ho.evaluate("tree", data, plan=2, checks=False, training_loss=True).fits
    expected = fits.query("model == 'tree'").training_rmse_optimistic.mean()
    assert found["models"]["tree"]["training"] == pytest.approx(expected)
    assert format(expected, ".3g") in screen.partition("training rmse")[2]
    for line in found["delivered"]["inner_scores"]:
        assert f"{line['inner_score']:.2f}" in screen.partition("inner score")[2]
