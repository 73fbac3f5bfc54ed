"""`heldout check`."""

import heldout
from heldout._cli.arguments import data_arguments
from heldout._cli.commands import define
from heldout._cli.options import COLUMNS, DATA, FILE_FORMAT, OUTPUT, PLAN, Values, shared


@define(DATA, *COLUMNS, *PLAN, *shared("--metric", "--seed"), *FILE_FORMAT, *OUTPUT, strict=True)
def command(values: Values) -> object:
    """Check data for leakage and other faults, without any training.

    Give the data and the splits as you would to evaluate. The exit code is 3 if a check finds an
    error, such as a feature that reveals the target or test rows that also occur in training.

    \b
    Example:
      heldout check example:breast-cancer
    """
    return heldout.check(**data_arguments(values), **values)
