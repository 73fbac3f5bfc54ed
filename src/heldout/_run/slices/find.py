"""From a run's predictions and its rows' features to its weak slices."""

from dataclasses import replace

import numpy as np

from heldout._run.analyses.slices import Slices, why_none
from heldout._run.estimates import RunEstimates
from heldout._run.record import DELIVERED
from heldout._run.row_features import RowFeatures
from heldout._run.slices.columns import usable_columns
from heldout._run.slices.confirm import Confirmation
from heldout._run.slices.halves import halve
from heldout._run.slices.loss import row_loss
from heldout._run.slices.search import candidates
from heldout._run.state import RunState
from heldout._util.seeds import derive_seed
from heldout.metrics._sample import Undefined

# More rows would move no cut point by much. All the rows of the other half still confirm.
_MAX_SEARCH_ROWS = 250_000


def with_search(run: RunState, features: RowFeatures | None, seed: int) -> RunState:
    """The run with its slices and features. If no search was possible, a note says why."""
    found, record = find_slices(run.estimates, features, seed), run.record
    if found.reason is not None:
        run.estimates.record = replace(record, notes=(*record.notes, why_none(found).text))
    return replace(run, slices=found, features=features)


def find_slices(estimates: RunEstimates, features: RowFeatures | None, seed: int) -> Slices:
    """Those of the delivered model. `features` is None where X is not a table."""
    try:
        return _search(estimates, features, np.random.default_rng(derive_seed(seed, "slices")))
    except Undefined as reason:
        return Slices((), _model(estimates), None, estimates.record.level, str(reason))


def _model(estimates: RunEstimates) -> str:
    return DELIVERED if estimates.record.fitted_here else estimates.resolve(DELIVERED)


def _search(
    estimates: RunEstimates, features: RowFeatures | None, rng: np.random.Generator
) -> Slices:
    if estimates.error(DELIVERED) is not None:
        raise Undefined("there is no delivered model")
    if features is None:
        raise Undefined("X is not a table whose columns a rule could name")
    design, level = estimates.design_of(DELIVERED), estimates.record.level
    loss = row_loss(estimates, DELIVERED)
    halves = halve(design, loss.counted, rng)
    if not (columns := usable_columns(features.frame, design.rows.take(features.rows))):
        raise Undefined("every column is an identifier, free text or constant")
    search = halves.search
    if len(search) > _MAX_SEARCH_ROWS:
        search = np.sort(rng.choice(search, _MAX_SEARCH_ROWS, replace=False))
    capped, weight = loss.capped(by=search), design.weight[search]
    # A repeated row is searched once, with its mean loss.
    lines, row = np.unique(features.lines(design.row[search]), return_inverse=True)
    total, count = np.bincount(row, weight), np.bincount(row)
    mean = np.bincount(row, weight * capped[search]) / total
    rules = list(candidates(columns, lines, mean, total / count, signed=loss.is_signed))
    found = Confirmation(halves, features, loss, capped, level).slices(rules) if rules else []
    return Slices(tuple(found), _model(estimates), loss.name, level)
