"""An append-only file of records, each with a key and a checksum."""

import contextlib
import hashlib
import os
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

# The key, the checksum of key and body, and the body's length.
_HEAD = struct.Struct(">32s32sQ")


class Place(NamedTuple):
    """Where a record lies in the file, with its head."""

    start: int
    size: int


class RecordFile:
    """Trusts the records up to the first that is torn, and drops the rest."""

    def __init__(self, path: Path) -> None:
        self._path, self._shorter = path, path.with_suffix(".new")
        self._shorter.unlink(missing_ok=True)
        # A copied folder may bring a read-only file, or a link to one that is not ours to cut.
        if path.is_symlink() or not os.access(path, os.R_OK | os.W_OK):
            path.unlink(missing_ok=True)
        self._file = open(path, "a+b", buffering=0)  # noqa: SIM115 - closed by `close`
        self.places: dict[bytes, list[Place]] = {}
        self.size = 0
        length = os.fstat(self._file.fileno()).st_size
        while self.size + _HEAD.size <= length:
            key, checksum, body = _HEAD.unpack(self._read(self.size, _HEAD.size))
            place = Place(self.size, _HEAD.size + body)
            if sum(place) > length or _checksum(key, self.read(place)) != checksum:
                break
            self.places.setdefault(key, []).append(place)
            self.size += place.size
        self._file.truncate(self.size)

    def _read(self, start: int, length: int) -> bytes:
        self._file.seek(start)
        return self._file.read(length)

    def read(self, place: Place) -> bytes:
        return self._read(place.start + _HEAD.size, place.size - _HEAD.size)

    def append(self, key: bytes, body: bytes) -> Place:
        """All of it, or nothing and an `OSError`. `places` lists only what was there before."""
        entry = memoryview(_HEAD.pack(key, _checksum(key, body), len(body)) + body)
        try:
            written = 0
            while written < len(entry):
                written += self._file.write(entry[written:])
        except OSError:
            self._file.truncate(self.size)
            raise
        self.size += written
        return Place(self.size - written, written)

    def clear(self) -> None:
        self._file.truncate(0)
        self.places, self.size = {}, 0

    def close(self, keep: Iterable[Place]) -> None:
        """Leave only these records, in one atomic step. With none, the file is removed."""
        kept = sorted(keep)
        size = sum(place.size for place in kept)
        try:
            with contextlib.closing(self._file):
                if 0 < size < self.size:
                    with open(self._shorter, "wb") as shorter:
                        shorter.writelines(self._read(*place) for place in kept)
            if not size:
                self._path.unlink()
            elif size < self.size:
                os.replace(self._shorter, self._path)
        except OSError:
            # On a full disk, the space is worth more than the records.
            self._shorter.unlink(missing_ok=True)
            self._path.unlink(missing_ok=True)


def _checksum(key: bytes, body: bytes) -> bytes:
    return hashlib.sha256(key + body).digest()
