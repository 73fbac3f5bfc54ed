"""A learning curve and a lesion study of the tuned linear model, as whole commands."""

import json
import os
import tempfile
from pathlib import Path

from benchmarks.harness import Line, run_process

MOST_SECONDS, MOST_MEGABYTES = 180, 1000


def measure():
    name, data = "diabetes, 442 x 10", ("example:diabetes",)
    if folder := os.environ.get("HELDOUT_REFERENCE_DATA"):
        file = Path(folder, "files", "credit_data.csv")
        name, data = "credit, 4,454 x 13", (file, "--target", "Status")
    found = {}
    for command in ("curve", "lesion"):
        with tempfile.TemporaryDirectory() as out:
            words = (command, *data, "--models", "linear", "--jobs", 2, "-o", out)
            seconds, peak = run_process("-m", "heldout", *words)
            found[command] = json.loads(Path(out, "run.json").read_text())
        met = seconds <= MOST_SECONDS and peak <= MOST_MEGABYTES
        work = f"`heldout {command} --models linear`: {name}"
        yield Line(work, f"{seconds:.0f} s on two workers", "3 min, 1 GB a process", met, peak)
    # The curve's last point and the full model are the same fits.
    assert found["curve"]["points"][-1]["value"] == found["lesion"]["full"]["linear"]["value"]
