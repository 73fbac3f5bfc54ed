"""`heldout predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heldout._cli.file_flags import file_flags, read_options
from heldout._cli.flags import FlagValues, split_list
from heldout._cli.output import only_results_on_stdout
from heldout._util.errors import HeldoutError, InputError, ModelError, describe_error

if TYPE_CHECKING:
    import pandas as pd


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

    Prints CSV in the input's order. Columns are matched by name, and read as they were in
    training, with the same --missing marks. NEW_DATA may be - for standard input.

    \b
    Example:
      heldout evaluate example:wine --models linear -o wine
      heldout predict wine example:wine --keep target
    """
    from heldout._cli.csv_output import print_csv, write_csv
    from heldout._store.folder import is_stored_file

    out = given["out"] and Path(given["out"])
    if (
        out
        and out.exists()
        and Path(given["new_data"]).exists()
        and out.samefile(given["new_data"])
    ):
        raise InputError(f"-o would overwrite the input, {out}. Name another file.")
    if out and is_stored_file(out):
        raise InputError(f"-o would overwrite {out}, part of a saved result. Name another file.")
    with only_results_on_stdout():
        frame = _predict(given)
    if out:
        write_csv(frame, out)
    else:
        print_csv(frame)


def _predict(given: FlagValues) -> "pd.DataFrame":
    import pandas as pd

    from heldout._data.origin import Origin
    from heldout._readers.options import ExpectedColumns
    from heldout._readers.table import read_table
    from heldout._run.tables import output_columns
    from heldout._studies.registry import load

    run = load(given["folder"], trust=split_list(given["trust"]))
    if not hasattr(type(run), "model"):
        raise InputError(f"{given['folder']} holds no model. Name a folder from `evaluate -o`.")
    model, keep = run.model, split_list(given["keep"])
    expected = ExpectedColumns.like(model._inputs.columns or (), model._inputs.reading, keep)
    table = read_table(given["new_data"], read_options(given), expected)
    kept = [table.find(name, as_text=True) for name in keep]
    if expected.kinds:
        features = table.frame[list(expected.names_for(list(table.frame)))]
    else:
        features = table.frame.drop(columns=[*kept, *table.row_names])
    table.require(features.columns)
    try:
        outputs = model._outputs(features, Origin(table.name, locate=table.locate))
    except HeldoutError:
        raise
    except Exception as error:
        raise ModelError(f"the model failed on these rows: {describe_error(error)}") from error
    predicted = pd.DataFrame(output_columns(outputs, model._classes, labels_as_text=True))
    copies = {
        f"{name}_kept" if name in predicted else name: table.as_written(name) for name in kept
    }
    return pd.DataFrame({**copies, **dict(predicted.items())})
