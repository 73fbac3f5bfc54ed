"""Digests of all that a fit depends on. Adding a model or a candidate changes no other's."""

import dataclasses
import sys
from collections.abc import Callable, Collection, Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
import scipy
import sklearn

from heldout._data.dataset import Dataset
from heldout._data.features import StackedFeatures, is_frame
from heldout._data.fingerprint import fingerprint
from heldout._engine.job import Job
from heldout._engine.resume.canonical import EstimatorDescriber, digest_of
from heldout._engine.resume.files import FileState, named_files
from heldout._engine.resume.surroundings import named_variables
from heldout._engine.shortcuts import inexact_families

T = TypeVar("T")

# The fields of a job that may hold a user's objects. Many jobs share each, so it is described once.
_SHARED_FIELDS = ("estimator", "fit_params", "variant", "measures")
_PLAIN_CELLS = {str, bytes, bool, int, float, type(None), type(pd.NA), Decimal, date, time}
# Enough for the models and variants that are in the queue together.
_MAX_REMEMBERED = 256
# It marks the digest of a file that was empty.
_EMPTY = "-"


@dataclasses.dataclass(frozen=True)
class Key:
    """What identifies a part of a job, with the state of the files that it names."""

    digest: bytes
    files: Mapping[str, FileState]

    def inputs(self, logs: Collection[str] = ()) -> set[str]:
        """A digest for each file, except those that the fits write."""
        return {
            _as_empty(path) if state.size == 0 else _digest(path, state.stamp)
            for path, state in self.files.items()
            if path not in logs
        }


def _digest(*parts: str) -> str:
    return digest_of([ascii(parts).encode()]).hex()


def _as_empty(path: str) -> str:
    return _EMPTY + _digest(path)


def are_unchanged(inputs: Collection[str], *keys: Key) -> bool:
    """An empty file, such as a lock that a killed run left, may go, but may not be filled."""
    present = {one for key in keys for one in key.inputs()}
    filled = {_as_empty(path) for key in keys for path, own in key.files.items() if own.size != 0}
    return all(one not in filled if one.startswith(_EMPTY) else one in present for one in inputs)


@dataclasses.dataclass(frozen=True)
class JobKeys:
    """The key of a job without its candidates, and the key of each of those."""

    job: Key
    candidates: list[Key]
    # Positions of candidates whose last digits depend on their being fitted together.
    families: list[list[int]]


class KeyMaker:
    """Makes the keys of the jobs on one data set. Only jobs of the same `purpose` can match."""

    def __init__(self, data: Dataset, purpose: str) -> None:
        self._data, self._purpose = data, purpose
        self._describer = EstimatorDescriber()
        self._remembered: dict[tuple[object, ...], tuple[object, Any]] = {}
        self._files: dict[frozenset[str], dict[str, FileState]] = {}

    def keys(self, job: Job) -> JobKeys:
        """Raises `Indescribable` if the state of any part cannot be read."""
        shared = [self._once(self._key, getattr(job, name)) for name in _SHARED_FIELDS]
        apart = (*_SHARED_FIELDS, "candidates")
        rest = [getattr(job, f.name) for f in dataclasses.fields(job) if f.name not in apart]
        digests = [self._once(self._setting, self._data), self._describer.describe(rest).digest]
        files = {path: state for key in shared for path, state in key.files.items()}
        whole = Key(digest_of([*digests, *(key.digest for key in shared)]), files)
        candidates = self._once(self._candidate_keys, job.candidates).copy()
        families = inexact_families(job)
        for family in families:
            together = digest_of(candidates[index].digest for index in family)
            for place, index in enumerate(family):
                digest = digest_of([together, b"%d" % place])
                candidates[index] = Key(digest, candidates[index].files)
        return JobKeys(whole, candidates, families)

    def _once(self, make: Callable[[Any], T], part: object) -> T:
        name = (make, id(part))
        self._remembered[name] = known = self._remembered.pop(name, None) or (part, make(part))
        if len(self._remembered) > _MAX_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return cast(T, known[1])

    def _setting(self, data: Dataset) -> bytes:
        libraries = (sys.version, np, scipy, sklearn, pd, sklearn.get_config(), Job)
        rows = dataclasses.replace(data.rows, by=())
        given = (fingerprint(data), rows, _beyond_the_fingerprint(data.X))
        return self._describer.describe((self._purpose, libraries, given)).digest

    def _candidate_keys(self, candidates: tuple[object, ...]) -> list[Key]:
        return [self._key(params) for params in candidates]

    def _key(self, part: object) -> Key:
        found = self._describer.describe(part)
        variables = named_variables(found.texts)
        texts = found.texts.union(variables.values())
        if texts not in self._files:
            self._files[texts] = named_files(texts)
        return Key(digest_of([found.digest, ascii(variables).encode()]), self._files[texts])


def _beyond_the_fingerprint(X: Any) -> object:
    """What else reaches an estimator: the container, an index, and the objects in its cells."""
    if isinstance(X, StackedFeatures):
        return _beyond_the_fingerprint(X.first), _beyond_the_fingerprint(X.second)
    if isinstance(X, pd.DataFrame | pd.Series):
        table, index = pd.DataFrame(X), pd.util.hash_pandas_object(X.index).to_numpy()
        boxed = np.flatnonzero(table.dtypes.to_numpy() == np.dtype(object))
        cells = [_objects(table.iloc[:, column].to_numpy()) for column in boxed]
        return type(X), str(X.index.dtype), list(X.index.names), index, cells
    if isinstance(X, np.ndarray):
        return X.flags.f_contiguous, _objects(X.ravel()) if X.dtype == object else None
    if isinstance(X, list):
        return _objects(X)
    return type(X), str(getattr(X, "schema", None)) if is_frame(X) else None


def _objects(cells: Any) -> list[object]:
    """The cells whose repr, which the fingerprint takes, may not tell all."""
    return [cell for cell in cells if type(cell) not in _PLAIN_CELLS]
