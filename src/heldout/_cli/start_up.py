"""What a command that fits models does first, so that all its processes start side by side."""

import contextlib
import os
from collections.abc import Iterator

from heldout._cli.options import Values
from heldout._engine.orphans.watching import is_command_line
from heldout._engine.pools.processes import count_workers, started_early
from heldout._engine.warm_up import warm_up


@contextlib.contextmanager
def ready_to_fit(values: Values) -> Iterator[None]:
    """The workers load their libraries while this process loads its own, and reads the file."""
    with contextlib.ExitStack() as stack:
        if "n_jobs" in values and is_command_line():
            wanted = _uses_new_workers(values) and _may_exist(values.get("data", "-"))
            if wanted and (count := count_workers(values["n_jobs"])) > 1:
                stack.enter_context(started_early(count))
            warm_up("heldout._studies.experiment")
        yield


def _uses_new_workers(values: Values) -> bool:
    # Loading a user's code changes the paths, and perhaps the environment, that workers inherit.
    own_code = values.get("trust") or any(":" in model for model in values.get("models", ()))
    return not (own_code or "executor" in values or "timeout" in values)


def _may_exist(data: str) -> bool:
    """Workers that load their libraries would only hold up the error for a mistyped path."""
    return data == "-" or data.startswith("example:") or os.path.exists(os.path.expanduser(data))
