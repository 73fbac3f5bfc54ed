"""The whole command with its defaults: three tuned models, the choice among them, two workers."""

import os
import tempfile
from pathlib import Path

from benchmarks.harness import Line, run_process

CREDIT = ("--target", "Status", "--positive", "bad", "--cost", "fn=5,fp=1")


def measure():
    jobs = {name: (f"example:{name}",) for name in ("breast-cancer", "wine")}
    if folder := os.environ.get("HELDOUT_REFERENCE_DATA"):
        files = Path(folder, "files")
        jobs["credit, 4,454 x 13, with costs"] = (files / "credit_data.csv", *CREDIT)
        jobs["Ames, 2,930 x 73"] = (files / "ames.csv.gz", "--target", "Sale_Price")
    for name, arguments in jobs.items():
        with tempfile.TemporaryDirectory() as out:
            words = ("-m", "heldout", "evaluate", *arguments, "--jobs", 2, "-o", out)
            seconds, peak = run_process(*words)
        met = seconds <= 300 and peak < 1000
        yield Line(f"`heldout evaluate -o`: {name}", f"{seconds:.0f} s", "5 min, 1 GB", met, peak)
