"""`--require`: checked as far as it can be before the study, and judged after it."""

import contextlib
from typing import Any, get_args

import click

from heldout._cli import output
from heldout._cli.options import Values
from heldout._util.errors import InputError


def _requirements() -> list[str]:
    return list(click.get_current_context().params.get("require") or ())


def take_requirements(values: Values) -> None:
    """They are no argument of the study."""
    for requirement in values.pop("require", ()):
        from heldout._results.requirements import split_requirement

        split_requirement(requirement)


def check_names(arguments: Values) -> None:
    """A misspelt model or metric must not cost a long evaluation."""
    if not _requirements():
        return
    from heldout._results.requirements import Names, read_sides
    from heldout._run.record import BASELINE, DELIVERED
    from heldout._studies.models import name_models
    from heldout._util.types import Task
    from heldout.metrics._registry import find_measure

    def metric(name: str | None) -> tuple[str, bool]:
        """The task is not settled yet, so a metric of any will do."""
        for task in get_args(Task) if name not in (None, "cost") else ():
            with contextlib.suppress(InputError):
                return find_measure(str(name), task).name, True
        if name not in (None, "cost"):
            raise InputError(f"there is no metric {name!r}.")
        return name or "", True

    arguments["models"] = name_models(arguments["models"])
    for requirement in _requirements():
        read_sides(
            requirement, Names([DELIVERED, *arguments["models"], BASELINE], DELIVERED, metric)
        )


def tell_outcomes(result: Any, *, as_json: bool) -> bool:
    """Whether all are met. Beside JSON, the reasons go to standard error."""
    from heldout._render.blocks import wrap
    from heldout._results.base import outcome_of

    outcomes = [outcome_of(result, requirement) for requirement in _requirements()]
    for outcome in outcomes:
        if as_json:
            output.print_error(outcome.text)
        else:
            output.emit(f"\n{wrap(outcome.text)}")
    return all(outcome.met for outcome in outcomes)
