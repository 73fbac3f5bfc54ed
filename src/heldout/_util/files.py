"""Writing a file so that a failure leaves the old one intact."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

from heldout._util.errors import InputError


def write_atomically(path: Path, content: Iterable[str] | bytes) -> None:
    try:
        # A device or a pipe cannot be replaced, and is written directly.
        if path.exists() and not path.is_file():
            _write(path, content, sync=False)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror or error}.") from error


def _replace(target: Path, content: Iterable[str] | bytes) -> None:
    draft = target.with_name(f".heldout-{uuid.uuid4().hex}.tmp")
    try:
        _write(draft, content, sync=True)
        # A file that its owner made private stays private.
        with contextlib.suppress(OSError):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _write(path: Path, content: Iterable[str] | bytes, *, sync: bool) -> None:
    blocks = (
        [content] if isinstance(content, bytes) else (t.encode(errors="replace") for t in content)
    )
    with path.open("wb") as file:
        file.writelines(blocks)
        if sync:
            file.flush()
            os.fsync(file.fileno())
