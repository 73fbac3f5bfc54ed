"""Text in any of the usual encodings, as UTF-8."""

import codecs
import re
from collections.abc import Iterator

from heldout._core.errors import InputError
from heldout._readers.source import Source

# UTF-32 comes first: its mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
    (codecs.BOM_UTF8, "UTF-8"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")
_PADDING = re.compile(rb'(?<=[ -~])\x00{1,255}(?=[,;\t|"\r\n])')


def as_utf8(source: Source, encoding: str | None, fallback: str) -> tuple[Source, str]:
    """The source as valid UTF-8, and its encoding. Text that is no Unicode has the fallback."""
    head = source.head()
    chosen = encoding or _evident_encoding(head)
    if chosen is None:
        _refuse_binary(source)
        chosen = _utf8_or(fallback, source)
    elif chosen == "UTF-8":
        _check_utf8(source)
    if chosen == "UTF-8":
        return source, chosen
    source = Source.of(source.name, _recoded(source, chosen))
    _refuse_binary(source)
    return source, chosen


def _evident_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) <= len(head) / 50:
        return "UTF-16-LE" if odd > even else "UTF-16-BE"
    return None


def _refuse_binary(source: Source) -> None:
    head = _PADDING.sub(b"", source.head())
    if (first := _CONTROL.search(head)) and len(_CONTROL.findall(head)) > len(head) / 50:
        line = head.count(b"\n", 0, first.start()) + 1
        raise InputError(
            f"{source.name} is not a table: it holds binary data at line {line}. "
            "Save it as CSV, Excel, Parquet, JSON Lines or ARFF."
        )


def _utf8_or(fallback: str, source: Source) -> str:
    decoder, accents = codecs.getincrementaldecoder("utf-8")(), False
    try:
        for chunk in source.chunks():
            if not chunk.isascii() or decoder.getstate()[0]:
                accents |= not decoder.decode(chunk).isascii()
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        if not accents and error.object[: error.start].isascii():
            return fallback
        # Text that starts as UTF-8 and goes on as something else is damaged.
        _check_utf8(source)
    return "UTF-8"


def _check_utf8(source: Source) -> None:
    for _ in _recoded(source, "UTF-8"):
        pass


def _recoded(source: Source, encoding: str) -> Iterator[bytes]:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in source.chunks():
            text = decoder.decode(chunk).encode()
            line += text.count(b"\n")
            yield text
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise InputError(
            f"line {line} of {source.name} is not {encoding} text. The file may be cut off or "
            "binary; if not, name its encoding with --encoding."
        ) from None
