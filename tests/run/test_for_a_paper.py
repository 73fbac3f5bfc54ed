"""The table with intervals, figures as files, and top-k accuracy."""

import re

import numpy as np
import pytest
from sklearn import metrics as sk

import heldout as ho

RNG = np.random.default_rng(4)
TRUTH = RNG.normal(size=300)
PREDICTIONS = {"close_1": TRUTH + RNG.normal(0, 0.05, 300), "=far": TRUTH + RNG.normal(0, 3, 300)}
CLASSES, SCORES = RNG.integers(8, size=200), RNG.dirichlet(np.ones(8), 200)


def numbers(cell):
    return re.fullmatch(r"(\S+) \((\S+) to (\S+)\)", cell).groups()


@pytest.mark.parametrize("scale", [1, 1e-9, 1e4, 1e13])
def test_a_column_has_even_digits_and_every_cell_its_interval(scale):
    run = ho.score(TRUTH * scale, predictions={n: p * scale for n, p in PREDICTIONS.items()})
    table = run.table(metrics=["mae", "r2"])
    assert (list(table), list(table.index)) == (["mae", "r2"], list(run.summary().index))
    for metric, column in table.items():
        assert len({len(n.partition(".")[2]) for cell in column for n in numbers(cell)}) == 1
        for model, cell in column.items():
            found = run.estimate(metric, model)
            shown = [float(number.replace(",", "")) for number in numbers(cell)]
            expected = [found.value, found.low, found.high]
            assert shown == pytest.approx(expected, abs=(found.high - found.low) / 10)


def test_the_table_exports_safely_and_says_what_has_no_value():
    table = ho.score(TRUTH, predictions=PREDICTIONS).table("rmse")
    assert r"close\_1" in table.to_latex()
    assert "'=far" in table.to_csv()
    y = (TRUTH > 0).astype(int)
    run = ho.score(y, predictions={"labels": y})
    assert run.table("auc").auc.to_dict() == {"labels": "n/a", "baseline": "0.500 (exact)"}
    assert next(iter(run.table())) == run.metric
    with pytest.raises(ho.InputError, match="at least one"):
        run.table([])


@pytest.mark.parametrize("k", [1, 2, 5, 7])
def test_top_k_accuracy_is_scikit_learns(k):
    weights = RNG.random(200)
    run = ho.score(CLASSES, SCORES, weights=weights, metric=f"top_{k}_accuracy")
    expected = sk.top_k_accuracy_score(CLASSES, SCORES, k=k, sample_weight=weights)
    assert run.estimate().low < run.estimate().value == pytest.approx(expected)
    shares = np.bincount(CLASSES, weights) / weights.sum()
    assert run.estimate(model="baseline").value == pytest.approx(np.sort(shares)[-k:].sum())


def test_top_k_accuracy_at_its_limits(tmp_path):
    run = ho.score(CLASSES, np.full((200, 8), 1 / 8), metric="top_3_accuracy")
    assert (run.estimate().value, run.estimate("top_99_accuracy").value) == (3 / 8, 1)
    run.save(tmp_path / "run")
    assert ho.load(tmp_path / "run").estimate() == run.estimate()
    assert "among the 3 with" in (tmp_path / "run" / "report.html").read_text()
    with pytest.raises(ho.InputError, match="unknown metric"):
        run.estimate("top_0_accuracy")
    with pytest.raises(ho.InputError, match="does not apply to a regression"):
        ho.score(TRUTH, predictions=TRUTH, metric="top_3_accuracy")


def test_the_command_writes_figures_and_a_table(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    ho.score(TRUTH, predictions=PREDICTIONS["=far"]).save("run")
    plots = (tmp_path / "run" / "report.html").read_text().count("<figure")
    assert cli("report", "run", "--figures", "a/b", "-o", "t.md", "--metrics", "mae,r2").code == 0
    assert (tmp_path / "t.md").read_text().count(" to ") == 4
    files = sorted((tmp_path / "a" / "b").iterdir())
    assert [file.read_bytes()[:4] for file in files] == [b"%PDF", b"\x89PNG"] * plots
    assert plots
    assert b"/Type3" not in files[0].read_bytes()
    for wrong, cause in ((["--figures", "t.md"], "is a file"), (["--metrics", "mae"], "a table")):
        done = cli("report", "run", *wrong)
        assert (done.code, cause in done.err) == (2, True)


def test_a_wide_cell_is_shown_with_its_upper_bound():
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    table = ho.score(1e9 * truth, predictions=1e9 * truth + noise).table("rmse")
    cell = table.loc["baseline", "rmse"]
    assert len(cell) > 50
    assert cell in repr(table)
    assert cell in table._repr_html_()
