"""Labels and keys keep their digits and their spelling."""

from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pytest

import heldout as ho
from heldout._readers.labels import read_identifiers, read_labels
from heldout._util.errors import InputError
from tests.support.tables import column_in, read, save, values

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
FORMATS = ["CSV", "Excel", "Parquet", "JSON Lines", "ARFF"]


def classes(folder, labels, form="CSV", **options):
    data = ho.read_data(save(folder, column_in(form, labels)), target="x", **options)
    return Counter(data.y.tolist()), " ".join(data._dataset.notes)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "labels",
    [
        ["250.1", "250.10", "401.9", "401.90"],
        ["250.1"] * 30 + ["250.10", "V45.81"] + ["E11"] * 30,
        ["250", "250.0", "250.00", "250.01"],
        ["250.10", "401.90"],
        ["1", "2", "2-", "3", "3-"],
        ["(1)", "(2)", "1"],
        ["12E3", "12000", "5"],
        ["2020Q1", "2020Q2"],
        ["08:00", "16:00"],
    ],
    ids=lambda labels: labels[-1],
)
def test_classes_are_spelled_as_in_the_file(tmp_path, form, labels):
    assert classes(tmp_path, labels, form, task="classification")[0] == Counter(labels)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["+1", "−1"], {1, -1}),
        (["1.000000e+00", "0.000000e+00"], {1, 0}),
        (["0.5", "1.0", "0.5"], {0.5, 1}),
    ],
    ids=str,
)
def test_classes_that_are_plain_numbers_stay_numbers(tmp_path, labels, expected):
    assert set(classes(tmp_path, labels)[0]) == expected


def test_codes_that_pass_for_a_quantity_are_pointed_out(tmp_path):
    found, said = classes(tmp_path, ["250.1", "250.10", "401.9", "38.5"])
    assert found[250.1] == 2
    assert "'250.1', '250.10' in 'x' as one number" in said
    assert not classes(tmp_path, ["2.50", "2", "2.0", "3.10", "4.75"])[1]


def test_predicted_labels_keep_their_digits_too(tmp_path):
    table = read(tmp_path, "t,p\n250.1,250.10\n250.10,250.10\n401.9,250.1\n")
    (truth, predicted), _ = read_labels(table, ["t", "p"], task=None)
    assert (truth == predicted).tolist() == [False, True, False]


def test_a_trailing_minus_is_a_grade_among_few_and_a_sign_among_amounts(tmp_path):
    grades = read(tmp_path, column_in("CSV", ["1", "2-", "2"]))
    assert values(grades.frame["x"]) == ["1", "2-", "2"]
    amounts = read(tmp_path, column_in("CSV", ["150.25-", "20.5"]))
    assert values(amounts.frame["x"]) == [-150.25, 20.5]
    assert "minus" in grades.notes[0]
    assert "minus" in amounts.notes[0]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "keys",
    [
        ["1.1", "1.10", "2.5"],
        ["9007199254740993", "9007199254740992", "1.5"],
        ["9007199254740993.0", "9007199254740992.0"],
        ["+123456789012345678901", "+123456789012345678902"],
        ["1e400", "2e400"],
    ],
    ids=lambda keys: keys[0],
)
def test_different_keys_are_different_groups(tmp_path, form, keys):
    assert values(read_identifiers(read(tmp_path, column_in(form, keys)), "x")) == keys


def test_long_keys_of_a_numeric_type(tmp_path):
    for digits in (18, 30):
        keys = [10**digits + 1, 10**digits + 2]
        cells = pa.array(map(Decimal, keys), pa.decimal128(38, 0))
        assert list(map(int, read(tmp_path, column_in("Parquet", cells)).frame["x"])) == keys
        numeric = column_in("ARFF", map(str, keys)).replace("x string", "x numeric")
        assert list(map(int, read_identifiers(read(tmp_path, numeric), "x"))) == keys


@pytest.mark.parametrize(
    ("form", "keys"),
    [("CSV", ["1.23457E+15"] * 2), ("Excel", [2.0**60] * 2), ("Parquet", [2.0**60] * 2)],
)
def test_keys_that_were_rounded_before_saving_are_refused(tmp_path, form, keys):
    with pytest.raises(InputError, match="lost its last digits.*as text"):
        read_identifiers(read(tmp_path, column_in(form, keys)), "x")


@pytest.mark.parametrize(
    ("labels", "stray"),
    [
        ({"yes": 30, "no": 30, "yse": 1}, "yse"),
        ({"male": 30, "female": 30, "M": 2}, "M"),
        ({"yes": 30, "no": 30, "maybe": 30, "Y": 1}, "Y"),
        ({"setosa": 30, "virginica": 30, "verginica": 1}, "verginica"),
        ({"low risk": 30, "high": 30, "low_risk": 20}, "low_risk"),
        ({"<=50K": 30, ">50K": 20, ">50K.": 10}, ">50K."),
        ({"cat": 30, "dog": 30, "-": 1}, "-"),
        ({"cat": 30, "dog": 30, "heron": 1}, None),
        ({"A": 30, "A+": 1, "A-": 1}, None),
        ({"class 11": 30, "class 12": 1}, None),
        ({"male": 30, "female": 20}, None),
    ],
    ids=str,
)
def test_a_stray_that_becomes_a_class_is_said(tmp_path, labels, stray):
    cells = list(Counter(labels).elements())
    found, said = classes(tmp_path, cells)
    assert found == labels
    if stray:
        assert f"Kept {stray!r}" in said
        assert f"first at line {cells.index(stray) + 2})" in said
    else:
        assert not said


def test_test_labels_that_are_all_spelled_otherwise_are_shown_beside_the_others():
    X = [[float(i)] for i in range(20)]
    with pytest.raises(InputError, match=r"are 'hi\.', 'lo\.' .* are 'hi', 'lo'\. Spell"):
        ho.evaluate("linear", X, ["hi", "lo"] * 10, test=(X, ["hi.", "lo."] * 10))


@pytest.mark.parametrize("stray", ["PARIS", "Paris.", "Ｐａｒｉｓ"])
def test_a_stray_category_is_kept_and_said(tmp_path, stray):
    table = read(tmp_path, column_in("CSV", ["Paris", "Rome"] * 10 + [stray]))
    assert values(table.frame["x"])[-1] == stray
    assert f"{stray!r} at line 22 in 'x' as another category than 'Paris'" in table.notes[0]
    assert not read(tmp_path, column_in("CSV", ["Paris", stray] * 10)).notes
