"""Right answers from other tools, and faults reported in them: in Python and as commands."""

import json

import numpy as np
import pandas as pd
import pytest

import heldout as ho
from heldout import metrics

MARKERS = ["s100b", "ndka", "wfns"]
PITFALLS = ["tiny_scores", "tie_blocks", "constant_score", "infinite_scores", "large_logits"]
PITFALLS += ["backwards", "positive_sorts_first", "one_class", "one_class_fold"]


@pytest.fixture(scope="module")
def expected(reference):
    cases = json.loads((reference / "reference/expected.json").read_text())["cases"]
    return {case["id"]: case["value"] for case in cases}


def exactly(value):
    return value if value is None else pytest.approx(value, abs=1e-10)


@pytest.mark.parametrize("marker", MARKERS)
def test_areas_and_delong_equal_proc(reference, expected, cli, marker):
    path = reference / "reference/asah.csv"
    truth, scores = pd.read_csv(path).truth, pd.read_csv(path)[marker]
    flags = f"--truth truth --scores {marker} --positive Poor --interval delong --json".split()
    for level in (95, 90):
        found = cli("score", path, *flags, "--level", level / 100).json["models"][marker]["metrics"]
        for bound in ("low", "high"):
            assert found["auc"][bound] == exactly(expected[f"asah.{marker}.delong.{level}"][bound])
    for name in ("auc", "average_precision"):
        assert found[name]["value"] == exactly(expected[f"asah.{marker}.{name}"][name])
        assert getattr(metrics, name)(truth, scores, positive="Poor") == exactly(
            found[name]["value"]
        )
    roc = ho.score(truth, scores, positive="Poor").roc()
    for limit in (0.1, 0.2):
        for kind, value in expected[f"asah.{marker}.partial_auc.{limit}"].items():
            options = {"max_fpr": limit, "mcclish": kind == "mcclish"}
            assert metrics.partial_auc(truth, scores, positive="Poor", **options) == exactly(value)
            assert roc.partial_auc(**options) == exactly(value)


def test_delongs_test_equals_proc(reference, expected, cli):
    flags = "--truth truth --scores s100b,ndka,wfns --positive Poor --interval delong --json"
    found = cli("score", reference / "reference/asah.csv", *flags.split()).json["comparisons"]
    p_values = {f"{c['a']}_vs_{c['b']}": c["p_value"] for c in found}
    for pair in ("s100b_vs_ndka", "s100b_vs_wfns", "ndka_vs_wfns"):
        assert p_values[pair] == exactly(expected[f"asah.delong_test.{pair}"]["p"])


@pytest.mark.parametrize("marker", MARKERS)
def test_thresholds_equal_proc(reference, expected, cli, marker):
    path = reference / "reference/asah.csv"
    run = ho.score(
        pd.read_csv(path).truth, pd.read_csv(path)[marker], positive="Poor", threshold="youden"
    )
    (optimum,) = expected[f"asah.{marker}.youden"]["optima"]
    assert run.delivered.threshold == exactly(optimum["midpoint"])
    for fn in (2, 5):
        flags = f"--truth truth --scores {marker} --positive Poor --cost fn={fn},fp=1 --json"
        best = cli("score", path, *flags.split()).json["models"][marker]["best_threshold"]
        case = expected[f"asah.{marker}.cost.fn{fn}"]
        assert best["threshold"] == exactly(case["optima"][0]["midpoint"])
        assert best["apparent_cost"] == exactly(case["cost_per_row"])


def test_multiclass_auc(reference, expected, cli):
    path = reference / "reference/glass_multiclass.csv"
    truth, columns = pd.read_csv(path).truth, pd.read_csv(path).drop(columns="truth")
    values = expected["glass.one_vs_rest"] | {"hand_till": expected["glass.hand_till"]["auc"]}
    for average, value in values.items():
        assert metrics.auc(truth, columns, average=average) == exactly(value)
        name = "auc" if average == "macro" else f"auc_{average}"
        flags = ["--truth", "truth", "--probabilities", ",".join(columns), "--metric", name]
        found = cli("score", path, *flags, "--json").json
        assert found["models"]["model"]["metrics"][name]["value"] == exactly(value)


def test_the_curve_of_the_lecture(reference, expected):
    table = pd.read_csv(reference / "reference/lecture_roc.csv")
    run = ho.score(table.truth, table.score, positive="+", interval="delong")
    for name, values in expected["lecture.roc"].items():
        np.testing.assert_allclose(getattr(run.roc(), name), np.array(values, dtype=float))
    corners = run.roc(corners=True)
    points = np.column_stack([corners.fpr, corners.tpr])[1:]
    np.testing.assert_allclose(points, expected["lecture.slide_points"]["fpr_tpr"])
    auc, case = run.estimate(), expected["lecture.auc"]
    assert [auc.value, auc.low, auc.high] == exactly([case["auc"], case["low"], case["high"]])
    precision = expected["lecture.average_precision"]["average_precision"]
    assert run.estimate("average_precision").value == exactly(precision)


def test_groups_widen_the_interval(reference, cli):
    command = ["score", reference / "files/visits_predictions.csv", "--truth", "y", "--json"]
    for flags, bounds in (([], [0.71, 0.78]), (["--group", "id"], [0.66, 0.82])):
        auc = cli(*command, "--scores", "glm", *flags).json["models"]["glm"]["metrics"]["auc"]
        assert [auc["low"], auc["high"]] == pytest.approx(bounds, abs=0.015)


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
@pytest.mark.parametrize("name", PITFALLS)
def test_pitfalls(reference, cli, name):
    path = reference / f"pitfalls/{name}.csv"
    case, table = (
        json.loads((path.parent / "expected.json").read_text())[path.name],
        pd.read_csv(path),
    )
    run = ho.score(table.truth, table.score, positive=case["positive"], folds=table.get("fold"))
    flags = f"--truth truth --scores score --positive {case['positive']} --json"
    printed = cli("score", path, *(flags + " --fold fold" * ("fold" in table)).split()).json
    for entry in (run.to_dict()["models"]["score"], printed["models"]["score"]):
        found = {metric: estimate["value"] for metric, estimate in entry["metrics"].items()}
        counts, p = entry["confusion"]["counts"], entry["confusion"]["labels"].index(run.positive)
        cells = {"tp": (p, p), "fp": (1 - p, p), "fn": (p, 1 - p), "tn": (1 - p, 1 - p)}
        found["confusion_at_half"] = {cell: counts[i][j] for cell, (i, j) in cells.items()}
        found["roc_fpr_tpr"] = np.column_stack([run.roc().fpr, run.roc().tpr])
        if folds := entry.get("folds"):
            found |= {"fold_auc": folds["values"], "mean_of_defined_folds": folds["mean"]}
        for key, value in case["expected"].items():
            assert found[key] == exactly(np.array(value) if key == "roc_fpr_tpr" else value), key


@pytest.mark.parametrize("name", ["mcnemar_no_disagreement", "mcnemar_even_split"])
def test_pitfalls_of_two_models_calls(reference, cli, name):
    flags = ["--truth", "truth", "--predictions", "pred_a,pred_b", "--json", "--interval"]
    for method in ("default", "wilson"):
        found = cli("score", reference / f"pitfalls/{name}.csv", *flags, method).json
        assert found["comparisons"][0]["p_value"] == 1
