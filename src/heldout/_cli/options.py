"""The flags that commands share, each declared once, under its heading in --help.

A flag reaches the study as the keyword argument of the same name, or of the name in `to`. So a
new one needs a line here and nothing else, unless `arguments.py` has to translate it.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import click

# The flags that were given or have a default, by the name of their argument.
Values: TypeAlias = dict[str, Any]


class Flag(click.Option):
    """A flag that takes one value. Its help ends with its default, if it has one."""

    heading = "Options"

    def __init__(self, names: str, metavar: str | None, help: str, to: str = "", **more: Any):
        if (default := more.get("default")) is not None:
            help += f" Default: {join_uses(default) if more.get('multiple') else default}."
        declarations = [*names.split(), to] if to else names.split()
        super().__init__(declarations, metavar=metavar, help=help, **more)


class Switch(Flag):
    """A flag without a value. It sets its argument to True, or to `value`."""

    def __init__(self, name: str, help: str, to: str = "", value: bool = True):
        super().__init__(
            name, None, help, to, is_flag=True, callback=lambda _, __, on: value if on else None
        )


def split_list(uses: Iterable[str]) -> list[str]:
    return [item.strip() for text in uses for item in text.split(",") if item.strip()]


def join_uses(uses: Iterable[str]) -> str:
    return ",".join(dict.fromkeys(uses))


class ListFlag(Flag):
    """A flag of `a,b` that may be repeated. `parse` turns all its uses into one value."""

    def __init__(self, *flag: str, parse: Callable[[Any], Any] = split_list, **more: Any):
        super().__init__(
            *flag, multiple=True, callback=lambda _, __, uses: parse(uses) if uses else None, **more
        )


_SHARED: dict[str, Flag] = {}


def _under(heading: str, *flags: Flag) -> list[Flag]:
    for flag in flags:
        flag.heading, _SHARED[flag.opts[-1]] = heading, flag
    return list(flags)


def shared(*names: str) -> list[Flag]:
    return [_SHARED[name] for name in names]


COLUMNS = _under(
    "Columns",
    Flag("--target", "COL", "The column to predict, or 'last' for the last column."),
    Flag(
        "--positive",
        "LABEL",
        "The positive class of a binary target. Default: 1, true or yes, if that is a label.",
    ),
    Flag("--task", "classification|regression", "The kind of task. Default: from the target."),
    Flag("--group", "COL", "Rows with the same value in this column are not independent."),
    Flag("--time", "COL", "Train on earlier rows and test on later ones, by this column."),
    Flag(
        "--series",
        "COL",
        "The stores or sensors that recur in the future. The column stays a feature.",
    ),
    Flag("--weight", "COL", "The column of sample weights."),
    ListFlag("--drop", "a,b", "Leave these columns out of the features."),
)

TUNING_FOLDS = Flag(
    "--tuning-folds",
    "K",
    "Give each fold K inner folds of its own. By default, the folds share their inner fits.",
    type=int,
)

MODELS = _under(
    "Models",
    ListFlag(
        "--models",
        "a,b",
        "The models to tune and compare: linear, tree, knn, naive_bayes, svm, forest, boosting, "
        "lightgbm, xgboost, catboost, file.py:name for an estimator or a training function of your "
        "own, or a run's folder for its trained model.",
        parse=join_uses,
        default=["linear,forest,boosting"],
    ),
    ListFlag(
        "--trust",
        "MODULE.CLASS",
        "Allow a run's folder in --models to load this code of your own, as for heldout predict.",
    ),
    TUNING_FOLDS,
    Flag(
        "--tuning-set",
        "P",
        "Tune on one validation set, this proportion of the training rows, not on inner folds.",
        type=float,
    ),
    Flag(
        "--early-stopping",
        "N",
        "Stop each LightGBM, XGBoost and CatBoost model after N rounds without improvement on a "
        "validation set, then refit it on all its training rows with the best number of rounds.",
        type=int,
    ),
)

PLAN = _under(
    "Splits",
    Flag(
        "--folds",
        "K",
        "The number of outer cross-validation folds. Default: up to 10, or 8 with --time; above "
        "200,000 rows, a holdout of 0.2.",
        type=int,
    ),
    Flag(
        "--repeats",
        "R",
        "Repeat the cross-validation R times. Default: 3 up to 2,000 rows; 1 above, or with "
        "--folds or --time.",
        type=int,
    ),
    Flag(
        "--horizon",
        "N|SPAN",
        "The length of each test period in time: N rows, or a span such as 12h, 7D, 2W, 3M or 1Y. "
        "The last period ends with the data. Default: equal blocks of the rows.",
    ),
    Flag("--gap", "N|SPAN", "Leave this much out of training, just before each test period."),
    Flag(
        "--window",
        "N|SPAN",
        "Train each fold, and the delivered model, on only this much of the past. Default: all.",
    ),
    Flag("--holdout", "P", "Test on this proportion of the rows, not on folds.", type=float),
    Flag("--test", "FILE", "Test on the rows of this file, not on folds."),
)

METRICS = _under(
    "Metrics",
    Flag(
        "--metric",
        "NAME",
        "The main metric. For classification: accuracy, error, balanced_accuracy, precision, "
        "recall, specificity, npv, f1, mcc, kappa, auc, average_precision, log_loss, brier, ece, "
        "top_5_accuracy (any k) or cost. For regression: rmse, mse, mae, r2, wape, mape, rmsle, "
        "mase or pinball_0.9 (any quantile). Names of scikit-learn scorers work too. "
        "Default: cost if costs are given, else auc (binary), accuracy (multiclass) or rmse.",
    ),
    Flag("--level", "P", "Confidence level of the intervals and tests.", type=float, default=0.95),
)
INTERVAL, BY = _under(
    "Metrics",
    Flag(
        "--interval",
        "METHOD",
        "The method of the main metric's confidence interval: bootstrap, wilson, clopper-pearson, "
        "delong, fold-t, corrected-t or wald; evaluate also has conservative-z and bates. "
        "Default: one that suits the metric and the splits.",
    ),
    ListFlag(
        "--by",
        "a,b",
        "Also report and compare the subgroups of each of these columns.",
        parse=join_uses,
    ),
)

COSTS = _under(
    "Costs and decision threshold",
    ListFlag(
        "--cost",
        "fn=5,fp=1",
        "The costs of a false negative and a false positive. You may add tp and tn (default: 0). "
        "A cost may name a column, as in fn=amount,fp=10.",
    ),
    Flag(
        "--cost-matrix",
        "FILE",
        "A table of costs, with predicted labels in the header and true ones in the first column.",
    ),
    Flag(
        "--threshold",
        "T|RULE",
        "The decision threshold, or a rule that learns it: cost, youden, recall=0.9, "
        "specificity=0.9, precision=0.9, or top=0.05 to flag that share of the rows. Default: 0.5; "
        "with costs, cost (in score, only if one names a column).",
    ),
    Flag(
        "--prevalence",
        "P",
        "The proportion of positives in deployment, for the expected cost. Default: the data's.",
        type=float,
    ),
)

CHECKS = _under(
    "Checks",
    Switch("--no-checks", "Skip the checks for data leakage and other faults.", "checks", False),
    Switch("--strict", "Exit with code 3 if a check finds an error."),
)

FILE_FORMAT = _under(
    "File format (detected by default)",
    Switch("--header", "The first row holds column names, even if it looks like data."),
    Switch("--no-header", "The first row holds data, not column names."),
    Flag("--sheet", "NAME", "The sheet of a workbook to read, by name or by number from 1."),
    Flag("--separator", "CHAR", "The field separator: one character such as ';', tab or space."),
    Flag("--decimal", "point|comma", "The decimal separator of numbers."),
    Flag("--dates", "ORDER", "The order within dates: day-first, month-first or year-first."),
    Flag("--encoding", "NAME", "The text encoding, such as utf-8 or cp1250."),
    Flag("--skip-rows", "N", "Skip this many lines above the table.", type=int),
    Switch("--no-quotes", "Read quotation marks as ordinary text.", "quotes", False),
    ListFlag("--missing", "a,b", "Treat these as missing-value markers too, as in unknown,-999."),
    ListFlag("--text", "a,b", "Read these columns as categories."),
    ListFlag("--numbers", "a,b", "Read these columns as numbers."),
    Switch("--exact-labels", "Keep variant spellings of a label, such as Yes and yes, apart."),
)

EXECUTION = _under(
    "Execution",
    Flag("--seed", "N", "The random seed.", "random_state", type=int, default=0),
    Flag(
        "--jobs", "N", "Run N worker processes; -1 uses all cores.", "n_jobs", type=int, default=-1
    ),
    Flag("--scheduler", "ADDRESS", "Fit on the Dask cluster at this address.", "executor"),
    Flag("--timeout", "SECONDS", "Fail a model if one fit takes longer than this.", type=float),
    Switch(
        "--no-shortcuts",
        "Fit each hyperparameter candidate from scratch. This is slower, and changes no choice.",
        "shortcuts",
        False,
    ),
)

OUTPUT = _under(
    "Output",
    Flag("-o --out", "FOLDER", "Save the result and its HTML report in this folder."),
    Switch("--json", "Print the result as one JSON object."),
)

(REQUIRE,) = _under(
    "Output",
    ListFlag(
        "--require",
        "TEXT",
        "Exit with code 4 unless the confidence interval shows this, as in 'auc >= 0.8' or "
        "'new >= old - 0.005'. It may be repeated.",
        parse=list,
    ),
)

DATA = click.Argument(["data"])
# Of every command that fits models to the user's data.
FITTING = [*COLUMNS, *MODELS, *PLAN, *METRICS, *COSTS, *CHECKS, *FILE_FORMAT, *EXECUTION, *OUTPUT]
