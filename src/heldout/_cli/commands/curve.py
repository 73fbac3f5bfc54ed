"""`heldout curve`."""

import heldout
from heldout._cli.arguments import fitting_arguments, parse_points
from heldout._cli.commands import define
from heldout._cli.options import DATA, FITTING, INTERVAL, Flag, ListFlag, Values


@define(
    DATA,
    Flag(
        "--over",
        "WHAT",
        "What to vary: size (of the training set), noise, missing (the proportion of missing "
        "values), or a hyperparameter such as C.",
        default="size",
    ),
    ListFlag(
        "--at",
        "a,b",
        "The points of the curve. A size is a proportion of the training rows or a number of rows. "
        "Default: a range that suits --over.",
        parse=parse_points,
    ),
    Flag("--noise", "labels|features", "What --over noise corrupts. Default: labels."),
    Flag("--where", "both|train|test", "The rows whose features are corrupted. Default: both."),
    *FITTING,
    INTERVAL,
)
def command(values: Values) -> object:
    """Compute a learning curve, a validation curve or a noise curve.

    All points share their splits and random draws, and the models are tuned again at each point.

    \b
    Example:
      heldout curve example:wine --models tree --over size --folds 3
    """
    return heldout.learning_curve(**fitting_arguments(values))
