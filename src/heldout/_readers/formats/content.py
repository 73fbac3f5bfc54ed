"""The content of a file or of standard input: decompressed, and decoded to UTF-8 if it is text."""

import codecs
import gzip
import io
import math
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from heldout._readers.formats import limits
from heldout._util.errors import InputError, did_you_mean

CHUNK_BYTES = 1 << 20
# Larger files are read from the disk as they are parsed.
_MAX_BYTES_HELD = 32_000_000
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_PADDING = re.compile(rb'(?<=[ -~])\x00{1,255}(?=[,;\t|"\r\n])')
_ASCII, _NOT_ASCII = bytes(range(128)), bytes(range(128, 256))
_FIX = "The file may be cut off or binary; if not, name its encoding with --encoding."
_BYTES_PER_CONTROL_CODE = 50  # Text has a stray control code at most; binary data has many.


@dataclass(frozen=True, eq=False)
class FileContent:
    """The bytes of a file, in memory or on disk, which can be read more than once."""

    name: str
    size: int
    # A path, or a buffer of pyarrow's own: its threads must not hold Python objects at exit.
    content: Any
    # The size of the file itself, which limits how far its content may expand.
    stored_size: int

    @classmethod
    def of(
        cls, name: str, chunks: Iterable[bytes], stored_size: int | None = None
    ) -> "FileContent":
        sink = pa.BufferOutputStream()
        for chunk in chunks:
            limits.check_size(name, sink.tell() + len(chunk))
            sink.write(chunk)
        size = sink.tell()
        return cls(name, size, sink.getvalue(), stored_size or size)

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


def open_file(path: str | PathLike[str], name: str | None = None) -> FileContent:
    if not isinstance(path, str | PathLike):
        raise InputError(
            f"a file is named by its path, not by a {type(path).__name__}. "
            "For a table in memory, use Data(X, y)."
        )
    file = _standard_input() if path == "-" else _file(Path(os.path.expanduser(path)), name)
    if file.head(2) == b"\x1f\x8b":
        file = _decompress(file)
    if not file.size:
        raise InputError(f"{file.name} is empty. Save or export the table again.")
    return file


def _chunks(stream: Any) -> Iterator[bytes]:
    return iter(lambda: stream.read(CHUNK_BYTES), b"")


def _standard_input() -> FileContent:
    if not hasattr(sys.stdin, "buffer") or sys.stdin.isatty():
        raise InputError("'-' reads standard input, but nothing is piped in. Name a file.")
    return FileContent.of("standard input", _chunks(sys.stdin.buffer))


def _file(path: Path, name: str | None) -> FileContent:
    name = name or path.name
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        with path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            limits.check_size(name, size)
            if size > _MAX_BYTES_HELD:
                return FileContent(name, size, path, size)
            return FileContent.of(name, _chunks(stream))
    except FileNotFoundError:
        hint = did_you_mean(path.name, (other.name for other in path.parent.glob("*.*")))
        raise InputError(f"there is no file {path}. {hint or 'Check the path.'}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error


def _decompress(file: FileContent) -> FileContent:
    def chunks() -> Iterator[bytes]:
        with file.open() as stream, gzip.open(stream) as decompressed:
            yield from _chunks(decompressed)

    try:
        # The first pass keeps nothing, so a file that is too large takes no memory.
        size = 0
        for chunk in chunks():
            size += len(chunk)
            limits.check_decompressed(file.name, size, file.size)
        return FileContent.of(file.name, chunks(), file.size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{file.name} is a damaged or truncated gzip file ({error}). Copy it again."
        ) from error


def as_utf8(file: FileContent, encoding: str | None, legacy: str) -> tuple[FileContent, str]:
    """The content as valid UTF-8, and its encoding. `legacy` is tried if it is not Unicode."""
    # A large file is not held whole: its first chunks that are not ASCII speak for it.
    accented = dropwhile(bytes.isascii, file.chunks())
    excerpt = b"".join(islice(accented, 2))
    if encoding is None:
        encoding = _detect(_whole_characters(excerpt) or file.head(), legacy)
        if encoding in (legacy, None):
            _refuse_damaged(file, excerpt)
    if encoding is None:
        raise InputError(f"{file.name} is not UTF-8, UTF-16, UTF-32 or {legacy} text. {_FIX}")
    if encoding != "UTF-8":
        file = FileContent.of(
            file.name, map(str.encode, _decoded(file, encoding)), file.stored_size
        )
    _refuse_binary(file)
    if encoding == "UTF-8" and excerpt:
        _check(file, encoding)
    return file, encoding


def _detect(content: bytes, legacy: str) -> str | None:
    from charset_normalizer import from_bytes

    # In the order of preference: most bytes are valid in `legacy`, and few by chance in UTF-8.
    names = ("UTF-32", "UTF-16", "UTF-16-LE", "UTF-16-BE", "UTF-8", legacy)
    codes = [codecs.lookup(name).name for name in names]
    # Tables are not prose, so no encoding is ruled out because its text looks odd.
    matches = from_bytes(
        content,
        cp_isolation=codes,
        threshold=math.inf,
        steps=1,
        preemptive_behaviour=False,
        enable_fallback=False,
    )
    found = {
        codecs.lookup(code).name
        for match in matches
        for code in match.could_be_from_charset
        if not code.startswith("utf_16_") or _is_mostly_latin(str(match))
    }
    return next((name for name, code in zip(names, codes, strict=True) if code in found), None)


def _is_mostly_latin(text: str) -> bool:
    """Nearly any bytes are valid UTF-16, but they come out as Chinese."""
    return 2 * len(text.replace("\0", "").encode("latin-1", "ignore")) > len(text)


def _whole_characters(excerpt: bytes) -> bytes:
    """Cut where no encoding is inside a character: after two aligned ASCII bytes."""
    if len(excerpt) < 2 * CHUNK_BYTES:
        return excerpt
    ends = (
        end for end in range(2 * CHUNK_BYTES, CHUNK_BYTES, -4) if excerpt[end - 2 : end].isascii()
    )
    return excerpt[: next(ends, None) or len(excerpt.rstrip(_NOT_ASCII))]


def _refuse_binary(file: FileContent) -> None:
    head = _PADDING.sub(b"", file.head())
    if len(codes := list(_CONTROL.finditer(head))) > len(head) / _BYTES_PER_CONTROL_CODE:
        line = head.count(b"\n", 0, codes[0].start()) + 1
        raise InputError(
            f"{file.name} is not a table: it holds binary data at line {line}. "
            "Save it as CSV, Excel, Parquet, JSON Lines or ARFF."
        )


def _refuse_damaged(file: FileContent, excerpt: bytes) -> None:
    """Text that starts as Unicode and goes on as something else is right in no encoding."""
    if file.head(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        _check(file, "UTF-16")
    _refuse_binary(file)
    if not excerpt.lstrip(_ASCII)[:4].decode(errors="replace").startswith("\ufffd"):
        _check(file, "UTF-8")


def _check(file: FileContent, encoding: str) -> None:
    for _ in _decoded(file, encoding):
        pass


def _decoded(file: FileContent, encoding: str) -> Iterator[str]:
    decoder, done = codecs.getincrementaldecoder(encoding)(), 0
    try:
        for chunk in file.chunks():
            yield decoder.decode(chunk)
            done += 1
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        line = 1 + sum(chunk.count(b"\n") for chunk in islice(file.chunks(), done))
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise InputError(f"line {line} of {file.name} is not {encoding} text. {_FIX}") from None
