"""The whole command with its defaults, against the first release and on two workers."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import astuple
from pathlib import Path

import numpy as np

import heldout
from benchmarks.harness import ONE_THREAD, Line, Usage, measure_process

FIRST_RELEASE = "6acf211"
# A shared machine's speed drifts by more than the ratios differ from their targets.
ROUNDS = 3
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


def in_turns(arguments, *setups):
    """Each source and number of workers runs once a round, and gets its medians."""
    rounds = [
        [astuple(default_run(source, arguments, workers)) for source, workers in setups]
        for _ in range(ROUNDS)
    ]
    return [Usage(*usage) for usage in np.median(rounds, axis=0).tolist()]


def lines(name, one, two, old=None):
    peak = max(one.megabytes, two.megabytes)
    yield Line(
        f"`heldout evaluate -o`: {name}, two workers from a cold start",
        f"{two.seconds:.1f} s against {one.seconds:.1f} s for one: "
        f"{one.seconds / two.seconds:.2f} times",
        "1.7 times, 1 GB",
        one.seconds / two.seconds >= 1.7 and peak < 1000,
        peak,
    )
    if old is not None:
        gain = old.cpu_seconds / one.cpu_seconds
        yield Line(
            f"`heldout evaluate -o`: {name}, in CPU time",
            f"{one.cpu_seconds:.1f} s; commit {FIRST_RELEASE} {old.cpu_seconds:.1f} s: "
            f"{gain:.2f} times",
            "2.2 times",
            gain >= 2.2,
            one.megabytes,
        )


def measure():
    source = Path(heldout.__file__).parents[1]
    with tempfile.TemporaryDirectory() as folder:
        setups = [(source, 1), (source, 2)]
        if released := first_release(folder):
            setups.append((released, 1))
        else:
            print(
                f"Skipped the comparison with {FIRST_RELEASE}: git has no such commit here.",
                file=sys.stderr,
            )
        for name, arguments in tables().items():
            yield from lines(name, *in_turns(arguments, *setups))
