"""The delivered model on disk: a skops file with no class of heldout's, and JSON beside it."""

import copy
import hashlib
import importlib
import json
import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from heldout._data.classes import Classes
from heldout._data.origin import ReadSettings
from heldout._data.schema import Column
from heldout._models.table_encoder import TableEncoder
from heldout._models.user_code import import_users_code
from heldout._run.delivered import DeliveredModel, FeatureSchema, parts_of_model
from heldout._store.folder import ESTIMATOR_FILE
from heldout._util.errors import HeldoutError, InputError, describe_error, listing, warn
from heldout._util.libraries import is_library, source_file
from heldout._util.types import Estimator, Json
from heldout.metrics._decision import Decision

DETAILS_FILE = "model.json"
# Parts of ordinary fitted scikit-learn models that skops does not list: the classes of these
# modules, and these names.
_KNOWN_MODULES = (
    "sklearn._loss.",
    "sklearn.calibration.",
    "sklearn.compose._column_transformer.",
    "sklearn.ensemble._hist_gradient_boosting.",
    "sklearn.gaussian_process.",
    "sklearn.metrics._dist_metrics.",
    "sklearn.metrics._scorer.",
    "sklearn.model_selection._split.",
    "sklearn.neighbors._ball_tree.",
    "sklearn.neighbors._kd_tree.",
    "sklearn.neural_network._stochastic_optimizers.",
    "sklearn.tree._tree.",
    "sklearn.utils._bunch.",
    "sklearn.utils._metadata_requests.",
)
_KNOWN_NAMES = (
    # scikit-learn 1.6 gives this compiled class no package.
    "_loss.CyHalfMultinomialLoss",
    "collections.OrderedDict",
    "functools.partial",
    "numpy.dtype",
    "numpy.number",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "scipy.interpolate._bsplines.BSpline",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._mutual_info.mutual_info_regression",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.feature_selection._univariate_selection.f_regression",
    "sklearn.utils.validation.check_array",
)


def _is_known(name: str) -> bool:
    if name in _KNOWN_NAMES:
        return True
    module, _, last = name.rpartition(".")
    if not any(f"{module}.".startswith(known) for known in _KNOWN_MODULES):
        return False
    # A module also holds whatever it imports, and only its own classes are vouched for.
    try:
        found = getattr(importlib.import_module(module), last, None)
    except ImportError:
        return False
    return isinstance(found, type) and found.__module__ == module


def _without_heldout(estimator: Estimator) -> tuple[Estimator, Json | None]:
    """The estimator with tuned steps replaced by their winners, and any table encoder as JSON."""
    if type(estimator).__module__.startswith("heldout.") and hasattr(estimator, "estimator"):
        return _without_heldout(getattr(estimator, "best_estimator_", estimator.estimator))
    if not isinstance(estimator, Pipeline):
        return estimator, None
    plain, encoder = copy.copy(estimator), None
    plain.steps = list(estimator.steps)
    if isinstance(first := plain.steps[0][1], TableEncoder):
        name, _ = plain.steps.pop(0)
        encoder = {"step": name, "typed": first.typed, "columns": getattr(first, "columns_", [])}
    plain.steps = [
        (name, step if isinstance(step, Pipeline) else _without_heldout(step)[0])
        for name, step in plain.steps
    ]
    return plain, encoder


def _dump(estimator: Estimator) -> tuple[bytes, list[str]]:
    """The file, and the names in it that skops does not vouch for.

    Raises `HeldoutError` with the reason why the estimator would not load again.
    """
    import skops.io

    try:
        dumped: bytes = skops.io.dumps(estimator, compression=8, compresslevel=1)
        foreign = skops.io.get_untrusted_types(data=dumped)
    except Exception as error:
        raise HeldoutError(describe_error(error)) from error
    for name in foreign:
        module, _, last = name.rpartition(".")
        if module.startswith("heldout."):
            raise HeldoutError(f"it holds a {last} inside another estimator; tune the outer one")
        if not hasattr(sys.modules.get(module), last):
            raise HeldoutError(f"{name} is not a named top-level function or class of a module")
    try:
        skops.io.loads(dumped, trusted=foreign)
    except Exception as error:
        raise HeldoutError(describe_error(error)) from error
    return dumped, foreign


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


def why_unsavable(estimator: Estimator) -> str | None:
    """The reason why a model could not be stored, as far as it shows before fitting."""
    try:
        _dump(_without_heldout(estimator)[0])
    except HeldoutError as error:
        return str(error)
    return None


def model_files(model: DeliveredModel) -> dict[str, bytes]:
    estimator, encoder = _without_heldout(model.estimator)
    classes, decision, inputs = parts_of_model(model)
    dumped, foreign = _dump(estimator)
    details = {
        "classes": classes and classes.values.tolist(),
        "class_type": classes and classes.float_type,
        "positive": classes and classes.positive,
        "threshold": decision.threshold,
        "costs": None if decision.costs is None else decision.costs.tolist(),
        "inputs": asdict(inputs),
        "encoder": encoder,
        "code": _code_digests({name.rpartition(".")[0] for name in foreign}),
    }
    return {ESTIMATOR_FILE: dumped, DETAILS_FILE: json.dumps(details, indent=1).encode()}


def restore_model(files: dict[str, bytes], trust: Sequence[Any]) -> DeliveredModel:
    details = json.loads(files[DETAILS_FILE])
    estimator = _load(files[ESTIMATOR_FILE], trust)
    _warn_of_changed_code(details.get("code", {}))
    if (encoder := details["encoder"]) is not None:
        step = TableEncoder.restore(encoder["typed"], encoder["columns"])
        estimator.steps.insert(0, (encoder["step"], step))
    inputs, costs = details["inputs"], details["costs"]
    if encoder is not None:
        for column, encoded in zip(inputs["columns"] or (), encoder["columns"], strict=False):
            column.setdefault("spellings", encoded.get("levels", ()))
    columns = inputs["columns"] and tuple(Column(**_frozen(c)) for c in inputs["columns"])
    reading = ReadSettings(**_frozen(inputs.get("reading", {})))
    labels = np.array(details["classes"], details.get("class_type"))
    return DeliveredModel(
        estimator,
        details["classes"] and Classes(labels, details["positive"]),
        Decision(details["threshold"], None if costs is None else np.array(costs)),
        FeatureSchema(columns, inputs["texts"], inputs["width"], reading),
    )


def _frozen(stored: Json) -> Json:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in stored.items()}


def _load(dumped: bytes, trust: Sequence[Any]) -> Estimator:
    import skops.io

    try:
        foreign = skops.io.get_untrusted_types(data=dumped)
    except Exception as error:
        raise InputError(f"{ESTIMATOR_FILE} is damaged: {describe_error(error)}") from error
    sources = dict(_trusted(entry) for entry in trust)
    if untrusted := [name for name in foreign if name not in sources and not _is_known(name)]:
        raise InputError(
            f"the model holds {listing(untrusted)}, and loading it runs that code. If you trust "
            f"the folder's source, add --trust {','.join(untrusted)} (trust=[...] in Python)."
            + "".join(dict.fromkeys(map(_how_to_find, untrusted)))
        )
    for name in foreign:
        if sources.get(name):
            import_users_code(sources[name])
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            estimator = skops.io.loads(dumped, trusted=foreign)
    except Exception as error:
        raise InputError(
            f"the model could not be loaded ({describe_error(error)}). "
            "Install the library versions that run.json lists."
        ) from error
    if caught:
        warn(" ".join(str(caught[0].message).split()))
    return estimator


def _how_to_find(name: str) -> str:
    """What else it takes, if trusting the name alone would not find its code. Imports nothing."""
    module, _, last = name.rpartition(".")
    top = module.partition(".")[0]
    if top == "__main__":
        return f" {last} was defined in a script, so load it in Python, after defining it again."
    if top in sys.modules or PathFinder.find_spec(top, [*sys.path, os.getcwd()]):
        return ""
    return f" {top} cannot be imported here: install it, or give its file as PATH/{top}.py:{last}."


def _trusted(entry: Any) -> tuple[str, str]:
    """A trusted name, and the module or file to import for it."""
    if not isinstance(entry, str):
        return f"{entry.__module__}.{entry.__name__}", ""
    source, _, name = entry.rpartition(":" if ":" in entry else ".")
    stem = source.replace("\\", "/").rpartition("/")[2].removesuffix(".py")
    return f"{stem}.{name}", source
