import pytest


@pytest.fixture(autouse=True, scope="module")
def without_reports():
    """Drawing the report takes most of the time of a save, and is tested elsewhere."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("heldout._store.folder._report_file", lambda folder, report: {})
        yield
