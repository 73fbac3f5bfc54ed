"""A user's estimator from `package.module:name` or `file.py:name`."""

from heldout._core.errors import InputError, describe_error, suggest
from heldout._core.importing import import_users_code
from heldout._core.types import Estimator


def load_estimator(reference: str) -> Estimator:
    """The name is an estimator, its class, or a function that returns one."""
    source, _, name = reference.rpartition(":")
    module = import_users_code(source)
    if not hasattr(module, name):
        public = [other for other in vars(module) if not other.startswith("_")]
        raise InputError(f"{source} has no {name!r}. {suggest(name, public)}")
    found = getattr(module, name)
    if isinstance(found, type) or (callable(found) and not hasattr(found, "fit")):
        try:
            return found()
        except Exception as error:
            raise InputError(
                f"calling {reference} with no arguments failed: {describe_error(error)}"
            ) from error
    return found
