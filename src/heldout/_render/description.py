"""What a study's result shows, as data that the terminal, a notebook and the report each render."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from heldout._render.blocks import Block, Paragraph
from heldout._util.types import Axes


@dataclass(frozen=True)
class Plot:
    """A plot in the report. It is drawn only when the page is written."""

    title: str
    # How to read it.
    caption: str
    draw: Callable[[Axes], object]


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
    """A part of the report under a heading. One with no parts is left out."""

    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Chapter:
    """All that the report shows of one result."""

    title: str
    opening: Sequence[Paragraph]
    sections: Sequence[Section]
    models: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Description:
    """A result's verdict, findings, tables, notes and plots. Making one must be cheap."""

    # The kind of study, for the report's heading.
    title: str
    verdict: str
    # Each has its severity as its style.
    findings: Sequence[Paragraph] = ()
    # The tables, with the paragraphs that explain them.
    tables: Sequence[Block] = ()
    notes: Sequence[Paragraph] = ()
    # What is printed before the verdict, and after everything else.
    preface: Sequence[Block] = ()
    appendix: Sequence[Block] = ()
    # Print all findings after this many of `tables`. Otherwise errors come first and the rest last.
    findings_after: int | None = None

    # Only the report shows the rest: a line on what the metric means, and the plots.
    explanation: str = ""
    plots: Sequence[Plot] = ()
    # In the result's order, which decides their colours.
    models: Sequence[str] = ()
    # Builds the report's sections in place of the one "Results". Printing never calls it.
    build_sections: Callable[["Description"], Sequence[Section]] | None = None

    def findings_of(self, *severities: str) -> list[Paragraph]:
        return [finding for finding in self.findings if finding.style in severities]

    def screen(self) -> list[Block]:
        """What the terminal and a notebook show."""
        before, verdict = self._errors_first(), Paragraph(self.verdict, "verdict")
        rest = [finding for finding in self.findings if finding not in before]
        return [before, *self.preface, verdict, *self._body(rest)]

    def opening(self) -> list[Paragraph]:
        """What the report opens with. Errors stay on the side of the verdict that it names."""
        before = self._errors_first()
        after = [one for one in self.findings_of("error", "warning") if one not in before]
        explanation = [Paragraph(self.explanation)] if self.explanation else []
        return [*before, Paragraph(self.verdict, "verdict"), *explanation, *after]

    def sections(self) -> Sequence[Section]:
        """The report below its opening."""
        if self.build_sections is not None:
            return self.build_sections(self)
        body = self._body(self.findings_of("note"))
        return [Section("Results", [*self.plots, *self.preface, *body])]

    def _errors_first(self) -> list[Paragraph]:
        return self.findings_of("error") if self.findings_after is None else []

    def _body(self, findings: list[Paragraph]) -> list[Block]:
        body: list[Block] = [*self.tables, list(self.notes)]
        body.insert(len(body) if self.findings_after is None else self.findings_after, findings)
        return [*body, *self.appendix]
