"""The validation set that one fit sets aside from its training rows, as for early stopping."""

from contextlib import suppress

from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._plans.forward import Forward
from heldout._plans.holdout import Holdout
from heldout._plans.timeline import Length, in_words
from heldout._util.errors import InputError

VALIDATION_SIZE = 0.2


def validation_split(train: Dataset, gap: Length, horizon: Length | None, seed: int) -> Split:
    """The latest fifth, or one test period if that is longer and leaves as much to train on.

    A short period alone can be unusual, as a holiday week is, and stop a fit at once.
    """
    (fifth,) = Holdout(VALIDATION_SIZE, gap).splits(train, seed)
    if horizon is not None:
        with suppress(InputError):
            (period,) = Forward(1, gap, horizon=horizon).splits(train)
            if len(fifth.test) < len(period.test) <= period.train_size:
                return period
    return fifth


def validation_words(horizon: Length, rows: str) -> str:
    return (
        f"the latest fifth of {rows}, or the last {in_words(horizon)} where that was more and "
        "left as many to train on"
    )
