"""`heldout score`."""

from typing import get_args

from heldout._cli.arguments import cost_arguments, read_options
from heldout._cli.commands import define
from heldout._cli.options import (
    COSTS,
    FILE_FORMAT,
    METRICS,
    OUTPUT,
    Flag,
    ListFlag,
    Switch,
    Values,
    shared,
)
from heldout._cli.several_files import FILES, NAME_PATTERN, read_several
from heldout._util.errors import InputError

# The flag that names each role's column.
_ROLES = {"y": "truth", "groups": "group", "weights": "weight", "by": "by"}
_ROLES |= {"folds": "fold", "rows": "row", "repeats": "repeat", "seeds": "seed_column"}


@define(
    *FILES,
    Flag("--truth", "COL", "The column of true labels or values.", required=True),
    ListFlag("--scores", "a,b", "Each model's column of scores, higher for the positive class."),
    ListFlag("--predictions", "a,b", "Each model's column of predicted labels or values."),
    ListFlag("--probabilities", "a,b", "One model's probability columns, named after the classes."),
    Flag("--fold", "COL", "The column of folds, if the predictions come from cross-validation."),
    Flag("--row", "COL", "The column of row IDs, so that a row predicted twice counts once."),
    Flag("--repeat", "COL", "The column that names the repeat of a repeated cross-validation."),
    Flag("--seed-column", "COL", "The column of training seeds, for claims about methods."),
    NAME_PATTERN,
    Switch(
        "--explain",
        "Also search the file's other columns for slices of rows where the first model does "
        "worst. The folder of -o then holds some of their values.",
    ),
    *shared("--positive", "--task", "--group", "--weight"),
    *METRICS,
    *shared("--interval", "--by", "--seed"),
    *COSTS,
    *FILE_FORMAT,
    *OUTPUT,
    *shared("--require"),
)
def command(values: Values) -> object:
    """Evaluate predictions made elsewhere, with confidence intervals.

    FILE has a row for each held-out prediction, with the true value beside it. Give one of
    --scores, --predictions and --probabilities. With predicted labels alone, the default metric is
    accuracy.

    Several files, such as one for each model and seed, are joined by --row.

    \b
    Example:
      heldout score example:breast-cancer --truth target --positive malignant \\
          --scores "worst radius,worst area" --threshold youden
    """
    from heldout._data.subgroups import possible_names
    from heldout._readers.data import expect_labels
    from heldout._readers.table import read_table
    from heldout._studies.score.features import with_file_features
    from heldout._studies.score.several_files import table_from_files
    from heldout._studies.score.sources import table_from_file
    from heldout._studies.score.study import score_table
    from heldout.metrics._costs import columns_named
    from heldout.metrics._raw_outputs import OutputKind

    kinds: tuple[OutputKind, ...] = get_args(OutputKind)
    columns = {kind: names for kind in kinds if (names := values.pop(kind, None))}
    if len(columns) != 1:
        raise InputError("give exactly one of --scores, --predictions and --probabilities.")
    costs, task = cost_arguments(values), values.pop("task", None)
    roles = {role: values.pop(flag, None) for role, flag in _ROLES.items()}
    labels = expect_labels(*roles.values(), *possible_names(roles["by"]))
    (kind, names), explain = columns.popitem(), values.pop("explain", False)
    cost_names = columns_named(costs.get("costs"))
    if (stack := read_several(values, labels, roles["rows"], "--row")) is not None:
        predictions = table_from_files(stack, kind, names, roles, task, cost_names, explain=explain)
    else:
        table = read_table(values.pop("file"), read_options(values), labels)
        predictions = table_from_file(table, kind, names, roles, task, cost_names)
        if explain:
            predictions = with_file_features(predictions, table, list(map(table.find, names)))
    return score_table(predictions, values.pop("positive", None), task, **values | costs)
