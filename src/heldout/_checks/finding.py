"""Something that a user should know before trusting an estimate."""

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
    """A problem that a check found. `code` is stable; `message` gives the cause and the fix."""

    code: str
    severity: Severity
    message: str
    columns: tuple[str, ...] = ()
    # The numbers behind the message, as plain JSON values.
    evidence: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # The flags or the Python code that fix it, where any do.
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
