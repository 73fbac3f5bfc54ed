"""What a design's splits trained on and tested, in words. Nothing here trusts the plan's name."""

import numpy as np

from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._util.text import format_proportion
from heldout._util.types import Array

# Training fractions that lie further apart than this are given as a range too.
_MAX_SPREAD = 0.05


def trained_on(design: Design) -> str:
    """To follow "trained on". A row that was drawn twice counts once."""
    size = len(design.rows)
    sizes = np.array([split.distinct_train_size for split in design.splits])
    if np.all(sizes == size - 1):
        return "all rows but one"
    text = f"{format_proportion(sizes.mean() / size)} of the rows"
    if np.ptp(sizes) > _MAX_SPREAD * size:
        least, most = (format_proportion(own / size) for own in (sizes.min(), sizes.max()))
        text += f" on average ({least} to {most})"
    if sizes.sum() < sum(split.train_size for split in design.splits):
        text += ", some drawn more than once"
    return text


def times_tested(design: Design) -> Array:
    """For each row of the data."""
    return np.bincount(design.row, minlength=len(design.rows))


def splits_testing_training_rows(design: Design) -> int:
    listed = [split for split in design.splits if split.listed_train is not None]
    return sum(bool(np.isin(split.test, split.train).any()) for split in listed)


def splits_sharing_groups(design: Design) -> int:
    if (groups := design.rows.groups) is None:
        return 0
    codes, sizes = groups.codes, np.bincount(groups.codes)

    def shares(split: Split) -> bool:
        tested = np.unique(codes[split.test])
        if split.listed_train is None:
            # Listing the training rows would make leave-one-group-out quadratic.
            return bool(sizes[tested].sum() > len(np.unique(split.test)))
        return bool(np.isin(tested, codes[split.train]).any())

    return sum(map(shares, design.splits))


def splits_training_on_later_rows(design: Design) -> int:
    if (time := design.rows.time) is None:
        return 0

    def looks_ahead(split: Split) -> bool:
        return bool(time.codes[split.train].max() > time.codes[split.test].min())

    return sum(map(looks_ahead, design.splits))
