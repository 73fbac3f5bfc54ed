"""What all pictures share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from heldout._core.text import inert, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = ("o", "s", "^", "D")
GREY, INK = "#8C8C8C", "#222222"


def new_axes(ax: "Axes | None", size: tuple[float, float] = (6.0, 4.0)) -> "Axes":
    """The given axes, or those of a new figure, in the house style."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E8E8E8", linewidth=0.8)
    ax.set_axisbelow(True)
    return ax


def model_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """`color`, `linestyle` and `marker` by model. Pass all of a result's models, in its order."""
    own = [name for name in names if name not in ("baseline", "delivered")]
    styles: dict[str, dict[str, Any]] = {
        "baseline": {"color": GREY, "linestyle": ":", "marker": "x"},
        "delivered": {"color": INK, "linestyle": "-", "marker": "D"},
    }
    for i, name in enumerate(own):
        lap, place = divmod(i, len(_COLOURS))
        dash, marker = _DASHES[lap % len(_DASHES)], _MARKERS[lap % len(_MARKERS)]
        styles[name] = {"color": _COLOURS[place], "linestyle": dash, "marker": marker}
    return styles


def plain_label(text: object, most: int = 28) -> str:
    """A user's text as matplotlib will draw it: no formula, and not hidden from the legend."""
    label = shorten(inert(text), most).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label
