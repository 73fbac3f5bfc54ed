"""A simulation's text, plot and methods paragraph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._checks.finding import finding_paragraph
from heldout._render.blocks import Block, Paragraph
from heldout._render.description import Description, Plot
from heldout._render.style import (
    INK,
    Colour,
    chosen_colour,
    chosen_label,
    new_axes,
    plain_label,
    series_styles,
)
from heldout._results import setup_text
from heldout._results.metric_words import explained
from heldout._results.setup_text import sentences
from heldout._studies.simulation.result import (
    GENERATOR_DRIFTS,
    EstimatorErrors,
    ReplicateEstimate,
    SimulationResult,
    against_tuning_fits,
    errors_table,
    estimates_of,
    label_of,
)
from heldout._util.text import count_of, format_level, format_number, join_words
from heldout._util.types import Array, Axes
from heldout.stats._proportions import critical_value

_BEST_SCORE = "best_tuning_score"
_AGAINST_OWN_FITS = "best_tuning_score, against\nthe tuning folds' models"
_SWEPT = {"test_size": "test fraction", "folds": "number of folds"}
# The standard deviation of normal errors is 0.74 interquartile ranges. This is twice that.
_HEAVY_TAILS = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(SimulationResult):
    """How far each way of estimating a loss falls from the delivered model's true loss.

    `true_loss` is the mean over the data sets, and `bayes_loss` the least that any model can
    have, where that is known. `sweep` holds a row for each estimator and point of `over`.
    `tuning_optimism` sets the best tuning score against the true loss of the tuning folds' own
    models. It is None where nothing is tuned.
    """

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """The spread of each estimator's errors; with a sweep, how that changes along it."""
        axis = f"estimated minus true {self.loss}"
        if self.over is None:
            errors = {}
            for name, row in self.estimators.items():
                errors[label_of(row)] = self._errors(row)
                if name == _BEST_SCORE and self.tuning_optimism is not None:
                    errors[_AGAINST_OWN_FITS] = _finite_errors(against_tuning_fits(self._estimates))
            return draw_errors(errors, axis, ax, chosen_colour(color), label)
        series: dict[str, dict[float, Array]] = {}
        for row in self.sweep:
            series.setdefault(row.estimator, {})[row.x or 0] = self._errors(row)
        styles = series_styles([*series], color, label)
        return draw_sweep(series, styles, _SWEPT[self.over], axis, ax, log=self.over == "folds")

    def _errors(self, row: EstimatorErrors) -> Array:
        return _finite_errors(estimates_of(self._estimates, row.estimator, row.x))

    def _describe(self) -> Description:
        lesson = [Paragraph(text) for text in self._tuning_lesson()]
        tables: list[Block] = [Paragraph(self._setting()), errors_table(self.estimators.values())]
        if self.over is not None:
            tables += [Paragraph(f"Along the {_SWEPT[self.over]}:"), errors_table(self.sweep)]
        caption = (
            "How far the estimates fall from the true loss, over all the simulated data sets. A "
            "good estimator is narrow and centred on zero; below zero it is optimistic."
        )
        return Description(
            title="Simulation",
            verdict=self._verdict(),
            findings=[finding_paragraph(finding) for finding in self.findings],
            tables=[*lesson, *tables],
            findings_after=len(lesson),
            notes=[Paragraph(note) for note in self._notes()],
            explanation=explained(self.metric, self.task),
            plots=[Plot("The errors of each estimator", caption, self.plot)],
        )

    def _methods(self) -> str:
        setup, failures = self._setup, (f for f in self.findings if f.code == "model-failed")
        lost = sum(failure.evidence.get("replicates", 0) for failure in failures)
        estimators = [_estimator(row) for row in self.estimators.values() if row.replicates]
        points = [f"{x:g}" for x in dict.fromkeys(row.x for row in self.sweep)]
        swept = "holdout's test fraction" if self.over == "test_size" else "number of folds"
        return sentences(
            f"We drew {count_of(self.replicates, 'data set')} of {count_of(self.rows, 'row')} "
            f"from the problem {self.problem!r}, and fitted {join_words(self.models, 'or')} to "
            "each.",
            *(() if setup is None else (setup_text.models(setup), setup_text.tuning(setup))),
            setup_text.selection(setup) if setup and len(self.models) > 1 else None,
            f"We left out {count_of(lost, 'data set')} that gave no model." if lost else None,
            f"The true {self.loss} of each fitted model was measured on {self.test_rows:,} new "
            f"rows, and estimated from the data set alone by {join_words(estimators)}.",
            f"The {swept} was also set to {join_words(points)}." if points else None,
            "We report the bias and variance of the estimate minus the truth, and the coverage of "
            f"{format_level(self.level)} confidence intervals.",
        )

    @property
    def _drifts(self) -> bool:
        return any(finding.code == GENERATOR_DRIFTS for finding in self.findings)

    def _is_biased(self, row: EstimatorErrors) -> bool:
        if row.bias is None or row.bias_se is None:
            return False
        return abs(row.bias) > critical_value(self.level, row.replicates - 1) * row.bias_se

    def _tuning_lesson(self) -> list[str]:
        """Two errors pull the best tuning score opposite ways, and their sum can hide both."""
        own, overall = self.tuning_optimism, self.estimators[_BEST_SCORE]
        if self._drifts or own is None or own.bias is None or overall.bias is None:
            return []
        gap = (
            f"{format_number(abs(own.bias), own.bias_se)} "
            f"{'below' if own.bias < 0 else 'above'} the true {self.loss} of the tuning folds' own "
            f"models (s.e. {format_number(own.bias_se, own.bias_se)})"
        )
        texts = [
            "The best tuning score is the best of several noisy scores, so expect it to be "
            "optimistic.",
            self._against_nested(),
        ]
        shown = own.bias < 0 and self._is_biased(own)
        texts.append(f"It is {gap}.")
        if (handicap := overall.bias - own.bias) > 0:
            texts.append(
                "Those models train on fewer rows than the delivered one and are worse by "
                f"{format_number(handicap, own.bias_se)}, which hides optimism in the table below."
            )
        if not shown:
            texts.append(
                f"So these {own.replicates:,} data sets do not prove it against the truth. That "
                "takes more replicates, or more optimism: from more candidates or fewer rows."
            )
        return [sentences(*texts)]

    def _against_nested(self) -> str:
        """The two share each data set's luck, which cancels in their difference."""
        best, nested = (
            np.array([one.estimate for one in estimates_of(self._estimates, row.estimator, row.x)])
            for row in (self.estimators[_BEST_SCORE], self.estimators["nested"])
        )
        gaps = np.extract(np.isfinite(nested - best), nested - best)
        if len(gaps) < 2:
            return ""
        error = float(gaps.std(ddof=1)) / len(gaps) ** 0.5
        return (
            f"It looks better than nested on {np.count_nonzero(gaps > 0)} of {len(gaps)} data "
            f"sets, and on average {'better' if gaps.mean() > 0 else 'worse'} by "
            f"{format_number(abs(gaps.mean()), error)} (s.e. {format_number(error, error)})."
        )

    def _verdict(self) -> str:
        if self._drifts:
            return "These results cannot be trusted until the generator is fixed; see below."
        sides: dict[str, list[str]] = {}
        misses = {}
        for name, row in self.estimators.items():
            if row.bias is None or row.bias_se is None:
                continue
            side = "Optimistic on average" if row.bias < 0 else "Pessimistic on average"
            sides.setdefault(side if self._is_biased(row) else "No clear bias", []).append(name)
            misses[name] = float(np.median(np.abs(self._errors(row))))
        if not misses:
            return "Too few data sets gave an estimate to say anything."
        least = min(misses.values())
        closest = join_words([name for name, miss in misses.items() if miss == least])
        said = [f"{side}: {join_words(names)}." for side, names in sides.items()]
        return (
            f"{' '.join(said)} Typically closest to the truth: {closest}, within "
            f"{format_number(least)} of it on half of the data sets."
        )

    def _setting(self) -> str:
        floor = ""
        if self.bayes_loss is not None:
            floor = f", and no model can do better than {format_number(self.bayes_loss)}"
        return (
            f"{count_of(self.replicates, 'data set')} of {count_of(self.rows, 'row')} from "
            f"{self.problem}, fitted by {join_words(self.models, 'or')}. The delivered model's "
            f"true {self.loss} averages {format_number(self.true_loss)}{floor}. The columns "
            f"describe estimated minus true {self.loss}, so below zero is optimistic. Coverage "
            f"is that of {format_level(self.level)} confidence intervals."
        )

    def _notes(self) -> list[str]:
        notes = [f"{label_of(row)}: {row.reason}." for row in self._table_rows if row.reason]
        heavy = [
            name
            for name, row in self.estimators.items()
            if row.iqr and row.variance and row.variance**0.5 > _HEAVY_TAILS * row.iqr
        ]
        if heavy:
            notes.append(
                f"A few data sets dominate the bias and variance of {join_words(heavy)}. "
                "The median and the interquartile range (IQR) describe a typical one."
            )
        return notes


def _estimator(row: EstimatorErrors) -> str:
    x = row.x or 0
    return {
        "training": "its value on the training rows",
        "holdout": f"a holdout of {100 * x:.3g}%",
        "kfold": f"{x:.0f}-fold cross-validation with the final hyperparameters held fixed",
        "best_tuning_score": "the best tuning score",
        "nested": f"nested {x:.0f}-fold cross-validation",
    }[row.estimator]


def _finite_errors(estimates: Sequence[ReplicateEstimate]) -> Array:
    errors = np.array([one.error for one in estimates])
    return np.extract(np.isfinite(errors), errors)


def draw_errors(
    errors: Mapping[str, Array], label: str, ax: Axes | None, colour: Colour, title: str | None
) -> Axes:
    """A line for each estimator. The tails are left out, since one error can dwarf the rest."""
    ax = new_axes(ax, (6.8, 3.8))
    ax.axvline(0, color=INK, linewidth=0.8)
    drawn = [(place, values) for place, values in enumerate(errors.values()) if len(values)]
    places = [place for place, _ in drawn]
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    low, lower, median, upper, high = np.array([np.quantile(v, levels) for _, v in drawn]).T
    ax.hlines(places, low, high, color=colour, linewidth=1.2, label="middle 90%")
    ax.hlines(places, lower, upper, color=colour, linewidth=10, alpha=0.45, label="middle half")
    ax.plot(median, places, "|", color=INK, markersize=13, markeredgewidth=2, label="median")
    means = [values.mean() for _, values in drawn]
    ax.plot(means, places, "D", color=INK, markerfacecolor="white", markersize=5, label="mean")
    names = [name if len(values) else f"{name} (n/a)" for name, values in errors.items()]
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlabel(f"{plain_label(label, 60)} (below 0 is optimistic)")
    ax.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=4,
        frameon=False,
        fontsize="small",
        title=title and chosen_label(title),
    )
    return ax


def draw_sweep(
    series: Mapping[str, Mapping[float, Array]],
    styles: Mapping[str, Mapping[str, Any]],
    swept: str,
    label: str,
    ax: Axes | None,
    *,
    log: bool,
) -> Axes:
    """Each estimator's median error along the sweep, in a band that holds the middle half."""
    ax = new_axes(ax)
    ax.axhline(0, color=INK, linewidth=0.8)
    for name, style in styles.items():
        lower, median, upper = np.array([_quartiles(v) for v in series[name].values()]).T
        points = list(series[name])
        ax.plot(points, median, **{**style, "label": f"{style['label']}: median and middle half"})
        ax.fill_between(points, lower, upper, color=style["color"], alpha=0.18, linewidth=0)
    if log:
        ax.set_xscale("log")
        ax.minorticks_off()
    ticks = sorted({x for points in series.values() for x in points})
    ax.set_xticks(ticks, [f"{x:.3g}" for x in ticks])
    ax.set(xlabel=swept, ylabel=plain_label(label, 60))
    ax.legend(frameon=False)
    return ax


def _quartiles(values: Array) -> Array:
    return np.quantile(values, [0.25, 0.5, 0.75]) if len(values) else np.full(3, np.nan)
