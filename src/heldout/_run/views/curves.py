"""A classifier's curves: ROC, precision-recall, cost and calibration."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from heldout._render.blocks import Paragraph
from heldout._render.description import Part, Plot, Section
from heldout._render.style import INK, legend_below, model_styles
from heldout._run.analyses.calibration import calibration_of
from heldout._run.analyses.cost_curve import cost_curve_of
from heldout._run.analyses.curves import OneVsRest, curve_per_class, line_style
from heldout._run.analyses.precision_recall import precision_recall_of
from heldout._run.analyses.roc import roc_axes, roc_of
from heldout._run.analyses.roc_hull import RocHull, cost_ranges, roc_hull_of
from heldout._run.estimates import RunEstimates
from heldout._run.record import BASELINE
from heldout._run.state import MAX_PLOTTED_SCORES, RunState
from heldout._run.views.calibration import statistics
from heldout._util.errors import InputError
from heldout._util.text import count_of, format_level, shorten
from heldout._util.types import Array, Axes
from heldout.metrics._curves import height_at, roc_points
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._small_classes import binned_roc_rates, has_small_classes
from heldout.stats._results import format_value

# They crowd near 0, where a ROC curve is steepest.
_MEAN_ROC_RATES = np.linspace(0, 1, 301) ** 2
# Beyond this, sorting one model's scores for every class takes longer than the rest of the report.
_MAX_MEAN_ROC_SCORES = 5 * MAX_PLOTTED_SCORES


def sections(run: RunState) -> list[Section]:
    if run.record.task == "regression":
        return []
    if run.record.task == "multiclass":
        parts: list[Part] = [*_mean_roc(run), *_calibration(run)]
        return [Section("ROC and calibration", [*parts, _left_out(run)] if parts else [])]
    costs, calibration = _costs(run), _calibration(run)
    heading = " and ".join(["cost"] * len(costs) + ["calibration"] * bool(calibration))
    return [
        Section("ROC and precision-recall", _ranking(run)),
        Section(heading.capitalize(), [*costs, *calibration]),
    ]


def _left_out(run: RunState) -> list[Paragraph]:
    rest = len(run.record.own_models) - len(run.plotted_models)
    text = f"The curves leave out the {count_of(rest, 'model')} with the worst estimates."
    return [Paragraph(text)] if rest else []


def _defined(run: RunState, curve_of: Callable[[OneVsRest], Any]) -> list[Any]:
    curves = (curve_of(OneVsRest.of(run.estimates, name)) for name in run.plotted_models)
    return [curve for curve in curves if curve.reason is None]


def _draw_together(curves: Sequence[Any], ax: Axes, threshold: float | None = None) -> None:
    for curve in curves:
        curve.plot(ax)
    if threshold is not None and ax.get_xlim()[0] <= threshold <= ax.get_xlim()[1]:
        ax.axvline(threshold, color=INK, linewidth=0.9, linestyle="--", label="threshold in use")
    legend_below(ax)


def _ranking(run: RunState) -> list[Part]:
    if not (rocs := _defined(run, partial(roc_of, corners=True))):
        return []
    hull, positive = _hull(run), repr(shorten(str(run.record.positive), 40))

    def draw_roc(ax: Axes) -> None:
        for roc in rocs:
            roc.plot(ax, band=roc.model == run.main_model)
        if hull is not None:
            ax.plot(hull.fpr, hull.tpr, "--", color=INK, linewidth=0.9, label="convex hull")
        _draw_operating_points(run, ax)
        legend_below(ax)

    roc_caption = (
        f"As the threshold falls, a model finds more {positive} rows (up) and makes more false "
        "positives (right); nearer the top left is better. A dot marks a model's predicted labels, "
        "and the convex hull is the best that any of the models reaches."
    )
    if any(roc.model == run.main_model for roc in rocs):
        level, name = format_level(run.record.level), shorten(run.main_model, 40)
        roc_caption += f" The shaded area is a pointwise {level} confidence band for {name}."
    recall_caption = (
        f"Precision (up) is the proportion of rows predicted {positive} that truly are, and recall "
        f"(right) is the proportion of {positive} rows that are found. Higher is better; the "
        "dotted line is chance."
    )
    draw_recall = partial(_draw_together, _defined(run, precision_recall_of))
    parts: list[Part] = [
        Plot("ROC curves", roc_caption, draw_roc),
        Plot("Precision-recall curves", recall_caption, draw_recall),
        _left_out(run),
    ]
    if hull is not None and len(run.plotted_models) > 1:
        parts.append(Paragraph("Which model is cheapest, for each ratio of the two costs:"))
        parts += cost_ranges(hull)
    return parts


def _hull(run: RunState) -> RocHull | None:
    record = run.record
    drawn = {name: record.results[name] for name in (*run.plotted_models, BASELINE)}
    try:
        return roc_hull_of(RunEstimates(replace(record, results=drawn)), None)
    except InputError:
        return None


def _draw_operating_points(run: RunState, ax: Axes) -> None:
    styles, drawn = model_styles(run.record.results), False
    for name in run.plotted_models:
        specificity, recall = (run.estimate(name, m).value for m in ("specificity", "recall"))
        if specificity is not None and recall is not None:
            colour, drawn = styles[name]["color"], True
            ax.plot(1 - specificity, recall, "o", c=colour, mec=INK, ms=8, zorder=5, clip_on=False)
    if drawn:
        ax.plot([], [], "o", color="white", mec=INK, ms=8, label="operating point")


def _roc_heights(sample: Sample) -> list[Array]:
    """Each class's. Its curve is dropped at once, since all together are larger than the scores."""

    def heights(fpr: Array, tpr: Array) -> Array:
        return height_at(fpr, tpr, _MEAN_ROC_RATES, top=True)

    def sorted_heights(positive: Array, score: Array, weights: Array | None) -> Array:
        curve = roc_points(positive, score, weights)
        return heights(curve.fpr, curve.tpr)

    if has_small_classes(sample):
        return [heights(*rates) for rates in binned_roc_rates(sample)]
    return curve_per_class(sample, sorted_heights)


def _mean_roc(run: RunState) -> list[Plot]:
    """On fixed rates: the exact mean of many classes' curves has far too many points to draw."""
    if run.scores_per_model > _MAX_MEAN_ROC_SCORES:
        return []
    lines = []
    for name in run.plotted_models:
        with contextlib.suppress(Undefined):
            curves = OneVsRest.of(run.estimates, name).weighted(_roc_heights)
            x, y = np.append(0, _MEAN_ROC_RATES), np.append(0, np.dot(curves.weights, curves.each))
            auc = f"AUC {format_value(run.estimate(name, 'auc'))}"
            lines.append((x, y, line_style(name, list(run.models), auc)))

    def draw(ax: Axes) -> None:
        for x, y, style in lines:
            roc_axes(ax).plot(x, y, **style)
        legend_below(ax)

    caption = (
        "Each class against the rest, averaged over the classes. Nearer the top left is better, "
        "and the dotted line is chance."
    )
    return [Plot("ROC curves", caption, draw)] if lines else []


def _costs(run: RunState) -> list[Plot]:
    if run.record.costs is None:
        return []
    curves = _defined(run, lambda own: cost_curve_of(run.estimates, own.name, None, None))
    caption = (
        "The cost per row at each threshold; a flat floor means that the exact value matters "
        "little. A dot marks the lowest point, which is optimistic, as these same rows chose it."
    )
    if run.record.rule and run.record.rule.by_row:
        caption += (
            " Here one threshold holds for all rows. The estimates decide each row by its own "
            "costs, so they may lie below the curve."
        )
    draw = partial(_draw_together, curves, threshold=run.record.threshold(run.main_model))
    return [Plot("Cost against threshold", caption, draw)] if curves else []


def _calibration(run: RunState) -> list[Part]:
    if not (curves := _defined(run, partial(calibration_of, bins=10))):
        return []
    caption = (
        "The dots are bins of rows with similar probabilities, and a curve is smoothed from the "
        "same rows. A well calibrated model lies on the dotted diagonal; below it, the probability "
        "is too high. The bars are "
        f"{format_level(run.record.level)} confidence intervals."
    )
    return [Plot("Calibration", caption, partial(_draw_together, curves)), *statistics(curves)]
