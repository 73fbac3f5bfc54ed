"""The coverage that a stored run reported."""

from heldout._render.result import fields_from_json
from heldout._run.prediction_intervals.coverage import PredictionIntervals
from heldout._store.folder import StoredFolder


def restore_coverage(stored: StoredFolder) -> PredictionIntervals | None:
    """None also for a run from before there were any. Its predictions still give them."""
    if (reported := stored.manifest.get("prediction_intervals")) is None:
        return None
    return PredictionIntervals(**fields_from_json(PredictionIntervals, reported))
