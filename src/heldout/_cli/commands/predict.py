"""`heldout predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heldout._cli.file_flags import file_flags, read_options
from heldout._cli.flags import Given, split_list
from heldout._cli.output import complain, only_results_on_stdout
from heldout._core.errors import HeldoutError, InputError, ModelError, describe_error

if TYPE_CHECKING:
    import pandas as pd

    from heldout._core.schema import Kind


@click.command("predict")
@click.argument("folder")
@click.argument("new_data")
@click.option("--keep", metavar="a,b", multiple=True, help="Columns to copy into the output.")
@click.option(
    "--trust",
    metavar="MODULE.CLASS",
    multiple=True,
    help="A class of your own that the model may load; also file.py:Class.",
)
@file_flags
@click.option("-o", "--out", metavar="FILE", help="Write the CSV here.")
def command(**given: Any) -> None:
    """Apply a saved run's model to new rows.

    Prints CSV in the input's order. Columns are matched by name.

    \b
    Example:
      heldout evaluate example:wine --models linear -o wine
      heldout predict wine example:wine --keep target
    """
    from heldout._cli.csv_output import write_csv

    out = given["out"] and Path(given["out"])
    if (
        out
        and out.exists()
        and Path(given["new_data"]).exists()
        and out.samefile(given["new_data"])
    ):
        raise InputError(f"-o would overwrite the input, {out}. Name another file.")
    with only_results_on_stdout():
        frame = _predict(given)
    write_csv(frame, out or sys.stdout)


def _predict(given: Given) -> "pd.DataFrame":
    import pandas as pd

    from heldout._core.origin import Origin
    from heldout._readers.data import read_source
    from heldout._results.loading import load
    from heldout._results.tables import output_columns

    run = load(given["folder"], trust=split_list(given["trust"]))
    if not hasattr(type(run), "model"):
        raise InputError(f"{given['folder']} holds no model. Name a folder from `evaluate -o`.")
    model, keep = run.model, split_list(given["keep"])
    known = {str(column.name): column.kind for column in model._inputs.columns or ()}
    # Kept columns that are no features pass through as text, so that an id keeps its zeros.
    kinds: dict[str, Kind] = {**dict.fromkeys(keep, "text"), **known}
    table = read_source(given["new_data"], read_options(given), kinds=kinds)
    for note in table.notes:
        complain(f"note: {note}")
    kept = [table.find(name) for name in keep]
    features = table.frame if known else table.frame.drop(columns=kept)
    try:
        outputs = model._outputs(features, Origin(table.name, locate=table.locate))
    except HeldoutError:
        raise
    except Exception as error:
        raise ModelError(f"the model failed on these rows: {describe_error(error)}") from error
    predicted = pd.DataFrame(output_columns(outputs, model._classes, labels_as_text=True))
    return pd.concat([table.frame[kept].reset_index(drop=True), predicted], axis="columns")
