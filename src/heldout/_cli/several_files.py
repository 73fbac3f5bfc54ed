"""The arguments of the commands that take several files."""

from typing import TYPE_CHECKING

import click

from heldout._cli.arguments import read_options
from heldout._cli.options import Flag, Values
from heldout._util.errors import InputError

if TYPE_CHECKING:
    from heldout._readers.options import ExpectedColumns
    from heldout._readers.several.stack import Stack

FILES = [click.Argument(["file"]), click.Argument(["more_files"], nargs=-1, metavar="[FILE]...")]
NAME_PATTERN = Flag(
    "--name-pattern",
    "TEXT",
    "What the names of several files say, as in '{model}_seed{seed}' or 'runs/{model}/{seed}/*'. "
    "Default: a file's name without its ending is the model.",
)


def read_several(
    values: Values, expected: "ExpectedColumns", ids: str | None, flag: str
) -> "Stack | None":
    """None for one file without a pattern, which is then left in `values`."""
    from heldout._readers.several.stack import Stack

    more, pattern = values.pop("more_files", ()), values.pop("name_pattern", None)
    if not more and pattern is None:
        return None
    if ids is None:
        raise InputError(
            "several files are joined by ID, never by the order of their lines. Name the column "
            f"of IDs with {flag}."
        )
    return Stack([values.pop("file"), *more], pattern, read_options(values), expected)
