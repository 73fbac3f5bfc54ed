"""A job's result, without its estimators, as bytes. JSON and raw arrays run no code when read."""

import io
import json
from typing import Any

import numpy as np

from heldout._data.outputs import Outputs
from heldout._engine.job import CandidateResult, JobResult
from heldout._render.result import to_json
from heldout._util.types import Array

_OUTPUTS = ("outputs", "training_outputs", "in_sample_outputs")


def encode(job_result: JobResult) -> bytes:
    arrays: list[Array] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return len(arrays) - 1
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, CandidateResult):
            return vars(value) | {"estimator": None, "chosen": to_json(value.chosen)}
        return vars(value) if isinstance(value, JobResult | Outputs) else dict(value)

    stream = io.BytesIO()
    stream.write(json.dumps(job_result, default=set_aside).encode() + b"\n")
    for array in arrays:
        np.lib.format.write_array(stream, array, allow_pickle=False)
    return stream.getvalue()


def decode(encoded: bytes) -> JobResult:
    stream = io.BytesIO(encoded)
    fields = json.loads(stream.readline())
    arrays = []
    while stream.tell() < len(encoded):
        arrays.append(np.lib.format.read_array(stream, allow_pickle=False))

    def outputs(stored: dict[str, Any] | None) -> Outputs | None:
        if stored is None:
            return None
        found = {k: arrays[stored[k]] for k in ("prediction", "score") if stored[k] is not None}
        return Outputs(**stored | found)

    def result(stored: dict[str, Any]) -> CandidateResult:
        own: dict[str, Any] = {key: outputs(stored[key]) for key in _OUTPUTS}
        own |= {"scores": tuple(stored["scores"]), "parts": tuple(map(result, stored["parts"]))}
        own["warnings"] = tuple(stored["warnings"])
        return CandidateResult(**stored | own)

    results = tuple(map(result, fields["results"]))
    return JobResult(**fields | {"results": results, "warnings": tuple(fields["warnings"])})
