"""A user's estimator from `package.module:name` or `file.py:name`."""

from heldout._models.references import find_reference
from heldout._util.errors import InputError, describe_error
from heldout._util.types import Estimator


def load_estimator(reference: str) -> Estimator:
    """The name is an estimator, its class, or a function that returns one."""
    found = find_reference(reference)
    if isinstance(found, type) or (callable(found) and not hasattr(found, "fit")):
        try:
            return found()
        except Exception as error:
            raise InputError(
                f"calling {reference} with no arguments failed: {describe_error(error)}"
            ) from error
    return found
