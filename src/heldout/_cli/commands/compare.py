"""`heldout compare`."""

from dataclasses import replace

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
from heldout._cli.several_files import FILES, NAME_PATTERN, read_several

# The flag that names each role's column.
_ROLES = {"items": "item", "groups": "group", "seeds": "seed_column", "models": "model"}


@define(
    *FILES,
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
    NAME_PATTERN,
    *shared("--level"),
    *FILE_FORMAT,
    *OUTPUT,
    REQUIRE,
)
def command(values: Values) -> object:
    """Compare systems by their scores on the same items.

    FILE has a line for each item, or for each sample or seed of it, and a column of scores for each
    system. No truth is needed. Give --higher-is-better or --lower-is-better.

    Several files, such as one for each system or seed, are joined by --item.

    \b
    Example:
      heldout compare example:wine --scores flavanoids,total_phenols \\
          --higher-is-better
    """
    from heldout._readers.data import expect_labels
    from heldout._readers.table import read_table
    from heldout._studies.compare.files import table_from_file
    from heldout._studies.compare.several_files import table_from_files
    from heldout._studies.compare.study import compare_table

    higher_is_better = direction(values)
    roles = {role: values.pop(flag) for role, flag in _ROLES.items() if flag in values}
    names = values.pop("scores")
    labels = replace(expect_labels(*roles.values()), scores=names)
    if (stack := read_several(values, labels, roles.get("items"), "--item")) is not None:
        scores = table_from_files(stack, names, roles)
    else:
        table = read_table(values.pop("file"), read_options(values), labels)
        scores = table_from_file(table, names, roles)
    return compare_table(scores, higher_is_better=higher_is_better, **values)
