"""A delivered model or a `Tuned` that a user pickled with the first release still predicts."""

import pickle
import subprocess
import sys

import pytest
import sklearn

from tests.released.make_pickles import FILE, X

VERSION, KEPT = pickle.loads(FILE.read_bytes())


@pytest.mark.skipif(
    sklearn.__version__ != VERSION, reason="scikit-learn reads only its own pickles"
)
@pytest.mark.parametrize(("pickled", "columns", "labels"), KEPT, ids=["delivered", "tuned"])
def test_it_predicts_as_it_did(pickled, columns, labels):
    assert pickle.loads(pickled).predict(X[columns]).tolist() == labels


def test_an_old_name_is_found_before_heldout_is_imported():
    code = r"import pickle; print(pickle.loads(b'cheldout._core.origin\nReading\n.').__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "ReadSettings\n"
