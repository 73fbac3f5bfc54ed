"""`heldout export`."""

import io
import pickle
from pathlib import Path

import click

from heldout._cli.commands import define
from heldout._cli.options import Flag, Values
from heldout._cli.output import emit, only_results_on_stdout
from heldout._cli.saved_model import TRUST, load_model
from heldout._util.errors import InputError, describe_error
from heldout._util.text import escape_controls


@define(
    click.Argument(["folder"]),
    Flag("-o --out", "FILE", "Write the estimator to this file, such as model.joblib. Required."),
    TRUST,
)
def command(values: Values) -> None:
    """Export a saved model for use without heldout.

    FOLDER comes from evaluate -o. The file holds a fitted scikit-learn pipeline, with the
    preprocessing and the threshold, and joblib.load opens it. An earlier export is replaced, but a
    file of any other kind is not.

    \b
    Example:
      heldout evaluate example:wine --models linear --folds 3 -o wine
      heldout export wine -o wine.joblib
    """
    import joblib

    from heldout._util.files import write_atomically

    if not values.get("out"):
        raise InputError("name the file to write, as in -o model.joblib.")
    _check_target(out := Path(values["out"]))
    with only_results_on_stdout():
        estimator, content = load_model(values).to_sklearn(), io.BytesIO()
    try:
        joblib.dump(estimator, content)
    except Exception as error:
        raise InputError(f"the model cannot be pickled ({describe_error(error)}).") from error
    write_atomically(out, content.getvalue())
    emit(escape_controls(out))


def _check_target(out: Path) -> None:
    from heldout._store.folder import is_stored_file

    if is_stored_file(out):
        raise InputError(f"-o would overwrite {out}, part of a saved result. Name another file.")
    try:
        if out.exists() and not out.is_file():
            raise InputError(f"{out} is not a file. Name one, as in -o model.joblib.")
        if out.exists() and not _is_empty_or_an_export(out):
            raise InputError(
                f"-o would overwrite {out}, which is not an exported model. "
                "Name another file, or delete this one first."
            )
    except OSError as error:
        raise InputError(f"{out} could not be written: {error.strerror or error}.") from error


def _is_empty_or_an_export(path: Path) -> bool:
    """A pickle starts by naming the class of what it holds, so nothing has to be unpickled."""
    with path.open("rb") as file:
        start = file.read(64)
    return not start or (start.startswith(pickle.PROTO) and b"sklearn.pipeline" in start)
