"""The simulator at full size, and the claims that it is there to show."""

import json
import tempfile
from pathlib import Path

from benchmarks.harness import Line, run_process

COMMAND = "simulate --problem polynomial --rows 40 --replicates 300"
MOST_SECONDS, MOST_MEGABYTES = 300, 1000


def measure():
    with tempfile.TemporaryDirectory() as folder:
        seconds, peak = run_process("-m", "heldout", *COMMAND.split(), "--jobs", 2, "-o", folder)
        found = json.loads((Path(folder) / "run.json").read_text())["estimators"]
    for figure in ("bias", "median_bias"):
        assert found["training"][figure] < 0 < found["holdout"][figure]
        assert found["best_tuning_score"][figure] < found["nested"][figure]
    assert found["kfold"]["iqr"] < found["holdout"]["iqr"]
    yield Line(
        f"`heldout {COMMAND}`",
        f"{seconds:.0f} s on two workers",
        f"{MOST_SECONDS} s, {MOST_MEGABYTES:,} MB a process",
        seconds <= MOST_SECONDS and peak <= MOST_MEGABYTES,
        peak,
    )
