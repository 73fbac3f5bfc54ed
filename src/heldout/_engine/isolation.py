"""What surrounds every job: one thread for its sums, and its warnings kept.

These belong to the whole process, and jobs may run in several of its threads. So the first job to
start changes them, and the last to end restores them.
"""

import contextlib
import functools
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

from threadpoolctl import ThreadpoolController

_UNINTERESTING = (DeprecationWarning, PendingDeprecationWarning, ResourceWarning)
_lock = threading.Lock()
# What each running job has warned of, by its thread.
_warnings: dict[int, list[str]] = {}
_undo = contextlib.ExitStack()


@contextlib.contextmanager
def isolated() -> Iterator[list[str]]:
    """Gives a list, which gathers the first line of each warning."""
    thread = threading.get_ident()
    said: list[str] = []
    with contextlib.ExitStack() as undo_here:
        with _lock:
            # A model may itself run jobs, as `Tuned` does inside a pipeline.
            undo_here.callback(_leave, thread, _warnings.get(thread))
            if not _warnings:
                _divert_warnings()
            _warnings[thread] = said
            _use_one_thread(undo_here)
        yield said


def _leave(thread: int, enclosing: list[str] | None) -> None:
    with _lock:
        _warnings.pop(thread, None)
        if enclosing is not None:
            _warnings[thread] = enclosing
        if not _warnings:
            _undo.close()


def _divert_warnings() -> None:
    show = warnings.showwarning

    def keep(message: Warning | str, category: type[Warning], *place: Any, **named: Any) -> None:
        if (said := _warnings_of_this_job()) is None:
            show(message, category, *place, **named)
        else:
            first_line = str(message).strip().partition("\n")[0]
            said.append(f"{category.__name__}: {first_line}")

    _undo.enter_context(warnings.catch_warnings())
    # No filter behind the next would ever apply, but a forest sets each one again for every tree.
    warnings.resetwarnings()
    warnings.simplefilter("always")
    for category in _UNINTERESTING:
        warnings.simplefilter("ignore", category)
    warnings.showwarning = keep


def _warnings_of_this_job() -> list[str] | None:
    running = dict(_warnings)
    if (own := running.get(threading.get_ident())) is not None:
        return own
    # A model's own helper threads can be traced to their job only while it is the only one.
    is_helper = len(running) == 1 and threading.current_thread() is not threading.main_thread()
    return next(iter(running.values())) if is_helper else None


def _use_one_thread(undo_here: contextlib.ExitStack) -> None:
    """Sums split over threads round differently, so every job has one wherever it runs."""
    for library in _libraries(len(sys.modules)):
        if (threads := library.get_num_threads()) not in (1, None):
            _set_threads(library, 1)
            # OpenMP keeps a limit for each thread, and BLAS one for the process.
            own = "openmp" in (library.user_api, getattr(library, "threading_layer", None))
            (undo_here if own else _undo).callback(_set_threads, library, threads)


def _set_threads(library: Any, count: int) -> None:
    library.set_num_threads(count)
    # Newer threadpoolctl reserves the limit for the thread that set it, and another may undo it.
    if hasattr(library, "clear_controlling_thread"):
        library.clear_controlling_thread()


@functools.lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> list[Any]:
    # Finding the libraries takes longer than a small fit, and only an import can add one.
    return list(ThreadpoolController().lib_controllers)
