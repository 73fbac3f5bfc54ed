"""The bytes of a file, of standard input, or inside a gzip file."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from heldout._readers import limits
from heldout._util.errors import InputError, suggest

CHUNK = 1 << 20
# Larger files are read from the disk as they are parsed.
_MAX_BYTES_HELD = 32_000_000


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    size: int
    # A path, or a buffer of pyarrow's own: its threads must not hold Python objects at exit.
    content: Any
    # The size of the file itself, which limits how far its content may expand.
    packed: int

    @classmethod
    def of(cls, name: str, chunks: Iterable[bytes], packed: int | None = None) -> "Source":
        sink = pa.BufferOutputStream()
        for chunk in chunks:
            limits.check_size(name, sink.tell() + len(chunk))
            sink.write(chunk)
        size = sink.tell()
        return cls(name, size, sink.getvalue(), packed or size)

    def open(self) -> Any:
        if isinstance(self.content, Path):
            return pa.OSFile(os.fsencode(self.content))
        return pa.BufferReader(self.content)

    def head(self, size: int = 1 << 16) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(min(size, self.size)))

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from _chunks(stream)

    def lines(self) -> Iterator[str]:
        """The lines of UTF-8 text, each with its own line end."""
        with io.TextIOWrapper(self.open(), "utf-8-sig", newline="") as text:
            for number, line in enumerate(
                iter(lambda: text.readline(limits.MAX_LINE_LENGTH + 1), ""), start=1
            ):
                if len(line) > limits.MAX_LINE_LENGTH:
                    raise InputError(
                        f"line {number} of {self.name} is longer than the limit of "
                        f"{limits.MAX_LINE_LENGTH:,} characters. Put each row on its own line."
                    )
                yield line


def open_source(path: str | PathLike[str]) -> Source:
    if not isinstance(path, str | PathLike):
        raise InputError(
            f"a file is named by its path, not by a {type(path).__name__}. "
            "For a table in memory, use Data(X, y)."
        )
    source = _standard_input() if path == "-" else _file(Path(os.path.expanduser(path)))
    if source.head(2) == b"\x1f\x8b":
        source = _unpack(source)
    if not source.size:
        raise InputError(f"{source.name} is empty. Save or export the table again.")
    return source


def _chunks(stream: Any) -> Iterator[bytes]:
    return iter(lambda: stream.read(CHUNK), b"")


def _standard_input() -> Source:
    if not hasattr(sys.stdin, "buffer") or sys.stdin.isatty():
        raise InputError("'-' reads standard input, but nothing is piped in. Name a file.")
    return Source.of("standard input", _chunks(sys.stdin.buffer))


def _file(path: Path) -> Source:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        with path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            limits.check_size(path.name, size)
            if size > _MAX_BYTES_HELD:
                return Source(path.name, size, path, size)
            return Source.of(path.name, _chunks(stream))
    except FileNotFoundError:
        raise InputError(f"there is no file {path}. {_nearest(path)}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error


def _nearest(path: Path) -> str:
    hint = suggest(path.name, (other.name for other in path.parent.glob("*.*")))
    return hint if hint.startswith("Did") else "Check the path."


def _unpack(packed: Source) -> Source:
    def chunks() -> Iterator[bytes]:
        with packed.open() as stream, gzip.open(stream) as unpacked:
            yield from _chunks(unpacked)

    try:
        # The first pass keeps nothing, so a file that is too large takes no memory.
        size = 0
        for chunk in chunks():
            size += len(chunk)
            limits.check_unpacked(packed.name, size, packed.size)
        return Source.of(packed.name, chunks(), packed.size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{packed.name} is a damaged or truncated gzip file ({error}). Copy it again."
        ) from error
