"""Reading and writing a folder of files whose manifest lists their checksums."""

import contextlib
import hashlib
import itertools
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from io import BufferedRandom
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from heldout._store.encoding import Table, json_text, write_parquet
from heldout._store.lock import MANIFEST, REPORT, claim, is_ours, unwritable
from heldout._store.staging import Content, complete_move, listed_files, read_current, replace_files
from heldout._util.errors import InputError, describe_error, warn
from heldout._util.types import Json

FORMAT = 1
ESTIMATOR_FILE = "model.skops"


@dataclass(frozen=True, eq=False)
class Contents:
    """What a folder holds beside the JSON summary in its manifest."""

    details: Json = field(default_factory=dict)
    tables: Mapping[str, Table] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    # If so and `files` has none, a folder that holds a model is refused, not moved aside.
    should_have_a_model: bool = False


@dataclass(frozen=True, eq=False)
class StoredFolder:
    """A folder opened for reading. Each file is checked against the manifest's checksum."""

    path: Path
    manifest: Json
    # The classes that the user allows a stored model to hold.
    trust: Sequence[Any] = ()

    @classmethod
    def open(cls, folder: str | os.PathLike[str], trust: Sequence[Any] = ()) -> "StoredFolder":
        if not (path := Path(folder)).is_dir():
            raise InputError(f"there is no folder {path}. Name one that -o or save() wrote.")
        try:
            manifest = json.loads(read_current(path, MANIFEST))
            newer = manifest["format"] > FORMAT
        except FileNotFoundError:
            fix = (
                "Run its command again to finish it" if is_ours(path) else "Name one that -o wrote"
            )
            raise InputError(
                f"{path} holds no finished result ({MANIFEST} is missing). {fix}."
            ) from None
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise damaged(path, f"{MANIFEST} cannot be read") from error
        if newer:
            raise InputError(
                f"{path} has format {manifest['format']}, and this heldout reads up to {FORMAT}. "
                "Upgrade to a newer heldout."
            )
        # The model is read at first use, when the working directory may be another.
        return cls(path.absolute(), manifest, trust)

    @property
    def kind(self) -> str:
        """Which study wrote it."""
        if not isinstance(kind := self.manifest.get("kind"), str):
            raise damaged(self.path, f"{MANIFEST} does not name its kind of result")
        return kind

    def has(self, name: str) -> bool:
        return name in self.manifest["files"]

    def file(self, name: str) -> bytes:
        try:
            content = read_current(self.path, name)
        except OSError as error:
            raise self._lost(f"{name} is missing or unreadable") from error
        if _checksum(content) != self.manifest["files"].get(name):
            raise self._lost(f"{name} is not the file that was saved")
        return content

    def _lost(self, what: str) -> InputError:
        with contextlib.suppress(OSError):
            if listed_files(self.path) not in (None, self.manifest["files"]):
                return InputError(
                    f"another result has been saved in {self.path} since this one was loaded. "
                    "Load the folder again."
                )
        return damaged(self.path, what)

    def table(self, name: str) -> pa.Table:
        file = pq.ParquetFile(pa.BufferReader(self.file(f"{name}.parquet")))
        # pyarrow 18 fails to read a file without row groups.
        return file.read() if file.num_row_groups else file.schema_arrow.empty_table()


def damaged(path: Path, what: str) -> InputError:
    where = "" if is_ours(path) else " into a new folder"
    return InputError(f"{path} is damaged: {what}. Restore it from a copy, or run it again{where}.")


def holds_a_model(folder: Path) -> bool:
    """Whether the folder's result has a model, and that file is intact."""
    try:
        checksum = (listed_files(folder) or {}).get(ESTIMATOR_FILE)
        return checksum is not None and _checksum(read_current(folder, ESTIMATOR_FILE)) == checksum
    except FileNotFoundError:
        return False
    except OSError as error:
        raise unwritable(folder, error) from error


def model_would_be_lost(folder: Path) -> InputError:
    return InputError(
        f"{folder} holds a delivered model, and this run has none to store in its place, so the "
        "folder is left as it is. Name another folder, or delete this one first."
    )


def write_folder(
    path: Path, kind: str, summary: Json, contents: Contents, report: Callable[[], str]
) -> None:
    """Replace what the folder holds in one step. `summary` opens the manifest."""
    checksums = {name: _checksum(data) for name, data in contents.files.items()}
    manifest = summary | {
        "format": FORMAT,
        "written_by": "heldout",
        "kind": kind,
        "details": contents.details,
        "files": checksums,
    }

    def write_table(name: str, file: BufferedRandom) -> None:
        write_parquet(contents.tables[name], file)
        file.seek(0)
        checksums[f"{name}.parquet"] = hashlib.file_digest(file, "sha256").hexdigest()

    files: dict[str, Content] = {f"{n}.parquet": partial(write_table, n) for n in contents.tables}
    files |= contents.files
    # After the tables, whose checksums it lists.
    files[MANIFEST] = lambda file: file.write(json_text(manifest).encode())
    aside = None
    with claim(path):
        try:
            complete_move(path)
            if ESTIMATOR_FILE not in files and holds_a_model(path):
                if contents.should_have_a_model:
                    raise model_would_be_lost(path)
                aside = _unused_subfolder(path)
                files |= _files_under(aside)
            replace_files(path, files | _report_file(path, report))
        except OSError as error:
            raise unwritable(path, error) from error
    if aside is not None:
        warn(f"{path} held a run with a delivered model. That run is kept in {aside}.")


def _report_file(folder: Path, report: Callable[[], str]) -> dict[str, bytes]:
    """A report that cannot be made does not cost the other files."""
    try:
        if (folder / REPORT).is_dir():
            raise InputError(f"{folder / REPORT} is a folder.")
        return {REPORT: report().encode(errors="replace")}
    except Exception as error:
        warn(f"The results are saved without a report ({describe_error(error)}).")
        return {}


def is_stored_file(path: Path) -> bool:
    """Whether writing here would damage a stored result."""
    path = Path(os.path.realpath(path))
    try:
        listed = listed_files(path.parent)
    except OSError:
        listed = {}
    # On macOS and Windows, RUN.JSON is run.json.
    return listed is not None and path.name.lower() in (MANIFEST, *listed)


def _unused_subfolder(folder: Path) -> Path:
    names = itertools.chain(["earlier"], (f"earlier-{number}" for number in itertools.count(2)))
    return next(folder / name for name in names if not os.path.lexists(folder / name))


def _files_under(subfolder: Path) -> dict[str, bytes]:
    """The files of the result above this subfolder, under the names that they get inside it."""
    folder = subfolder.parent
    names = {MANIFEST, REPORT, *(listed_files(folder) or ())}
    found = (path for path in folder.iterdir() if path.name in names and path.is_file())
    return {f"{subfolder.name}/{path.name}": path.read_bytes() for path in found}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
