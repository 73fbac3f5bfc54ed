"""Reading a large CSV file, against pyarrow's own reader."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pandas.testing import assert_frame_equal
from pyarrow import csv

from benchmarks.harness import Line, run_process, timed, version
from heldout._readers.table import read_table

ROWS = 1_000_000
IMPORT = "import sys; from heldout._readers.table import read_table"


def write_table(path, rows):
    """35 columns of measurements, 10 of counts and 5 of words."""
    rng = np.random.default_rng(0)
    words = pa.array(["north", "south", "east", "west", "centre"])
    columns = [rng.normal(size=rows).round(6) for _ in range(35)]
    columns += [rng.integers(0, 10_000, rows) for _ in range(10)]
    columns += [words.take(rng.integers(0, len(words), rows)) for _ in range(5)]
    table = pa.table(columns, names=[f"x{i}" for i in range(len(columns))])
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))


def compare(path):
    """Both sides' seconds to a pandas frame, and that frame's megabytes."""
    theirs, expected = timed(lambda: csv.read_csv(path).to_pandas(), repeats=2)
    ours, table = timed(lambda: read_table(path), repeats=2)
    assert_frame_equal(table.frame, expected, check_exact=True)
    return ours, theirs, expected.memory_usage(deep=True).sum() / 1e6


def measure():
    at_rest = run_process("-c", IMPORT)[1]
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (ROWS // 10, ROWS):
            write_table(path := Path(folder, "table.csv"), rows)
            peak = run_process("-c", f"{IMPORT}; read_table(sys.argv[1])", path)[1] - at_rest
            figures.append((*compare(path), peak))
    (tenth, _, _, tenth_peak), (ours, theirs, size, peak) = figures
    work = f"Read {ROWS:,} rows by 50 columns"
    yield Line(
        work,
        f"{ours:.2f} s; {version('pyarrow')} {theirs:.2f} s ({ours / theirs:.2f}x)",
        "at most 2x pyarrow's time",
        ours <= 2 * theirs,
    )
    yield Line(
        f"{work}: memory",
        f"{peak / size:.2f}x the table's {size:,.0f} MB",
        "at most 3x the table",
        peak <= 3 * size,
        peak,
    )
    yield Line(
        f"{work}: growth from a tenth",
        f"{ours / tenth:.1f}x the time, {peak / tenth_peak:.1f}x the memory",
        "linear (at most 13x)",
        max(ours / tenth, peak / tenth_peak) <= 13,
    )
