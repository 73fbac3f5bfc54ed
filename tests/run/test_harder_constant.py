"""A naive baseline that a model of no skill would beat."""

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

import heldout as ho

DAY = np.arange(80)
OPTIONS = {"plan": ho.forward(3), "baseline": "last", "checks": False, "n_jobs": 1}


def test_a_note_gives_the_cost_of_the_better_constant():
    data = ho.Data(DAY[:, None], DAY % 4 == 0, time=DAY)
    run = ho.evaluate(DummyClassifier(), data, costs=ho.Costs(fn=20, fp=1), **OPTIONS)
    # Flagging every row costs 3/4, and the latest class, which is negative, costs 20/4.
    assert any("cost per row 0.8 against 5.0" in note for note in run.notes)
    assert "No threshold or cost changes its labels." in " ".join(str(run).split())


def test_there_is_none_where_the_naive_baseline_is_the_harder():
    data = ho.Data(DAY[:, None], DAY * 1.5, time=DAY)
    assert not ho.evaluate(DummyRegressor(), data, **OPTIONS).notes
