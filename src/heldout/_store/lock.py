"""Which folders heldout may write into, and holding one against other processes."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from heldout._util.errors import HeldoutError, InputError

MANIFEST = "run.json"
# It follows from the other files, so it has no checksum and can be rebuilt.
REPORT = "report.html"
# Work in progress. Its presence also marks a folder as heldout's before any run.json exists.
WORK = ".heldout"
# What macOS and Windows leave in a folder that was merely looked at.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
# A folder that has all of these is heldout's even if its run.json is lost.
_TABLES_OF_A_RUN = ("rows", "splits", "predictions", "fits")
# What marks a run.json that is cut short, and a report.html, as heldout's.
_MANIFEST_START = b'{\n "format": '
_REPORT_MARK = b"content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\""


def check_writable(folder: Path) -> None:
    """Refuse all but a new folder, an empty one, and one that heldout has written before."""
    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Name a new or empty folder for the results.")
        if folder.exists() and set(os.listdir(folder)) - _LITTER and not is_ours(folder):
            raise InputError(
                f"{folder} holds something other than a heldout result, and is left as it is. "
                "Name a new or empty folder."
            )
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    except OSError as error:
        raise unwritable(folder, error) from error
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder} cannot be written to. Name another folder.")


def is_ours(folder: Path) -> bool:
    """Whether heldout wrote this folder, even if its run.json has been damaged since."""
    if (folder / WORK).is_dir():
        return True
    if all((folder / f"{name}.parquet").is_file() for name in _TABLES_OF_A_RUN):
        return True
    with contextlib.suppress(OSError, KeyError, TypeError):
        manifest = (folder / MANIFEST).read_bytes()
        try:
            return bool(json.loads(manifest)["written_by"] == "heldout")
        except (ValueError, RecursionError):
            # A report counts only beside a broken run.json: users write reports anywhere.
            begun = manifest.startswith(_MANIFEST_START)
            return begun or _REPORT_MARK in (folder / REPORT).read_bytes()
    return False


@contextlib.contextmanager
def claim(folder: Path) -> Iterator[Path]:
    """Hold the folder, and give its work folder. The system frees the lock of a killed process."""
    import filelock

    check_writable(folder)
    # A model may change the working directory while the folder is held.
    work, existed = (folder / WORK).resolve(), folder.exists()
    lock = filelock.FileLock(work / "lock", timeout=0, is_singleton=True)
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
        outermost = lock.lock_counter == 1
        try:
            # On POSIX the file is only safe to remove while it is held. Whoever had opened it by
            # then wins a lock on a removed file, which filelock notices and gives up.
            if outermost and os.name == "posix":
                _remove_lock_file(work)
        finally:
            lock.release()
        if outermost:
            # Windows refuses to remove a file that is open, whether here or in the next holder.
            if os.name != "posix":
                _remove_lock_file(work)
            # What still holds anything, such as a journal, stays.
            with contextlib.suppress(OSError):
                work.rmdir()
                if not existed:
                    work.parent.rmdir()


def _remove_lock_file(work: Path) -> None:
    with contextlib.suppress(OSError):
        (work / "lock").unlink()


def unwritable(folder: Path, error: OSError) -> HeldoutError:
    return HeldoutError(f"{folder} could not be written: {error.strerror or error}.")
