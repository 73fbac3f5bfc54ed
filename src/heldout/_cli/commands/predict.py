"""`heldout predict`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from heldout._cli.arguments import read_options
from heldout._cli.commands import define
from heldout._cli.options import FILE_FORMAT, Flag, ListFlag, Values
from heldout._cli.output import only_results_on_stdout, print_csv, write_csv
from heldout._cli.saved_model import TRUST, load_model
from heldout._util.errors import HeldoutError, InputError, ModelError, describe_error

if TYPE_CHECKING:
    import pandas as pd


@define(
    click.Argument(["folder"]),
    click.Argument(["new_data"]),
    ListFlag("--keep", "a,b", "Copy these columns of NEW_DATA, such as an ID, into the output."),
    Flag(
        "--level",
        "P",
        "For a regression, add the columns low and high: a prediction interval that "
        "holds this proportion of new rows, such as 0.9.",
        type=float,
    ),
    TRUST,
    Flag("-o --out", "FILE", "Write the predictions to this CSV file. Default: standard output."),
    *FILE_FORMAT,
)
def command(values: Values) -> None:
    """Predict new rows with the model that evaluate saved.

    FOLDER comes from evaluate -o, and NEW_DATA is a file, or - for standard input. Columns are
    matched by name and read as in training, with the same missing-value markers. The predictions
    are CSV, in the order of the input.

    \b
    Example:
      heldout evaluate example:wine --models linear -o wine
      heldout predict wine example:wine --keep target
    """
    from heldout._store.folder import is_stored_file

    out, source = values.get("out") and Path(values["out"]), Path(values["new_data"])
    if out and out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"-o would overwrite the input, {out}. Name another file.")
    if out and is_stored_file(out):
        raise InputError(f"-o would overwrite {out}, part of a saved result. Name another file.")
    with only_results_on_stdout():
        frame = _predict(values)
    if out:
        write_csv(frame, out)
    else:
        print_csv(frame)


def _predict(values: Values) -> "pd.DataFrame":
    import pandas as pd

    from heldout._data.dtypes import time_zone
    from heldout._data.origin import Origin
    from heldout._readers.options import ExpectedColumns
    from heldout._readers.table import read_table
    from heldout._run.delivered import intervals_at, parts_of_model, prediction_columns
    from heldout._run.feature_schema import zoned_as_written

    model, keep = load_model(values), values.get("keep", [])
    level = values.get("level")
    intervals = None if level is None else intervals_at(model, level)
    *_, schema = parts_of_model(model)
    expected = ExpectedColumns.like(schema.columns or (), schema.reading, keep)
    table = read_table(values["new_data"], read_options(values), expected)
    kept = [table.find(name, as_text=True) for name in keep]
    if expected.kinds:
        features = table.frame[list(expected.names_for(list(table.frame)))]
    else:
        features = table.frame.drop(columns=[*kept, *table.row_names])
    table.require(features.columns)
    for name, known in expected.names_for(list(features)).items():
        if time_zone((column := expected.columns[known]).dtype) is not None:
            features[name] = zoned_as_written(features[name], table.as_written(name), column)
    try:
        predicted = prediction_columns(model, features, Origin(table.name, locate=table.locate))
    except HeldoutError:
        raise
    except Exception as error:
        raise ModelError(f"the model failed on these rows: {describe_error(error)}") from error
    if intervals is not None:
        bounds = intervals.for_new_rows(predicted["prediction"], values["level"])
        predicted["low"], predicted["high"] = bounds.T
    copies = {
        f"{name}_kept" if name in predicted else name: table.as_written(name) for name in kept
    }
    return pd.DataFrame({**copies, **predicted})
