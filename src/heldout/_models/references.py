"""What a user means by `package.module:name` or `file.py:name`."""

from typing import Any

from heldout._models.importing import import_users_code
from heldout._util.errors import InputError, suggest


def find_reference(reference: str) -> Any:
    source, _, name = reference.rpartition(":")
    module = import_users_code(source)
    if not hasattr(module, name):
        public = [other for other in vars(module) if not other.startswith("_")]
        raise InputError(f"{source} has no {name!r}. {suggest(name, public)}")
    return getattr(module, name)
