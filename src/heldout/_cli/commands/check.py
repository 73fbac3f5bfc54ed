"""`heldout check`."""

from typing import Any

import click

from heldout._cli.file_flags import data_flags, read_given_data
from heldout._cli.output import run_and_show
from heldout._cli.study_flags import (
    given_plan,
    json_flag,
    metric_flag,
    out_flag,
    plan_flags,
    seed_flag,
)


@click.command("check")
@data_flags
@plan_flags
@metric_flag
@seed_flag
@out_flag
@json_flag
def command(**given: Any) -> None:
    """Look for leaks and other faults, without fitting a model.

    Give the data and the plan as you would to evaluate. The exit code is 3 if a check finds an
    error: a column that gives the answer away, or test rows that are not unseen.

    \b
    Example:
      heldout check example:breast-cancer
    """

    def study() -> Any:
        from heldout._studies.check.study import check

        data, test = read_given_data(given)
        return check(
            data,
            plan=given_plan(given, data),
            test=test,
            metric=given["metric"],
            random_state=given["seed"],
            out=given["out"],
        )

    run_and_show(study, as_json=given["as_json"], strict=True)
