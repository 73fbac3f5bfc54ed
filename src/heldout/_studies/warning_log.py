"""What models said over the many fits of a study."""

from collections.abc import Iterable

from heldout._checks.finding import Finding
from heldout._studies.model_results import pass_on_warnings
from heldout._tuning.assessing import FoldResult
from heldout._tuning.choosing import TuningResult
from heldout._util.errors import warn


class WarningLog:
    """Each model's warnings without repeats, and why it was passed over, if it ever was."""

    def __init__(self) -> None:
        self._texts: dict[str, dict[str, None]] = {}
        self._failures: dict[str, str] = {}

    def add(self, name: str, texts: Iterable[str]) -> None:
        self._texts.setdefault(name, {}).update(dict.fromkeys(texts))

    def passed_over(self, name: str, error: str) -> None:
        # The least and not the first, so that the order of the jobs does not matter.
        self._failures[name] = min(error, self._failures.get(name, error))

    def pass_on(self) -> list[Finding]:
        """Warns of it all, and gives a finding for each model that was passed over."""
        for name, texts in self._texts.items():
            pass_on_warnings(name, [FoldResult(TuningResult(), warnings=tuple(texts))])
        findings = []
        for name, error in sorted(self._failures.items()):
            warn(message := f"{name}: it failed and was passed over ({error})")
            findings.append(Finding("model-failed", "warning", message, evidence={"model": name}))
        return findings
