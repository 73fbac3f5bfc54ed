"""Text in any of the usual encodings, as UTF-8."""

import codecs
import math
import re
from collections.abc import Iterator
from itertools import dropwhile, islice

from heldout._readers.source import CHUNK, Source
from heldout._util.errors import InputError

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_PADDING = re.compile(rb'(?<=[ -~])\x00{1,255}(?=[,;\t|"\r\n])')
_ASCII, _NOT_ASCII = bytes(range(128)), bytes(range(128, 256))
_FIX = "The file may be cut off or binary; if not, name its encoding with --encoding."


def as_utf8(source: Source, encoding: str | None, legacy: str) -> tuple[Source, str]:
    """The source as valid UTF-8, and its encoding. `legacy` is the one that is no Unicode."""
    # A large file is not held whole: its first chunks that are not ASCII speak for it.
    accented = dropwhile(bytes.isascii, source.chunks())
    excerpt = b"".join(islice(accented, 2))
    if encoding is None:
        encoding = _detect(_whole_characters(excerpt) or source.head(), legacy)
        if encoding in (legacy, None):
            _refuse_damaged(source, excerpt)
    if encoding is None:
        raise InputError(f"{source.name} is not UTF-8, UTF-16, UTF-32 or {legacy} text. {_FIX}")
    if encoding != "UTF-8":
        source = Source.of(source.name, map(str.encode, _decoded(source, encoding)), source.packed)
    _refuse_binary(source)
    if encoding == "UTF-8" and excerpt:
        _check(source, encoding)
    return source, encoding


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
    if len(excerpt) < 2 * CHUNK:
        return excerpt
    ends = (end for end in range(2 * CHUNK, CHUNK, -4) if excerpt[end - 2 : end].isascii())
    return excerpt[: next(ends, None) or len(excerpt.rstrip(_NOT_ASCII))]


def _refuse_binary(source: Source) -> None:
    head = _PADDING.sub(b"", source.head())
    if (first := _CONTROL.search(head)) and len(_CONTROL.findall(head)) > len(head) / 50:
        line = head.count(b"\n", 0, first.start()) + 1
        raise InputError(
            f"{source.name} is not a table: it holds binary data at line {line}. "
            "Save it as CSV, Excel, Parquet, JSON Lines or ARFF."
        )


def _refuse_damaged(source: Source, excerpt: bytes) -> None:
    """Text that starts as Unicode and goes on as something else is right in no encoding."""
    if source.head(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        _check(source, "UTF-16")
    _refuse_binary(source)
    if not excerpt.lstrip(_ASCII)[:4].decode(errors="replace").startswith("\ufffd"):
        _check(source, "UTF-8")


def _check(source: Source, encoding: str) -> None:
    for _ in _decoded(source, encoding):
        pass


def _decoded(source: Source, encoding: str) -> Iterator[str]:
    decoder, done = codecs.getincrementaldecoder(encoding)(), 0
    try:
        for chunk in source.chunks():
            yield decoder.decode(chunk)
            done += 1
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        line = 1 + sum(chunk.count(b"\n") for chunk in islice(source.chunks(), done))
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise InputError(f"line {line} of {source.name} is not {encoding} text. {_FIX}") from None
