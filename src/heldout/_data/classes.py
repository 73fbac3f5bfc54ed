"""Class labels: their order, their text, and which one is positive."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from heldout._util.errors import InputError, listing, suggest
from heldout._util.types import Array

MAX_CLASSES = 1000  # A target with more labels is an identifier or a quantity.
# (negative, positive): pairs whose positive class needs no naming.
CONVENTIONAL_PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"))


def label_text(value: object) -> str:
    """A label as it is shown and stored. Whole numbers have no decimal point."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


@dataclass(frozen=True, eq=False)
class Classes:
    """The classes in sorted order. A row's code is its class's position here."""

    values: Array
    positive: int | None = None
    # The rarer class was taken as positive because nobody named one.
    guessed: bool = False
    # The codes in the order of an ordered categorical, where that is not the sorted one. It is
    # only for showing them: arrays without names stay in sorted order, as in scikit-learn.
    order: tuple[int, ...] | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def shown_codes(self) -> list[int]:
        return list(self.order or range(len(self)))

    @property
    def shown_names(self) -> tuple[str, ...]:
        return tuple(self.names[code] for code in self.shown_codes)

    @property
    def float_type(self) -> str | None:
        """Stored beside the labels: as a wider float, the label 0.1 would be another label."""
        return self.values.dtype.name if self.values.dtype.kind == "f" else None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(label_text(value) for value in self.values)

    @cached_property
    def for_fitting(self) -> Array:
        """The labels that estimators see. They would take fractions for a regression target."""
        fractional = self.values.dtype.kind == "f" and bool(np.any(self.values % 1))
        return np.array(self.names) if fractional else self.values

    @cached_property
    def _code_of(self) -> dict[object, int]:
        by_name: dict[object, int] = {name: code for code, name in enumerate(self.names)}
        return by_name | {value: code for code, value in enumerate(self.values.tolist())}

    def codes(self, labels: Array) -> Array:
        """The code of each label, or -1 where it is none of these classes."""
        distinct, inverse = distinct_labels(labels)
        known = self._code_of
        found = [known.get(v, known.get(label_text(v), -1)) for v in distinct.tolist()]
        return np.array(found, dtype=np.intp)[inverse]

    @cached_property
    def _by_loose_name(self) -> dict[str, list[int]]:
        codes: dict[str, list[int]] = {}
        for code, name in enumerate(self.names):
            codes.setdefault(_loose(name), []).append(code)
        return codes

    def matching(self, label: object) -> list[int]:
        """The codes that a typed label may mean, which may differ from it in case or in type."""
        text = label_text(label)
        alike = self._by_loose_name.get(_loose(text), [])
        return [code for code in alike if self.names[code] == text][:1] or list(alike)

    def find(self, label: object, *, what: str) -> int:
        """The code of the one class that a typed label means."""
        text, alike = label_text(label), self.matching(label)
        if len(alike) > 1:
            matches = listing(self.names[i] for i in alike)
            raise InputError(f"{what} {text!r} could mean {matches}. Spell it exactly.")
        if not alike:
            raise InputError(f"{what} {text!r} is not a class. {suggest(text, self.names)}")
        return alike[0]

    def conventional_positive(self) -> int | None:
        """The second of 0/1, -1/1, false/true or no/yes."""
        names = [name.strip().casefold() for name in self.names]
        for pair in CONVENTIONAL_PAIRS:
            if sorted(names) == sorted(pair):
                return names.index(pair[1])
        return None

    def with_positive(self, label: object, codes: Array) -> "Classes":
        """Choose the positive class: the named one, the conventional one, or the rarer."""
        if len(self) > 2 and label is not None:
            raise InputError(
                f"a positive class needs two classes, but there are {len(self)}: "
                f"{listing(self.names)}. Leave it out."
            )
        if len(self) != 2:
            return self
        if label is not None:
            return replace(self, positive=self.find(label, what="the positive class"))
        if (conventional := self.conventional_positive()) is not None:
            return replace(self, positive=conventional)
        return replace(self, positive=int(2 * np.count_nonzero(codes) <= len(codes)), guessed=True)


def _loose(text: str) -> str:
    text = text.strip().casefold()
    try:
        return label_text(float({"true": "1", "false": "0"}.get(text, text)))
    except ValueError:
        return text


def distinct_labels(labels: Array) -> tuple[Array, Array]:
    """The sorted distinct labels, in a plain NumPy type, and each row's position among them."""
    if labels.dtype.kind != "O":
        distinct = np.unique(labels)
        return distinct, np.searchsorted(distinct, labels)
    seen: dict[object, int] = {}
    first = np.fromiter((seen.setdefault(v, len(seen)) for v in labels), np.intp, len(labels))
    numeric = all(isinstance(value, int | float | np.number | np.bool_) for value in seen)
    plain = np.array(list(seen) if numeric else [label_text(value) for value in seen])
    distinct, inverse = np.unique(plain, return_inverse=True)
    return distinct, inverse[first]
