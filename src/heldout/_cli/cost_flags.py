"""Flags for costs and thresholds."""

from typing import TYPE_CHECKING

import click

from heldout._cli.flags import FlagValues, flags, list_flag, split_list
from heldout._util.errors import InputError, suggest

if TYPE_CHECKING:
    from heldout.metrics._costs import Costs

_CELLS = ("fn", "fp", "tp", "tn")

cost_flags = flags(
    list_flag("--cost", metavar="fn=5,fp=1", help="Costs of a miss and a false alarm; tp, tn."),
    click.option(
        "--cost-matrix",
        metavar="FILE",
        help="Costs with called classes in the header and true classes in the first column.",
    ),
    click.option(
        "--threshold",
        metavar="T|RULE",
        help="A number, cost, youden, recall=0.9, specificity=0.9 or precision=0.9.",
    ),
    click.option("--prevalence", type=float, metavar="P", help="The share of positives in use."),
)


def cost_arguments(given: FlagValues) -> FlagValues:
    if given["cost"] is not None and given["cost_matrix"] is not None:
        raise InputError("--cost and --cost-matrix both give costs. Use one.")
    costs = None
    if given["cost"] is not None:
        costs = _parse_costs(given["cost"])
    elif given["cost_matrix"] is not None:
        from heldout._readers.table import read_cost_matrix
        from heldout.metrics._costs import Costs

        costs = Costs.from_matrix(read_cost_matrix(given["cost_matrix"]))
    return {"costs": costs, "threshold": given["threshold"], "prevalence": given["prevalence"]}


def _parse_costs(text: str) -> "Costs":
    from heldout.metrics._costs import Costs

    cells: dict[str, float] = {}
    for item in dict.fromkeys(split_list(text)):
        name, equals, value = (part.strip().casefold() for part in item.partition("="))
        if not equals or name in cells:
            raise InputError(f"--cost names each cost once, as in fn=5,fp=1; not {text!r}.")
        if name not in _CELLS:
            raise InputError(f"--cost has no {name!r}. {suggest(name, _CELLS)}")
        try:
            cells[name] = float(value)
        except ValueError:
            raise InputError(f"--cost {name} must be a number, not {value!r}.") from None
    if not {"fn", "fp"} <= cells.keys():
        raise InputError("--cost needs both fn and fp, as in fn=5,fp=1.")
    return Costs(**cells)
