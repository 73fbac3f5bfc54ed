"""A classifier's curves: ROC, precision-recall, cost and calibration."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from heldout._render.blocks import Paragraph
from heldout._render.description import Part, Plot, Section
from heldout._render.style import legend_below
from heldout._run.analyses.one_vs_rest import OneVsRest
from heldout._run.analyses.roc_hull import RocHull, roc_hull_of
from heldout._run.estimates import RunEstimates
from heldout._run.plots import classifier_curves, marks
from heldout._run.record import BASELINE
from heldout._run.run import Run
from heldout._run.views.plotted_models import MAX_SCORES, PlottedModels, scores_a_model
from heldout._util.errors import InputError
from heldout._util.text import format_level, shorten
from heldout.metrics._curves import height_at, roc_points
from heldout.metrics._sample import Undefined
from heldout.stats._results import format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEAN_ROC_RATES = np.linspace(0, 1, 301) ** 2


def sections(run: Run, plotted: PlottedModels) -> list[Section]:
    if run.task == "regression":
        return []
    if run.task == "multiclass":
        parts: list[Part] = [*_mean_roc(run, plotted), *_calibration(run, plotted)]
        return [Section("ROC and calibration", [*parts, plotted.remark()] if parts else [])]
    costs, calibration = _costs(run, plotted), _calibration(run, plotted)
    heading = " and ".join(["cost"] * len(costs) + ["calibration"] * len(calibration))
    return [
        Section("ROC and precision-recall", _ranking(run, plotted)),
        Section(heading.capitalize(), [*costs, *calibration]),
    ]


def _defined(curve_of: Callable[[str], Any], plotted: PlottedModels) -> list[Any]:
    return [curve for name in plotted.drawn if (curve := curve_of(name)).reason is None]


def _together(curves: Sequence[Any], add: Callable[["Axes"], None] | None = None) -> Any:
    def draw(ax: "Axes") -> None:
        for curve in curves:
            curve.plot(ax)
        if add is not None:
            add(ax)
        legend_below(ax)

    return draw


def _ranking(run: Run, plotted: PlottedModels) -> list[Part]:
    if not (rocs := _defined(partial(run.roc, corners=True), plotted)):
        return []
    hull, positive = _hull(run, plotted), repr(shorten(str(run.positive), 40))

    def draw_roc(ax: "Axes") -> None:
        for roc in rocs:
            roc.plot(ax, band=roc.model == plotted.lead)
        if hull is not None:
            marks.mark_hull(ax, hull.fpr, hull.tpr)
        marks.mark_operating_points(ax, _operating_points(run, plotted))
        legend_below(ax)

    roc_caption = (
        f"Each curve trades {positive} rows found (up) against false alarms (right) as the "
        "threshold falls; nearer the top left is better. A dot is where a model's calls stand, "
        "and the hull is the best that any of the models reaches."
    )
    if any(roc.model == plotted.lead for roc in rocs):
        level = format_level(run.level)
        roc_caption += f" The shade is a pointwise {level} band for {shorten(plotted.lead, 40)}."
    recall_caption = (
        f"Of the rows called {positive}, the share that are (up), against the share of all "
        f"{positive} rows that are found (right). Higher is better; the dotted line is chance."
    )
    parts: list[Part] = [
        Plot("ROC curves", roc_caption, draw_roc),
        Plot(
            "Precision-recall", recall_caption, _together(_defined(run.precision_recall, plotted))
        ),
        plotted.remark(),
    ]
    if hull is not None and len(plotted.drawn) > 1:
        parts += [
            Paragraph("Which model is cheapest, for each ratio of the two costs:"),
            *hull._blocks(),
        ]
    return parts


def _hull(run: Run, plotted: PlottedModels) -> RocHull | None:
    record = run._record
    drawn = {name: record.results[name] for name in (*plotted.drawn, BASELINE)}
    try:
        return roc_hull_of(RunEstimates(replace(record, results=drawn)), None)
    except InputError:
        return None


def _operating_points(run: Run, plotted: PlottedModels) -> dict[str, tuple[float, float]]:
    points = {}
    for name in plotted.drawn:
        specificity, recall = (run.estimate(m, name).value for m in ("specificity", "recall"))
        if specificity is not None and recall is not None:
            points[name] = (1 - specificity, recall)
    return points


def _mean_roc(run: Run, plotted: PlottedModels) -> list[Plot]:
    """On fixed rates: the exact mean of many classes' curves has far too many points to draw."""
    if scores_a_model(run) > 5 * MAX_SCORES:
        return []
    lines = []
    for name in plotted.drawn:
        with contextlib.suppress(Undefined):
            curves = OneVsRest.of(run._estimates, name).curves(roc_points)
            heights = [height_at(c.fpr, c.tpr, _MEAN_ROC_RATES, top=True) for c in curves.each]
            x, y = np.append(0, _MEAN_ROC_RATES), np.append(0, np.dot(curves.shares, heights))
            auc = f"AUC {format_value(run.estimate('auc', name))}"
            lines.append(classifier_curves.Line(name, list(run.models), x, y, auc))

    def draw(ax: "Axes") -> None:
        for line in lines:
            classifier_curves.draw_roc(ax, line, None, None)
        legend_below(ax)

    caption = (
        "Each class against the rest, averaged over the classes: rows found (up) against false "
        "alarms (right). Nearer the top left is better, and the dotted line is chance."
    )
    return [Plot("ROC curves", caption, draw)] if lines else []


def _costs(run: Run, plotted: PlottedModels) -> list[Plot]:
    if run._record.costs is None or not (curves := _defined(run.cost_curve, plotted)):
        return []
    scored = run._record.study == "score"
    threshold = run.models[plotted.lead].threshold if scored else run.delivered.threshold
    caption = (
        "What each threshold would have cost; a flat floor means that the exact value matters "
        "little. A dot marks the lowest point, which is picked with hindsight and flatters."
    )
    mark = None if threshold is None else lambda ax: marks.mark_threshold(ax, threshold)
    return [Plot("Cost against threshold", caption, _together(curves, mark))]


def _calibration(run: Run, plotted: PlottedModels) -> list[Plot]:
    curves = _defined(run.calibration, plotted)
    caption = (
        "Rows of similar probability are grouped. On the dotted diagonal a probability means what "
        "it says; below it, the probability is too high. The bars are "
        f"{format_level(run.level)} intervals."
    )
    return [Plot("Calibration", caption, _together(curves))] if curves else []
