"""Flags that say how to read a file, and which columns play which part."""

from typing import TYPE_CHECKING

import click

from heldout._cli.flags import Given, flags, split_list

if TYPE_CHECKING:
    from heldout._core.data import Data
    from heldout._readers.table import ReadOptions, Table

file_flags = flags(
    click.option("--no-header", is_flag=True, help="The first row is data, not column names."),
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


def read_options(given: Given) -> "ReadOptions":
    from heldout._readers.table import ReadOptions

    return ReadOptions(header=not given["no_header"])


def read_given_data(given: Given) -> "tuple[Data, Data | None]":
    """The data and any separate test set, as `data_flags` describe them."""
    from heldout._core.schema import describe_columns
    from heldout._readers.data import read_source, table_as_data

    options = read_options(given)
    roles = {name: given[name] for name in ("target", "group", "time", "weight")}
    table = read_source(given["data"], options)
    drop = split_list(given["drop"])
    data = table_as_data(table, **roles, positive=given["positive"], task=given["task"], drop=drop)
    if given["test"] is None:
        return _with_subgroups(data, table, given), None
    kinds = {str(column.name): column.kind for column in describe_columns(table.frame) or ()}
    roles["target"] = data._origin.columns["y"]
    task = "regression" if data.task == "regression" else "classification"
    test_table = read_source(given["test"], options, kinds=kinds)
    test = table_as_data(test_table, **roles, task=task)
    return _with_subgroups(data, table, given), _with_subgroups(test, test_table, given)


def _with_subgroups(data: "Data", table: "Table", given: Given) -> "Data":
    by = given.get("by")
    return data if by is None else data._with_subgroups(table.frame[table.find(by)])
