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
@click.option(
    "--training-loss",
    is_flag=True,
    help="Also show the metric on the training rows, and each candidate's inner score in the "
    "final choice. Both are optimistic.",
)
def command(**given: Any) -> None:
    """Judge models on a table, and deliver the best.

    DATA is a file, or example:breast-cancer, example:diabetes, example:wine or example:digits.

    \b
    Example:
      heldout evaluate example:wine --models linear,tree --folds 5
    """

    def study() -> Any:
        from heldout._studies.evaluate.study import evaluate

        own = {name: given[name] for name in ("interval", "training_loss")}
        return evaluate(**study_arguments(given), **own, select=not given["no_select"])

    run_and_show(study, as_json=given["as_json"], strict=given["strict"])
