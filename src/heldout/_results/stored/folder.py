"""The folder that any result is stored in."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import cloudpickle
import pyarrow as pa
import pyarrow.parquet as pq

from heldout._core.errors import HeldoutError, InputError, warn
from heldout._core.folder import MANIFEST, WORK, check_writable, claim, unwritable
from heldout._core.result import Result
from heldout._core.types import Json

FORMAT = 1
# It follows from the other files, so it has no checksum and can be rebuilt.
REPORT = "report.html"


@dataclass(frozen=True, eq=False)
class Contents:
    """What a result stores beside its `to_dict()`."""

    details: Json = field(default_factory=dict)
    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class StoredFolder:
    path: Path
    manifest: Json
    # The classes that the user allows a stored model to hold.
    trust: Sequence[Any] = ()

    @classmethod
    def open(cls, path: Path, trust: Sequence[Any] = ()) -> "StoredFolder":
        if not path.is_dir():
            raise InputError(f"there is no folder {path}. Name one that -o or save() wrote.")
        if not (path / MANIFEST).exists():
            unfinished = (path / WORK).is_dir()
            cure = "Run its command again to finish it" if unfinished else "Name one that -o wrote"
            raise InputError(f"{path} holds no finished result ({MANIFEST} is missing). {cure}.")
        try:
            manifest = json.loads((path / MANIFEST).read_bytes())
            newer = manifest["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise damaged(path, f"{MANIFEST} cannot be read") from error
        if newer:
            raise InputError(
                f"{path} has format {manifest['format']}, and this heldout reads up to {FORMAT}. "
                "Upgrade to a newer heldout."
            )
        return cls(path, manifest, trust)

    def has(self, name: str) -> bool:
        return name in self.manifest["files"]

    def file(self, name: str) -> bytes:
        try:
            content = (self.path / name).read_bytes()
        except OSError as error:
            raise damaged(self.path, f"{name} is missing or unreadable") from error
        if hashlib.sha256(content).hexdigest() != self.manifest["files"].get(name):
            raise damaged(self.path, f"{name} is not the file that was saved")
        return content

    def table(self, name: str) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(self.file(f"{name}.parquet"))).read()


def damaged(path: Path, what: str) -> InputError:
    return InputError(f"{path} is damaged: {what}. Restore it from a copy, or run it again.")


class Storable(Result):
    """A study's result. Subclasses name their `_kind`, by which `load` finds them."""

    _kind: ClassVar[str]

    def _contents(self) -> Contents:
        return Contents()

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        raise NotImplementedError

    def __getstate__(self) -> bytes:
        # Metrics hold small functions that plain pickle cannot carry to another process.
        return bytes(cloudpickle.dumps(self.__dict__))

    def __setstate__(self, state: bytes) -> None:
        self.__dict__.update(cloudpickle.loads(state))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the result and its report into a new or empty folder, or over an earlier result."""
        path = Path(folder)
        check_writable(path)
        contents = self._contents()
        files = {f"{name}.parquet": _parquet(table) for name, table in contents.tables.items()}
        files |= contents.files
        manifest = self.to_dict() | {
            "format": FORMAT,
            "written_by": "heldout",
            "kind": self._kind,
            "details": contents.details,
            "files": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        }
        encoded = json.dumps(manifest, indent=1, allow_nan=False).encode()
        with claim(path) as work:
            try:
                _write(path, work / "saving", files, encoded)
            except OSError as error:
                raise unwritable(path, error) from error
            self._write_report(path)

    def _write_report(self, folder: Path) -> None:
        """The results are safe by now, whatever happens here."""
        try:
            from heldout._results.pages.writing import write_report

            write_report(self, folder / REPORT)
        except (HeldoutError, ImportError, OSError) as error:
            warn(f"The results are saved without a report: {error}")


def is_stored_file(path: Path) -> bool:
    """Whether writing here would damage a stored result."""
    path = Path(os.path.realpath(path))
    listed = _stored_files(path.parent)
    return listed is not None and path.name in (MANIFEST, *listed)


def _parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return bytes(sink.getvalue())


def _write(folder: Path, staging: Path, files: Mapping[str, bytes], manifest: bytes) -> None:
    """Everything is written aside first, so that a full disk leaves an earlier result whole."""
    staging.mkdir(exist_ok=True)
    try:
        for name, content in (*files.items(), (MANIFEST, manifest)):
            with open(staging / name, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for name in (MANIFEST, REPORT, *(_stored_files(folder) or ())):
            if not (folder / name).is_dir():
                (folder / name).unlink(missing_ok=True)
        # The manifest comes last: it marks completion.
        for name in (*files, MANIFEST):
            os.replace(staging / name, folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _stored_files(folder: Path) -> list[str] | None:
    """Those that its manifest lists, or None if it has none."""
    try:
        listed = json.loads((folder / MANIFEST).read_bytes())["files"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return [path.name for path in folder.iterdir() if path.name in listed and path.is_file()]
