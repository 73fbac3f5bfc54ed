"""The files and folders that a model's texts name, and whether they are its inputs or its logs."""

import contextlib
import os
import re
import stat
import sys
import zlib
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from heldout._store.lock import WORK
from heldout._util.libraries import is_library, source_file

# A folder in it, or an extension: a model's vocabulary need not be looked up word by word.
_FILE_NAME = re.compile(r"[^\0\n]{0,1000}(?:[/\\][^\0\n]{0,255}|\.[A-Za-z]\w{0,11})")
# The folder of a name that is yet to be filled in: "data/*.csv", "data/{}.csv" or "data/part_".
_FOLDER_OF_PATTERN = re.compile(r"([^*?{%]+)[/\\][^/\\]*(?:[*?{%].*|[_-]$)")
# A model with more texts than this holds data, whose words are not tried as bare names.
_MAX_BARE_NAMES = 2_000
# Every name is tried in each folder, and a folder's entries are looked at after every job.
_MAX_FOLDERS, _MAX_ENTRIES = 50, 1_000
# Code is described by what it does, so a comment or another model in it changes nothing.
_CODE_FILES = (".py", ".pyc", ".ipynb")
# So much of a file's end has to stay in its place for the file to have been appended to.
_END_BYTES = 1 << 16
# A model writes its checkpoint in every fit. Nobody edits a file during so many jobs in a row.
_REWRITES_OF_A_LOG = 3


class FileState(NamedTuple):
    """Changes whenever a file is written or replaced, or any file in a folder is."""

    stamp: str
    # Of a file only: its size, and a checksum of its last lines.
    size: int | None = None
    end: int | None = None


def named_files(texts: Collection[str]) -> dict[str, FileState]:
    """The state of each file and folder that a model's texts name, by its path.

    A name is tried from the current folder, from beside the user's modules, from above those,
    from the home folder, and from any folder to which the other texts lead.
    """
    few = len(texts) <= _MAX_BARE_NAMES
    names = {text for text in texts if few or _FILE_NAME.fullmatch(text)}
    names |= {found[1] for found in map(_FOLDER_OF_PATTERN.match, names) if found}
    # As in f"{folder}/weights.csv".
    names = (names | {name.lstrip("~/\\") for name in names}) - {""}
    modules = (sys.modules[text] for text in texts if text in sys.modules and not is_library(text))
    sources = {os.path.abspath(path) for path in map(source_file, modules) if path}
    near = {os.getcwd(), *map(os.path.dirname, sources)}
    folders = sorted({*near, *map(os.path.dirname, near), os.path.expanduser("~")})
    # These hold everything, and a text such as "." or "/" is seldom meant as a folder.
    seen = {*sources, *folders, *(str(above) for own in folders for above in Path(own).parents)}
    states = {}
    for folder in folders:
        paths = {os.path.normpath(os.path.join(folder, name)) for name in names}
        for path in sorted(filter(os.path.exists, paths)):
            if os.path.isdir(path) and path not in folders and len(folders) < _MAX_FOLDERS:
                folders.append(path)
            if path not in seen and (state := _state(path)):
                states[path] = state
            seen.add(path)
    return states


class Logs:
    """Tells a file that the fits write from an input that someone edits while they run."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._last: dict[str, FileState | None] = {}
        self._rewrites: Counter[str] = Counter()

    def among(self, files: Mapping[str, FileState]) -> set[str]:
        """Ask once after each job, with the states from before the fits."""
        for path in files.keys() - self._known:
            first, now = files[path], _state(path)
            changed = now != self._last.get(path, first)
            self._last[path] = now
            self._rewrites[path] = self._rewrites[path] + 1 if changed else 0
            if self._rewrites[path] >= _REWRITES_OF_A_LOG or (changed and _grew(path, first, now)):
                self._known.add(path)
        return self._known


def _grew(path: str, first: FileState, now: FileState | None) -> bool:
    """Whether lines were appended to a file. Of a folder, that cannot be told from an edit."""
    if first.size is None:
        return True
    longer = now is not None and (now.size or 0) > first.size
    return longer and first.end is not None and _end(path, first.size) == first.end


def _state(path: str) -> FileState | None:
    try:
        found = os.stat(path)
        if stat.S_ISDIR(found.st_mode):
            return _folder_state(path)
    except OSError:
        return None
    if not stat.S_ISREG(found.st_mode):
        return None
    return FileState(_stamp(found), found.st_size, _end(path, found.st_size))


def _stamp(found: os.stat_result) -> str:
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def _end(path: str, size: int) -> int | None:
    """A checksum of what comes before this position. None unless a line ends there."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        file.seek(max(size - _END_BYTES, 0))
        if (last := file.read(min(size, _END_BYTES))).endswith(b"\n") or not size:
            return zlib.crc32(last)
    return None


def _folder_state(path: str) -> FileState | None:
    """None for one that is too large. Code, hidden files and saved runs are left out."""
    folders, stamps, room = [path], [], _MAX_ENTRIES
    for folder in folders:
        if os.path.isdir(os.path.join(folder, WORK)):
            continue
        with contextlib.suppress(PermissionError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name.endswith(_CODE_FILES):
                    continue
                if (room := room - 1) < 0:
                    return None
                if entry.is_dir():
                    folders.append(entry.path)
                elif entry.is_file():
                    stamps.append((entry.path, _stamp(entry.stat())))
    return FileState(ascii(sorted(stamps)))
