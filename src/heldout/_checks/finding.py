"""Something that a user should know before trusting a figure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, TypeAlias

from heldout._render.blocks import Block, Paragraph
from heldout._render.result import Result

Severity: TypeAlias = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Finding(Result):
    """`code` is stable. `message` gives the evidence and the cure in words."""

    code: str
    severity: Severity
    message: str
    columns: tuple[str, ...] = ()
    # The figures behind the message, as plain JSON values.
    evidence: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # The flag that cures it, where one does.
    cure: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
        super().__post_init__()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Finding, **self.to_dict()), ()

    def _blocks(self) -> Sequence[Block]:
        return [[finding_paragraph(self)]]


def finding_paragraph(finding: Finding) -> Paragraph:
    return Paragraph(f"{finding.severity} [{finding.code}]: {finding.message}", finding.severity)


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))
