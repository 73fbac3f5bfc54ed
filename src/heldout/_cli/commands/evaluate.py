"""`heldout evaluate`."""

from typing import Any

import click

from heldout._cli.file_flags import by_flag
from heldout._cli.output import run_and_show
from heldout._cli.study_flags import interval_flag, study_arguments, study_flags


@click.command("evaluate")
@study_flags
@interval_flag
@by_flag
@click.option("--no-select", is_flag=True, help="Make no choice; deliver the first model.")
def command(**given: Any) -> None:
    """Judge models on a table, and deliver the best.

    DATA is a file, or example:breast-cancer, example:diabetes, example:wine or example:digits.

    \b
    Example:
      heldout evaluate example:wine --models linear,tree --folds 5
    """

    def study() -> Any:
        from heldout._studies.evaluate import evaluate

        arguments = study_arguments(given)
        return evaluate(**arguments, select=not given["no_select"], interval=given["interval"])

    run_and_show(study, as_json=given["as_json"], strict=given["strict"])
