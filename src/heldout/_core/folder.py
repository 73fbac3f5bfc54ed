"""Which folders heldout may write into."""

import json
import os
from pathlib import Path

from heldout._core.errors import InputError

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


def _holds_a_run(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes())["written_by"] == "heldout")
    except (OSError, ValueError, KeyError, TypeError):
        return False
