"""A permutation test's text, plot and methods paragraph."""

import math
from dataclasses import dataclass

import numpy as np

from heldout._checks.finding import finding_paragraph
from heldout._render.blocks import Paragraph, TextTable
from heldout._render.description import Description, Plot
from heldout._render.style import (
    GREY,
    Colour,
    chosen_colour,
    chosen_label,
    label_once,
    new_axes,
    plain_label,
)
from heldout._results import setup_text
from heldout._results.metric_words import explained, spoken
from heldout._results.setup_text import data_words, named_models, sentences
from heldout._studies.permutation.result import PermutationResult
from heldout._util.text import count_of, format_level, format_number, join_words
from heldout._util.types import Array, Axes


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest(PermutationResult):
    """The metric on the real labels (`value`) beside its values on `permuted` ones.

    A permutation that has no value is None, counts in `as_good`, and is explained in `findings`.
    """

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """A histogram of the permutations' values, with the real one marked."""
        ax = new_axes(ax)
        # Values that differ only by rounding cannot be cut into bins.
        values = np.array([float(f"{value:.10g}") for value in self._defined])
        span = np.ptp([*values, self.value]) or 1.0
        ends = None
        if len(values) and not np.ptp(values):
            ends = (values[0] - span / 50, values[0] + span / 50)
        ax.hist(
            values,
            "sturges",
            range=ends,
            color=GREY,
            edgecolor="white",
            label=label_once(ax, "permuted labels"),
        )
        text = f"real labels ({self._p_text})" if label is None else chosen_label(label)
        ax.axvline(self.value, color=chosen_colour(color), linewidth=2, label=text)
        ax.set(xlabel=plain_label(self.metric), ylabel="permutations")
        ax.locator_params(axis="y", integer=True)
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
        return ax

    @property
    def _defined(self) -> Array:
        return np.array([value for value in self.permuted if value is not None])

    @property
    def _p_text(self) -> str:
        return f"p = {self.p_value:.3g}"

    def _describe(self) -> Description:
        chosen = ", and so was the choice of a model" if len(self.models) > 1 else ""
        method = (
            f"{join_words(self.models)} on {count_of(self.rows, 'row')}, by {self.plan}. Labels "
            f"were {self.shuffling}. All fitting and tuning was done again each time{chosen}."
        )
        caption = (
            "The grey bars are what the procedure scores when the labels mean nothing. The further "
            "the line stands from them on the better side, the less chance can explain it."
        )
        return Description(
            title="Permutation test",
            verdict=self._verdict(),
            findings=[finding_paragraph(finding) for finding in self.findings],
            tables=[self._table(), Paragraph(f"Tested: {method}")],
            findings_after=2,
            notes=[Paragraph(note) for note in self.notes],
            explanation=explained(self.metric, self.task),
            plots=[Plot("Real against permuted labels", caption, self.plot)],
        )

    def _methods(self) -> str:
        lost, setup = self.permuted.count(None), self._setup
        if setup is None:
            setting = sentences(
                f"We measured the {spoken(self.metric)} of {named_models(self.models)} on "
                f"{data_words(self.rows, self.task)}, using {self.plan}.",
                *self.notes,
            )
        else:
            setting = setup_text.procedure(setup, selecting=len(self.models) > 1)
        apart = " within the training and the test set apart" * bool(setup and setup.test)
        failed = [str(f.evidence["model"]) for f in self.findings if f.code == "model-failed"]
        dropped = f"On the real labels, {join_words(failed)} failed and could not be chosen."
        return sentences(
            setting,
            dropped if failed else None,
            f"The labels were then {self.shuffling}{apart}, {count_of(self.permutations, 'time')}, "
            "and the whole procedure was repeated each time. The p-value is (1 + b) / (1 + m), "
            "where b of the m permutations did at least as well as the real labels.",
            f"Permutations without a value ({lost:,}) counted as doing as well." if lost else None,
        )

    def _verdict(self) -> str:
        alpha = round(1 - self.level, 12)
        evidence = (
            f"{self.as_good or 'none'} of {count_of(self.permutations, 'permutation')} of the "
            f"labels did as well as the real ones ({self._p_text})"
        )
        if self.p_value <= alpha:
            if any(finding.severity == "error" for finding in self.findings):
                return f"Better than chance, but the error below may be the cause: {evidence}."
            return f"This procedure has skill: {evidence}."
        if 1 / (1 + self.permutations) > alpha:
            needed = math.ceil(1 / alpha) - 1
            return f"Too few permutations to tell: {evidence}. Use at least {needed}."
        return f"No skill was found: {evidence}. That does not show that there is none."

    def _table(self) -> TextTable:
        header = ("labels", self.metric, f"middle {format_level(self.level)}")
        if not len(values := self._defined):
            return TextTable(header, [("real", format_number(self.value), "")])
        low, high = np.quantile(values, [(1 - self.level) / 2, (1 + self.level) / 2]).tolist()
        width = (high - low) / 5
        real, mean, *ends = (
            format_number(v, width) for v in (self.value, values.mean(), low, high)
        )
        return TextTable(header, [("real", real, ""), ("permuted", mean, " to ".join(ends))])
