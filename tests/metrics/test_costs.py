import pickle

import numpy as np
import pandas as pd
import pytest

import heldout as ho
from heldout import metrics


@pytest.mark.parametrize("labels", [[0, 1], [0.0, 1.0], [-1, 1], [False, True], ["No", "Yes"]])
@pytest.mark.parametrize("rows", [[0, 1], [1, 0]])
@pytest.mark.parametrize("columns", [[0, 1], [1, 0]])
def test_a_binary_matrix_gives_its_four_costs_in_any_order(labels, rows, columns):
    frame = pd.DataFrame([[0.5, 2], [7, -3]], index=labels, columns=labels).iloc[rows, columns]
    costs = pickle.loads(pickle.dumps(ho.Costs.from_matrix(frame)))
    assert (costs.tn, costs.fp, costs.fn, costs.tp) == (0.5, 2, 7, -3)
    truth, predicted = np.array(labels)[np.random.default_rng(0).integers(2, size=(2, 50))]
    plain = ho.Costs(fn=costs.fn, fp=costs.fp, tp=costs.tp, tn=costs.tn)
    assert metrics.cost(truth, predicted, costs) == metrics.cost(truth, predicted, plain)


@pytest.mark.parametrize("labels", [["bad", "good"], [0, 1, 2]])
@pytest.mark.parametrize("name", ["fn", "fp", "tp", "tn"])
def test_a_matrix_without_a_positive_class_says_why_it_lacks_them(labels, name):
    costs = ho.Costs.from_matrix(pd.DataFrame(1 - np.eye(len(labels)), labels, labels))
    with pytest.raises(AttributeError, match=f"'{labels[0]}'.* has no fn, fp, tp or tn: they need"):
        getattr(costs, name)
