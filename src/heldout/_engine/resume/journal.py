"""An append-only file of finished jobs, each under a digest of all that it depends on."""

import dataclasses
import hashlib
import os
import struct
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
import sklearn

from heldout._data.dataset import Dataset
from heldout._data.features import StackedFeatures
from heldout._data.fingerprint import fingerprint
from heldout._engine.job import Job, JobResult
from heldout._engine.resume.canonical import EstimatorDescriber, Indescribable
from heldout._engine.resume.codec import decode, encode
from heldout._util.errors import warn

# The job's key, the checksum of key and body, and the body's length.
_HEAD = struct.Struct(">32s32sQ")
_MAX_REMEMBERED = 256


class Journal:
    """Finished jobs, which a repeated study recalls in place of running them."""

    def __init__(self, path: Path, data: Dataset) -> None:
        self._path = path
        self._describer = EstimatorDescriber()
        # Jobs share their estimator, grid and measures, which need describing only once.
        self._remembered: dict[int, tuple[object, bytes]] = {}
        self._said: set[str] = set()
        setting = (sys.version, np, scipy, sklearn, pd, sklearn.get_config(), Job)
        self._salt = self._describer.digest((fingerprint(data), setting))
        self._objects = _beyond_the_fingerprint(data.X)
        self._file = open(path, "a+b", buffering=0)  # noqa: SIM115 - closed by `close`
        self._places: dict[bytes, tuple[int, int]] = {}
        self._end = 0
        self._read_index()

    def _read_index(self) -> None:
        """Trust the records up to the first that is torn, and drop the rest."""
        size = os.fstat(self._file.fileno()).st_size
        while self._end + _HEAD.size <= size:
            key, checksum, length = _HEAD.unpack(self._read(self._end, _HEAD.size))
            start = self._end + _HEAD.size
            if start + length > size or _checksum(key, self._read(start, length)) != checksum:
                break
            self._places[key], self._end = (start, length), start + length
        self._file.truncate(self._end)

    def _read(self, start: int, length: int) -> bytes:
        self._file.seek(start)
        return self._file.read(length)

    def key(self, job: Job) -> bytes | None:
        """None for a job that is never reused: it is not resumable, or cannot be described."""
        if not job.resumable:
            return None
        parts = (self._objects, *(getattr(job, field.name) for field in dataclasses.fields(job)))
        try:
            return hashlib.sha256(b"".join([self._salt, *map(self._digest, parts)])).digest()
        except Indescribable as reason:
            name = type(job.estimator).__name__
            self._say(f"Fits of {name} cannot be resumed: it cannot be described ({reason}).")
            return None

    def _digest(self, part: object) -> bytes:
        if isinstance(part, np.ndarray | int):
            return self._describer.digest(part)
        known = self._remembered.pop(id(part), None) or (part, self._describer.digest(part))
        self._remembered[id(part)] = known
        if len(self._remembered) > _MAX_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return known[1]

    def recall(self, key: bytes) -> JobResult | None:
        return decode(self._read(*self._places[key])) if key in self._places else None

    def record(self, key: bytes, job_result: JobResult) -> None:
        # A failure may have been the machine's fault, so it is tried again.
        if all(result.error is not None for result in job_result.results):
            return
        body = encode(job_result)
        entry = memoryview(_HEAD.pack(key, _checksum(key, body), len(body)) + body)
        try:
            written = 0
            while written < len(entry):
                written += self._file.write(entry[written:])
            self._end += written
        except OSError as error:
            self._file.truncate(self._end)
            self._say(f"Progress cannot be saved in {self._path.parent}: {error.strerror}.")

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            warn(message)

    def close(self) -> None:
        self._file.close()


def _beyond_the_fingerprint(X: object) -> object:
    """What else reaches an estimator: a frame's index, and the state of objects in a list."""
    if isinstance(X, StackedFeatures):
        return _beyond_the_fingerprint(X.first), _beyond_the_fingerprint(X.second)
    if isinstance(X, pd.DataFrame | pd.Series):
        return str(X.index.dtype), pd.util.hash_pandas_object(X.index).to_numpy()
    return X if isinstance(X, list) else None


def _checksum(key: bytes, body: bytes) -> bytes:
    return hashlib.sha256(key + body).digest()
