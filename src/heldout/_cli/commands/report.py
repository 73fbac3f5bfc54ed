"""`heldout report`."""

from pathlib import Path

import click

from heldout._cli.commands import define
from heldout._cli.options import Flag, ListFlag, Values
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
    ListFlag(
        "--metrics",
        "a,b",
        "Make the table one of models by these metrics, with a confidence interval in every cell.",
    ),
    Flag(
        "--figures",
        "DIR",
        "Write each plot into this folder as PDF and PNG. Without -o, no report is written.",
    ),
)
def command(values: Values) -> None:
    """Write an HTML report, a table or figures from saved results.

    Each FOLDER was saved by another command's -o. Several folders make one report, and need -o.

    \b
    Example:
      heldout evaluate example:wine --models knn,tree --folds 3 -o wine
      heldout report wine
      heldout report wine -o summary.tex
      heldout report wine --figures figures
    """
    from heldout._store.lock import REPORT
    from heldout._studies.writing import write_figures, write_file

    folders, out = values["folders"], values.get("out")
    figures, metrics = values.get("figures"), values.get("metrics", ())
    if out is not None or figures is None or metrics:
        if folders[1:] and out is None:
            raise InputError(
                "several folders make one report. Name its file, as in -o report.html."
            )
        path = Path(folders[0], REPORT) if out is None else Path(out)
        write_file(folders, path, metrics)
        emit(escape_controls(path))
    if figures is not None:
        emit("\n".join(map(escape_controls, write_figures(folders, Path(figures)))))
