"""A data check's text and methods paragraph."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from heldout._checks.finding import SEVERITIES, finding_paragraph
from heldout._render.blocks import Block, Paragraph
from heldout._render.description import Description, Section
from heldout._results import setup_text
from heldout._results.setup_text import data_words, sentences, task_words
from heldout._studies.check.result import CheckResult
from heldout._util.text import count_of, join_words


@dataclass(frozen=True, eq=False, repr=False)
class Checkup(CheckResult):
    """What the checks found in some data and its plan, the worst first."""

    def _describe(self) -> Description:
        counts = Counter(finding.severity for finding in self.findings)
        found = join_words([count_of(counts[kind], kind) for kind in SEVERITIES if counts[kind]])
        warning = " Do not trust estimates from this data until the errors above are fixed."
        data = f"Data: {count_of(self.rows, 'row')}, {task_words(self.task)}."
        return _FindingsFirst(
            title="Data check",
            verdict=f"The checks found {found or 'nothing'}.{warning if counts['error'] else ''}",
            findings=[finding_paragraph(finding) for finding in self.findings],
            notes=[Paragraph(note) for note in (data, *self.notes, f"Plan: {self.plan}.")],
            appendix=[Paragraph(self.limits)],
        )

    def _methods(self) -> str:
        failed = [one.evidence["check"] for one in self.findings if one.code == "check-failed"]
        return sentences(
            f"We screened {data_words(self.rows, self.task, self.positive)} for columns that "
            "leak the target, identifiers, copied rows, repeated entities, time order and rare "
            "classes, as far as each applied, for an evaluation using "
            f"{(self._setup or self).plan}.",
            *(self.notes if self._setup is None else [setup_text.data(self._setup)]),
            f"The check for {join_words(failed)} could not run." if failed else None,
        )


class _FindingsFirst(Description):
    """The findings are this study's result, so each stands on its own above the verdict."""

    def screen(self) -> list[Block]:
        verdict = Paragraph(self.verdict, "verdict")
        return [*([one] for one in self.findings), verdict, list(self.notes), *self.appendix]

    def opening(self) -> list[Paragraph]:
        return [*self.findings_of("error"), Paragraph(self.verdict, "verdict")]

    def sections(self) -> Sequence[Section]:
        lesser = ([one] for one in self.findings_of("warning", "note"))
        return [Section("Findings", [*lesser, list(self.notes), *self.appendix])]
