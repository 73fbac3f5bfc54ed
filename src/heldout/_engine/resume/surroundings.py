"""What a fit may read beyond its job: installed packages, environment variables and files."""

import contextlib
import os
import re
import stat
import sys
from collections.abc import Collection

from heldout._util.libraries import is_library, source_file

_INSTALLED = re.compile(r"([^-]+)-(.+)\.(?:dist|egg)-info")
# A folder in it, or an extension: a model's vocabulary need not be looked up word by word.
_FILE_NAME = re.compile(r"[^\0\n]{0,1000}(?:[/\\][^\0\n]{0,255}|\.[A-Za-z]\w{0,11})")
# A model with more texts than this holds data, whose words are not tried as bare names.
_MAX_BARE_NAMES = 2_000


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


def named_files(texts: Collection[str]) -> dict[str, str]:
    """The state of each file that a model's texts name, by its path.

    A name is tried from the current folder, from beside the user's modules, and from any folder
    that another of the texts names.
    """
    few = len(texts) <= _MAX_BARE_NAMES
    names = {text for text in texts if (few and text) or _FILE_NAME.fullmatch(text)}
    modules = (
        sys.modules.get(text) for text in texts if text in sys.modules and not is_library(text)
    )
    # Their code is described already, and a comment or another model in them changes nothing.
    sources = {os.path.abspath(path) for path in map(source_file, modules) if path}
    folders = {"", *map(os.path.dirname, sources)}
    paths = {os.path.join(folder, name) for folder in folders for name in names}
    file_names = list(filter(_FILE_NAME.fullmatch, names))
    paths |= {os.path.join(p, name) for p in filter(os.path.isdir, paths) for name in file_names}
    states = {os.path.abspath(path): state for path in paths if (state := file_state(path))}
    return {path: state for path, state in states.items() if path not in sources}


def file_state(path: str) -> str | None:
    """Changes whenever the file is written or replaced. None if it is not a file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    is_file = stat.S_ISREG(found.st_mode)
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}" if is_file else None
