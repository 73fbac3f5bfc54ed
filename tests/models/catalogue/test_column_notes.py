import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import heldout as ho
from heldout._studies.experiment import prepare
from tests.support.data import loans
from tests.support.texts import notes

ROWS = np.arange(600)
Y = ROWS % 2


def said(column, models="linear,tree", data=None, **options):
    X = pd.DataFrame({"x": np.sin(ROWS), "c": column})
    return " ".join(prepare(models, ho.Data(X, Y, **(data or {})), None, options).notes)


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (np.nan, "'c' has no value"),
        (None, "'c' has no value"),
        ([f"u{i}" for i in ROWS], "'c' is treated as 600 categories, and 100% of its values"),
        ([f"k{i // 6}" for i in ROWS], "100 categories, and linear can use only about the 50"),
        ([["a", i % 3] for i in ROWS], "'c' holds objects of type list"),
        ([{"a": i % 3} for i in ROWS], "'c' holds objects of type dict"),
        ([np.ones(2) * i for i in ROWS], "'c' holds objects of type ndarray"),
        ([*map(str, ROWS[1:] / 7), "lost"], "Most of its values are numbers"),
        (pd.date_range("2024", periods=600).strftime("%m/%d/%Y"), "Most of its values are dates"),
        (pd.Categorical(notes(Y)), "make it strings"),
        (notes(Y), "'c' is read as free text: TF-IDF weights of the words for linear; counts"),
    ],
)
def test_a_note_names_the_column_and_the_cause(column, words):
    assert words in said(column)


@pytest.mark.parametrize("column", [ROWS * 1e-10, 1e12 + ROWS])
def test_numbers_too_close_for_a_tree(column):
    blind = DecisionTreeRegressor().fit(column[:, None], ROWS).get_n_leaves() < 3
    assert ("'c' has values too close together for tree" in said(column)) == blind
    assert not said(column, "linear,boosting")


def test_categories_that_the_plan_keeps_out_of_training():
    column = [f"k{i // 30}" for i in ROWS]
    assert not said(column)
    assert "100% of its values" in said(column, data={"groups": ROWS // 30})
    later = pd.DataFrame({"x": [0.0, 1.0], "c": ["new", "newer"]})
    assert "100% of its values" in said(column, test=ho.Data(later, [0, 1]))


def test_nothing_is_said_of_columns_that_are_used():
    X = loans()
    assert not prepare("linear,forest", X, X.pop("status"), {}).notes
    assert not said([f"k{i // 6}" for i in ROWS], "tree")
    assert not said([f"u{i}" for i in ROWS], DecisionTreeRegressor())
