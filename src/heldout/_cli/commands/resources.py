"""`heldout resources`."""

from typing import Any

import click

from heldout._cli.flags import list_flag
from heldout._cli.output import run_and_show
from heldout._cli.points import parse_points
from heldout._cli.study_flags import interval_flag, study_arguments, study_flags
from heldout._util.errors import InputError


@click.command("resources")
@list_flag("--at", metavar="0.25,0.5,1", help="Sizes, as shares or row counts.")
@click.option(
    "--reference",
    metavar="SECONDS|file.py:name",
    help="The slow procedure that a model would replace: its time a use, or a function to time.",
)
@study_flags
@interval_flag
def command(**given: Any) -> None:
    """Measure what models cost in time and memory, and when that pays.

    \b
    Example:
      heldout resources example:wine --models knn,tree --folds 3 --reference 0.5
    """

    def study() -> Any:
        from heldout._studies.resources.study import resources

        own = {"at": parse_points(given["at"]), "reference": _reference(given["reference"])}
        return resources(**study_arguments(given), **own, interval=given["interval"])

    run_and_show(study, as_json=given["as_json"], strict=given["strict"])


def _reference(text: str | None) -> Any:
    from heldout._models.user_code import find_reference

    if text is None:
        return None
    if ":" in text:
        return find_reference(text)
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--reference is seconds or file.py:name, not {text!r}.") from None
