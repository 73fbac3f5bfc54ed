"""With --fail-on-deprecation, a test fails if heldout calls something deprecated.

A filter is not enough: jobs and many tests hide warnings, or turn them into text.
"""

import re
import sys
import traceback
import warnings
from pathlib import Path

import pytest

import heldout
from heldout._engine import isolation

DEPRECATIONS = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)
SOURCE, TESTS = str(Path(heldout.__file__).parent), str(Path(__file__).parents[1])
# Tests give their own LogisticRegression a C, which every supported scikit-learn takes. That the
# catalogue's has none is tested in models/test_logistic.py.
ASKED_FOR_BY_TESTS = ("'C' was deprecated",)
# heldout never calls this, but the oldest Matplotlib does, in a way that is deprecated.
INDIRECT = "pyparsing"


def _caller_in_heldout(frame):
    """The line of heldout's that led here, unless a test's code or an import lies between."""
    for caller, line in traceback.walk_stack(frame):
        file = caller.f_code.co_filename
        if file.startswith(SOURCE):
            return f"{file}:{line}"
        if file.startswith((TESTS, "<frozen importlib")):
            break
    return None


def _raise_in_heldout():
    """For the warnings of compiled code, which do not pass through `warnings.warn`."""
    for category in DEPRECATIONS:
        warnings.filterwarnings("error", category=category, module=r"heldout\.")


class FailOnDeprecation:
    def __init__(self):
        self.found = {}
        warn, divert = warnings.warn, isolation._divert_warnings

        def watched(message, category=None, stacklevel=1, *rest, **named):
            kind = type(message) if isinstance(message, Warning) else category or UserWarning
            watch = issubclass(kind, DEPRECATIONS) and not kind.__module__.startswith(INDIRECT)
            if watch and not str(message).startswith(ASKED_FOR_BY_TESTS):
                self.found[_caller_in_heldout(sys._getframe(1)), str(message)] = None
            warn(message, category, max(stacklevel, 1) + 1, *rest, **named)

        def diverted():
            divert()
            _raise_in_heldout()

        warnings.warn, isolation._divert_warnings = watched, diverted

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self):
        _raise_in_heldout()
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        """A test that itself asks for something deprecated says so by ignoring that message."""
        yield
        found, self.found = self.found, {}
        rules = [mark.args[0].split(":") for mark in item.iter_markers("filterwarnings")]
        asked = [rule[1] for rule in rules if rule[0] == "ignore" and any(rule[1:2])]
        own = [(p, text) for p, text in found if p and not any(re.match(a, text) for a in asked)]
        if lines := [f"{place}: {text}" for place, text in own]:
            pytest.fail("\n".join(["heldout calls something deprecated:", *lines]), pytrace=False)
