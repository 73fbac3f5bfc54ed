"""What a fit may read beyond its job: installed packages and environment variables."""

import contextlib
import os
import re
import sys
from collections.abc import Collection

_INSTALLED = re.compile(r"([^-]+)-(.+)\.(?:dist|egg)-info")


def installed_packages() -> dict[str, str]:
    """Versions by name, from the names of their folders: reading their metadata takes a second."""
    versions: dict[str, str] = {}
    for folder in sys.path:
        with contextlib.suppress(OSError):
            for found in filter(None, map(_INSTALLED.fullmatch, sorted(os.listdir(folder or ".")))):
                versions.setdefault(found[1].lower(), found[2])
    return versions


def named_variables(texts: Collection[str]) -> dict[str, str]:
    """The environment variables that a model's texts name."""
    # A shell sets "_" to the program's path, and as a text it is a mere separator.
    return {name: os.environ[name] for name in sorted(os.environ) if name in texts and name != "_"}
