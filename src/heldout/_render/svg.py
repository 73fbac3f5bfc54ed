"""A plot as SVG that can stand inline beside others."""

import contextlib
import importlib
import io
import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from heldout._render.style import page_axes
from heldout._util.types import Axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE: dict[str, Any] = {
    # Text stays text, so that the browser finds a font for any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "heldout",
    "font.family": "DejaVu Sans",
    "axes.edgecolor": "#666666",
    "xtick.color": "#444444",
    "ytick.color": "#444444",
    "path.simplify_threshold": 0.25,
    "savefig.dpi": 144,
    # Text is then measured in points, and as it will be written.
    "savefig.format": "svg",
    "figure.dpi": 72,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# matplotlib's settings belong to the whole process, so threads take turns to borrow them.
_SETTINGS = threading.Lock()
# A user's text has its angle brackets escaped, so it is never inside a tag.
_TAG = re.compile(r"<[^>]*>")
_ID = re.compile(r' id="([^"]*)"')
_REFERENCE = re.compile(r'(url\(#|href="#)([^)"]*)')
_OUTLINE = re.compile(r' d="[^"]*"')
_SPARE_DIGITS = re.compile(r"(?<=\.\d\d)\d+")


@dataclass(frozen=True)
class Drawing:
    """A plot that has been drawn as SVG."""

    # In points.
    width: float
    height: float
    # What goes inside the <svg> element.
    markup: str


def load_matplotlib() -> None:
    """It takes a third of a second to import."""
    with _SETTINGS:
        _import_matplotlib()
    importlib.import_module("matplotlib.figure")


@contextlib.contextmanager
def drawn(draw: Callable[[Axes], object], settings: Mapping[str, Any]) -> Iterator["Figure"]:
    """A figure to save, in the report's style with these further settings, whatever the user's."""
    load_matplotlib()
    from matplotlib import style

    with _SETTINGS, style.context(["default", _STYLE | dict(settings)]):
        ax = page_axes()
        draw(ax)
        yield ax.figure.figure


def draw_svg(draw: Callable[[Axes], object], prefix: str) -> Drawing:
    """`prefix` keeps its ids apart from those of the page's other plots."""
    out = io.StringIO()
    with drawn(draw, {}) as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        # With bbox_inches="tight", savefig would first draw it all once more to measure it.
        box = figure.get_tightbbox().padded(0.06)
        figure.savefig(out, metadata=_NO_METADATA, bbox_inches=box)
    whole = re.search(r'<svg[^>]*viewBox="0 0 (\S+) (\S+)"[^>]*>(.*)</svg>', out.getvalue(), re.S)
    assert whole is not None
    return Drawing(float(whole[1]), float(whole[2]), _inline(whole[3], prefix))


def _import_matplotlib() -> None:
    """Its import fails if MPLBACKEND names a backend that it lacks. A report needs no backend."""
    if "matplotlib" in sys.modules or not (backend := os.environ.get("MPLBACKEND")):
        return
    del os.environ["MPLBACKEND"]
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    # The user's own plots still get the backend that was asked for.
    with contextlib.suppress(ValueError):
        matplotlib.rcParams["backend"] = backend


def _inline(markup: str, prefix: str) -> str:
    # Its style sheet would apply to the whole page.
    markup = re.sub(r"<style.*?</style>|<!--.*?-->", "", markup, flags=re.S)
    used = {name for _, name in _REFERENCE.findall("".join(_TAG.findall(markup)))}
    ids: dict[str, str] = {}

    def own(name: str) -> str:
        return ids.setdefault(name, f"{prefix}-{len(ids)}")

    def tidy(tag: re.Match[str]) -> str:
        text = _ID.sub(lambda m: f' id="{own(m[1])}"' if m[1] in used else "", tag[0])
        text = _REFERENCE.sub(lambda m: m[1] + own(m[2]), text)
        return _OUTLINE.sub(lambda m: " " + " ".join(_SPARE_DIGITS.sub("", m[0]).split()), text)

    return re.sub(r">\s*\n\s*<", "><", _TAG.sub(tidy, markup)).strip()
