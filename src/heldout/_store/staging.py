"""Replacing all the files of a stored result in one atomic step.

The new files are written to `.heldout/saving`, which is then renamed to `.heldout/saved`. That one
rename is the commit: before it the folder holds the old result, and after it the new one. The files
then move up into the folder, run.json last. Readers look in `saved` first, so they find the new
result whole however far the move got, and the next save completes it.
"""

import contextlib
import errno
import json
import os
import shutil
from collections.abc import Callable, Mapping
from io import BufferedRandom
from pathlib import Path
from typing import TypeAlias

from heldout._store.lock import MANIFEST, REPORT, WORK

_STAGED, _COMMITTED = Path(WORK, "saving"), Path(WORK, "saved")
# A file's bytes, or a function that writes them, so that a large file is never whole in memory.
Content: TypeAlias = bytes | Callable[[BufferedRandom], object]


def read_current(folder: Path, name: str) -> bytes:
    """A file of the folder's current result."""
    try:
        return (folder / _COMMITTED / name).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return (folder / name).read_bytes()


def listed_files(folder: Path) -> Mapping[str, str] | None:
    """The checksums of the current result's files by name, or None without a sound manifest."""
    try:
        return _listed(read_current(folder, MANIFEST))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _listed(manifest: bytes) -> Mapping[str, str] | None:
    try:
        return dict(json.loads(manifest)["files"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def replace_files(folder: Path, files: Mapping[str, Content]) -> None:
    """The caller holds the folder, and has called `complete_move`. `files` has the manifest.

    They are written in their order.
    """
    staged = folder / _STAGED
    for name in files:
        # Found after the commit, this would block the move for good.
        if (folder / name).is_dir():
            raise IsADirectoryError(errno.EISDIR, f"its {name} is a folder")
    try:
        _remove_tree(staged)
        for name, content in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            with open(staged / name, "w+b") as file:
                if isinstance(content, bytes):
                    file.write(content)
                else:
                    content(file)
                file.flush()
                os.fsync(file.fileno())
        _sync_names(staged)
        os.rename(staged, folder / _COMMITTED)
        _sync_names(folder / WORK)
        complete_move(folder)
    except BaseException as error:
        shutil.rmtree(staged, ignore_errors=True)
        # Ctrl-C or a passing fault after the commit need not leave the files out of place.
        committed = (folder / _COMMITTED).exists()
        complete_move(folder)
        if not (committed and isinstance(error, OSError)):
            raise


def complete_move(folder: Path) -> None:
    """Move a committed result into place. It can be cut short anywhere, and started again."""
    committed = folder / _COMMITTED
    if (committed / MANIFEST).exists():
        # The old manifest says which files to remove, and is itself gone before any file moves.
        if (folder / MANIFEST).exists():
            old = {REPORT, *(_listed((folder / MANIFEST).read_bytes()) or ())}
            for name in old.intersection(os.listdir(folder)) - {MANIFEST}:
                if not (folder / name).is_dir():
                    (folder / name).unlink()
            (folder / MANIFEST).unlink()
        for name in sorted(os.listdir(committed), key=lambda name: name == MANIFEST):
            os.replace(committed / name, folder / name)
        _sync_names(folder)
    _remove_tree(committed)


def _remove_tree(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(path)


def _sync_names(folder: Path) -> None:
    # Windows cannot open a folder, and some network file systems cannot sync one.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
