"""`heldout rank`."""

import os

import click

import heldout
from heldout._cli.arguments import direction, read_options
from heldout._cli.commands import define
from heldout._cli.options import FILE_FORMAT, OUTPUT, Flag, ListFlag, Switch, Values


@define(
    click.Argument(["sources"], metavar="FILE | FOLDER...", nargs=-1, required=True),
    Switch("--higher-is-better", "Higher scores in FILE are better, as with accuracy or AUC."),
    Switch("--lower-is-better", "Lower scores in FILE are better, as with an error or a cost."),
    Flag("--metric", "NAME", "Rank by this metric or column. Default: the saved main metric."),
    ListFlag("--models", "a,b", "Rank only these models. Default: all."),
    Flag("--dataset", "COL", "The column of FILE that names the data sets."),
    Flag("--model", "COL", "The column of FILE that names the models."),
    Flag(
        "--post-hoc",
        "nemenyi|wilcoxon",
        "The test that decides which pairs differ. Default: wilcoxon for two models, else nemenyi.",
    ),
    Flag("--level", "P", "Confidence level of the tests.", type=float, default=0.95),
    *FILE_FORMAT,
    *OUTPUT,
)
def command(values: Values) -> object:
    """Rank models over several data sets, with the Friedman test.

    FILE has a row for each data set and a column of scores for each model; for a long table, give
    --dataset, --model and --metric. Or each FOLDER holds what evaluate saved for one data set.

    \b
    Example:
      heldout evaluate example:wine --models knn,tree --folds 3 -o wine
      heldout evaluate example:digits --models knn,tree --folds 3 -o digits
      heldout rank wine digits
    """
    from heldout._readers.table import read_table

    values["higher_is_better"] = direction(values)
    scores, options = values.pop("sources"), read_options(values)
    if len(scores) == 1:
        scores = scores[0] if os.path.isdir(scores[0]) else read_table(scores[0], options)
    return heldout.rank(scores, models=values.pop("models", None) or None, **values)
