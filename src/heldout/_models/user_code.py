"""Loading the code that a user names, as `package.module:name` or `file.py:name`."""

import importlib
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from heldout._util.errors import InputError, describe_error, suggest
from heldout._util.libraries import is_library, source_file
from heldout._util.types import Estimator

# The files named as `file.py`, and the modules beside them that they import, with their source.
_loaded: dict[str, tuple[Path, bytes]] = {}


def load_estimator(reference: str) -> Estimator:
    """The name is a model, an estimator's class, or a function that builds a model."""
    from heldout._models.training_functions.estimator import from_function
    from heldout._models.training_functions.inspection import build, is_function

    found = find_reference(reference)
    if isinstance(found, type):
        found = build(found, reference)
    return from_function(found, reference) if is_function(found) else found


def find_reference(reference: str) -> Any:
    source, _, name = reference.rpartition(":")
    module = import_users_code(source)
    if not hasattr(module, name):
        public = [other for other in vars(module) if not other.startswith("_")]
        raise InputError(f"{source} has no {name!r}. {suggest(name, public)}")
    return getattr(module, name)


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
    if present is not None and name not in _loaded:
        if Path(source_file(present) or "").resolve() != path:
            raise InputError(f"{path.name} has the name of the module {name!r}. Rename the file.")
        return present
    if present is not None and _loaded[name][0] == path and _all_current(path.parent):
        return present
    # Another folder's modules may have the same names, and this one's may have been edited.
    stale = not _all_current(path.parent)
    for other, (file, _) in list(_loaded.items()):
        if stale or not file.is_relative_to(path.parent):
            _forget(other)
    return _execute(name, path)


def _all_current(folder: Path) -> bool:
    own = (entry for entry in _loaded.values() if entry[0].is_relative_to(folder))
    return all(file.is_file() and file.read_bytes() == source for file, source in own)


def _forget(name: str) -> None:
    """Its classes live on in the models made from them, and are then pickled with their code."""
    del _loaded[name]
    sys.modules.pop(name, None)


def _execute(name: str, path: Path) -> ModuleType:
    module, before, folder = ModuleType(name), set(sys.modules) - {name}, str(path.parent)
    module.__file__ = str(path)
    sys.modules[name] = module
    # As for a script, the file's own folder is searched first; afterwards, last.
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        # Compiled from the source: cached bytecode can outlive an edit made within a second.
        exec(compile(path.read_bytes(), str(path), "exec"), module.__dict__)
    except BaseException:
        del sys.modules[name]
        raise
    finally:
        sys.path.remove(folder)
    if folder not in sys.path:
        sys.path.append(folder)
    for new in set(sys.modules) - before:
        file = Path(source_file(sys.modules[new]) or "/")
        if new == name or (file.is_relative_to(folder) and not is_library(new)):
            _loaded[new] = (file, file.read_bytes())
            # Workers on other machines do not have the file.
            cloudpickle.register_pickle_by_value(sys.modules[new])
    return module
