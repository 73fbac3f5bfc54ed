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
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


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
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Usage:
    seconds: float
    # Of the process, and of the children that it waited for.
    cpu_seconds: float
    # Of the largest of them.
    megabytes: float


def measure_process(*arguments, environment=None):
    """What `python ARGUMENTS` takes, with these environment variables added."""
    command = [sys.executable, "-c", _MEASURER, sys.executable, *map(str, arguments)]
    variables = os.environ | (environment or {})
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=variables)
    seconds, cpu_seconds, peak = map(float, done.stdout.split())
    return Usage(seconds, cpu_seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def run_process(*arguments):
    """Wall seconds, and the peak megabytes of the largest process, of `python ARGUMENTS`."""
    used = measure_process(*arguments)
    return used.seconds, used.megabytes
