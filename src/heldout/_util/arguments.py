"""Checks of the plain numbers that users pass."""

from numbers import Integral, Real

from heldout._util.errors import InputError


def whole_number(value: object, name: str, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_proportion(value: object, name: str, *, example: float) -> float:
    """A number strictly between 0 and 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie between 0 and 1, such as {example}, not {value!r}.")
    return float(value)


def check_jobs(n_jobs: object) -> None:
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral | None) or n_jobs == 0:
        raise InputError(f"the number of jobs must be 1 or more, or -1 for all cores: {n_jobs!r}.")


def check_timeout(timeout: object) -> None:
    if timeout is not None and (
        isinstance(timeout, bool) or not isinstance(timeout, Real) or not float(timeout) > 0
    ):
        raise InputError(f"the timeout must be a number of seconds above 0, not {timeout!r}.")
