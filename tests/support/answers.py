"""The right answers in the reference folder, listed while tests are being collected."""

import json
import os
from pathlib import Path

import pytest


def _read(name):
    folder = os.environ.get("HELDOUT_REFERENCE_DATA")
    return json.loads((Path(folder) / name).read_text("utf-8")) if folder else None


def _parameters(by_name):
    # With no folder, one stand-in lets the `reference` fixture skip and say why.
    return [pytest.param(name, case, id=name) for name, case in by_name.items()] or [(None, None)]


def every_case():
    listed = _read("reference/expected.json")
    return _parameters({case["id"]: case for case in listed["cases"]} if listed else {})


def every_pitfall():
    return _parameters(_read("pitfalls/expected.json") or {})


def assert_holds(expected, found, where="", **tolerance):
    """Every number of `expected`, however deep it lies, is in `found`."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(value, found[key], f"{where}/{key}", **tolerance)
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        assert_holds(dict(enumerate(expected)), found, where, **tolerance)
    elif expected is None:
        assert found is None, where
    else:
        close = pytest.approx(float(expected), **(tolerance or {"rel": 1e-9, "abs": 1e-14}))
        assert found == close, where
