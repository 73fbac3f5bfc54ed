"""`heldout rank`."""

import os
from typing import Any

import click

from heldout._cli.file_flags import file_flags, read_options
from heldout._cli.flags import split_list
from heldout._cli.output import run_and_show
from heldout._cli.study_flags import json_flag, out_flag
from heldout._util.errors import InputError


@click.command("rank")
@click.argument("sources", metavar="FILE | FOLDER...", nargs=-1, required=True)
@click.option("--higher-is-better", is_flag=True, help="As with accuracy or AUC.")
@click.option("--lower-is-better", is_flag=True, help="As with an error or a cost.")
@click.option("--metric", metavar="M", help="The runs' metric, or a long table's column.")
@click.option("--models", metavar="a,b", multiple=True, help="Rank only these.")
@click.option("--dataset", metavar="COL", help="The column that names the data sets.")
@click.option("--model", metavar="COL", help="The column that names the models.")
@click.option("--post-hoc", metavar="nemenyi|wilcoxon", help="The test of pairs that decides.")
@click.option("--level", type=float, default=0.95, help="Of the tests (0.95).")
@file_flags
@out_flag
@json_flag
def command(sources: tuple[str, ...], **given: Any) -> None:
    """Rank models over several data sets.

    FILE has a row for each data set and a column of scores for each model. Or each FOLDER holds
    the run of one data set.

    \b
    Example:
      heldout evaluate example:wine --models knn,tree --folds 3 -o wine
      heldout evaluate example:digits --models knn,tree --folds 3 -o digits
      heldout rank wine digits
    """

    def study() -> Any:
        from heldout._readers.table import read_table
        from heldout._studies.rank.study import rank

        higher, lower = given["higher_is_better"], given["lower_is_better"]
        if higher and lower:
            raise InputError("give only one of --higher-is-better and --lower-is-better.")
        scores: Any = sources if sources[1:] else sources[0]
        if not sources[1:] and not os.path.isdir(sources[0]):
            scores = read_table(sources[0], read_options(given))
        passed = ("metric", "dataset", "model", "post_hoc", "level", "out")
        return rank(
            scores,
            higher_is_better=higher if higher or lower else None,
            models=split_list(given["models"]) or None,
            **{name: given[name] for name in passed},
        )

    run_and_show(study, as_json=given["as_json"])
