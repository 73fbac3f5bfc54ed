import pytest

import heldout as ho

TINY = ("--replicates", 3, "--folds", 2, "--test-rows", 200, "--jobs", 1)
OWN_CODE = """
from sklearn.linear_model import LinearRegression

def line(rows, rng):
    X = rng.normal(size=(rows, 2))
    return X, X[:, 0] + rng.normal(size=rows)

model = LinearRegression()
"""


@pytest.mark.parametrize("problem", ["polynomial", "gaussians"])
def test_simulate_prints_every_figure_of_every_estimator(cli, problem):
    done = cli("simulate", "--problem", problem, "--rows", 30, *TINY, "--json")
    assert (done.code, done.json["format"], done.json["rows"]) == (0, 1, 30)
    found = done.json["estimators"]
    assert list(found) == ["training", "holdout", "kfold", "best_tuning_score", "nested"]
    for figures in found.values():
        for key in ("bias", "bias_se", "variance", "median_bias", "iqr"):
            assert isinstance(figures[key], float)
        assert figures["coverage"] is not None or figures["reason"]


def test_simulate_takes_your_own_generator_and_model(cli, tmp_path):
    (code := tmp_path / "my_problem.py").write_text(OWN_CODE)
    own = ("--problem", f"{code}:line", "--models", f"{code}:model")
    sweep = ("--over", "test-size", "--at", "0.2,0.5")
    done = cli("simulate", *own, *sweep, *TINY, "-o", tmp_path / "kept")
    assert done.code == 0
    assert "holdout (50%)" in done.out
    assert done.out.strip() == str(ho.load(tmp_path / "kept"))
    assert "Did you mean 'line'" in cli("simulate", "--problem", f"{code}:lin").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("simulate", "--holdout", 30), "between 0 and 1"),
        (("simulate", "--over", "folds", "--at", "2,x"), "not 'x'"),
        (("simulate", "--problem", "absent.py:draw"), "no file absent.py"),
        (("permute", "example:wine", "--permutations", 0), "at least 1"),
    ],
)
def test_bad_input_exits_with_2(cli, words, message):
    done = cli(*words)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_permute_respects_the_groups_of_a_file(cli, tmp_path):
    lines = [f"{row // 2},{row // 2 % 2 + row / 100},{row // 2 % 2}" for row in range(48)]
    (file := tmp_path / "visits.csv").write_text("\n".join(["patient,level,ill", *lines]))
    roles = ("--target", "ill", "--group", "patient", "--no-checks")
    model = ("--models", "sklearn.naive_bayes:GaussianNB", "--folds", 2, "--jobs", 1)
    found = cli("permute", file, *roles, *model, "--permutations", 9, "--json").json
    assert found["shuffling"] == "swapped between whole groups"
    assert (found["value"], found["p_value"], len(found["permuted"])) == (1, 0.1, 9)
