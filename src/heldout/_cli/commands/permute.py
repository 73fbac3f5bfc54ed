"""`heldout permute`."""

import heldout
from heldout._cli.arguments import fitting_arguments
from heldout._cli.commands import define
from heldout._cli.options import DATA, FITTING, Flag, Values


@define(
    DATA, Flag("--permutations", "N", "Permute the target N times.", type=int, default=99), *FITTING
)
def command(values: Values) -> object:
    """Run a permutation test of whether the models beat chance.

    Tuning and model selection are repeated for each permutation of the target, so this command
    defaults to 5 folds without repeats. With --group, labels move between whole groups, and with
    --time they are shifted. The smallest possible p-value is 1 / (N + 1).

    \b
    Example:
      heldout permute example:diabetes --models linear --permutations 19 --folds 3
    """
    return heldout.permutation_test(**fitting_arguments(values))
