"""One column of identifiers from several files, each of which may spell them in its own way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from heldout._data.classes import label_text
from heldout._data.columns import as_column
from heldout._readers.raw_table import TEXT, quoted
from heldout._util.types import Array

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?([eE][-+][0-9]{1,3})?")


@dataclass(frozen=True, eq=False)
class Identifiers:
    """A code for each line of all the files, or -1 for none, and the value of each code."""

    codes: Array
    values: Array
    # Two spellings that were taken for one number, if any were.
    merged: tuple[str, str] | None = None

    def label(self, line: int) -> str:
        return quoted(label_text(self.values[self.codes[line]]))

    def at(self, lines: Array | slice) -> Array:
        codes = self.codes[lines]
        if codes.min() >= 0:
            return np.asarray(self.values[codes])
        if self.values.dtype.kind in "Mm":
            return np.asarray(np.append(self.values, np.array(["NaT"], self.values.dtype))[codes])
        return np.asarray(np.append(self.values.astype(object), [np.nan])[codes])


def unify(columns: Sequence[pd.Series], *, by_number: bool = True) -> Identifiers:
    """Identifiers are compared as text, and never as floats, which would round long ones.

    Where that leaves the files with different ones, 007, 7 and 7.0 are one number, unless some
    file tells two such spellings apart.
    """
    if len({column.dtype for column in columns}) == 1 and columns[0].dtype.kind != "O":
        codes, values = pd.concat(columns, ignore_index=True).factorize()
        return Identifiers(codes, as_column(values, "the IDs"))
    coded = pa.concat_arrays([_as_text(column) for column in columns]).dictionary_encode()
    codes = np.asarray(coded.indices.fill_null(-1), dtype=np.intp)
    texts, merged = coded.dictionary.to_numpy(zero_copy_only=False), None
    parts = np.split(codes, np.cumsum([len(column) for column in columns])[:-1])
    held = [np.flatnonzero(np.bincount(part + 1)[1:]) for part in parts]
    if by_number and any(len(own) < len(texts) for own in held):
        meanings = [Decimal(text) if _NUMBER.fullmatch(text) else text for text in texts]
        number = pd.factorize(np.array(meanings, dtype=object))[0]
        first = np.unique(number, return_index=True)[1]
        if len(first) < len(texts) and all(len(np.unique(number[o])) == len(o) for o in held):
            other = int(np.argmax(first[number] != np.arange(len(texts))))
            merged = texts[other], texts[first[number[other]]]
            codes, texts = np.append(number, -1)[codes], texts[first]
    # Numbers keep their order and their type if the first file has them all.
    if columns[0].dtype.kind != "O" and len(held[0]) == len(texts):
        texts = as_column(columns[0].factorize()[1], "the IDs")
    return Identifiers(codes, texts, merged)


def _as_text(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iu" or pd.api.types.infer_dtype(column) == "string":
        cells = pa.array(column, from_pandas=True).cast(TEXT)
        return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    codes, values = column.factorize()
    texts = pa.array([label_text(value) for value in values], TEXT)
    return texts.take(pa.array(codes, mask=codes < 0))
