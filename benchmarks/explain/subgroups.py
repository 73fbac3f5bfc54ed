"""How often the test of a gap rejects: `python -m benchmarks.explain.subgroups [RUNS]`."""

import sys
import warnings

import numpy as np
from scipy.signal import lfilter

from heldout._data.dataset import Dataset
from heldout._data.outputs import Outputs
from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._run.analyses.subgroups import subgroups_of
from heldout._run.estimates import RunEstimates
from heldout._run.record import Record
from heldout._tuning.results import FoldResult, ModelResult
from heldout.metrics._registry import find_measure

# The subgroups' sizes, and how the rows depend on each other.
SETTINGS = {
    "2 subgroups of 300 rows": ([300, 300], None),
    "500, 60, 20 and 12 rows": ([500, 60, 20, 12], None),
    "10 subgroups of 30 rows": ([30] * 10, None),
    "3 subgroups, lognormal weights": ([300, 200, 100], "weights"),
    "3 subgroups of 15, 10 and 5 groups": ([300, 200, 100], "nested"),
    "2 subgroups in each of 40 groups": ([400, 400], "shared"),
    "The same, with opposite group effects": ([400, 400], "opposed"),
    "2 subgroups in time, autocorrelation 0.9": ([400, 400], "time"),
}
METRICS = ("accuracy", "auc", "log_loss", "rmse")


def rejects(rng, sizes, kind, metric, worse):
    """Of one model's predictions for a test set. The first subgroup's noise is `worse` times."""
    by, rows = np.repeat(np.arange(len(sizes)), sizes), sum(sizes)
    scale, roles = np.zeros(rows), {}
    if kind == "weights":
        roles = {"weights": rng.lognormal(size=rows)}
    elif kind == "time":
        scale = lfilter([np.sqrt(0.19)], [1, -0.9], rng.normal(size=rows))
        by, roles = np.arange(rows) // 25 % 2, {"time": np.arange(rows)}
    elif kind:
        roles = {"groups": np.arange(rows) // 20}
        by = by if kind == "nested" else np.arange(rows) % 2
        scale = rng.normal(size=rows)[roles["groups"]] * (1 - 2 * by * (kind == "opposed"))
    x = rng.normal(size=rows)
    y = x + 0.5 * rng.normal(size=rows) * np.exp(0.4 * scale) * np.where(by == 0, worse, 1)
    outputs = Outputs(x)
    if metric != "rmse":
        y, outputs = (
            (y > 0).astype(int),
            Outputs((x > 0).astype(int), 1 / (1 + np.exp(-3 * x)), True),
        )
    # `score` takes no time, so the record is put together here.
    data = Dataset(x[:, None], y, **roles).with_subgroups(by)
    design = Design(data.rows, [Split(0, 0, rows, np.arange(rows))], fixed=True, pooled=True)
    results = {"model": ModelResult("", outputs, final=FoldResult())}
    measure = find_measure(metric, data.task)
    record = Record(False, design, "", results, ("model",), "model", measure)
    p = subgroups_of(RunEstimates(record))[0].gap().p_value
    return p is not None and p < 0.05


def main(runs=400):
    warnings.simplefilter("ignore")
    print(f"| Subgroups | {' | '.join(METRICS)} |\n|---|{'---|' * len(METRICS)}")
    for name, setting in SETTINGS.items():
        rng, cells = np.random.default_rng(0), []
        for metric in METRICS:
            none, some = (
                np.mean([rejects(rng, *setting, metric, worse) for _ in range(count)])
                for worse, count in ((1, runs), (2, runs // 8))
            )
            cells.append(f"{none:.3f} ({some:.2f})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
