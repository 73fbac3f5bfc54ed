"""Which folders heldout may write into, and holding one against other processes."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from heldout._core.errors import HeldoutError, InputError

MANIFEST = "run.json"
# Work in progress. Its presence also marks a folder as heldout's before any run.json exists.
WORK = ".heldout"


def check_writable(folder: Path) -> None:
    """Refuse all but a new folder, an empty one, and one that heldout has written before."""
    if folder.exists():
        if not folder.is_dir():
            raise InputError(f"{folder} is a file. Name a new or empty folder for the results.")
        if any(folder.iterdir()) and not (folder / WORK).is_dir() and not _holds_a_run(folder):
            raise InputError(
                f"{folder} holds something other than a heldout result, and is left as it is. "
                "Name a new or empty folder."
            )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder} cannot be written to. Name another folder.")


@contextlib.contextmanager
def claim(folder: Path) -> Iterator[Path]:
    """Hold the folder, and give its work folder. The system frees the lock of a killed process."""
    import filelock

    check_writable(folder)
    work, existed = folder / WORK, folder.exists()
    lock = filelock.FileLock(work.resolve() / "lock", timeout=0, is_singleton=True)
    try:
        work.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"{folder} is in use by another heldout process. Wait for it, or name another folder."
        ) from None
    except OSError as error:
        raise unwritable(folder, error) from error
    try:
        yield work
    finally:
        if lock.lock_counter == 1:
            # What still holds anything, such as a journal, stays.
            with contextlib.suppress(OSError):
                (work / "lock").unlink()
                work.rmdir()
                if not existed:
                    folder.rmdir()
        lock.release()


def unwritable(folder: Path, error: OSError) -> HeldoutError:
    return HeldoutError(f"{folder} could not be written: {error.strerror or error}.")


def _holds_a_run(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes())["written_by"] == "heldout")
    except (OSError, ValueError, KeyError, TypeError):
        return False
