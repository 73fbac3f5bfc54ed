"""Readying a process for many fits. For heldout's own processes, and never for a user's Python."""

import gc
import importlib

# glibc keeps free memory up to twice the largest block that it has freed, if that was below 32 MB.
# Without such a block, boosting asks the system for its histograms' pages anew for every tree.
_LARGE_BLOCK_BYTES = 16 << 20


def warm_up(module: str) -> None:
    """Import the module and its libraries, whose many objects never become garbage."""
    gc.disable()
    try:
        importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()
    bytes(_LARGE_BLOCK_BYTES)
