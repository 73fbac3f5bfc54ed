"""What acting on a binary classifier gains: its decision curve, and its gains and lift."""

from collections.abc import Sequence
from functools import partial

from heldout._render.description import Folded, Part, Plot, Section
from heldout._render.style import legend_below
from heldout._run.analyses.curves import OneVsRest
from heldout._run.analyses.decision_curve import DecisionCurve, decision_curve_of
from heldout._run.analyses.gains import Gains, gains_of, gains_table
from heldout._run.state import RunState
from heldout._util.text import format_level, shorten
from heldout._util.types import Axes


def section(run: RunState) -> Section:
    """Only for a model that ranks better than chance, since no other is worth acting on."""
    parts: list[Part] = []
    if run.record.task == "binary" and (run.estimate(run.main_model, "auc").low or 0) > 0.5:
        scored = [OneVsRest.of(run.estimates, name) for name in run.plotted_models]
        parts = [*_decision_curves(run, scored), *_gains(run, scored)]
    return Section("Acting on the predictions", parts)


def _draw(curves: Sequence[DecisionCurve | Gains], banded: str, ax: Axes) -> None:
    for curve in curves:
        curve.plot(ax, band=curve.model == banded)
    legend_below(ax)


def _band_sentence(run: RunState, curves: Sequence[DecisionCurve | Gains]) -> str:
    level, name = format_level(run.record.level), shorten(run.main_model, 40)
    drawn = any(curve.model == run.main_model for curve in curves)
    return f" The shaded area is a pointwise {level} confidence band for {name}." * drawn


def _decision_curves(run: RunState, scored: Sequence[OneVsRest]) -> list[Plot]:
    curves = [
        decision_curve_of(one, band=one.name == run.main_model)
        for one in scored
        if one.sample.outputs.score is not None and one.sample.outputs.probabilistic
    ]
    caption = (
        "The threshold is the probability at which acting on a row becomes worth it to you. A "
        "model is of use there if it lies above both treating all rows and treating none."
    )
    draw = partial(_draw, curves, run.main_model)
    return [Plot("Decision curves", caption + _band_sentence(run, curves), draw)] if curves else []


def _gains(run: RunState, scored: Sequence[OneVsRest]) -> list[Part]:
    found = (gains_of(one, band=one.name == run.main_model) for one in scored)
    curves = [gains for gains in found if gains.reason is None]
    caption = (
        f"The proportion of the {shorten(str(run.record.positive), 40)!r} rows that is found (up) "
        "by taking a share of all rows (right). The dotted line is a random choice."
    )
    draw = partial(_draw, curves, run.main_model)
    tables = [
        Folded(f"Lift of {shorten(gains.model, 40)}", [gains_table(gains)])
        for gains in curves
        if gains.model == run.main_model
    ]
    return [Plot("Cumulative gains", caption + _band_sentence(run, curves), draw), *tables]
