"""What a command that fits models does first, so that all its processes start side by side."""

import contextlib

from heldout._cli.options import Values
from heldout._engine.orphans.watching import is_command_line
from heldout._engine.pools.processes import count_workers, started_early
from heldout._engine.warm_up import warm_up


def early_workers(values: Values) -> contextlib.AbstractContextManager[None]:
    """The workers load their libraries while this process reads the file and loads its own."""
    if "n_jobs" not in values or not is_command_line() or not _uses_new_workers(values):
        return contextlib.nullcontext()
    count = count_workers(values["n_jobs"])
    return started_early(count) if count > 1 else contextlib.nullcontext()


def load_fitting_code() -> None:
    """Once the file is read, so that a mistake in it is reported without this wait."""
    if is_command_line():
        warm_up("heldout._studies.experiment")


def _uses_new_workers(values: Values) -> bool:
    # Loading a user's code changes the paths, and perhaps the environment, that workers inherit.
    own_code = values.get("trust") or any(":" in model for model in values.get("models", ()))
    return not (own_code or "executor" in values or "timeout" in values)
