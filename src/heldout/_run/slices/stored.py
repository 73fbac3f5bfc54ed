"""The weak slices and the worst rows' features in a stored folder."""

from dataclasses import replace

import numpy as np

from heldout._render.result import fields_from_json
from heldout._run import tables
from heldout._run.analyses.slices import Slices
from heldout._run.row_features import RowFeatures
from heldout._run.state import RunState
from heldout._store.folder import Contents, StoredFolder

_TABLE = "worst_features"


def with_slices(contents: Contents, run: RunState) -> Contents:
    """The slices themselves are in the run's JSON."""
    if (found := run.slices) is None:
        return contents
    own = {"model": found.model, "metric": found.metric, "reason": found.reason}
    details = contents.details | {"slices": own}
    estimates, stored = run.estimates, dict(contents.tables)
    if run.features is not None:
        finished = (name for name in run.record.names if estimates.error(name) is None)
        worst = {
            n: tables.worst_observations(estimates, n, tables.STORED_WORST)[0] for n in finished
        }
        rows = np.concatenate([run.record.design_of(n).row[own] for n, own in worst.items()])
        stored[_TABLE] = run.features.to_table(np.intersect1d(rows, run.features.rows))
    return replace(contents, details=details, tables=stored)


def restore_slices(stored: StoredFolder) -> Slices | None:
    reported = stored.manifest
    if reported.get("slices") is None:
        return None
    own = {"entries": reported["slices"], "level": reported["level"]}
    return Slices(**fields_from_json(Slices, own | reported["details"]["slices"]))


def restore_features(stored: StoredFolder) -> RowFeatures | None:
    return RowFeatures.from_table(stored.table(_TABLE)) if stored.has(f"{_TABLE}.parquet") else None
