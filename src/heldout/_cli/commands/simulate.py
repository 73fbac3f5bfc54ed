"""`heldout simulate`."""

from typing import Any

import click

from heldout._cli.flags import list_flag
from heldout._cli.output import run_and_show
from heldout._cli.points import parse_points
from heldout._cli.study_flags import level_flag, running_arguments, running_flags

_SETTINGS = ("problem", "models", "rows", "replicates", "folds", "test_size", "over", "metric")


@click.command("simulate")
@click.option("--problem", metavar="NAME", help="polynomial (default), gaussians or file.py:name.")
@list_flag("--models", metavar="a,b", help="As for evaluate; by default the problem's own.")
@click.option("--rows", type=int, metavar="N", help="In each data set (40).")
@click.option("--replicates", type=int, metavar="N", help="Data sets to draw (100).")
@click.option("--folds", type=int, metavar="K", help="Of kfold and nested (10).")
@click.option("--holdout", "test_size", type=float, metavar="SHARE", help="The test share (0.4).")
@click.option("--over", metavar="test-size|folds", help="Also sweep the test share or the folds.")
@list_flag("--at", metavar="a,b", help="The points of the sweep.")
@click.option("--metric", metavar="M", help="By default mse or error.")
@click.option("--test-rows", type=int, metavar="N", help="New rows behind each true loss.")
@level_flag
@running_flags
def command(**given: Any) -> None:
    """Measure ways of estimating risk against a known truth.

    Draws many data sets, and compares the training loss, a holdout, k-fold, the best tuning
    score and nested cross-validation with the true loss of the delivered model. Your own problem
    is a function of (rows, rng) that returns (X, y).

    \b
    Example:
      heldout simulate --problem polynomial --replicates 10 --folds 5
    """

    def study() -> Any:
        from heldout._studies.simulation.study import simulate

        return simulate(
            **{name: given[name] for name in _SETTINGS if given[name] is not None},
            at=parse_points(given["at"]),
            test_rows=given["test_rows"],
            level=given["level"],
            **running_arguments(given),
        )

    run_and_show(study, as_json=given["as_json"])
