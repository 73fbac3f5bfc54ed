"""Measuring a fitted model's speed, and the memory that fitting it takes."""

import contextlib
import ctypes
import gc
import re
import statistics
import threading
import tracemalloc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from heldout._data.dataset import Dataset
from heldout._util.types import Estimator

SINGLE_ROWS, BULK_ROWS = 7, 1_000
_PROCESS = Path("/proc/self")
# Both ways of watching memory see the whole process, so threads must take turns.
_ONE_WATCH = threading.Lock()


@dataclass(frozen=True)
class ResourceProbe:
    """Times a fitted model's predictions, and may measure the memory of its fit."""

    # Memory takes two more fits, because watching it would distort the timed one.
    memory: bool

    def measure(
        self, fit: Callable[[], Estimator], fitted: Estimator, test: Dataset
    ) -> Mapping[str, float]:
        count = max(len(test), BULK_ROWS)
        bulk = test.take(np.arange(count) % len(test)).X
        found = {
            "row_seconds": median_seconds(fitted.predict, single_rows(test), patience=0.1),
            "bulk_seconds": median_seconds(fitted.predict, [bulk] * 3, patience=0.1) / count,
        }
        if self.memory:
            with _ONE_WATCH:
                found["traced_peak"] = _traced_peak(fit)
                if (resident := _resident_peak(fit)) is not None:
                    found["resident_peak"] = resident
        return found


def single_rows(data: Dataset) -> list[Any]:
    rows = np.linspace(0, len(data) - 1, SINGLE_ROWS).astype(np.intp)
    return [data.take(rows[i : i + 1]).X for i in range(SINGLE_ROWS)]


def median_seconds(call: Callable[[Any], Any], inputs: Sequence[Any], *, patience: float) -> float:
    """The median time of a call. No further one starts once `patience` seconds are spent."""
    times: list[float] = []
    for one in inputs:
        started = perf_counter()
        call(one)
        times.append(perf_counter() - started)
        if sum(times) > patience:
            break
    return statistics.median(times)


def _traced_peak(fit: Callable[[], Estimator]) -> int:
    """Exact for what Python and NumPy allocate, and blind to the rest."""
    already = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        fit()
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not already:
            tracemalloc.stop()


def _resident_peak(fit: Callable[[], Estimator]) -> int | None:
    """How far the process's resident memory rises, whoever allocates. Only Linux can tell."""
    if not _PROCESS.exists():
        return None
    gc.collect()
    # Freed memory that the allocator kept would be reused unseen, so it is handed back first.
    with contextlib.suppress(AttributeError, OSError):
        ctypes.CDLL(None).malloc_trim(0)
    try:
        (_PROCESS / "clear_refs").write_text("5")  # Resets the high-water mark; see proc(5).
        before = _high_water_mark()
    except OSError:
        return None
    fit()
    return max(_high_water_mark() - before, 0)


def _high_water_mark() -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", (_PROCESS / "status").read_text())
    if found is None:
        raise OSError("the kernel reports no high-water mark")
    return 1024 * int(found.group(1))
