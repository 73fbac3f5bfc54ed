"""The delivered model on disk: a skops file with no class of heldout's, and JSON beside it."""

import contextlib
import copy
import hashlib
import importlib
import io
import json
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from heldout._data.classes import Classes
from heldout._data.origin import ReadSettings
from heldout._data.row_sketch import RowSketch
from heldout._data.schema import Column
from heldout._models.tables.encoder import TableEncoder
from heldout._run.delivered import (
    DeliveredModel,
    intervals_of,
    parts_of_model,
    rows_to_compare,
    with_intervals,
)
from heldout._run.feature_schema import FeatureSchema
from heldout._run.prediction_intervals.table import IntervalTable
from heldout._run.saving.comparison import CannotCompare, difference
from heldout._run.saving.graph import Flattener, Rebuilder
from heldout._run.saving.trust import Trust
from heldout._run.saving.wrappers import WRAPPERS, cannot_leave, is_own, winner_or_same
from heldout._store.folder import ESTIMATOR_FILE
from heldout._util.errors import HeldoutError, InputError, describe_error, listing, warn
from heldout._util.libraries import is_library, source_file
from heldout._util.types import Estimator, Json
from heldout.metrics._calibrator import Calibrator
from heldout.metrics._decision import Decision
from heldout.metrics._row_costs import RowCosts

DETAILS_FILE = "model.json"
# The stored names of a delivered model that is part of another, and of what a `Tuned` chose.
_DELIVERED, _WINNER = "delivered_model", "winner"
_MAX_INDENTED_COLUMNS = 1_000  # Indenting is slow, and nobody reads so many by eye.
_JUDGED_BY_SKOPS = ("builtins.", "numpy.", "scipy.sparse.", "scipy.special.", "_loss.")


def why_unsavable(estimator: Estimator) -> str | None:
    """The reason why a model could not be stored, as far as it shows before fitting."""
    try:
        _dump(Flattener(_describe_own).flatten(_without_encoder(estimator)[0]))
    except Exception as error:
        return _reason(error)
    return None


def model_files(model: DeliveredModel) -> dict[str, bytes]:
    """Files that were loaded again, and gave the model's own outputs.

    Raises `HeldoutError` with the reason why there are none.
    """
    try:
        estimator, encoder = _without_encoder(model.estimator)
        flattener = Flattener(_describe_own)
        flat = flattener.flatten(estimator)
        if flattener.suits_skops:
            # The estimator as it is opens with skops alone, so that form comes first.
            with contextlib.suppress(Exception):
                return _checked_files(model, estimator, {"encoder": encoder})
        return _checked_files(model, flat, {"encoder": encoder, "flattened": True})
    except Exception as error:
        raise HeldoutError(_reason(error)) from error


def _reason(error: Exception) -> str:
    return str(error).rstrip(".") if isinstance(error, HeldoutError) else describe_error(error)


def _checked_files(model: DeliveredModel, content: Any, more: Json) -> dict[str, bytes]:
    dumped, foreign = _dump(content)
    code = _code_digests({name.rpartition(".")[0] for name in foreign})
    described = _details(model) | more | {"code": code}
    is_wide = len(described["inputs"]["columns"] or ()) > _MAX_INDENTED_COLUMNS
    details = json.dumps(described, indent=None if is_wide else 1)
    with warnings.catch_warnings(action="ignore"):
        loaded = _restore(load_skops().loads(dumped, trusted=foreign), json.loads(details), getattr)
    try:
        if found := difference(model, loaded, rows_to_compare(model)):
            raise HeldoutError(f"loaded again, it {found}")
    except CannotCompare as reason:
        warn(f"The saved model could not be checked against the evaluated one: {reason}.")
    return {ESTIMATOR_FILE: dumped, DETAILS_FILE: details.encode()}


def load_skops() -> Any:
    """It takes a second to import."""
    return importlib.import_module("skops.io")


def _dump(content: Any) -> tuple[bytes, list[str]]:
    """The file, and the names in it that skops does not vouch for."""
    dumped: bytes = load_skops().dumps(content, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    foreign: list[str] = load_skops().get_untrusted_types(data=dumped)
    for name in foreign:
        module, _, last = name.rpartition(".")
        if module.partition(".")[0] == "heldout":
            raise cannot_leave(last)
        if not hasattr(sys.modules.get(module), last):
            raise HeldoutError(f"{name} is not a named top-level function or class of a module")
    return dumped, foreign


def _without_encoder(estimator: Estimator) -> tuple[Estimator, Json | None]:
    """A catalogue pipeline without its first step, and that step as JSON."""
    if not isinstance(estimator, Pipeline) or type(estimator.steps[0][1]) is not TableEncoder:
        return estimator, None
    rest = copy.copy(estimator)
    (name, first), *rest.steps = estimator.steps
    return rest, {"step": name, "typed": first.typed, "columns": getattr(first, "columns_", [])}


def _details(model: DeliveredModel) -> Json:
    classes, decision, inputs = parts_of_model(model)
    columns = inputs.columns and [vars(column) for column in inputs.columns]
    # With `costs`, a release that knows no row costs fails, and does not predict without them.
    by_row = {"row_costs": asdict(decision.by_row), "costs": []} if decision.by_row else {}
    # Without `threshold`, so does a release that knows no calibration.
    threshold: Json = {"threshold": decision.threshold}
    if decision.calibrator is not None:
        threshold = {"calibrated": threshold | {"calibrator": asdict(decision.calibrator)}}
    table = intervals_of(model)
    intervals = (
        {"prediction_intervals": table.to_json()} if isinstance(table, IntervalTable) else {}
    )
    return {
        "classes": classes and classes.values.tolist(),
        "class_type": classes and classes.float_type,
        "positive": classes and classes.positive,
        **threshold,
        "costs": None if decision.costs is None else decision.costs.tolist(),
        "inputs": asdict(replace(inputs, columns=None)) | {"columns": columns},
        **by_row,
        **intervals,
    }


def _describe_own(value: Any) -> tuple[str, Any] | None:
    if isinstance(value, DeliveredModel):
        return _DELIVERED, {"estimator": value.estimator, "details": json.dumps(_details(value))}
    if (winner := winner_or_same(value)) is not value:
        return _WINNER, winner
    if type(value) in WRAPPERS:
        return value.stored_as, value.stored_state()
    if is_own(value):
        raise cannot_leave(type(value).__name__)
    return None


def _restore_own(name: str, state: Any) -> Any:
    if name == _WINNER:
        return state
    if name == _DELIVERED:
        return _delivered(state["estimator"], json.loads(state["details"]))
    for wrapper in WRAPPERS:
        if wrapper.stored_as == name:
            return wrapper.from_stored_state(state)
    raise InputError(f"the model holds a {name!r}, which this heldout lacks. Upgrade heldout.")


def _code_digests(modules: Iterable[str]) -> dict[str, str]:
    """Of the user's own modules. A script is left out, since another may load the model."""
    files = {
        module: source_file(sys.modules.get(module))
        for module in sorted(modules)
        if module != "__main__" and not is_library(module)
    }
    return {
        module: hashlib.sha256(Path(file).read_bytes()).hexdigest()
        for module, file in files.items()
        if file is not None and Path(file).is_file()
    }


def _warn_of_changed_code(saved: Mapping[str, str]) -> None:
    if changed := [name for name, now in _code_digests(saved).items() if now != saved[name]]:
        warn(
            f"The code in {listing(changed)} has changed since the model was saved, so it may "
            "predict differently from the model that was evaluated."
        )


def restore_model(files: dict[str, bytes], trusted: Sequence[Any]) -> DeliveredModel:
    details, dumped, trust = json.loads(files[DETAILS_FILE]), files[ESTIMATOR_FILE], Trust(trusted)
    try:
        # Importing skops walks through all of scikit-learn, so a refusal comes before that.
        trust.require(_named_code(dumped))
        foreign = load_skops().get_untrusted_types(data=dumped)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{ESTIMATOR_FILE} is damaged: {describe_error(error)}") from error
    trust.require(foreign)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = _restore(load_skops().loads(dumped, trusted=foreign), details, trust.attribute)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"the model could not be loaded ({describe_error(error)}). "
            "Install the library versions that run.json lists."
        ) from error
    if caught:
        warn(" ".join(str(caught[0].message).split()))
    _warn_of_changed_code(details.get("code", {}))
    return model


def _named_code(dumped: bytes) -> list[str]:
    """The classes and functions in a skops file, less the plain data that skops itself judges."""
    nodes: list[Json] = []
    with zipfile.ZipFile(io.BytesIO(dumped)) as file:
        json.loads(file.read("schema.json"), object_hook=nodes.append)
    named = (node for node in nodes if isinstance(node.get("__loader__"), str))
    names = {f"{node['__module__']}.{node['__class__']}" for node in named}
    return sorted(name for name in names if not name.startswith(_JUDGED_BY_SKOPS))


def _restore(estimator: Any, details: Json, attribute: Callable[[Any, str], Any]) -> DeliveredModel:
    if details.get("flattened"):
        estimator = Rebuilder(_restore_own, attribute).rebuild(estimator)
    if (encoder := details["encoder"]) is not None:
        step = TableEncoder.restore(encoder["typed"], encoder["columns"])
        estimator.steps.insert(0, (encoder["step"], step))
        columns = details["inputs"]["columns"] or ()
        for column, encoded in zip(columns, encoder["columns"], strict=False):
            column.setdefault("spellings", encoded.get("levels", ()))
    return _delivered(estimator, details)


def _delivered(estimator: Estimator, details: Json) -> DeliveredModel:
    inputs, costs = details["inputs"], details["costs"]
    columns = inputs["columns"] and tuple(Column(**_frozen(c)) for c in inputs["columns"])
    reading = ReadSettings(**_frozen(inputs.get("reading", {})))
    sketch = RowSketch(**inputs["sketch"]) if inputs.get("sketch") else None
    labels = np.array(details["classes"], details.get("class_type"))
    by_row = RowCosts(**details["row_costs"]) if "row_costs" in details else None
    decided = details.get("calibrated", details)
    calibrator = Calibrator(**decided["calibrator"]) if "calibrator" in decided else None
    model = DeliveredModel(
        estimator,
        details["classes"] and Classes(labels, details["positive"]),
        Decision(decided["threshold"], np.array(costs) if costs else None, by_row, calibrator),
        FeatureSchema(**inputs | {"columns": columns, "reading": reading, "sketch": sketch}),
    )
    table = details.get("prediction_intervals")
    return with_intervals(model, IntervalTable.from_json(table)) if table else model


def _frozen(stored: Json) -> Json:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in stored.items()}
