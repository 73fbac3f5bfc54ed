"""One description gives both the screen and the report, and JSON gives back typed fields."""

import math
from dataclasses import replace

import heldout as ho
from heldout._render.blocks import Paragraph, to_text
from heldout._render.description import Description
from heldout._render.result import fields_from_json
from heldout.stats import Estimate

FINDINGS = [Paragraph(severity, severity) for severity in ("error", "warning", "note")]
DESCRIPTION = Description(
    title="A study",
    verdict="verdict",
    findings=FINDINGS,
    tables=[Paragraph("table")],
    notes=[Paragraph("remark")],
    explanation="metric",
)


def words(blocks):
    return " ".join(to_text(blocks).split())


def test_errors_come_first_and_the_report_opens_with_the_warnings_too():
    assert words(DESCRIPTION.screen()) == "error verdict table remark warning note"
    assert words(DESCRIPTION.opening()) == "error verdict metric warning"
    assert words(DESCRIPTION.sections()[0].parts) == "table remark note"


def test_findings_that_follow_the_verdict_do_so_in_the_report_too():
    description = replace(DESCRIPTION, findings_after=0)
    assert words(description.screen()) == "verdict error warning note table remark"
    assert words(description.opening()) == "verdict metric error warning"


def test_only_the_report_builds_its_sections():
    calls = []
    description = replace(DESCRIPTION, build_sections=calls.append)
    description.screen()
    assert calls == []
    description.sections()
    assert calls == [description]


def test_fields_come_back_from_json_as_they_were():
    finding = ho.Finding("code", "note", "inf", ("inf", "b"), {"rows": [1, 2]})
    for value in (finding, Estimate(math.inf, -math.inf, None, 0.95, "t", "inf")):
        assert type(value)(**fields_from_json(type(value), value.to_dict())) == value
