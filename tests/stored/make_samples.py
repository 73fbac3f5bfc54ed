"""Writes samples in today's format: `python -m tests.stored.make_samples NAME`.

Run it once when the format changes or gains optional parts. Released samples stay as they are.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import heldout as ho
from heldout._store.folder import FORMAT
from tests.support.data import loans, numbers, three_classes, two_classes


def results():
    table, plan = loans(120), ho.kfold(3)
    data = ho.Data(table, table.pop("status"), positive="bad", groups=np.arange(120) // 2)
    costs, (X, y) = ho.Costs(fn=5, fp=1), two_classes(60)
    yield "binary", ho.evaluate(["linear", "tree"], data, plan=plan, costs=costs, by="job")
    yield "multiclass", ho.evaluate("naive_bayes", *three_classes(45), plan=plan)
    yield "regression", ho.evaluate("linear", ho.Data(*numbers(120), time=np.arange(120)))
    yield "score", ho.score(y, {"a": X[:, 0], "b": X[:, 1]}, costs=costs)
    yield "check", ho.check(np.column_stack([X, y]), y)
    yield "curve", ho.learning_curve("linear", *numbers(60), over="size", plan=plan)
    yield "lesion", ho.lesion("linear", *numbers(60), plan=plan)
    yield "resources", ho.resources("linear", *numbers(60), plan=plan, reference=1.0)
    yield "simulation", ho.simulate("polynomial", replicates=5, folds=3)
    yield "permutation", ho.permutation_test("linear", *numbers(40), plan=plan, permutations=19)
    yield "ranking", ho.rank(pd.DataFrame(X[:8], columns=list("abcd")), higher_is_better=True)
    lines = {
        "items": np.arange(60) % 20,
        "groups": np.arange(60) % 10,
        "seeds": np.arange(60) // 20,
    }
    yield "comparison", ho.compare({"a": X[:, 0], "b": X[:, 1]}, **lines, higher_is_better=True)
    yield from _with_optional_parts()


def _with_optional_parts():
    table, plan, rng = loans(120), ho.kfold(3), np.random.default_rng(0)
    table["amount"] = rng.integers(1, 20, 120)
    data = ho.Data(table, table.pop("status"), positive="bad")
    options = {"costs": ho.Costs(fn="amount", fp=4), "calibrate": "sigmoid", "explain": True}
    yield "explained", ho.evaluate("linear", data, plan=plan, by=["job", "amount"], **options)
    yield "top", ho.evaluate("naive_bayes", *two_classes(60), plan=plan, threshold="top=0.2")
    X, y = two_classes(60)
    rows, seeds = np.tile(np.arange(60), 2), np.repeat([1, 2], 60)
    yield "seeds", ho.score(y[rows], {"a": X[:, :2].T.ravel()}, rows=rows, seeds=seeds)
    days = pd.date_range("2024-01-01", periods=120, tz="Europe/Berlin").repeat(2)
    X, y = numbers(240)
    panel = ho.Data(X, y, time=days, series=np.arange(240) % 2)
    plan = ho.forward(4, gap="2D", window="50D", horizon="14D")
    yield "backtest", ho.evaluate("linear", panel, plan=plan, baseline="7D", metric="mase")


def _new_rows(name, result):
    """What a sample's model must go on predicting."""
    if name == "backtest":
        rows = pd.DataFrame(numbers(5, seed=1)[0])
        rows[["low", "high"]] = result.model.predict_interval(rows.to_numpy())
        return rows
    rows = loans(10, seed=1)
    rows = rows.assign(amount=np.arange(10) * 3) if name == "explained" else rows
    return rows.assign(
        score=result.model.predict_proba(rows)[:, 0], prediction=result.model.predict(rows)
    )


def main(suffix):
    folder = Path(__file__).parent / f"format-{FORMAT}-{suffix}"
    folder.mkdir()
    for name, result in results():
        result.save(folder / name)
        (folder / name / "report.html").unlink()
        if name == "binary":
            result.predictions.to_csv(folder / "binary-predictions.csv", index=False)
        if name in ("binary", "explained", "backtest"):
            _new_rows(name, result).to_csv(folder / f"{name}-new-rows.csv", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
