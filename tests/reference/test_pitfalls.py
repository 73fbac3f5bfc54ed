"""Faults reported in other tools. Every listed one is a test, in Python and as a command."""

import numpy as np
import pandas as pd
import pytest

import heldout as ho
from tests.support.answers import assert_holds, every_pitfall


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
@pytest.mark.parametrize(("name", "pitfall"), every_pitfall())
def test_pitfall(reference, cli, name, pitfall):
    path = reference / "pitfalls" / name
    table = pd.read_csv(path)

    def command(*flags):
        named = ("--truth", "truth", "--positive", pitfall["positive"], "--json")
        return cli("score", path, *named, *flags).json

    answer = of_scores if "score" in table else of_two_models
    for found in answer(table, pitfall["positive"], command):
        assert_holds(pitfall["expected"], found, name)


def of_scores(table, positive, command):
    run = ho.score(table.truth, table.score, positive=positive, folds=table.get("fold"))
    printed = command("--scores", "score", *(("--fold", "fold") if "fold" in table else ()))
    for entry in (run.to_dict()["models"]["score"], printed["models"]["score"]):
        found = {metric: estimate["value"] for metric, estimate in entry["metrics"].items()}
        counts, p = entry["confusion"]["counts"], entry["confusion"]["labels"].index(run.positive)
        cells = {"tp": (p, p), "fp": (1 - p, p), "fn": (p, 1 - p), "tn": (1 - p, 1 - p)}
        found["confusion_at_half"] = {cell: counts[i][j] for cell, (i, j) in cells.items()}
        found["roc_fpr_tpr"] = np.column_stack([run.roc().fpr, run.roc().tpr])
        if folds := entry.get("folds"):
            found |= {"fold_auc": folds["values"], "mean_of_defined_folds": folds["mean"]}
        yield found


def of_two_models(table, _positive, command):
    test = ho.stats.mcnemar(table.truth, table.pred_a, table.pred_b)
    printed = command("--predictions", "pred_a,pred_b", "--interval", "wilson")["comparisons"][0]
    assert command("--predictions", "pred_a,pred_b")["comparisons"][0]["p_value"] == 1
    return [test.to_dict() | {"mcnemar_exact_p": p} for p in (test.p_value, printed["p_value"])]
