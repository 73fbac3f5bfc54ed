"""Opening a stored result of any kind."""

import importlib
import pkgutil
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from heldout import _results
from heldout._core.errors import HeldoutError, InputError, describe_error
from heldout._results.storage import Storable, StoredFolder, damaged


def load(folder: str | PathLike[str], *, trust: str | type | Sequence[str | type] = ()) -> Any:
    """The result that `out=`, `-o` or `save` wrote. Loading runs no code from the folder.

    A model that holds classes from outside scikit-learn opens only if `trust` lists each, as the
    class itself, as "module.Class" or as "file.py:Class".
    """
    if trust and isinstance(trust, bool):
        raise InputError("trust takes the classes that you trust, as in trust=[MyModel].")
    trusted = [trust] if isinstance(trust, str | type) else list(trust or ())
    stored = StoredFolder.open(Path(folder), trusted)
    for module in pkgutil.walk_packages(_results.__path__, f"{_results.__name__}."):
        importlib.import_module(module.name)
    kinds = {kind._kind: kind for kind in _subclasses(Storable) if hasattr(kind, "_kind")}
    try:
        return kinds[stored.manifest["kind"]]._restore(stored)
    except HeldoutError:
        raise
    except Exception as error:
        raise damaged(stored.path, f"it cannot be understood ({describe_error(error)})") from error


def _subclasses(base: type[Storable]) -> Iterator[type[Storable]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
