"""What a page is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from heldout._render.blocks import Block, Paragraph

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Plot:
    title: str
    # How to read it.
    caption: str
    draw: Callable[["Axes"], object]


@dataclass(frozen=True)
class Folded:
    """Detail that opens on a click."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Facts:
    """Names, each with a text to copy."""

    lines: Sequence[tuple[str, str]]


Part: TypeAlias = Block | Plot | Folded | Facts


@dataclass(frozen=True)
class Section:
    """One with no parts is left out."""

    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Chapter:
    """All about one result."""

    title: str
    # The verdict and the errors.
    opening: Sequence[Paragraph]
    sections: Sequence[Section]
    # In the result's order, which decides their colours.
    models: Sequence[str] = ()
