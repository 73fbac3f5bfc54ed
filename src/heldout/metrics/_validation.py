"""From a truth and outputs made elsewhere to the task, the classes and checked `Outputs`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from heldout._data.classes import (
    CONVENTIONAL_PAIRS,
    MAX_CLASSES,
    Classes,
    distinct_labels,
    label_text,
)
from heldout._data.columns import encode_target, is_missing, refuse_first
from heldout._data.origin import Origin
from heldout._data.outputs import Outputs
from heldout._util.errors import InputError, listing, warn
from heldout._util.types import Array
from heldout.metrics._raw_outputs import RawOutputs

# How heldout, common habit, mlr3 and tidymodels head the column of a class's probability.
_PREFIXES = ("p_", "prob_", "proba_", "prob.", ".pred_")


@dataclass(frozen=True, eq=False)
class OutputValidator:
    """Checks a truth and its outputs together, and names the user's row and option in errors."""

    origin: Origin
    # Where each row stands in the user's data.
    position: Array
    # The caller is a single metric, which has none of `score`'s options to offer as a fix.
    single_metric: bool = False

    def truth(
        self,
        labels: Array,
        raws: Sequence[RawOutputs],
        task: str | None,
        positive: object,
        positions: Sequence[Array] = (),
    ) -> tuple[Array, Classes | None]:
        """Class codes or numbers. A positive class that nobody named is marked as guessed.

        `positions` has one for each of `raws`, if those stand elsewhere than the truth.
        """
        encode = partial(encode_target, labels, origin=self.origin, position=self.position)
        if task is None and any(len(raw.columns) > 1 for raw in raws):
            # A column per class decides it, however many whole numbers the truth has.
            task = "classification"
        truth, classes = encode(task=task, positive=None)
        if task is None and classes and any(_is_regression(classes, raw) for raw in raws):
            task, classes = "regression", None
        if classes is None:
            return encode(task=task, positive=positive)
        own = Classes(classes.values)
        for raw in raws:
            self._refuse_third_class(raw, own, truth)
        others: list[object] = []
        for raw, position in zip(raws, positions or [self.position] * len(raws), strict=True):
            others += replace(self, position=position)._labels(raw, own, truth, task)
        every = _with_opposite_class(_with_labels(own, dict.fromkeys(others)), positive)
        truth = every.codes(own.values)[truth]
        try:
            return truth, every.with_positive(positive, truth)
        except InputError as error:
            raise InputError(f"in {self.origin.column('y')}, {error}") from None

    def require_positive(self, classes: Classes | None) -> None:
        if classes is not None and classes.guessed:
            raise InputError(
                f"{self.origin.column('y')} does not say which class is positive, and a wrong "
                f"guess would reverse the result. Set {self._option('positive')} to one of "
                f"{listing(classes.names)}."
            )

    def outputs(self, raw: RawOutputs, classes: Classes | None) -> Outputs:
        if classes is None:
            return Outputs(self._predicted_numbers(raw))
        if raw.kind == "predictions":
            return Outputs(codes_of(classes, raw.columns[0]))
        order = self._column_order(raw, classes)
        score = raw.numbers(self.origin, self.position)
        probabilistic = raw.are_probabilities(score, self.origin, self.position)
        if order is None:
            return Outputs(None, score, probabilistic)
        if classes.positive is None:
            return Outputs(None, score[:, order], probabilistic)
        own, other = score[:, order[classes.positive]], score[:, order[1 - classes.positive]]
        return Outputs(
            None, own.copy() if probabilistic else _logit_difference(own, other), probabilistic
        )

    def _option(self, name: str, value: str = "") -> str:
        python = f"{name}={value!r}" if value else f"{name}="
        return self.origin.option(f"--{name} {value}".strip(), python)

    def _refuse(self, bad: Array, what: str, fix: str) -> None:
        refuse_first(bad, what, fix, self.origin, self.position)

    def _refuse_third_class(self, raw: RawOutputs, own: Classes, truth: Array) -> None:
        """The rarest of the labels is the likeliest to be a typing error."""
        if raw.kind == "predictions" or len(raw.columns) > 1 or len(own) <= 2:
            return
        rarest = int(np.bincount(truth).argmin())
        what = (
            f"{raw.name} can score two classes, but {self.origin.column('y')} has {len(own)} "
            f"classes ({listing(own.names)}); the rarest, {own.names[rarest]!r}, is first"
        )
        self._refuse(truth == rarest, what, f"Correct it, or give {self._several_columns()}.")

    def _several_columns(self) -> str:
        options = f" as {self._option('probabilities')}, or labels as {self._option('predictions')}"
        return "one column per class" + ("" if self.single_metric else options)

    def _labels(
        self, raw: RawOutputs, own: Classes, truth: Array, task: str | None
    ) -> Iterator[object]:
        """The classes that these outputs know of."""
        if raw.kind == "predictions":
            yield from self._predicted_labels(raw, own, task)
        elif raw.labels is not None:
            labels = column_labels(own, raw.labels)
            lacking = ~np.isin(truth, [code_of(own, label) for label in labels])
            what = f"{self.origin.column('y')} has {own.names[truth[lacking.argmax()]]!r}"
            fix = f"No column is named after that class: there are {listing(raw.labels)}. "
            fix += "Name each after its class"
            if lacking.all() and not self.single_metric:
                fix += f", or give the columns of several models as {self._option('scores')}"
            self._refuse(lacking, what, f"{fix}.")
            yield from labels
        elif (count := len(raw.columns)) > len(own) and np.isin(own.values, range(count)).all():
            yield from range(count)

    def _predicted_labels(self, raw: RawOutputs, own: Classes, task: str | None) -> list[object]:
        labels = raw.columns[0]
        self._refuse(is_missing(labels), f"{raw.name} is missing", "Give every row a prediction.")
        if _is_continuous(raw) and own.for_fitting is own.values:
            fix = "Turn scores into labels first, as with scores >= 0.5."
            if not self.single_metric:
                regression = self._option("task", "regression")
                fix = f"Pass scores as {self._option('scores')}, or set {regression}."
            self._refuse(
                labels % 1 != 0, f"{raw.name} has a fraction, which is not a class label,", fix
            )
        distinct, inverse = distinct_labels(labels)
        too_many = len(distinct) > MAX_CLASSES
        new = (own.codes(distinct) if too_many else codes_of(own, distinct)) < 0
        # A class may be absent from the truth, but a third among two is more likely a typo.
        third = len(own) == 2 and task in (None, "binary")
        if new.any() and (too_many or third or (new.all() and len(own) > 1)):
            first = label_text(labels[new[inverse].argmax()])
            fix = f"The classes of {self.origin.column('y')} are {listing(own.names)}. Correct it"
            if not too_many and not new.all():
                fix += f", or set {self._option('task', 'multiclass')} if it is a class too"
            self._refuse(new[inverse], f"{raw.name} has the label {first!r}", f"{fix}.")
        return list(distinct[new].tolist())

    def _column_order(self, raw: RawOutputs, classes: Classes) -> list[int] | None:
        """Each class's column. None for the single column of a positive class."""
        count = len(raw.columns)
        if count == 1 and len(classes) == 2:
            return None
        codes = list(range(count))
        if raw.labels is not None:
            codes = [code_of(classes, label) for label in column_labels(classes, raw.labels)]
        if sorted(codes) != list(range(len(classes))):
            raise InputError(
                f"{self.origin.column('y')} has {len(classes)} classes ({listing(classes.names)}),"
                f" but {raw.name} has {count} columns. Give {self._several_columns()}."
            )
        if raw.labels is None and classes.order is not None:
            warn(
                f"The columns of {raw.name} have no names, so they are taken in sorted order "
                f"({listing(classes.names)}), as scikit-learn gives them, and not in the order of "
                "the categories. Pass a data frame with a column named after each class."
            )
        return [codes.index(code) for code in range(count)]

    def _predicted_numbers(self, raw: RawOutputs) -> Array:
        if raw.kind != "predictions":
            raise InputError(
                f"{raw.kind} are for classes, but {self.origin.column('y')} is taken as a "
                f"regression target. Pass the numbers as {self._option('predictions')}, or set "
                f"{self._option('task', 'classification')}."
            )
        numbers = raw.numbers(self.origin, self.position).astype(np.float64, copy=False)
        self._refuse(np.isinf(numbers), f"{raw.name} is infinite", "Correct it.")
        return numbers


def _logit_difference(own: Array, other: Array) -> Array:
    """Of two logits, only the difference orders the rows. Equal infinities have none."""
    return np.asarray(np.subtract(own, other, out=np.zeros_like(own), where=own != other))


def _is_regression(classes: Classes, raw: RawOutputs) -> bool:
    """Whether a truth of few values is continuous all the same, to judge by its predictions."""
    if not _is_continuous(raw):
        return False
    fractional = classes.for_fitting is not classes.values
    return len(classes) > 2 or (fractional and not np.isin(raw.columns[0], classes.values).all())


def _is_continuous(raw: RawOutputs) -> bool:
    column = raw.columns[0]
    if raw.kind != "predictions" or column.dtype.kind != "f":
        return False
    return bool(np.any(column[np.isfinite(column)] % 1))


def code_of(classes: Classes, label: object) -> int:
    """The class that a label means, in any spelling, or -1."""
    codes = classes.matching(label)
    return codes[0] if len(codes) == 1 else -1


def codes_of(classes: Classes, labels: Array) -> Array:
    distinct, inverse = distinct_labels(labels)
    codes = classes.codes(distinct)
    for i in np.flatnonzero(codes < 0):
        codes[i] = code_of(classes, distinct[i])
    return np.asarray(codes[inverse])


def column_labels(classes: Classes, names: Sequence[str]) -> Sequence[str]:
    """The labels that columns are named after: `cat`, or with a prefix, as in `p_cat`."""
    for prefix in _PREFIXES:
        if all(name.startswith(prefix) and code_of(classes, name) < 0 for name in names):
            return [name.removeprefix(prefix) for name in names]
    return names


def _with_labels(classes: Classes, labels: Iterable[object]) -> Classes:
    new = [_in_type_of(classes, label) for label in labels if code_of(classes, label) < 0]
    if not new:
        return classes
    return Classes(distinct_labels(np.array([*classes.values.tolist(), *new], dtype=object))[0])


def _in_type_of(classes: Classes, label: object) -> object:
    """A typed label in the type of the others, so that the classes keep their order."""
    if not isinstance(label, str):
        return label
    kind = classes.values.dtype.kind
    if kind == "b" and label.casefold() in ("true", "false", "1", "0"):
        return label.casefold() in ("true", "1")
    return int(label) if kind in "iuf" and label.removeprefix("-").isdecimal() else label


def _with_opposite_class(classes: Classes, positive: object) -> Classes:
    """A lone class with its opposite, so that a confusion matrix never shrinks to one cell."""
    if len(classes) > 1:
        return classes
    if positive is not None and code_of(classes, positive) < 0:
        return _with_labels(classes, [positive])
    name = classes.names[0]
    for pair in CONVENTIONAL_PAIRS:
        if name.casefold() in pair:
            return _with_labels(classes, [pair[1 - pair.index(name.casefold())]])
    return _with_labels(classes, [f"not {name}"])
