"""What all plots share."""

import contextlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeAlias

from heldout._util.errors import InputError
from heldout._util.text import escape_controls, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# Anything that matplotlib takes for one colour.
Colour: TypeAlias = str | tuple[float, float, float] | tuple[float, float, float, float]

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = ("o", "s", "^", "D")
GREY, INK = "#8C8C8C", "#222222"
COLOUR_COUNT = len(_COLOURS)
_PAGE_MODELS: ContextVar[tuple[str, ...]] = ContextVar("page_models", default=())
# A longer legend would hide part of the plot.
_MAX_IN_LEGEND_INSIDE = 4
_UNSIZED = "heldout-unsized"


def page_axes() -> "Axes":
    """Axes outside pyplot. They take the size of the first plot, and labels lie around them."""
    from matplotlib.figure import Figure

    figure = Figure()
    figure.set_label(_UNSIZED)
    figure.subplots_adjust(0, 0, 1, 1)
    return figure.add_subplot()


def new_axes(
    ax: "Axes | None",
    size: tuple[float, float] = (6.0, 4.0),
    label_room: tuple[float, float] = (1.5, 0.8),
) -> "Axes":
    """The given axes, or those of a new figure, in the house style.

    `size` is in inches, of which the labels are expected to take `label_room`.
    """
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    elif ax.figure.get_label() == _UNSIZED:
        ax.figure.set_label("")
        ax.figure.figure.set_size_inches(size[0] - label_room[0], size[1] - label_room[1])
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E8E8E8", linewidth=0.8)
    ax.set_axisbelow(True)
    return ax


def add_legend(ax: "Axes", place: str = "best") -> "Axes":
    """Inside while it is small, and else below."""
    labels = ax.get_legend_handles_labels()[1]
    if not 0 < len(labels) <= _MAX_IN_LEGEND_INSIDE:
        return legend_below(ax)
    ax.legend(loc=place, frameon=False, fontsize=9)  # type: ignore[call-overload]
    return ax


def legend_below(ax: "Axes") -> "Axes":
    """Where it hides nothing, and takes none of a narrow screen's width."""
    if labels := ax.get_legend_handles_labels()[1]:
        columns = min(max(78 // (max(map(len, labels)) + 7), 1), 4)
        place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.46, 0)}
        look: dict[str, Any] = {"frameon": False, "fontsize": 9, "columnspacing": 1.2}
        ax.legend(**place, **look, ncols=columns, borderaxespad=4.2, handlelength=2.6)
    return ax


def plain_numbers(*axes: "Axis") -> None:
    """Few ticks, with commas and with no offset to add. Call it after drawing."""
    from matplotlib import ticker

    for axis in axes:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        if max(map(abs, axis.get_view_interval())) >= 1000:
            axis.set_major_formatter(lambda value, _: f"{value + 0:,.10g}".replace("-", "−"))
        else:
            axis.set_major_formatter(ticker.ScalarFormatter(useOffset=False))


@contextlib.contextmanager
def shared_colours(models: Iterable[str]) -> Iterator[None]:
    """Inside, each of these models has one style, whichever result draws it."""
    token = _PAGE_MODELS.set(tuple(dict.fromkeys(models)))
    try:
        yield
    finally:
        _PAGE_MODELS.reset(token)


def model_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """`color`, `linestyle` and `marker` by model. Pass all of a result's models, in its order."""
    styles: dict[str, dict[str, Any]] = {
        "baseline": {"color": GREY, "linestyle": ":", "marker": "x"},
        "delivered": {"color": INK, "linestyle": "-", "marker": "D"},
    }
    own = [name for name in names if name not in styles]
    if set(own) <= set(on_page := _PAGE_MODELS.get()):
        own = [name for name in on_page if name not in styles]
    for i, name in enumerate(own):
        lap, place = divmod(i, len(_COLOURS))
        dash, marker = _DASHES[lap % len(_DASHES)], _MARKERS[lap % len(_MARKERS)]
        styles[name] = {"color": _COLOURS[place], "linestyle": dash, "marker": marker}
    return styles


def chosen_colour(color: Colour | None, default: Colour = _COLOURS[0]) -> Colour:
    """The `color` that was passed to a plot, if any."""
    # A description asks for the default before `load_matplotlib` has seen to the backend.
    if color is None:
        return default
    from matplotlib.colors import is_color_like

    if not is_color_like(color):
        raise InputError(f"color must be one colour, such as 'red' or '#0072B2', not {color!r}.")
    return color


def chosen_label(label: object) -> str:
    """The `label` that was passed to a plot: plain, but never shortened."""
    return plain_label(label, len(escape_controls(label)))


def series_styles(
    names: Sequence[str], color: Colour | None, label: str | None, most: int = 28
) -> dict[str, dict[str, Any]]:
    """`model_styles` with each one's `label`, under the `color` and `label` passed to a plot.

    One series takes both. Several share the colour and differ in dashes and markers, and the label
    stands before each one's name.
    """
    usual, styles = model_styles(names), {}
    for i, (name, text) in enumerate(zip(names, distinct_labels(names, most), strict=True)):
        styles[name] = usual[name] | {"label": text}
        if color is not None:
            lap, place = divmod(i, len(_DASHES))
            dash, marker = _DASHES[place], _MARKERS[(place + lap) % len(_MARKERS)]
            styles[name] |= {"color": chosen_colour(color), "linestyle": dash, "marker": marker}
        if label is not None:
            styles[name]["label"] = chosen_label(label) + f": {text}" * (len(names) > 1)
    return styles


def label_once(ax: "Axes", label: str) -> str | None:
    """For a reference line, which plots that share their axes all draw."""
    return None if label in ax.get_legend_handles_labels()[1] else label


def add_title(ax: "Axes", label: str | None) -> "Axes":
    """A plot that has no legend of models takes its `label` as its title."""
    if label is not None:
        ax.set_title(chosen_label(label))
    return ax


def plain_label(text: object, most: int = 28) -> str:
    """A user's text as matplotlib will draw it: no formula, and not hidden from the legend."""
    label = shorten(escape_controls(text), most).replace("$", r"\$")
    if any(unicodedata.bidirectional(sign) in ("R", "AL") for sign in label):
        # Without this mark, a number after right-to-left text would be drawn before it.
        label += "\N{LEFT-TO-RIGHT MARK}"
    return f" {label}" if label.startswith("_") else label


def distinct_labels(texts: Sequence[str], most: int = 28) -> list[str]:
    """Plain labels. Those that shortening makes alike show where they part, or else a number."""
    alike: dict[str, list[str]] = {}
    for text in texts:
        alike.setdefault(plain_label(text, most), []).append(text)
    shown = {}
    for label, group in alike.items():
        parting = sum(1 for _ in takewhile(lambda c: len(set(c)) == 1, zip(*group, strict=False)))
        for text in group:
            around = text[max(parting - 3, 0) :][: most // 2]
            shown[text] = plain_label(f"{text[: most // 3]}…{around}…") if group[1:] else label
    counts = Counter(labels := [shown[text] for text in texts])
    return [f"{text} #{i}" if counts[text] > 1 else text for i, text in enumerate(labels, 1)]
