"""`heldout resources`."""

from typing import Any

import heldout
from heldout._cli.arguments import fitting_arguments, parse_points
from heldout._cli.commands import define
from heldout._cli.options import DATA, FITTING, INTERVAL, Flag, ListFlag, Values
from heldout._util.errors import InputError


@define(
    DATA,
    ListFlag(
        "--at",
        "0.25,0.5,1",
        "The training set sizes, as proportions or numbers of rows. Default: a range up to all.",
        parse=parse_points,
    ),
    Flag(
        "--reference",
        "SECONDS|file.py:name",
        "A slow procedure that the model would replace: its seconds per row, or a function to "
        "time. The result then says after how many predictions training pays off.",
    ),
    *FITTING,
    INTERVAL,
)
def command(values: Values) -> object:
    """Measure training time, prediction time, model size and memory.

    \b
    Example:
      heldout resources example:wine --models knn,tree --folds 3 \\
          --at 0.5,1 --reference 0.5
    """
    if "reference" in values:
        values["reference"] = _reference(values["reference"])
    return heldout.resources(**fitting_arguments(values))


def _reference(text: str) -> Any:
    from heldout._models.user_code import find_reference

    if ":" in text:
        return find_reference(text)
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--reference takes seconds or file.py:name, not {text!r}.") from None
