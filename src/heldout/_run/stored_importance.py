"""The feature importance in a stored folder."""

from dataclasses import replace

from heldout._render.result import fields_from_json
from heldout._run.analyses.importance import Importance
from heldout._store.folder import Contents, StoredFolder


def with_importance(contents: Contents, found: Importance | None) -> Contents:
    """The entries themselves are in the run's JSON."""
    if found is None:
        return contents
    own = {key: value for key, value in found.to_dict().items() if key != "entries"}
    return replace(contents, details=contents.details | {"importance": own})


def restore_importance(stored: StoredFolder) -> Importance | None:
    if (entries := stored.manifest.get("importance")) is None:
        return None
    own = stored.manifest["details"]["importance"] | {"entries": entries}
    return Importance(**fields_from_json(Importance, own))
