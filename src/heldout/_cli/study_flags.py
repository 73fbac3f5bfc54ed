"""Flags that the studies share, and the arguments that they become."""

from typing import TYPE_CHECKING

import click

from heldout._cli.cost_flags import cost_arguments, cost_flags
from heldout._cli.file_flags import data_flags, read_given_data
from heldout._cli.flags import FlagValues, flags, list_flag
from heldout._util.errors import InputError

if TYPE_CHECKING:
    from heldout._data.dataset import Dataset
    from heldout._plans.plan import Plan

DEFAULT_MODELS = "linear,forest,boosting"

plan_flags = flags(
    click.option("--folds", type=int, metavar="K", help="Outer folds; forward ones with --time."),
    click.option("--repeats", type=int, metavar="R", help="Repeats of the folds."),
    click.option("--holdout", type=float, metavar="SHARE", help="One test set in place of folds."),
)
metric_flag = click.option("--metric", metavar="M", help="The metric to choose and judge by.")
level_flag = click.option("--level", type=float, default=0.95, help="Of intervals (0.95).")
interval_flag = click.option("--interval", metavar="METHOD", help="Another interval method.")
seed_flag = click.option("--seed", type=int, default=0, metavar="N", help="Fixes the result (0).")
json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
out_flag = click.option("-o", "--out", metavar="FOLDER", help="Save the result here.")

running_flags = flags(
    click.option(
        "--jobs", type=int, default=-1, metavar="N", help="Workers; by default all cores."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead."),
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="Fail a model if a fit takes longer."
    ),
    click.option("--no-shortcuts", is_flag=True, help="Fit every candidate the ordinary way."),
    seed_flag,
    out_flag,
    json_flag,
)

study_flags = flags(
    data_flags,
    list_flag(
        "--models",
        metavar="a,b",
        default=[DEFAULT_MODELS],
        help="From linear, tree, knn, naive_bayes, svm, forest and boosting, or file.py:name "
        f"(by default {DEFAULT_MODELS}).",
    ),
    metric_flag,
    cost_flags,
    plan_flags,
    click.option("--tuning-folds", type=int, metavar="K", help="Inner folds (3)."),
    click.option("--tuning-set", type=float, metavar="SHARE", help="One tuning set instead."),
    click.option("--no-checks", is_flag=True, help="Do not look for leaks."),
    click.option("--strict", is_flag=True, help="Exit with 3 if a check finds an error."),
    level_flag,
    running_flags,
)


def running_arguments(given: FlagValues) -> FlagValues:
    """What `running_flags` become."""
    return {
        "random_state": given["seed"],
        "shortcuts": not given["no_shortcuts"],
        "n_jobs": given["jobs"],
        "executor": given["scheduler"],
        "timeout": given["timeout"],
        "out": given["out"],
    }


def study_arguments(given: FlagValues) -> FlagValues:
    """What `study_flags` become: the keyword arguments of `evaluate` and its siblings."""
    if given["strict"] and given["no_checks"]:
        raise InputError("--strict needs the checks that --no-checks turns off. Use one.")
    costs = cost_arguments(given)
    data, test = read_given_data(given)
    return {
        "models": given["models"],
        "X": data,
        "test": test,
        "plan": given_plan(given, data),
        "tuning_plan": _tuning_plan(given),
        "metric": given["metric"],
        "checks": not given["no_checks"],
        "level": given["level"],
        **costs,
        **running_arguments(given),
    }


def given_plan(given: FlagValues, data: "Dataset") -> "Plan | None":
    from heldout._plans.defaults import feasible_folds
    from heldout._plans.holdout import holdout
    from heldout._plans.kfold import kfold

    used = [f"--{n}" for n in ("test", "holdout", "folds", "repeats") if given[n] is not None]
    if len(used) > 1 and used != ["--folds", "--repeats"]:
        raise InputError(f"{used[0]} and {used[1]} are different plans. Use one.")
    if given["time"] is not None and given["repeats"] not in (None, 1):
        raise InputError("forward splits in time cannot be repeated. Leave out --repeats.")
    if given["holdout"] is not None:
        return holdout(given["holdout"])
    if given["folds"] is None and given["repeats"] is None:
        return None
    folds = feasible_folds(data.rows) if given["folds"] is None else given["folds"]
    return kfold(folds, repeats=1 if given["repeats"] is None else given["repeats"])


def _tuning_plan(given: FlagValues) -> "Plan | None":
    from heldout._plans.holdout import holdout
    from heldout._plans.kfold import kfold

    folds, share = given["tuning_folds"], given["tuning_set"]
    if folds is not None and share is not None:
        raise InputError("--tuning-folds and --tuning-set are different plans. Use one.")
    if share is not None:
        return holdout(share)
    return None if folds is None else kfold(folds)
