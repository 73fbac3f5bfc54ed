"""Flags that say how to read a file, and which columns play which part."""

from typing import TYPE_CHECKING

import click

from heldout._cli.flags import FlagValues, flags, split_list
from heldout._util.errors import InputError

if TYPE_CHECKING:
    from heldout._data.dataset import Dataset
    from heldout._readers.options import ReadOptions
    from heldout._readers.table import Table

file_flags = flags(
    click.option("--no-header", is_flag=True, help="The first row is data, not column names."),
    click.option("--header", is_flag=True, help="It is column names, though it looks like data."),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number."),
    click.option("--separator", metavar="MARK", help="Between cells, such as ';', tab or space."),
    click.option("--decimal", metavar="point|comma", help="The decimal mark."),
    click.option("--dates", metavar="ORDER", help="day-first, month-first or year-first."),
    click.option("--encoding", metavar="NAME", help="Of the text, such as cp1250."),
    click.option("--skip-rows", type=int, metavar="N", help="Lines above the table."),
    click.option("--no-quotes", is_flag=True, help="Quotes in the file are plain text."),
    click.option("--missing", metavar="a,b", multiple=True, help="More marks of a missing value."),
    click.option("--text", metavar="a,b", multiple=True, help="Columns to read as categories."),
    click.option("--numbers", metavar="a,b", multiple=True, help="Columns to read as numbers."),
    click.option("--exact-labels", is_flag=True, help="Merge no spellings of a label."),
)

positive_flag = click.option("--positive", metavar="LABEL", help="The positive class of two.")
group_flag = click.option("--group", metavar="COL", help="Rows of one group are not independent.")
weight_flag = click.option("--weight", metavar="COL", help="Each row's relative importance.")
by_flag = click.option("--by", metavar="COL", help="Also report each value of this column apart.")

data_flags = flags(
    click.argument("data"),
    click.option("--target", metavar="COL", help="The column to predict, or 'last'."),
    positive_flag,
    click.option("--task", metavar="classification|regression", help="By default, guessed."),
    group_flag,
    click.option("--time", metavar="COL", help="Train on earlier rows, and test on later ones."),
    weight_flag,
    click.option("--drop", metavar="a,b", multiple=True, help="Columns that are no features."),
    click.option("--test", metavar="FILE", help="A separate test file, in place of folds."),
    file_flags,
)


def read_options(given: FlagValues) -> "ReadOptions":
    from heldout._readers.options import ReadOptions

    if given["header"] and given["no_header"]:
        raise InputError("--header and --no-header contradict each other. Use one.")
    as_given = ("sheet", "separator", "decimal", "dates", "encoding", "skip_rows", "exact_labels")
    return ReadOptions(
        header=False if given["no_header"] else given["header"] or None,
        quotes=not given["no_quotes"],
        missing=split_list(given["missing"]),
        text=split_list(given["text"]),
        numbers=split_list(given["numbers"]),
        **{name: given[name] for name in as_given},
    )


def read_given_data(given: FlagValues) -> "tuple[Dataset, Dataset | None]":
    """The data and any separate test set, as `data_flags` describe them."""
    from heldout._readers.data import expect_labels, read_test_set, table_as_data
    from heldout._readers.table import read_table

    if given["data"] == given["test"] == "-":
        raise InputError("standard input holds one table. Name a file for DATA or for --test.")
    labels = [given.get(role) for role in ("target", "group", "by")]
    table = read_table(given["data"], read_options(given), expect_labels(*labels))
    roles = ("target", "group", "time", "weight", "positive", "task")
    data = table_as_data(
        table, **{name: given[name] for name in roles}, drop=split_list(given["drop"])
    )
    if given["test"] is None:
        return _with_subgroups(data, table, given), None
    test_table, test = read_test_set(given["test"], table, data)
    return _with_subgroups(data, table, given), _with_subgroups(test, test_table, given)


def _with_subgroups(data: "Dataset", table: "Table", given: FlagValues) -> "Dataset":
    from heldout._readers.labels import read_identifiers

    if (by := given.get("by")) is None:
        return data
    name = table.find(by, as_text=True)
    return data.with_subgroups(table.with_order(name, read_identifiers(table, by)))
