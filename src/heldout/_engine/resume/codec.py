"""A job's fits, without their estimators, as JSON and raw arrays, which run no code when read."""

import ast
import contextlib
import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._data.outputs import Outputs
from heldout._engine.job import CandidateResult
from heldout._render.result import to_json
from heldout._util.types import Array

_OUTPUTS = ("outputs", "training_outputs", "in_sample_outputs", "shuffled_outputs")


@dataclass(frozen=True, eq=False)
class Fit:
    """A candidate's result, with a digest of each file that it may have read."""

    result: CandidateResult
    inputs: list[str]


@dataclass(frozen=True, eq=False)
class Entry:
    """Candidates that were fitted together, by their keys. One that failed has None."""

    fits: dict[str, Fit | None]
    shared_warnings: tuple[str, ...]
    shared_seconds: float
    # The timeout that they have passed.
    timeout: float | None


def encode(entry: Entry) -> bytes:
    arrays: list[Array] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return len(arrays) - 1
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, CandidateResult):
            chosen = {name: _literal(one) for name, one in value.chosen.items()}
            fields = vars(value) | {"estimator": None, "chosen": chosen}
            return {name: one for name, one in fields.items() if not _is_blank(one)}
        return vars(value) if isinstance(value, Entry | Fit | Outputs) else dict(value)

    stream = io.BytesIO()
    stream.write(json.dumps(entry, default=set_aside).encode() + b"\n")
    for array in arrays:
        np.lib.format.write_array(stream, array, allow_pickle=False)
    return stream.getvalue()


def _is_blank(value: object) -> bool:
    """Such a field is at its default, as most of an inner fit's are."""
    return value is None or (isinstance(value, tuple | dict | bool | float) and not value)


def _literal(value: object) -> str:
    """JSON would make a list of a tuple. What is no literal is kept as a stored run keeps it."""
    with contextlib.suppress(ValueError, SyntaxError):
        return repr(ast.literal_eval(repr(value)))
    return repr(to_json(value))


def decode(encoded: bytes) -> Entry | None:
    """None for bytes that are no entry."""
    try:
        return _decode(encoded)
    except (ValueError, TypeError, LookupError, AttributeError, SyntaxError):
        return None


def _decode(encoded: bytes) -> Entry:
    stream = io.BytesIO(encoded)
    fields = json.loads(stream.readline())
    arrays = []
    while stream.tell() < len(encoded):
        arrays.append(np.lib.format.read_array(stream, allow_pickle=False))

    def outputs(stored: dict[str, Any]) -> Outputs:
        found = {k: arrays[stored[k]] for k in ("prediction", "score") if stored[k] is not None}
        return Outputs(**stored | found)

    def result(stored: dict[str, Any]) -> CandidateResult:
        own: dict[str, Any] = {key: outputs(stored[key]) for key in _OUTPUTS if key in stored}
        own |= {key: tuple(stored.get(key, ())) for key in ("scores", "warnings")}
        own["parts"] = tuple(map(result, stored.get("parts", ())))
        own["chosen"] = {k: ast.literal_eval(v) for k, v in stored.get("chosen", {}).items()}
        return CandidateResult(**stored | own)

    fits = {
        k: fit and Fit(result(fit["result"]), fit["inputs"]) for k, fit in fields["fits"].items()
    }
    return Entry(**fields | {"fits": fits, "shared_warnings": tuple(fields["shared_warnings"])})
