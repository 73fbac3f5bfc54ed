"""Where the first release kept the classes that users' own pickles of their models name."""

import functools
import importlib
import sys
from types import ModuleType
from typing import Any

_MODULES = {
    "_core": "_data",
    "_core.classes": "_data.classes",
    "_core.origin": "_data.origin",
    "_core.schema": "_data.schema",
    "_core.table_encoder": "_models.tables.encoder",
    "_results.delivered": "_run.delivered",
    "metrics._of_calls": "metrics",
    "metrics._of_quantities": "metrics",
    "metrics._of_scores": "metrics",
}
_CLASSES = {"Inputs": "FeatureSchema", "Reading": "ReadSettings"}


def _find(module: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(importlib.import_module(f"heldout.{module}"), _CLASSES.get(name, name))


def register_old_modules() -> None:
    for old, new in _MODULES.items():
        stand_in = sys.modules[f"heldout.{old}"] = ModuleType(f"heldout.{old}")
        vars(stand_in)["__getattr__"] = functools.partial(_find, new)
