"""Whatever runs in `cross_val_predict` runs in `evaluate`, and gives the same predictions."""

import itertools
import pickle

import pytest

from tests.support.conformance import CASES, CONDITIONS, LABELS, applies, assert_conforms


def covering_selection():
    """Each estimator with weights and groups, and without one of them. The rest takes turns."""
    turns = itertools.count()
    for name, case in CASES.items():
        for full in (True, False):
            own = [c for c in CONDITIONS if applies(case, c) and (c.weights and c.groups) == full]
            own = [c for c in own if c.weights or c.groups]
            yield name, own[next(turns) // 2 * 5 % len(own)]


SELECTION = list(covering_selection())


@pytest.mark.parametrize(("name", "condition"), SELECTION, ids=str)
def test_the_predictions_are_those_of_cross_val_predict(name, condition):
    run = assert_conforms(CASES[name], condition)
    assert b"heldout" not in pickle.dumps(run.model.estimator)


def test_the_selection_covers_every_kind_of_label_with_routing_on_and_off():
    pairs = {(condition.labels, condition.routing) for _, condition in SELECTION}
    assert pairs == set(itertools.product(LABELS, (True, False)))
