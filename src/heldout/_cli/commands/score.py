"""`heldout score`."""

from typing import TYPE_CHECKING, Any

import click

from heldout._cli.cost_flags import cost_arguments, cost_flags
from heldout._cli.file_flags import (
    by_flag,
    file_flags,
    group_flag,
    positive_flag,
    read_options,
    weight_flag,
)
from heldout._cli.flags import FlagValues, split_list
from heldout._cli.output import run_and_show
from heldout._cli.study_flags import interval_flag, json_flag, level_flag, out_flag, seed_flag
from heldout._util.errors import InputError

if TYPE_CHECKING:
    from heldout._run.run import Run
    from heldout.metrics._raw_outputs import OutputKind

_KINDS: "tuple[OutputKind, ...]" = ("scores", "predictions", "probabilities")
_ROLES = {"y": "truth", "groups": "group", "weights": "weight", "by": "by"}
_ROLES |= {"folds": "fold", "rows": "row", "repeats": "repeat"}


@click.command("score")
@click.argument("file")
@click.option("--truth", metavar="COL", required=True, help="The true labels or numbers.")
@click.option("--scores", metavar="a,b", multiple=True, help="Higher is positive; one a model.")
@click.option("--predictions", metavar="a,b", multiple=True, help="Labels or numbers; one a model.")
@click.option("--probabilities", metavar="c1,c2", multiple=True, help="One named for each class.")
@positive_flag
@click.option("--task", metavar="classification|regression", help="By default, guessed.")
@click.option("--metric", metavar="M", help="The metric to headline and compare by.")
@cost_flags
@group_flag
@weight_flag
@click.option("--fold", metavar="COL", help="The fold, for cross-validated predictions.")
@click.option("--row", metavar="COL", help="Identifies a row that is predicted more than once.")
@click.option("--repeat", metavar="COL", help="The repeat of the cross-validation.")
@by_flag
@file_flags
@level_flag
@interval_flag
@seed_flag
@out_flag
@json_flag
def command(**given: Any) -> None:
    """Judge predictions that were made elsewhere.

    FILE has a row for each prediction, with the truth beside it.

    \b
    Example:
      heldout score example:breast-cancer --truth target --positive malignant \\
          --scores "worst radius,worst area" --threshold youden
    """
    run_and_show(lambda: _score(given), as_json=given["as_json"])


def _score(given: FlagValues) -> "Run":
    from heldout._readers.data import expect_labels
    from heldout._readers.table import read_table
    from heldout._studies.score.sources import table_from_file
    from heldout._studies.score.study import score_table

    kinds = [kind for kind in _KINDS if split_list(given[kind])]
    if len(kinds) != 1:
        raise InputError("give exactly one of --scores, --predictions and --probabilities.")
    options = {name: given[name] for name in ("metric", "level", "interval", "out")}
    options |= {"random_state": given["seed"], **cost_arguments(given)}
    roles = {role: given[flag] for role, flag in _ROLES.items()}
    kind, names = kinds[0], split_list(given[kinds[0]])
    table = read_table(given["file"], read_options(given), expect_labels(*roles.values()))
    predictions = table_from_file(table, kind, names, roles, given["task"])
    return score_table(predictions, given["positive"], given["task"], options)
