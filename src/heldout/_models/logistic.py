"""The catalogue's logistic regression, which is tuned by C on every scikit-learn.

Version 1.10 deprecates C for its inverse, alpha. Results name `model__C` all the same, so that
they read alike everywhere, and C becomes alpha just before a fit.
"""

from collections.abc import Iterable

from sklearn.linear_model import LogisticRegression

from heldout._util.types import Estimator

_UNSET = LogisticRegression().get_params()
# Any alpha but the default. scikit-learn refuses a C beside it, so converting that C changes
# nothing that would have worked, and a user's own C stays a C.
_PLACEHOLDER = {"alpha": 100.0} if "alpha" in _UNSET else {}


def logistic_regression() -> LogisticRegression:
    return LogisticRegression(max_iter=2000, **_PLACEHOLDER)


def has_placeholder(estimator: Estimator) -> bool:
    """Whether its alpha only stands in for the inverse of a C."""
    if type(estimator) is not LogisticRegression or not _PLACEHOLDER:
        return False
    return bool(estimator.alpha == _PLACEHOLDER["alpha"])


def convert_c_to_alpha(estimator: Estimator) -> None:
    if has_placeholder(estimator) and _UNSET["C"] != estimator.C:
        estimator.set_params(alpha=1 / estimator.C, C=_UNSET["C"])


def with_inverses(estimator: Estimator, names: Iterable[str]) -> list[str]:
    """These hyperparameters, and C wherever they hold its alpha: fixing one fixes the other."""
    parts, found = estimator.get_params(), list(names)
    for owner, _, last in [name.rpartition("__") for name in found]:
        if last == "alpha" and type(parts.get(owner)) is LogisticRegression:
            found.append(f"{owner}__C")
    return found
