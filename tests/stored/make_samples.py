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


def main(suffix):
    folder = Path(__file__).parent / f"format-{FORMAT}-{suffix}"
    folder.mkdir()
    for name, result in results():
        result.save(folder / name)
        (folder / name / "report.html").unlink()
        if name == "binary":
            result.predictions.to_csv(folder / "binary-predictions.csv", index=False)
            rows = loans(10, seed=1)
            rows["score"] = result.model.predict_proba(rows)[:, 0]
            rows["prediction"] = result.model.predict(rows)
            rows.to_csv(folder / "binary-new-rows.csv", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
