"""CSV that a spreadsheet shows and never runs."""

import os
from pathlib import Path
from typing import TextIO

import pandas as pd

from heldout._core.errors import InputError
from heldout._core.text import inert, inert_cell


def write_csv(frame: pd.DataFrame, target: Path | TextIO) -> None:
    terminal = not isinstance(target, Path) and target.isatty()

    def safe(cell: object) -> object:
        return inert_cell(inert(cell) if terminal else cell) if isinstance(cell, str) else cell

    columns = [
        c if c.dtype.kind in "biufM" else c.astype(object).map(safe) for _, c in frame.items()
    ]
    frame = pd.concat(columns, axis="columns").set_axis([safe(str(n)) for n in frame], axis=1)
    if not isinstance(target, Path):
        frame.to_csv(target, index=False, lineterminator="\n")
        return
    # A device or a pipe cannot be replaced; a file is, so that a failure leaves the old one whole.
    direct = target.exists() and not target.is_file()
    draft = target if direct else target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        frame.to_csv(draft, index=False, lineterminator="\n", compression=None)
        if not direct:
            os.replace(draft, target)
    except OSError as error:
        if not direct:
            draft.unlink(missing_ok=True)
        raise InputError(f"{target} could not be written: {error.strerror or error}.") from error
