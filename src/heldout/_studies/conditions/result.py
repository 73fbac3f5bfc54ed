"""What the results of curves, lesions and resource studies share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import pandas as pd

from heldout._checks.finding import Finding, finding_paragraph
from heldout._render.blocks import Block, Paragraph
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._render.summary import Summary
from heldout._results.metric_words import spoken
from heldout._results.setup import Setup
from heldout._results.tabled import Tabled
from heldout._results.verdict import distrust
from heldout._util.text import count_of, format_number, join_words, shorten
from heldout._util.types import Json, Task

R = TypeVar("R", bound="Line")


class Line(Result):
    """One line of a study's table."""

    @classmethod
    def _all_from(cls: type[R], stored: Iterable[Json]) -> tuple[R, ...]:
        return tuple(cls(**line) for line in stored)

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(", ".join(f"{key}: {value}" for key, value in self.to_dict().items()))]


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(Tabled):
    task: Task
    rows: int
    positive: str | None
    metric: str
    higher_is_better: bool
    level: float
    plan: Mapping[str, Any]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    provenance: Json
    # None in a stored result, which keeps the methods paragraph in its place.
    _setup: Setup | None = field(default=None, kw_only=True)

    @property
    def _spoken(self) -> str:
        return spoken(self.metric)

    @property
    def _sign(self) -> int:
        """Multiply by this to make higher better."""
        return 1 if self.higher_is_better else -1

    @property
    def _axis_label(self) -> str:
        return f"{self._spoken} ({'higher' if self.higher_is_better else 'lower'} is better)"

    def _screen(self, verdict: str, body: Sequence[Block], details: Sequence[str]) -> list[Block]:
        """Errors, the verdict, the tables, and then the small print."""
        errors = [finding_paragraph(f) for f in self.findings if f.severity == "error"]
        others = [finding_paragraph(f) for f in self.findings if f.severity != "error"]
        task = self.task if self.task == "regression" else f"{self.task} classification"
        positive = "" if self.positive is None else f", positive {self.positive!r}"
        data = f"Data: {count_of(self.rows, 'row')}, {task}{positive}."
        lines = [*details, data, *self.notes, f"Plan: {self.plan['description']}."]
        opening = Paragraph(distrust(self.findings) + verdict, "verdict")
        return [errors, opening, *body, [Paragraph(line) for line in lines], others]


def frame_of(lines: Sequence[Line], kind: type[Any]) -> pd.DataFrame:
    """A column a field, with NaN for an undefined number."""
    columns = {}
    for column in fields(kind):
        values = [getattr(line, column.name) for line in lines]
        has_none = column.type is Any and None in values
        dtype = float if column.type == float | None else object if has_none else None
        columns[column.name] = pd.Series(values, dtype=dtype)
    return printable(Summary(columns))


def number_within(value: float | None, low: float | None, high: float | None) -> str:
    """A number with the digits that its interval supports."""
    return format_number(value, None if low is None or high is None else high - low)


def signed_within(value: float | None, low: float | None, high: float | None) -> str:
    text = number_within(value, low, high)
    return f"+{text}" if value and value > 0 and text.strip("0.") else text


def range_text(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return "n/a"
    return f"{number_within(low, low, high)} to {number_within(high, low, high)}"


def some_of(names: Sequence[str], last: str = "and", most: int = 8) -> str:
    shown = [shorten(name, 40) for name in names[: most if len(names) <= most else most - 1]]
    rest = [f"{len(names) - len(shown)} others"] if len(shown) < len(names) else []
    return join_words(shown + rest, last)


def reasons(failures: Iterable[tuple[str, str, str]]) -> list[str]:
    """A line for each model and reason, from (model, where, reason)."""
    places: dict[tuple[str, str], list[str]] = {}
    for model, where, reason in failures:
        places.setdefault((model, reason), []).append(where)
    return [
        f"{model} {some_of(wheres)}: {shorten(reason, 300)}"
        for (model, reason), wheres in places.items()
    ]
