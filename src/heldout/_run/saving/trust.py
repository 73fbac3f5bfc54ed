"""Which of the classes and functions that a stored model names may be loaded."""

import importlib
import inspect
import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from heldout._models.boosters.registry import LIBRARIES
from heldout._models.user_code import import_users_code
from heldout._util.errors import InputError, listing

# Every class that scikit-learn defines in these is known. Its other modules read and write files,
# download, or hold tests.
_SKLEARN_CLASSES = (
    *("_loss", "base", "calibration", "cluster", "compose", "covariance", "cross_decomposition"),
    *("decomposition", "discriminant_analysis", "dummy", "ensemble", "feature_extraction"),
    *("feature_selection", "frozen", "gaussian_process", "impute", "isotonic"),
    *("kernel_approximation", "kernel_ridge", "linear_model", "manifold", "metrics", "mixture"),
    *("model_selection", "multiclass", "multioutput", "naive_bayes", "neighbors"),
    *("neural_network", "pipeline", "preprocessing", "random_projection", "semi_supervised"),
    *("svm", "tree", "utils._bunch", "utils._metadata_requests"),
)
_EXPERIMENTAL = ("impute._iterative", "model_selection._search_successive_halving")
# And every function in these: scores, kernels and scalings.
_SKLEARN_FUNCTIONS = ("feature_selection", "metrics", "preprocessing")
# They compute a value from their arguments, and do nothing else.
_NUMPY_FUNCTIONS = (
    *("amax", "amin", "argmax", "argmin", "around", "array", "asarray", "ascontiguousarray"),
    *("atleast_2d", "average", "clip", "cumsum", "diff", "digitize", "dot", "expand_dims", "max"),
    *("mean", "median", "min", "nan_to_num", "nanmax", "nanmean", "nanmedian", "nanmin", "nanstd"),
    *("nansum", "ravel", "reshape", "round", "sort", "squeeze", "std", "sum", "take", "var"),
)
_BUILTINS = ("abs", "bytes", "complex", "dict", "frozenset", "len", "object", "range", "slice")
_KNOWN_NAMES = frozenset(
    (
        *(f"builtins.{name}" for name in _BUILTINS),
        *(f"numpy.{name}" for name in (*_NUMPY_FUNCTIONS, "dtype", "ndarray")),
        *(f"collections.{name}" for name in ("Counter", "OrderedDict", "defaultdict", "deque")),
        *(f"datetime.{name}" for name in ("date", "datetime", "time", "timedelta", "timezone")),
        # scikit-learn 1.6 gives this compiled class no package.
        "_loss.CyHalfMultinomialLoss",
        "decimal.Decimal",
        "functools.partial",
        "operator.itemgetter",
        "re._compile",
        "scipy._lib.array_api_compat.numpy._aliases.asarray",
        "scipy.interpolate._bsplines.BSpline",
        *(f"sklearn.cluster._kmeans._kmeans_single_{name}" for name in ("elkan", "lloyd")),
        "scipy.interpolate._bsplines._BSpline",
        "sklearn.utils.validation.check_array",
        "zoneinfo.ZoneInfo",
    )
)
_BOOSTERS = {
    f"{package}.{name}": library
    for package, library in LIBRARIES.items()
    for name in library.stored_classes
}
_SKLEARN_METHODS = (
    *("decision_function", "inverse_transform", "predict", "predict_proba", "transform"),
)
_TEXT_METHODS = ("casefold", "lower", "split", "strip", "upper")


def _within(name: str, packages: Iterable[str]) -> bool:
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def _defined_in(found: Any, packages: Iterable[str]) -> bool:
    """A module also holds whatever it imports, and only its own code is vouched for."""
    is_code = isinstance(found, type) or inspect.isroutine(found)
    return is_code and _within(str(getattr(found, "__module__", "")), packages)


def _imported(name: str) -> Any:
    """What has this name among the modules that are loaded already, or None."""
    module, _, last = name.rpartition(".")
    return getattr(sys.modules.get(module), "__dict__", {}).get(last)


def _is_known(name: str) -> bool:
    """Imports nothing, so it is asked once the known modules of scikit-learn are loaded."""
    if name in _KNOWN_NAMES:
        return True
    found, module = _imported(name), name.rpartition(".")[0]
    if _within(module, ("numpy", "scipy.special")):
        is_dtype = isinstance(found, type) and issubclass(found, np.generic | np.dtype)
        return is_dtype or isinstance(found, np.ufunc)
    if _within(module, ["scipy.sparse"]):
        return isinstance(found, type) and issubclass(found, sparse.spmatrix | sparse.sparray)
    known = _SKLEARN_CLASSES if isinstance(found, type) else _SKLEARN_FUNCTIONS
    in_known_module = _within(module, (f"sklearn.{part}" for part in known))
    return in_known_module and "tests" not in module.split(".") and _defined_in(found, [module])


class Trust:
    """What a user trusts: classes and functions, and whole packages, modules or files."""

    def __init__(self, entries: Sequence[Any]) -> None:
        # For each trusted name, the file to import for it, if it was given by one.
        self._files = dict(map(_read_entry, entries))
        self._imported = {_read_entry(entry)[0] for entry in entries if not isinstance(entry, str)}

    def require(self, names: Sequence[str]) -> None:
        """Import what these names need, or raise `InputError` if any is not trusted."""
        for module in (*_SKLEARN_CLASSES, *_EXPERIMENTAL):
            importlib.import_module(f"sklearn.{module}")
        # skops lists a method as its class's name and its own, beside the class.
        methods = [name for name in names if name.rpartition(".")[0] in names]
        unknown = [name for name in names if name not in methods and not _is_known(name)]
        boosters = {name: _BOOSTERS[name] for name in unknown if name in _BOOSTERS}
        unknown = [name for name in unknown if name not in boosters]
        _refuse([name for name in unknown if not _within(name, self._files)])
        _refuse([name for name in unknown if not self._import(name)])
        for library in boosters.values():
            library.load()
        for method in methods:
            owner, _, last = method.rpartition(".")
            self.attribute(_imported(owner), last)

    def _import(self, name: str) -> bool:
        """Whether the name was trusted itself, or a trusted package defines it."""
        module = name.rpartition(".")[0]
        packages = [entry for entry in self._files if _within(module, [entry])]
        # Importing a package's __main__ runs its program.
        if name not in self._files and "__main__" in module.split(".")[1:]:
            return False
        entry = name if name in self._files else packages[0]
        if entry not in self._imported or module not in sys.modules:
            import_users_code(self._files[entry] or module)
        return name in self._files or _defined_in(_imported(name), packages)

    def attribute(self, owner: Any, name: str) -> Any:
        """A method or nested class. A trusted class may inherit it from code that is not."""
        kind = owner if isinstance(owner, type) else type(owner)
        full_name = f"{kind.__module__}.{kind.__name__}"
        found = inspect.getattr_static(kind, name, None)
        # Static and class methods, and scikit-learn's conditional ones, wrap a function.
        found = inspect.unwrap(found) if hasattr(found, "__wrapped__") else found
        own = [kind.__module__] if full_name in self._files else []
        allowed = (
            f"{full_name}.{name}" in self._files
            or (kind is str and name in _TEXT_METHODS)
            or (name in _SKLEARN_METHODS and _defined_in(found, ["sklearn"]))
            or (not name.startswith("__") and _defined_in(found, [*own, *self._files]))
        )
        _refuse([] if allowed else [f"{full_name}.{name}"])
        return getattr(owner, name)


def _read_entry(entry: Any) -> tuple[str, str]:
    if isinstance(entry, ModuleType):
        return entry.__name__, ""
    if not isinstance(entry, str):
        if not hasattr(entry, "__qualname__"):
            raise InputError(
                f"trust takes classes, functions, packages and their names, not {entry!r}."
            )
        return f"{entry.__module__}.{entry.__qualname__}", ""
    source, _, name = (entry, "", "") if entry.endswith(".py") else entry.rpartition(":")
    if not source.endswith(".py"):
        return entry.replace(":", "."), ""
    stem = source.replace("\\", "/").rpartition("/")[2].removesuffix(".py")
    return f"{stem}.{name}".rstrip("."), source


def _refuse(names: Sequence[str]) -> None:
    if not names:
        return
    packages = sorted({name.partition(".")[0] for name in names})
    # Python's own modules can run any program, and are never suggested whole.
    whole = ""
    if not any(name in (*sys.stdlib_module_names, "__main__") for name in packages):
        whole = f" Or trust all that a package defines, with --trust {','.join(packages)}."
    raise InputError(
        f"the model holds {listing(names)}, and loading it runs that code. If you trust "
        f"the folder's source, add --trust {','.join(names)} (trust=[...] in Python).{whole}"
        + "".join(dict.fromkeys(map(_how_to_find, names)))
    )


def _how_to_find(name: str) -> str:
    """What else it takes, if trusting the name alone would not find its code. Imports nothing."""
    module, _, last = name.rpartition(".")
    top = module.partition(".")[0]
    if top == "__main__":
        return f" {last} was defined in a script, so load it in Python, after defining it again."
    if top in sys.modules or PathFinder.find_spec(top, [*sys.path, os.getcwd()]):
        return ""
    return f" {top} cannot be imported here: install it, or give its file as PATH/{top}.py:{last}."
