"""`heldout report`."""

from pathlib import Path

import click

from heldout._cli.output import emit
from heldout._store.lock import REPORT
from heldout._util.errors import InputError
from heldout._util.text import escape_controls


@click.command("report")
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True)
@click.option(
    "-o", "--out", metavar="FILE", help="The page; or, ending in .md, .tex or .csv, the summary."
)
def command(folders: tuple[str, ...], out: str | None) -> None:
    """Write a page to hand on, from stored results.

    Without -o it rewrites the folder's report.html. Several folders are joined, and need -o.

    \b
    Example:
      heldout evaluate example:wine --models knn,tree --folds 3 -o wine
      heldout report wine
      heldout report wine -o summary.tex
    """
    if folders[1:] and out is None:
        raise InputError("several folders make one report. Name its file, as in -o report.html.")
    from heldout._studies.writing import write_report

    path = Path(folders[0], REPORT) if out is None else Path(out)
    write_report(folders, path)
    emit(escape_controls(path))
