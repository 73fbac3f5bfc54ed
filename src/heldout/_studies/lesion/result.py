"""The result of `lesion`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from heldout._render.blocks import Block, TextTable
from heldout._store.folder import StoredFolder
from heldout._studies.conditions.result import (
    Line,
    StudyResult,
    frame_of,
    number_within,
    range_text,
    reasons,
    signed_within,
    some_of,
)
from heldout._util.text import format_level, format_number, format_p, shorten
from heldout.stats import Estimate
from heldout.stats._results import format_estimate, format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ROWS_A_MODEL, MAX_ROWS_IN_A_PICTURE = 40, 25


@dataclass(frozen=True)
class Lesion(Line):
    """One model retrained without one part.

    The difference is lesioned minus full, and `low` and `high` are the difference's.
    """

    model: str
    without: str
    # "column", "columns", "step" or "variant".
    kind: str
    value: float | None
    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None
    # After Holm's correction for all the lesions of the study.
    p_adjusted: float | None
    # How the model does without the part: "worse", "better", or "unclear".
    effect: str
    columns: tuple[str, ...] = ()
    # The columns were held constant, and not dropped.
    held_constant: bool = False
    reason: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
        super().__post_init__()


@dataclass(frozen=True, eq=False, repr=False)
class LesionStudy(StudyResult):
    """Each full model beside the same model retrained without each part."""

    full: Mapping[str, Estimate]
    lesions: tuple[Lesion, ...]
    _kind: ClassVar[str] = "lesion"

    def to_frame(self) -> pd.DataFrame:
        """A row for each model without each part."""
        return frame_of(self.lesions, Lesion)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each difference with its interval, the most missed part first."""
        from heldout._studies.lesion.plot import draw_lesions

        parts = list(dict.fromkeys(one.without for one in _most_notable(self.lesions)))
        notable = set(parts[:MAX_ROWS_IN_A_PICTURE])
        ranked = (one.without for one in self._ranked(self.lesions) if one.without in notable)
        shown = {part: i for i, part in enumerate(dict.fromkeys(ranked))}
        by_model = {model: np.full((len(shown), 4), np.nan) for model in self.full}
        for one in self.lesions:
            if one.without in shown:
                line = (one.difference, one.low, one.high, one.effect != "unclear")
                by_model[one.model][shown[one.without]] = np.array(line, dtype=float)
        label = f"change in {self._axis_label}"
        return draw_lesions(ax, list(shown), by_model, label, len(parts) - len(shown))

    def _ranked(self, lesions: Sequence[Lesion]) -> list[Lesion]:
        return sorted(
            lesions, key=lambda one: (one.difference is None, self._sign * (one.difference or 0))
        )

    def _of(self, model: str) -> list[Lesion]:
        return self._ranked([lesion for lesion in self.lesions if lesion.model == model])

    def _blocks(self) -> Sequence[Block]:
        verdict = " ".join(self._verdict(model) for model in self.full)
        return self._screen(verdict, [self._table()], self._details())

    def _verdict(self, model: str) -> str:
        full, own = self.full[model], self._of(model)
        if full.value is None:
            return f"{model} has no value even in full."
        sentences = [f"In full, {model} has {self._spoken} {format_estimate(full)}."]
        for word in ("worse", "better"):
            named = [one for one in own if one.effect == word]
            if parts := [one.without for one in named if one.kind != "variant"]:
                sentences.append(f"It does {word} without {some_of(parts, 'or')}.")
            if variants := [one.without for one in named if one.kind == "variant"]:
                sentences.append(f"It does {word} as the variant {some_of(variants, 'or')}.")
        if unclear := [one for one in own if one.effect == "unclear" and one.low is not None]:
            names = some_of([one.without for one in unclear], "or")
            loss = max(-self._sign * (end or 0) for one in unclear for end in (one.low, one.high))
            limit = f"; the loss could be up to {format_number(loss, loss)}" if loss > 0 else ""
            sentences.append(f"No effect is shown for {names}{limit}.")
        if untested := [one.without for one in own if one.low is None]:
            sentences.append(f"There is no test for {some_of(untested, 'or')}; see below.")
        return " ".join(sentences)

    def _table(self) -> TextTable:
        header = ["model", "without", shorten(self.metric, 18), "difference"]
        header += [f"{format_level(self.level)} interval", "Holm p", ""]
        rows = []
        for model, full in self.full.items():
            own = self._of(model)
            rows.append([model, "(full)", format_value(full), *[""] * 4])
            shown = self._ranked(_most_notable(own)[:MAX_ROWS_A_MODEL])
            rows += [_row(lesion, full) for lesion in shown]
            if (rest := len(own) - MAX_ROWS_A_MODEL) > 0:
                rows.append([model, f"({rest:,} smaller, in the JSON)", *[""] * 5])
        if len(self.full) == 1:
            return TextTable(header[1:], [row[1:] for row in rows])
        return TextTable(header, rows, text_columns=2)

    def _details(self) -> list[str]:
        fitted = [one for one in self.lesions if self.full[one.model].value is not None]
        lines = reasons((o.model, f"without {o.without}", o.reason) for o in fitted if o.reason)
        full = [(model, own.reason) for model, own in self.full.items() if own.low is not None]
        lines += reasons((model, "in full", reason) for model, reason in full if reason)
        sets = {o.without: o.columns for o in self.lesions if o.kind == "columns"}
        lines += [f"{n} is {some_of(c)}." for n, c in sets.items() if n != "+".join(c)]
        if held := list(dict.fromkeys(one.model for one in self.lesions if one.held_constant)):
            lines.append(f"For {some_of(held)}, columns are held constant and not dropped.")
        lines.append(
            "A difference is lesioned minus full, after retraining. Parts that can stand in for "
            "each other each seem needless alone, so remove them as a set too."
        )
        return lines

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        own = cls._fields_from(stored.manifest)
        own["full"] = {model: Estimate(**estimate) for model, estimate in own["full"].items()}
        own["lesions"] = Lesion._all_from(own["lesions"])
        return cls(**own)


def _most_notable(lesions: Sequence[Lesion]) -> list[Lesion]:
    """Significant ones first, and then by the size of the difference in either direction."""
    return sorted(lesions, key=lambda one: (one.effect == "unclear", -abs(one.difference or 0)))


def _row(lesion: Lesion, full: Estimate) -> list[str]:
    names, bounds = [lesion.model, lesion.without], (lesion.low, lesion.high)
    if lesion.value is None:
        return [*names, "n/a", "", "see below", "", ""]
    return [
        *names,
        number_within(lesion.value, full.low, full.high),
        signed_within(lesion.difference, *bounds),
        range_text(*bounds),
        format_p(lesion.p_adjusted),
        "" if lesion.effect == "unclear" else lesion.effect,
    ]
