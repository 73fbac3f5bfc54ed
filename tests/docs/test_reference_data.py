"""Reference data that is asked for and absent stops the tests."""

import pytest

from tests.conftest import REFERENCE_PARTS, pytest_sessionstart


@pytest.mark.parametrize("absent", REFERENCE_PARTS)
def test_an_absent_part_is_named(tmp_path, monkeypatch, absent):
    monkeypatch.setenv("HELDOUT_REFERENCE_DATA", str(tmp_path))
    for part in REFERENCE_PARTS:
        (tmp_path / part).mkdir(parents=True)
    pytest_sessionstart()
    (tmp_path / absent).rmdir()
    with pytest.raises(pytest.UsageError, match=f"lacks {absent}\\."):
        pytest_sessionstart()


@pytest.mark.parametrize("folder", ["", "no-such-folder"])
def test_an_absent_folder_is_refused(monkeypatch, folder):
    monkeypatch.setenv("HELDOUT_REFERENCE_DATA", folder)
    with pytest.raises(pytest.UsageError, match="lacks files"):
        pytest_sessionstart()
