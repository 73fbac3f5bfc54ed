"""Timing, peak memory, and the lines of the speed table."""

import os
import subprocess
import sys
import time
import tracemalloc
from dataclasses import dataclass
from importlib import metadata

# On a busy machine, BENCH_CLOCK=cpu gives steadier single-thread ratios. Published ones use wall.
CLOCK = time.process_time if os.environ.get("BENCH_CLOCK") == "cpu" else time.perf_counter


@dataclass(frozen=True)
class Line:
    work: str
    # Both sides' figures, with the peer's version.
    measured: str
    target: str
    met: bool
    peak_megabytes: float | None = None

    def __str__(self):
        peak = "" if self.peak_megabytes is None else f"{self.peak_megabytes:,.0f} MB"
        verdict = "met" if self.met else "MISSED"
        return f"| {self.work} | {self.measured} | {peak} | {self.target} | {verdict} |"


def version(package):
    return f"{package} {metadata.version(package)}"


def timed(work, repeats=3):
    """The least of some timings in seconds, and what the work returned."""
    times = []
    for _ in range(repeats):
        started = CLOCK()
        answer = work()
        times.append(CLOCK() - started)
    return min(times), answer


def extra_megabytes(work):
    """The most that Python and NumPy allocate at once during the work."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


# A child's peak starts at its parent's size, so a small process in between does the measuring.
_MEASURER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_process(*arguments):
    """Wall seconds, and the peak megabytes of the largest process, of `python ARGUMENTS`."""
    command = [sys.executable, "-c", _MEASURER, sys.executable, *map(str, arguments)]
    seconds, peak = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
