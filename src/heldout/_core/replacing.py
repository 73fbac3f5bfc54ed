"""Writing a file so that a failure leaves the old one whole."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from heldout._core.errors import InputError


def write_whole(path: Path, texts: Iterable[str]) -> None:
    # A device or a pipe cannot be replaced, and is written directly.
    direct = path.exists() and not path.is_file()
    target = path if direct else path.resolve()
    draft = target if direct else target.with_name(f".heldout-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(texts)
        if not direct:
            os.replace(draft, target)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror or error}.") from error
    finally:
        if not direct and draft.exists():
            draft.unlink()
