"""The data sets that ship inside scikit-learn."""

from heldout._readers.table import Table
from heldout._util.errors import InputError, suggest

PREFIX = "example:"
TARGET = "target"
EXAMPLES = ("breast-cancer", "diabetes", "wine", "digits")
POSITIVE = {"example:breast-cancer": "malignant"}


def read_example(source: str) -> Table:
    from sklearn import datasets

    name = source.removeprefix(PREFIX)
    if name not in EXAMPLES:
        raise InputError(f"there is no example {name!r}. {suggest(name, EXAMPLES)}")
    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")(as_frame=True)
    frame = bunch.frame
    if name in ("breast-cancer", "wine"):
        frame[TARGET] = bunch.target_names[bunch.target]
    return Table(frame, source, lambda row: f"row {row}")
