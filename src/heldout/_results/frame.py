"""How every result's chapter opens and closes."""

from collections.abc import Sequence

from heldout._render.blocks import Block, Paragraph
from heldout._render.parts import Facts, Section
from heldout._util.types import Json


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


def with_explanation(opening: Sequence[Paragraph], explanation: str) -> list[Paragraph]:
    """The line on the metric follows the verdict."""
    end = next((i + 1 for i, one in enumerate(opening) if one.style == "verdict"), len(opening))
    return [*opening[:end], Paragraph(explanation), *opening[end:]]


def title(study: str, provenance: Json) -> str:
    return f"{study}: {provenance['data']}" if provenance.get("data") else study


def closing(methods: str, provenance: Json) -> list[Section]:
    versions = provenance.get("versions") or {}
    facts = {
        "Command": provenance.get("command") or "none: this was run from Python",
        "Data": provenance.get("data"),
        "Seed": provenance.get("seed"),
        "Data fingerprint": provenance.get("fingerprint"),
        "Versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
    }
    known = [(name, str(fact)) for name, fact in facts.items() if fact is not None]
    return [Section("Methods", [Paragraph(methods)]), Section("To repeat it", [Facts(known)])]


def direction(metric: str, higher_is_better: bool) -> str:
    return f"{metric} ({'higher' if higher_is_better else 'lower'} is better)"
