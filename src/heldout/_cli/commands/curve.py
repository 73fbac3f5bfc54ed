"""`heldout curve`."""

from typing import Any

import click

from heldout._cli.flags import list_flag
from heldout._cli.output import run_and_show
from heldout._cli.points import parse_points
from heldout._cli.study_flags import interval_flag, study_arguments, study_flags


@click.command("curve")
@click.option(
    "--over",
    default="size",
    metavar="WHAT",
    help="size (the default), noise, missing, or a parameter such as C.",
)
@list_flag("--at", metavar="0,0.1,0.2", help="The points. A size is a share or a row count.")
@click.option("--noise", metavar="labels|features", help="What gets the noise (labels).")
@click.option("--where", metavar="both|train|test", help="Whose features are corrupted (both).")
@study_flags
@interval_flag
def command(**given: Any) -> None:
    """Show how models fare with more rows, noise or another setting.

    Every point has the same splits and the same random draws, and is tuned afresh.

    \b
    Example:
      heldout curve example:wine --models tree --over size --folds 3
    """

    def study() -> Any:
        from heldout._studies.curve.study import learning_curve

        own = {name: given[name] for name in ("over", "noise", "where", "interval")}
        return learning_curve(**study_arguments(given), **own, at=parse_points(given["at"]))

    run_and_show(study, as_json=given["as_json"], strict=given["strict"])
