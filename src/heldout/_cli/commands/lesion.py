"""`heldout lesion`."""

from typing import Any

import click

from heldout._cli.flags import split_list
from heldout._cli.output import run_and_show
from heldout._cli.study_flags import interval_flag, study_arguments, study_flags


@click.command("lesion")
@click.option("--parts", metavar="a,b", multiple=True, help="By default, each column in turn.")
@click.option("--hold-constant", is_flag=True, help="Make removed columns constant; keep them in.")
@study_flags
@interval_flag
def command(**given: Any) -> None:
    """Retrain without each part, to see which earn their place.

    \b
    Each of --parts is one of these, and NAME= in front names it:
      Age                   a column
      money=Income+Assets   a set of columns
      step:scale            a pipeline step
      variant:file.py:name  another model to compare with the full one

    \b
    Example:
      heldout lesion example:wine --models tree --parts proline,hue+ash --folds 3
    """

    def study() -> Any:
        from heldout._data.features import column_names
        from heldout._studies.lesion.study import lesion

        arguments = study_arguments(given) | {"interval": given["interval"]}
        # A column with a comma in its name gets a --parts of its own.
        names = column_names(arguments["X"].X) or []
        parts = [
            p for text in given["parts"] for p in ([text] if text in names else split_list(text))
        ]
        hold = given["hold_constant"] or None
        return lesion(**arguments, parts=parts if given["parts"] else None, hold_constant=hold)

    run_and_show(study, as_json=given["as_json"], strict=given["strict"])
