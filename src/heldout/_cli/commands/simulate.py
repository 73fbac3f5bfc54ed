"""`heldout simulate`."""

import heldout
from heldout._cli.arguments import parse_points, tuning_arguments
from heldout._cli.commands import define
from heldout._cli.options import EXECUTION, OUTPUT, TUNING_FOLDS, Flag, ListFlag, Values, join_uses


@define(
    Flag(
        "--problem",
        "NAME",
        "The source of the data: polynomial, gaussians, or file.py:name for a function of "
        "(rows, rng) that returns (X, y).",
        default="polynomial",
    ),
    ListFlag(
        "--models", "a,b", "The models, as in evaluate. Default: the problem's.", parse=join_uses
    ),
    Flag("--rows", "N", "The number of rows in each data set.", type=int, default=40),
    Flag("--replicates", "N", "The number of data sets to draw.", type=int, default=100),
    Flag("--folds", "K", "The number of cross-validation folds.", type=int, default=10),
    TUNING_FOLDS,
    Flag("--holdout", "P", "The holdout's test proportion.", "test_size", type=float, default=0.4),
    Flag("--over", "test-size|folds", "Also vary the test proportion or the number of folds."),
    ListFlag("--at", "a,b", "The values to try for --over. Default: a range.", parse=parse_points),
    Flag("--metric", "NAME", "The metric, as in evaluate. Default: mse or error, by the task."),
    Flag(
        "--test-rows",
        "N",
        "Measure each true loss on N new rows. Default: 20 times --rows, and at least 10,000.",
        type=int,
    ),
    Flag("--level", "P", "Confidence level of the intervals.", type=float, default=0.95),
    *EXECUTION,
    *OUTPUT,
)
def command(values: Values) -> object:
    """Compare validation methods on data with a known truth.

    Simulates many data sets, and measures the bias and variance of five estimates of the final
    model's loss on new data: the training loss, a holdout, k-fold cross-validation, the best
    tuning score and nested cross-validation.

    \b
    Example:
      heldout simulate --problem polynomial --replicates 10 --folds 5
    """
    tuning = tuning_arguments(values)
    return heldout.simulate(**values, **tuning)
