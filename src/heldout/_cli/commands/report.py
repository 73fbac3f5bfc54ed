"""`heldout report`."""

from pathlib import Path

import click

from heldout._cli.commands import define
from heldout._cli.options import Flag, Values
from heldout._cli.output import emit
from heldout._util.errors import InputError
from heldout._util.text import escape_controls


@define(
    click.Argument(["folders"], metavar="FOLDER...", nargs=-1, required=True),
    Flag(
        "-o --out",
        "FILE",
        "Write the report to this file. A name ending in .md, .tex or .csv gets the summary table "
        "alone. Default: report.html in the folder.",
    ),
)
def command(values: Values) -> None:
    """Write an HTML report or a summary table from saved results.

    Each FOLDER was saved by another command's -o. Several folders make one report, and need -o.

    \b
    Example:
      heldout evaluate example:wine --models knn,tree --folds 3 -o wine
      heldout report wine
      heldout report wine -o summary.tex
    """
    from heldout._store.lock import REPORT
    from heldout._studies.writing import write_report

    folders, out = values["folders"], values.get("out")
    if folders[1:] and out is None:
        raise InputError("several folders make one report. Name its file, as in -o report.html.")
    path = Path(folders[0], REPORT) if out is None else Path(out)
    write_report(folders, path)
    emit(escape_controls(path))
