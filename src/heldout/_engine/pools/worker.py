"""What each of heldout's own worker processes starts with. It imports no large library."""

import os
import signal
import threading
import time

import psutil

from heldout._engine.orphans import guard
from heldout._engine.orphans.watching import guard_worker
from heldout._util.streams import shield_streams

IDLE_SECONDS = 60
# Learners that start threads anyway must not spin on cores that other workers need.
WORKER_ENVIRONMENT = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"}


def prepare_worker(parent: int) -> None:
    """The first thing that a worker process of heldout's does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    shield_streams()
    guard_worker(parent)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """The guard ends this worker sooner, unless it has been killed too."""
    try:
        # Not os.getppid(): on Windows it stays the same when the parent dies.
        process = psutil.Process(parent)
        while guard.is_alive(process):
            time.sleep(1)
        guard.end(psutil.Process().children())
    finally:
        os._exit(1)
