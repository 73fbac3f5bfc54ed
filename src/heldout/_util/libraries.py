"""Telling installed libraries from users' own code, which may change between two runs."""

import sys
import sysconfig
from types import ModuleType

_STANDARD_LIBRARY = sysconfig.get_paths()["stdlib"]


def source_file(module: ModuleType | None) -> str | None:
    # A plain attribute lookup could set off a module's lazy imports.
    path = getattr(module, "__dict__", {}).get("__file__")
    return path if isinstance(path, str) else None


def is_library(name: str | None) -> bool:
    """Whether the module of this name is part of Python, of heldout or of an installed package."""
    if not name or name in ("__main__", "__mp_main__"):
        return False
    top = name.partition(".")[0]
    path = source_file(sys.modules.get(name)) or source_file(sys.modules.get(top))
    if top == "heldout" or path is None:
        return top == "heldout" or top in sys.stdlib_module_names
    return path.startswith(_STANDARD_LIBRARY) or "site-packages" in path or "dist-packages" in path
