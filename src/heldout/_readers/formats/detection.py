"""Tells a file's format from its content, so that a wrong or absent suffix does no harm."""

import codecs
import re

from heldout._data.origin import ReadSettings
from heldout._readers.formats.arff import read_arff
from heldout._readers.formats.content import FileContent, as_utf8
from heldout._readers.formats.delimited import TextColumns, read_delimited
from heldout._readers.formats.excel import read_workbook
from heldout._readers.formats.json_lines import read_json_lines
from heldout._readers.formats.parquet import read_parquet
from heldout._readers.options import ReadOptions
from heldout._readers.raw_table import RawTable
from heldout._util.errors import InputError

# The last byte opens the first Thrift record, and tells the file from a column named PAR1.
_PARQUET = b"PAR1\x15"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_COMPRESSIONS = re.compile(rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf")
_ARFF = re.compile(r"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*(?:"[^"]*"\s*:|\})')
_MARKUP = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)


def read_raw_table(
    file: FileContent, options: ReadOptions, training: ReadSettings, as_text: TextColumns
) -> RawTable:
    head = file.head(8)
    if head.startswith(_PARQUET):
        return read_parquet(file)
    if head.startswith(_WORKBOOKS):
        return read_workbook(file, options)
    if _OTHER_COMPRESSIONS.match(head):
        raise InputError(f"{file.name} is compressed, but not with gzip. Decompress it first.")
    file, encoding = as_utf8(file, options.encoding, training.encoding or "Windows-1252")
    text = file.head().decode("utf-8-sig", "ignore")
    if _MARKUP.match(text):
        raise InputError(f"{file.name} is a web page or XML, not a table. Export it as CSV.")
    if _ARFF.match(text):
        raw = read_arff(file)
    elif _JSON.match(text) or file.name.lower().endswith((".jsonl", ".ndjson")):
        raw = read_json_lines(file)
    else:
        raw = read_delimited(file, options, training, as_text)
    if not options.encoding and encoding != "UTF-8":
        raw.guesses.insert(0, f"{encoding} text (--encoding)")
    raw.encoding = None if codecs.lookup(encoding).name.startswith("utf") else encoding
    return raw
