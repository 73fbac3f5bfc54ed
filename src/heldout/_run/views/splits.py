"""A picture of the rows that each split trained on and tested. It never trusts the plan's name."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._render.description import Plot, Section
from heldout._render.style import legend_below, new_axes, plain_numbers
from heldout._run.record import Record
from heldout._run.views.time_axis import time_axis
from heldout._util.types import Array, Axes

# More bars are too thin to read, and more rows only swell the report.
_MAX_SPLITS, _MAX_ROWS = 20, 120
UNUSED, TRAINED, TESTED, BOTH = range(4)
_LOOKS = {
    TRAINED: ("Training", "#9CC7E4"),
    TESTED: ("Test", "#D55E00"),
    BOTH: ("Both", "#332288"),
    UNUSED: ("Not used", "#EEEEEE"),
}


@dataclass(frozen=True, eq=False)
class Bars:
    """What some splits did with some of the rows, each of which stands for those up to the next."""

    labels: list[str]
    # All the rows, from left to right, and the places among them of those that are drawn.
    order: Array
    places: Array
    # By bar and place.
    uses: Array


def section(record: Record) -> Section:
    """Of predictions made elsewhere, the training rows are unknown."""
    if not record.fitted_here:
        return Section("Splits", [])
    design = record.design
    refitted = not (design.fixed or record.delivers_trained or record.delivered is None)
    caption = f"The plan is {record.plan}."
    if not design.fixed and design.rows.time is None:
        caption += " The rows are sorted by the first split that tests them."
    if (shown := len(_shown(design))) < len(design.splits):
        caption += f" Of its {len(design.splits):,} splits, {shown} are drawn."
    caption += " The last bar holds the delivered model's rows." * refitted
    draw = partial(_draw, design, refitted)
    return Section("Splits", [Plot("The rows of each split", caption, draw)])


def _shown(design: Design) -> list[Split]:
    """Repeats look alike, so one is enough unless each is a single split."""
    splits = list(design.splits)
    if len(first := [split for split in splits if split.repeat == splits[0].repeat]) > 2:
        splits = first if len(splits) > _MAX_SPLITS else splits
    picked = np.linspace(0, len(splits) - 1, min(len(splits), _MAX_SPLITS)).round().astype(int)
    return [splits[i] for i in picked]


def _order(design: Design) -> Array:
    if design.rows.time is not None:
        return np.argsort(design.rows.time.codes, kind="stable")
    first = np.full(len(design.rows), len(design.splits))
    np.minimum.at(first, design.row, design.fold)
    # Rows that are never tested come first, as training rows do in time.
    return np.argsort((first + 1) % (len(design.splits) + 1), kind="stable")


def bars_of(design: Design, *, refitted: bool) -> Bars:
    size, order, splits = len(design.rows), _order(design), _shown(design)
    places, uses = [np.linspace(0, size - 1, min(size, _MAX_ROWS)).astype(int)], []
    for split in splits:
        use = np.zeros(size, dtype=np.int8)
        use[split.train] = TRAINED
        use[split.test] |= TESTED
        uses.append(use[order])
    repeats = len({split.repeat for split in splits})
    labels = [_label(split, repeats, len(splits)) for split in splits]
    if refitted:
        uses.append(np.where(np.arange(size) < size - design.final_size, UNUSED, TRAINED))
        labels.append("Delivered")
    for use in uses:
        # A bar of a few blocks is drawn exactly, however short its gap or test period.
        if len(changes := np.flatnonzero(np.diff(use)) + 1) <= _MAX_SPLITS:
            places.append(changes)
    drawn = np.unique(np.concatenate(places))
    return Bars(labels, order, drawn, np.array([use[drawn] for use in uses]))


def _label(split: Split, repeats: int, splits: int) -> str:
    """Numbered as in the run's tables."""
    if splits == 1:
        return "Tested"
    if repeats == 1:
        return f"Fold {split.fold}"
    return f"Repeat {split.repeat}" + f", fold {split.fold}" * (repeats < splits)


def _edges(design: Design, bars: Bars, ax: Axes) -> Array:
    """Where each drawn row begins on the axis, and where the last one ends."""
    time = design.rows.time
    # A separate test set need not come after the training rows.
    if time is not None and not design.fixed:
        moments = time_axis(time, ax)
        step = float(np.median(np.diff(moments))) if len(moments) > 1 else 1.0
        begins = moments[time.codes[bars.order[bars.places]]]
        return np.maximum.accumulate(np.append(begins, begins[-1] + step))
    ax.set_xlabel("Rows")
    ax.set_xlim(0, len(bars.order))
    plain_numbers(ax.xaxis)
    return np.append(bars.places, len(bars.order))


def _draw(design: Design, refitted: bool, given: Axes) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    bars = bars_of(design, refitted=refitted)
    ax = new_axes(given, (7.0, 1.2 + 0.22 * len(bars.labels)))
    edges = _edges(design, bars, ax)
    for use, (label, colour) in _LOOKS.items():
        steps = np.diff(np.pad(bars.uses == use, ((0, 0), (1, 1))).astype(int))
        (bar, begin), (_, end) = np.nonzero(steps == 1), np.nonzero(steps == -1)
        if len(bar):
            x = np.column_stack([edges[begin], edges[end], edges[end], edges[begin]])
            y = bar[:, None] + np.array([-0.38, -0.38, 0.38, 0.38])
            path = Path.make_compound_path_from_polys(np.dstack([x, y]))
            # The outline keeps a test period in sight, however short it is.
            outline = 0.5 if use == TESTED else 0
            ax.add_patch(
                PathPatch(path, color=colour, linewidth=outline, label=label, zorder=1 + use)
            )
    ax.set(xlim=(edges[0], edges[-1]), ylim=(len(bars.labels) - 0.5, -0.5))
    ax.set_yticks(range(len(bars.labels)), bars.labels)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(False)
    legend_below(ax)
