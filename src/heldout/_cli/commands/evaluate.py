"""`heldout evaluate`."""

import heldout
from heldout._cli import gate
from heldout._cli.arguments import fitting_arguments
from heldout._cli.commands import define
from heldout._cli.options import BY, DATA, FITTING, INTERVAL, REQUIRE, Flag, Switch, Values


@define(
    DATA,
    Switch("--no-select", "Do not select the best model; refit the first.", "select", False),
    Switch(
        "--training-loss",
        "Also show the metric on the training rows, and the inner scores of the final model "
        "selection. Both are optimistically biased.",
    ),
    Switch(
        "--explain",
        "Also show which features matter, and the slices of rows where the model does worst. "
        "The folder of -o then holds some feature values.",
    ),
    Flag(
        "--calibrate",
        "METHOD",
        "Calibrate the probabilities from the inner fits, by sigmoid or isotonic. Thresholds and "
        "costs then act on the calibrated ones.",
    ),
    Flag(
        "--baseline",
        "last|SPAN",
        "With --time, compare with a naive forecast: each series' latest training value, or the "
        "latest that lies a whole number of spans such as 7D earlier. Default: the best constant.",
    ),
    *FITTING,
    INTERVAL,
    BY,
    REQUIRE,
)
def command(values: Values) -> object:
    """Estimate how well models do on new data, and refit the best.

    Hyperparameter tuning and model selection are repeated inside each outer fold (nested
    cross-validation), and each estimate has a confidence interval. The selected model is refitted
    on all rows. The output calls it the delivered model, and -o saves it for heldout predict.

    \b
    Example:
      heldout evaluate example:wine --models linear,tree --folds 5
    """
    arguments = fitting_arguments(values)
    gate.check_names(arguments)
    return heldout.evaluate(**arguments)
