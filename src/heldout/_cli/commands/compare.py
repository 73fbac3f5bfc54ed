"""`heldout compare`."""

import click

from heldout._cli.arguments import direction, read_options
from heldout._cli.commands import define
from heldout._cli.options import (
    FILE_FORMAT,
    OUTPUT,
    REQUIRE,
    Flag,
    ListFlag,
    Switch,
    Values,
    shared,
)

# The flag that names each role's column.
_ROLES = {"items": "item", "groups": "group", "seeds": "seed_column", "models": "model"}


@define(
    click.Argument(["file"]),
    ListFlag(
        "--scores",
        "a,b",
        "Each system's column of scores; in a long table, the one column.",
        required=True,
    ),
    Switch("--higher-is-better", "Higher scores are better, as with correctness or a rating."),
    Switch("--lower-is-better", "Lower scores are better, as with an error or a latency."),
    Flag("--item", "COL", "The column of item IDs. Default: every line is an item."),
    Flag("--group", "COL", "The column of topics or documents, whose items are not independent."),
    Flag("--seed-column", "COL", "The column of training seeds, for a claim about the methods."),
    Flag("--model", "COL", "The column that names the systems, if the table is long."),
    *shared("--level"),
    *FILE_FORMAT,
    *OUTPUT,
    REQUIRE,
)
def command(values: Values) -> object:
    """Compare systems by their scores on the same items.

    FILE has a line for each item, or for each sample or seed of it, and a column of scores for each
    system. No truth is needed. Give --higher-is-better or --lower-is-better.

    \b
    Example:
      heldout compare example:wine --scores flavanoids,total_phenols \\
          --higher-is-better
    """
    from heldout._readers.data import expect_labels
    from heldout._readers.table import read_table
    from heldout._studies.compare.files import table_from_file
    from heldout._studies.compare.study import compare_table

    higher_is_better = direction(values)
    roles = {role: values.pop(flag) for role, flag in _ROLES.items() if flag in values}
    table = read_table(values.pop("file"), read_options(values), expect_labels(*roles.values()))
    scores = table_from_file(table, values.pop("scores"), roles)
    return compare_table(scores, higher_is_better=higher_is_better, **values)
