"""`heldout lesion`."""

import heldout
from heldout._cli.arguments import fitting_arguments
from heldout._cli.commands import define
from heldout._cli.options import DATA, FITTING, INTERVAL, ListFlag, Switch, Values, split_list


@define(
    DATA,
    ListFlag(
        "--parts",
        "a,b",
        "The parts to remove, one at a time. A part is a column (Age), several columns "
        "(Income+Assets), a pipeline step (step:scale) or another model to compare with "
        "(variant:file.py:name). Put NAME= in front to name it. Default: each column.",
        parse=list,
    ),
    Switch("--hold-constant", "Set a removed column to a constant instead of dropping it."),
    *FITTING,
    INTERVAL,
)
def command(values: Values) -> object:
    """Run an ablation study of features or pipeline steps.

    Each model is tuned and trained again without each part (a lesion), and compared with the full
    model on the same splits.

    \b
    Example:
      heldout lesion example:wine --models tree --parts proline,hue+ash --folds 3
    """
    from heldout._data.features import column_names

    arguments = fitting_arguments(values)
    if uses := arguments.get("parts"):
        # A column with a comma in its name gets a --parts of its own.
        names = column_names(arguments["X"].X) or []
        arguments["parts"] = [p for u in uses for p in ([u] if u in names else split_list([u]))]
    return heldout.lesion(**arguments)
