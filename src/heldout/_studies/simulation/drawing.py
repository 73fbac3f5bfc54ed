"""Data sets from a generator, and checks that the generator is fit to give them."""

from dataclasses import dataclass, replace

import numpy as np

from heldout._checks.finding import Finding
from heldout._data.data import unwrap
from heldout._data.dataset import Dataset
from heldout._data.features import as_pandas, is_frame
from heldout._data.fingerprint import fingerprint
from heldout._studies.separate_test import stack
from heldout._studies.simulation.problems import DataGenerator
from heldout._studies.simulation.result import GENERATOR_DRIFTS
from heldout._util.errors import InputError, describe_error, warn
from heldout._util.seeds import derive_seed
from heldout._util.types import Array

# Two samples of one distribution differ by this many standard errors once in 10^11 comparisons.
TELLING_DIFFERENCE = 7.0
MAX_COLUMNS_COMPARED = 100


def draw(source: DataGenerator, rows: int, seed: int, kind: str | None) -> Dataset:
    try:
        drawn = source(rows, np.random.default_rng(seed))
    except Exception as error:
        raise InputError(
            f"the generator failed ({describe_error(error)}). It is called with a number of rows "
            "and a NumPy random generator, and returns (X, y)."
        ) from error
    if isinstance(drawn, tuple | list) and len(drawn) == 2:
        drawn = Dataset(*drawn, task=kind)
    if not isinstance(drawn := unwrap(drawn), Dataset):
        raise InputError(
            f"the generator returned {type(drawn).__name__}. It must return (X, y), or a Data."
        )
    if len(drawn) != rows:
        raise InputError(
            f"the generator was asked for {rows:,} rows and gave {len(drawn):,} with a target. "
            "It must give as many as its first argument says."
        )
    return drawn.with_task(kind)


def check_classes(large: Dataset) -> None:
    """A classifier takes any numbers for classes, even where nearly every row has its own."""
    classes = large.rows.classes
    if classes is not None and len(classes) > len(large) / 2:
        raise InputError(
            f"the generator's target has {len(classes):,} values in {len(large):,} rows, so they "
            "are no classes. Use a regressor as the model."
        )


@dataclass(frozen=True)
class Drawn:
    """A variant that puts a new sample in the data's place, with the data's task and classes."""

    source: DataGenerator
    rows: int
    seed: int
    # Further rows that follow the sample, on which a model's true loss is measured.
    unseen: int = 0

    def apply(self, data: Dataset) -> Dataset:
        sample = self._like(data, self.rows, self.seed)
        if not self.unseen:
            return sample
        return stack(sample, self._like(data, self.unseen, derive_seed(self.seed, "unseen")))[0]

    def _like(self, data: Dataset, rows: int, seed: int) -> Dataset:
        classes = data.rows.classes
        drawn = draw(self.source, rows, seed, "classification" if classes else "regression")
        if classes is None:
            return drawn
        # A small sample may lack a class, and its codes must still mean what the others' do.
        truth = classes.codes(drawn.labels)
        if (truth < 0).any():
            raise InputError(
                f"the generator gave the class {str(drawn.labels[np.argmin(truth)])!r}, which "
                "a large sample lacked. Keep its classes the same in every call, "
                "or use more test rows."
            )
        return drawn.replace(rows=replace(drawn.rows, truth=truth, classes=classes))


def check_seeding(first: Drawn, data: Dataset) -> None:
    """Every job draws its sample again, so the seed alone must decide it."""
    other = replace(first, seed=first.seed + 1)
    once, again, another = (fingerprint(one.apply(data)) for one in (first, first, other))
    if once != again:
        raise InputError(
            "the generator gave different rows for the same seed. "
            "Take all its randomness from its second argument, rng."
        )
    if once == another:
        raise InputError(
            "the generator gave the same rows for different seeds. "
            "Take its randomness from its second argument, rng."
        )


def check_one_distribution(first: Dataset, second: Dataset) -> list[Finding]:
    """Two large samples must be alike, or the unseen rows say nothing about a model's truth."""
    if first.rows.groups is not None or first.rows.time is not None:
        return []
    a, b = _moments(first), _moments(second)
    if a.shape != b.shape:
        raise InputError("the generator's columns differ from call to call. Keep them the same.")
    error = np.sqrt((a.var(axis=0) + b.var(axis=0)) / len(a))
    if not np.any(np.abs(a.mean(axis=0) - b.mean(axis=0)) > TELLING_DIFFERENCE * error):
        return []
    message = (
        "Two large samples from the generator do not follow one distribution, so the true losses "
        "are wrong. Draw coefficients and centres once, outside the generator; scikit-learn's "
        "make_classification and make_regression draw new ones in every call."
    )
    warn(message)
    return [Finding(GENERATOR_DRIFTS, "warning", message)]


def _moments(data: Dataset) -> Array:
    """For each row: the target, the numeric features, and their products with the target."""
    X, y = data.X, data.rows.truth[:, None].astype(float)
    if not (is_frame(X) or (isinstance(X, np.ndarray) and X.ndim == 2)):
        return y
    numbers = as_pandas(X).select_dtypes("number").iloc[:, :MAX_COLUMNS_COMPARED]
    values = numbers.to_numpy(dtype=float, na_value=0.0)
    return np.hstack([y, values, values * y])
