"""What is needed to repeat a study."""

import functools
import platform
from collections.abc import Sequence
from contextvars import ContextVar
from importlib import metadata

from heldout._util.types import Json

# The command line sets this while a command runs.
COMMAND: ContextVar[str | None] = ContextVar("command", default=None)


def provenance(
    *, seed: int | None, data: str | None, fingerprint: str | None, files: Sequence[str] = ()
) -> Json:
    return {
        "command": COMMAND.get(),
        "seed": seed,
        "data": data,
        "fingerprint": fingerprint,
        "versions": dict(_versions()),
    } | ({"files": list(files)} if files else {})


@functools.cache
def _versions() -> dict[str, str]:
    names = ("heldout", "numpy", "scipy", "scikit-learn", "pandas", "pyarrow")
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}
