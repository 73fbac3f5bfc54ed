"""The validation set that one fit sets aside from its training rows, as for early stopping."""

from contextlib import suppress

from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._plans.defaults import MIN_TESTED_TO_TUNE
from heldout._plans.forward import Forward
from heldout._plans.holdout import Holdout
from heldout._plans.timeline import Length, in_words
from heldout._util.errors import InputError

VALIDATION_SIZE = 0.2


def validation_split(train: Dataset, gap: Length, horizon: Length | None, seed: int) -> Split:
    """One test period, unless that is too few rows to judge by or leaves too few to train on."""
    if horizon is not None:
        with suppress(InputError):
            (split,) = Forward(1, gap, horizon=horizon).splits(train)
            if MIN_TESTED_TO_TUNE <= len(split.test) <= split.train_size:
                return split
    (split,) = Holdout(VALIDATION_SIZE, gap).splits(train, seed)
    return split


def validation_words(horizon: Length, rows: str) -> str:
    return (
        f"the last {in_words(horizon)} of {rows}, or the latest fifth where that period had under "
        f"{MIN_TESTED_TO_TUNE} rows or more than were left to train on"
    )
