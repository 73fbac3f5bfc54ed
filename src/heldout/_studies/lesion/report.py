"""A lesion study's text, plot and methods paragraph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._render.blocks import TextTable
from heldout._render.description import Description, Plot
from heldout._render.style import (
    GREY,
    INK,
    Colour,
    distinct_labels,
    legend_below,
    new_axes,
    plain_label,
    series_styles,
)
from heldout._results import setup_text
from heldout._results.metric_words import spoken
from heldout._results.setup_text import sentences
from heldout._studies.conditions.report import (
    axis_label,
    count_undefined,
    describe_study,
    interval_text,
    listed_names,
    number_within,
    range_text,
    reason_notes,
    setting_text,
    sign_of,
    signed_within,
    tested_by,
    trained_models,
)
from heldout._studies.lesion.result import Lesion, LesionResult
from heldout._util.text import count_of, format_level, format_number, format_p, shorten
from heldout._util.types import Array, Axes
from heldout.stats import Estimate
from heldout.stats._results import format_estimate, format_value

# More than these would not be read. The JSON has them all.
_MAX_ROWS_PER_MODEL, _MAX_PARTS_PLOTTED = 40, 25


@dataclass(frozen=True, eq=False, repr=False)
class LesionStudy(LesionResult):
    """Each full model beside the same model retrained without each part."""

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """Each difference with its confidence interval, the most useful part first."""
        parts = list(dict.fromkeys(one.without for one in _most_notable(self.lesions)))
        notable = set(parts[:_MAX_PARTS_PLOTTED])
        ranked = (one.without for one in self._ranked(self.lesions) if one.without in notable)
        shown = {part: i for i, part in enumerate(dict.fromkeys(ranked))}
        by_model = {model: np.full((len(shown), 4), np.nan) for model in self.full}
        for one in self.lesions:
            if one.without in shown:
                numbers = (one.difference, one.low, one.high, one.effect != "unclear")
                by_model[one.model][shown[one.without]] = np.array(numbers, dtype=float)
        change, styles = f"change in {axis_label(self)}", series_styles([*by_model], color, label)
        return _draw(ax, list(shown), by_model, styles, change, len(parts) - len(shown))

    def _describe(self) -> Description:
        how = "goes" if trained_models(self) else "is retrained"
        caption = (
            f"The change when a model {how} without a part, with its "
            f"{format_level(self.level)} confidence interval. "
            f"{'Left' if self.higher_is_better else 'Right'} of zero, the model is worse "
            "without the part. A hollow dot could be chance."
        )
        verdict = " ".join(map(self._verdict, self.full))
        plot = Plot("What each part is worth", caption, self.plot)
        return describe_study(
            self, "Lesion study", verdict, [self._table()], self._notes(), [plot], self.full
        )

    def _methods(self) -> str:
        parts = len({lesion.without for lesion in self.lesions})
        tests = sum(lesion.p_value is not None for lesion in self.lesions)
        held = [*dict.fromkeys(lesion.model for lesion in self.lesions if lesion.held_constant)]
        dropped = any(o.columns and o.model in held and not o.held_constant for o in self.lesions)
        holm = f" The p-values were adjusted by Holm's method for {tests:,} tests." * (tests > 1)
        trained = trained_models(self)
        return sentences(
            setting_text(self, self._setup, self.full),
            f"Each model was then {'tested again' if trained else 'retrained'} on the same splits "
            f"with one part removed or replaced at a time ({count_of(parts, 'part')} in all).",
            f"All but {setup_text.some_of(trained)} were retrained for that."
            if 0 < len(trained) < len(self.full)
            else None,
            f"For {setup_text.some_of(held)}, {'some ' * dropped}columns were held constant "
            "rather than dropped."
            if held
            else None,
            count_undefined((lesion.value for lesion in self.lesions), "lesion"),
            interval_text(self, self._setup),
            f"Differences from the full model were {tested_by(self._setup)}.{holm}"
            if tests
            else None,
        )

    def _ranked(self, lesions: Sequence[Lesion]) -> list[Lesion]:
        return sorted(
            lesions, key=lambda one: (one.difference is None, sign_of(self) * (one.difference or 0))
        )

    def _of(self, model: str) -> list[Lesion]:
        return self._ranked([lesion for lesion in self.lesions if lesion.model == model])

    def _verdict(self, model: str) -> str:
        full, own = self.full[model], self._of(model)
        if full.value is None:
            return f"{model} has no value even in full."
        texts = [f"In full, {model} has {spoken(self.metric)} {format_estimate(full)}."]
        for word in ("worse", "better"):
            named = [one for one in own if one.effect == word]
            if parts := [one.without for one in named if one.kind != "variant"]:
                texts.append(f"It does {word} without {listed_names(parts, 'or')}.")
            if variants := [one.without for one in named if one.kind == "variant"]:
                texts.append(f"It does {word} as the variant {listed_names(variants, 'or')}.")
        if unclear := [one for one in own if one.effect == "unclear" and one.low is not None]:
            names = listed_names([one.without for one in unclear], "or")
            loss = max(
                -sign_of(self) * (end or 0) for one in unclear for end in (one.low, one.high)
            )
            limit = f"; the loss could be up to {format_number(loss, loss)}" if loss > 0 else ""
            texts.append(f"No effect is shown for {names}{limit}.")
        if untested := [one.without for one in own if one.low is None]:
            texts.append(f"There is no test for {listed_names(untested, 'or')}; see below.")
        return " ".join(texts)

    def _table(self) -> TextTable:
        header = ["model", "without", shorten(self.metric, 18), "difference"]
        header += [f"{format_level(self.level)} interval", "Holm p", ""]
        rows = []
        for model, full in self.full.items():
            own = self._of(model)
            rows.append([model, "(full)", format_value(full), *[""] * 4])
            shown = self._ranked(_most_notable(own)[:_MAX_ROWS_PER_MODEL])
            rows += [_row(lesion, full) for lesion in shown]
            if (rest := len(own) - _MAX_ROWS_PER_MODEL) > 0:
                rows.append([model, f"({rest:,} smaller, in the JSON)", *[""] * 5])
        if len(self.full) == 1:
            return TextTable(header[1:], [row[1:] for row in rows])
        return TextTable(header, rows, text_columns=2)

    def _notes(self) -> list[str]:
        fitted = [one for one in self.lesions if self.full[one.model].value is not None]
        lines = reason_notes(
            (o.model, f"without {o.without}", o.reason) for o in fitted if o.reason
        )
        full = [(model, own.reason) for model, own in self.full.items() if own.low is not None]
        lines += reason_notes((model, "in full", reason) for model, reason in full if reason)
        sets = {o.without: o.columns for o in self.lesions if o.kind == "columns"}
        lines += [f"{n} is {listed_names(c)}." for n, c in sets.items() if n != "+".join(c)]
        if held := list(dict.fromkeys(one.model for one in self.lesions if one.held_constant)):
            lines.append(f"For {listed_names(held)}, columns are held constant and not dropped.")
        if trained := trained_models(self):
            lines.append(
                f"For {listed_names(trained)}, nothing is retrained. A difference shows how much "
                "the model relies on a column, and not how a model trained without it would do."
            )
        if len(trained) < len(self.full):
            lines.append(
                "A difference is the retrained model minus the full one. Parts that can stand in "
                "for each other each seem needless alone, so remove them as a set too."
            )
        return lines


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


def _draw(
    ax: Axes | None,
    parts: Sequence[str],
    by_model: Mapping[str, Array],
    styles: Mapping[str, Mapping[str, Any]],
    label: str,
    hidden: int,
) -> Axes:
    """Each model has a row for each part: difference, low, high, and whether it is significant."""
    ax = new_axes(ax, (6.0, max(2.4, 1.3 + len(parts) * (0.16 + 0.09 * len(by_model)))))
    ax.axvline(0, color=INK, linewidth=0.8)
    for i, (model, table) in enumerate(by_model.items()):
        difference, low, high, significant = table.T
        y = np.arange(len(parts)) + 0.7 * ((i + 0.5) / len(by_model) - 0.5)
        colour, marker = styles[model]["color"], styles[model]["marker"]
        ax.hlines(y, low, high, color=colour, linewidth=1.4)
        faces = [colour if filled == 1 else "white" for filled in significant]
        ax.scatter(difference, y, 26, facecolors=faces, marker=marker, edgecolors=colour, zorder=3)
        ax.plot([], [], color=colour, marker=marker, markersize=5, label=styles[model]["label"])
    ax.scatter([], [], 26, "white", edgecolors=GREY, label="not significant (Holm)")
    ax.set_yticks(range(len(parts)), distinct_labels(parts))
    ax.set_ylim(max(len(parts), 1) - 0.5, -0.5)
    ax.set_xlabel(plain_label(label, 70))
    ax.set_ylabel(f"without ({hidden:,} more not shown)" if hidden else "without")
    return legend_below(ax)
