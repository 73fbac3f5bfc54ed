"""Checks for leaks and for plans that the data cannot carry. None of them changes the data."""

from collections.abc import Sequence

from heldout._checks import no_skill, rare_class
from heldout._checks.context import Aftermath, Context
from heldout._core.finding import Finding

__all__ = ["Aftermath", "Context", "check_after", "check_before"]


def check_before(context: Context) -> Sequence[Finding]:
    """Every check that needs no fitted model."""
    return list(rare_class.check(context))


def check_after(aftermath: Aftermath) -> Sequence[Finding]:
    return list(no_skill.check(aftermath))
