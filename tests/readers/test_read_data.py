"""Files as `Data`: roles, labels and real files."""

from collections import Counter

import numpy as np
import pytest

from heldout import HeldoutWarning, read_data
from heldout._readers.labels import read_labels
from heldout._util.errors import InputError
from tests.support.tables import CLEAN, delimited, read, save

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")


def classes(folder, labels, **options):
    path = save(folder, delimited([["x", "y"], *enumerate(labels)]))
    data = read_data(path, target="y", **options)
    return Counter(data.y.tolist()), " ".join(data._dataset.notes)


@pytest.mark.parametrize(
    ("labels", "expected", "said"),
    [
        (["1", "1.0", "0"], {1: 2, 0: 1}, ""),
        (["true", "TRUE", "False"], {True: 2, False: 1}, ""),
        (["yes", "Yes", "yes ", "no", "N"], {"yes": 3, "no": 2}, "'Yes' as 'yes'"),
        (["yes", "YES", "no", "maybe"], {"yes": 2, "no": 1, "maybe": 1}, "'YES' as 'yes'"),
        (["cat"] * 9 + ["Cat", "dog"], {"cat": 10, "dog": 1}, "'Cat' as 'cat'"),
        (["a", "A", "b"] * 5, {"a": 5, "A": 5, "b": 5}, "Kept 'a', 'A'"),
        (["a"] * 50 + ["A"] * 8 + ["b"], {"a": 50, "A": 8, "b": 1}, "Kept 'a', 'A'"),
        (["a"] * 20 + ["A"], {"a": 20, "A": 1}, "Kept 'a', 'A'"),
        (["y", "Y"] * 3, {"y": 3, "Y": 3}, "Kept"),
        (["01", "1", "2"], {"01": 1, "1": 1, "2": 1}, "every digit"),
        (["none", "mild"], {"none": 1, "mild": 1}, ""),
    ],
    ids=range(11),
)
def test_only_answers_and_strays_are_merged(tmp_path, labels, expected, said):
    found, notes = classes(tmp_path, labels)
    assert found == expected
    assert said in notes if said else not notes


def test_labels_can_be_kept_exact(tmp_path):
    assert classes(tmp_path, ["yes", "Yes", "no"], exact_labels=True)[0].keys() == {
        "yes",
        "Yes",
        "no",
    }


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("yes,Yes\nno,NO", ["yes", "no"]),
        ("true,1\nfalse,0", ["True", "False"]),
        ("1,True\n0,True", ["1", "1"]),
        ("cat,Cat\ndog,fox", ["cat", "fox"]),
        ("a,A\nA,a", ["A", "a"]),
        ("1,1.0\n2,2.0", [1, 2]),
    ],
)
def test_predictions_take_the_spelling_of_the_truth(tmp_path, content, expected):
    (truth, called), _ = read_labels(read(tmp_path, "t,p\n" + content), ["t", "p"], task=None)
    assert called.tolist() == expected
    assert type(truth.tolist()[0]) is type(expected[0])


def test_names_match_loosely_where_that_is_unambiguous(tmp_path):
    data = read_data(save(tmp_path, CLEAN), target=" LABEL", time="Day", drop="CITY")
    assert list(data.X) == ["amount", "count", "paid"]
    with pytest.raises(InputError, match="'AB' is not in"):
        read_data(save(tmp_path, "ab,Ab,c\n1,2,3\n"), target="AB")


def test_a_fault_matters_only_in_a_column_that_is_used(tmp_path):
    path = save(tmp_path, "g,x,y\n1,1,a\n2,2,b\nA7,3,a\n")
    with pytest.raises(InputError, match="'A7' at line 4"):
        read_data(path, target="y")
    assert list(read_data(path, target="y", drop="g").X) == ["x"]
    assert read_data(path, target="y", group="g").groups.tolist() == ["1", "2", "A7"]


def test_an_empty_column_is_left_out_with_a_warning(tmp_path):
    with pytest.warns(HeldoutWarning, match="empty column 'b'"):
        assert list(read_data(save(tmp_path, "a,b,y\n1,,x\n2,,z\n"), target="y").X) == ["a"]


def test_padded_numbers_order_time(tmp_path):
    path = save(tmp_path, "week,x,y\n09,1,a\n10,2,b\n")
    assert read_data(path, target="y", time="week").time.tolist() == [9, 10]


def test_a_fault_in_the_data_names_the_line_of_the_file(tmp_path):
    with pytest.raises(InputError, match="infinite at line 6"):
        read_data(save(tmp_path, 'Title\nx,t,y\n1,"a\nb",a\n\ninf,c,b\n'), target="y")


def test_an_unknown_keyword_is_refused(tmp_path):
    with pytest.raises(TypeError, match="delimiter"):
        read_data(save(tmp_path, CLEAN), target="label", delimiter=",")


@pytest.mark.parametrize(
    ("name", "target", "shape", "missing", "truth"),
    [
        ("credit_g.arff", "class", (300, 21), 0, {"good": 220, "bad": 80}),
        ("labor.arff", "class", (57, 17), 326, {"good": 37, "bad": 20}),
        ("zoo_sparse.arff", "type", (101, 18), 0, {"mammal": 41}),
        ("auto_imports.csv", "last", (201, 26), 51, 13207.129),
        ("winequality_red_semicolon.csv", "quality", (600, 13), 0, {}),
        ("airquality_r.csv", "Ozone", (153 - 37, 6), 5, 42.129),
        ("credit_data.csv", "Status", (4454, 14), 455, {"good": 3200, "bad": 1254}),
        ("ames.csv.gz", "Sale_Price", (2930, 74), 4599, 180796.06),
        ("visits_predictions.csv", "y", (996, 6), 0, {}),
    ],
)
def test_real_files(reference, name, target, shape, missing, truth):
    header = False if name == "auto_imports.csv" else None
    data = read_data(reference / "files" / name, target=target, header=header)
    assert (len(data), data.X.shape[1] + 1) == shape
    assert data.X.isna().sum().sum() == missing
    if isinstance(truth, dict):
        assert truth.items() <= Counter(data.y.tolist()).items()
    else:
        assert np.mean(data.y) == pytest.approx(truth, abs=1e-3)


def test_the_quirks_of_real_files(reference):
    files = reference / "files"
    with pytest.raises(InputError, match="--no-header"):
        read_data(files / "auto_imports.csv", target="last")
    cars = read_data(files / "auto_imports.csv", target="last", header=False)
    assert cars.X.select_dtypes("number").shape[1] + 1 == 16
    wine = read_data(files / "winequality_red_semicolon.csv", target="quality")
    assert wine.X["density"][0] == 0.9978
    assert "none" in set(read_data(files / "credit_g.arff", target="class").X["other_parties"])
    assert len(read_data(files / "zoo_sparse.arff", target="type").classes) == 7
    assert (
        len(set(read_data(files / "visits_predictions.csv", target="y", group="id").groups)) == 156
    )
