"""The whole command with its defaults, against the first release and on two workers."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import heldout
from benchmarks.harness import ONE_THREAD, Line, measure_process

FIRST_RELEASE = "6acf211"
CREDIT = ("--target", "Status", "--positive", "bad", "--cost", "fn=5,fp=1")


def tables():
    found = {"breast-cancer": ("example:breast-cancer",)}
    if folder := os.environ.get("HELDOUT_REFERENCE_DATA"):
        files = Path(folder, "files")
        found["credit, 4,454 x 13, with costs"] = (files / "credit_data.csv", *CREDIT)
        found["Ames, 2,930 x 73"] = (files / "ames.csv.gz", "--target", "Sale_Price")
    return found


def first_release(folder):
    """Its source, from the repository's history. None if there is no such history."""
    command = ["git", "archive", FIRST_RELEASE, "src"]
    try:
        done = subprocess.run(
            command, cwd=Path(__file__).parents[2], capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return Path(folder, "src")


def default_run(source, arguments, workers):
    subprocess.run([sys.executable, "-m", "compileall", "-q", source], check=True)
    with tempfile.TemporaryDirectory() as out:
        words = ("-m", "heldout", "evaluate", *arguments, "--jobs", workers, "-o", out)
        return measure_process(*words, environment=ONE_THREAD | {"PYTHONPATH": str(source)})


def measure():
    source, alone = Path(heldout.__file__).parents[1], {}
    for name, arguments in tables().items():
        one, two = (default_run(source, arguments, workers) for workers in (1, 2))
        alone[name], peak = one, max(one.megabytes, two.megabytes)
        yield Line(
            f"`heldout evaluate -o`: {name}, two workers from a cold start",
            f"{two.seconds:.1f} s against {one.seconds:.1f} s for one: "
            f"{one.seconds / two.seconds:.2f} times",
            "1.7 times, 1 GB",
            one.seconds / two.seconds >= 1.7 and peak < 1000,
            peak,
        )
    with tempfile.TemporaryDirectory() as folder:
        if (released := first_release(folder)) is None:
            print(
                f"Skipped the comparison with {FIRST_RELEASE}: git has no such commit here.",
                file=sys.stderr,
            )
            return
        for name, arguments in tables().items():
            old, new = default_run(released, arguments, 1).cpu_seconds, alone[name].cpu_seconds
            yield Line(
                f"`heldout evaluate -o`: {name}, in CPU time",
                f"{new:.1f} s; commit {FIRST_RELEASE} {old:.1f} s: {old / new:.2f} times",
                "2.2 times",
                old / new >= 2.2,
                alone[name].megabytes,
            )
