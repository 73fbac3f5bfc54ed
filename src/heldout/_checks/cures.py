"""A cure as a flag, or in Python when the data came from no file."""

import shlex

from heldout._checks.columns import Column
from heldout._checks.survey import Survey
from heldout._core.features import is_frame
from heldout._core.text import shorten


def quoted(column: Column) -> str:
    """A column as the subject of a message."""
    return f"Column {shorten(repr(column.label), 60)}"


def drop(survey: Survey, column: Column) -> str:
    X = survey.context.data.X
    if hasattr(X, "iloc") and is_frame(X):
        code = f"X.drop(columns=[{column.label!r}])"
    elif is_frame(X):
        code = f"X.drop({column.label!r})"
    else:
        code = f"X[:, np.arange(X.shape[1]) != {column.label}]"
        code = code if getattr(X, "ndim", 0) == 2 else f"an X without {column.label!r}"
    return survey.origin.option(f"--drop {shlex.quote(column.name)}", code)


def group(survey: Survey, column: Column | None = None) -> str:
    return _role(survey, column, "--group", "groups")


def time(survey: Survey, column: Column | None = None) -> str:
    return _role(survey, column, "--time", "time")


def _role(survey: Survey, column: Column | None, flag: str, argument: str) -> str:
    if column is None:
        return survey.origin.option(f"{flag} COL", f"Data(X, y, {argument}=...)")
    index = repr(column.label) if is_frame(survey.context.data.X) else f":, {column.label}"
    code = f"Data(X, y, {argument}=X[{index}])"
    return survey.origin.option(f"{flag} {shlex.quote(column.name)}", code)
