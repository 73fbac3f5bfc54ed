"""What all pictures share."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from heldout._core.text import inert, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = ("o", "s", "^", "D")
GREY, INK = "#8C8C8C", "#222222"
COLOUR_COUNT = len(_COLOURS)
_PAGE_MODELS: ContextVar[tuple[str, ...]] = ContextVar("page_models", default=())
_UNSIZED = "heldout-unsized"
# The inches of a picture's size that its labels are expected to take.
_LABEL_ROOM = (1.5, 0.8)


def page_axes() -> "Axes":
    """Axes outside pyplot. They take the size of the first picture, and labels lie around them."""
    from matplotlib.figure import Figure

    figure = Figure()
    figure.set_label(_UNSIZED)
    figure.subplots_adjust(0, 0, 1, 1)
    return figure.add_subplot()


def new_axes(ax: "Axes | None", size: tuple[float, float] = (6.0, 4.0)) -> "Axes":
    """The given axes, or those of a new figure, in the house style."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    elif ax.figure.get_label() == _UNSIZED:
        ax.figure.set_label("")
        ax.figure.figure.set_size_inches(size[0] - _LABEL_ROOM[0], size[1] - _LABEL_ROOM[1])
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E8E8E8", linewidth=0.8)
    ax.set_axisbelow(True)
    return ax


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


def plain_label(text: object, most: int = 28) -> str:
    """A user's text as matplotlib will draw it: no formula, and not hidden from the legend."""
    label = shorten(inert(text), most).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label


def distinct_labels(texts: Sequence[object], most: int = 28) -> list[str]:
    """Plain labels. Those that shortening makes alike get their place in the list."""
    labels = [plain_label(text, most) for text in texts]
    counts = Counter(labels)
    return [f"{text} #{i}" if counts[text] > 1 else text for i, text in enumerate(labels, 1)]
