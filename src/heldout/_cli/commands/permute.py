"""`heldout permute`."""

from typing import Any

import click

from heldout._cli.output import run_and_show
from heldout._cli.study_flags import study_arguments, study_flags


@click.command("permute")
@study_flags
@click.option("--permutations", type=int, default=99, metavar="N", help="Of the labels (99).")
def command(**given: Any) -> None:
    """Test whether the whole procedure has any skill.

    Tuning and the choice among models are done again for each permutation of the labels, by
    default in 5 folds. Labels move between whole groups, and with --time they are shifted.

    \b
    Example:
      heldout permute example:diabetes --models linear --permutations 19 --folds 3
    """

    def study() -> Any:
        from heldout._studies.permutation.study import permutation_test

        return permutation_test(**study_arguments(given), permutations=given["permutations"])

    run_and_show(study, as_json=given["as_json"], strict=given["strict"])
