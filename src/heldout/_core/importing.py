"""Loading users' code, when they name it."""

import importlib
import os
import sys
from pathlib import Path
from types import ModuleType

import cloudpickle

from heldout._core.errors import InputError, describe_error


def import_users_code(source: str) -> ModuleType:
    """A module by name, found also in the current folder, or a `file.py` under its stem."""
    try:
        return _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{source} could not be imported: {describe_error(error)}") from error


def _import_module(name: str) -> ModuleType:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {path}. Check the path.")
    name, path = path.stem, path.resolve()
    present = sys.modules.get(name)
    if present is not None and not getattr(present, "_loaded_by_heldout", False):
        if Path(getattr(present, "__file__", None) or "").resolve() != path:
            raise InputError(f"{path.name} has the name of the module {name!r}. Rename the file.")
        return present
    source = path.read_bytes()
    if present is not None and present._loaded_by_heldout == (path, source):
        return present
    module = ModuleType(name)
    module.__dict__.update(__file__=str(path), _loaded_by_heldout=(path, source))
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    sys.modules[name] = module
    try:
        # Compiled from the source: cached bytecode can outlive an edit made within a second.
        exec(compile(source, str(path), "exec"), module.__dict__)
    except BaseException:
        del sys.modules[name]
        raise
    # Workers on other machines do not have the file.
    cloudpickle.register_pickle_by_value(module)
    return module
