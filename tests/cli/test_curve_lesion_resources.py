import pytest

import heldout as ho
from heldout._cli.arguments import parse_points
from tests.support.data import loans

QUICK = ("--target", "status", "--holdout", 0.3, "--tuning-set", 0.3, "--jobs", 1)


@pytest.fixture
def file(tmp_path):
    loans(500).rename(columns={"age": "age, years"}).to_csv(tmp_path / "loans.csv", index=False)
    return tmp_path / "loans.csv"


def test_points_are_read_as_python_reads_them():
    assert parse_points(["0, 1e-3,none,True,sqrt,(64,32),l2"]) == [
        *(0, 0.001, None, True, "sqrt", (64, 32), "l2")
    ]


def test_curve_prints_the_json_that_it_saves(cli, file, tmp_path):
    flags = ("--models", "linear", "--over", "C", "--at", "1,0.01", "--json", "-o", tmp_path / "o")
    done = cli("curve", file, *QUICK, *flags)
    assert done.code == 0
    assert [(p["model"], p["x"]) for p in done.json["points"]] == [("linear", 0.01), ("linear", 1)]
    assert all(p["low"] < p["value"] < p["high"] for p in done.json["points"])
    assert ho.load(tmp_path / "o").to_dict() == done.json


def test_only_a_model_that_fails_at_every_point_fails_the_command(cli, file):
    flags = ("--models", "linear", "--over", "C", "--at")
    assert cli("curve", file, *QUICK, *flags, "-1,1").code == 0
    done = cli("curve", file, *QUICK, *flags, "-1,-2")
    assert done.code == 1
    assert "model-failed" in done.out


def test_lesion_takes_columns_sets_steps_and_variants(cli, file):
    parts = ("--parts", "work=job+income,step:scale,variant:tree", "--parts", "age, years")
    found = cli("lesion", file, *QUICK, "--models", "naive_bayes", *parts, "--json").json
    kinds = {lesion["without"]: lesion["kind"] for lesion in found["lesions"]}
    assert kinds == {"work": "columns", "scale": "step", "tree": "variant", "age, years": "column"}
    work, full = found["lesions"][0], found["full"]["naive_bayes"]["value"]
    assert work["difference"] == pytest.approx(work["value"] - full)
    assert work["low"] < work["difference"] < work["high"] < 0


def test_resources_times_a_reference_from_a_file(cli, file, tmp_path):
    (tmp_path / "slow.py").write_text("def decide(row):\n    return row['income'].item()\n")
    flags = ("--models", "tree", "--at", "1", "--reference", f"{tmp_path / 'slow.py'}:decide")
    found = cli("resources", file, *QUICK, *flags, "--json").json
    assert [point["x"] for point in found["points"]] == [350]
    assert [payback["model"] for payback in found["paybacks"]] == ["tree"]


def test_the_checks_run_first_and_their_errors_come_above_the_text(cli, tmp_path):
    table = loans(200)
    table.assign(outcome=table.status.str.upper()).to_csv(tmp_path / "leak.csv", index=False)
    flags = ("--models", "tree", "--parts", "job", "--strict")
    done = cli("lesion", tmp_path / "leak.csv", *QUICK, *flags)
    assert done.code == 3
    assert done.out.startswith("error [target-leak]")
    assert "Do not trust" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("curve", "--over", "max_dept"), "Did you mean 'max_depth'"),
        (("curve", "--over", "noise", "--at", "0,ten"), "not 'ten'"),
        (("curve", "--at", "5000"), "beyond the 350 training rows"),
        (("lesion", "--parts", "incom"), "Did you mean 'income'"),
        (("resources", "--reference", "slow"), "seconds or file.py:name"),
    ],
)
def test_bad_input_exits_with_2(cli, file, arguments, message):
    done = cli(*arguments, file, *QUICK, "--models", "tree")
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_one_among_shares_is_a_share_and_among_counts_a_count():
    assert repr(parse_points(["0.5,1"])) == "[0.5, 1.0]"
    assert repr(parse_points(["1,2"])) == "[1, 2]"
