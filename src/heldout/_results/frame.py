"""How every result's chapter opens and closes."""

from collections.abc import Sequence

from heldout._render.blocks import Block, Paragraph


def split_screen(
    blocks: Sequence[Block], leading: Sequence[str] = ("error", "warning")
) -> tuple[list[Paragraph], list[Block]]:
    """The verdict with the findings of these severities, and the rest of a result's screen.

    They keep their order, since a verdict may speak of the errors above it or below it.
    """
    opening: list[Paragraph] = []
    rest: list[Block] = []
    for block in blocks:
        if isinstance(block, list):
            opening += [one for one in block if one.style in leading]
            block = [one for one in block if one.style not in leading]
        if isinstance(block, Paragraph) and block.style == "verdict":
            opening.append(block)
        elif block:
            rest.append(block)
    return opening, rest
