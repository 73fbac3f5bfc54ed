"""What models warned of, and why they failed, over the many fits of a study."""

from heldout._checks.finding import Finding
from heldout._tuning.nested import NestedResult
from heldout._util.errors import warn

# Beyond a few, a model's warnings tend to be one complaint with other numbers in it.
MAX_WARNINGS_A_MODEL = 3


class WarningLog:
    """Each model's warnings without repeats, and why it was dropped, if it ever was."""

    def __init__(self) -> None:
        self._texts: dict[str, dict[str, None]] = {}
        self._failures: dict[str, str] = {}
        self._unscored: set[str] = set()

    def add(self, nested: NestedResult) -> NestedResult:
        for name, texts in nested.warnings.items():
            self._texts.setdefault(name, {}).update(dict.fromkeys(texts))
        for name, failure in nested.failures.items() if nested.selected else ():
            # The least and not the first, so that the order of the jobs does not matter.
            self._failures[name] = min(str(failure), self._failures.get(name, str(failure)))
        for name, fits in nested.fits.items():
            if any(fit.unscored_search for fit in fits.values()):
                self._unscored.add(name)
        return nested

    def warn(self) -> None:
        """Each warning once, and not once a fit."""
        for name, texts in self._texts.items():
            for text in list(texts)[:MAX_WARNINGS_A_MODEL]:
                warn(f"{name}: {text}")

    def unscored_searches(self) -> list[Finding]:
        return [
            Finding(
                "search-unscored",
                "warning",
                f"In at least one fit of {name}, the hyperparameter search had no score for any "
                "candidate, so it took the first and tuned nothing. The estimates are honest, but "
                "they are for that candidate. Check that the search's metric has a value in "
                "each of its folds. With classes, a fold may need every class, and scikit-learn's "
                "scorers take 1 as the positive one. With numbers, a logarithm may have met a "
                "negative prediction.",
                evidence={"model": name},
            )
            for name in sorted(self._unscored)
        ]

    def dropped_models(self) -> list[Finding]:
        """For a study that reports the selected model alone."""
        return [
            model_failed(name, f"{name} failed, so the choice was among the others: {error}")
            for name, error in sorted(self._failures.items())
        ]


def model_failed(name: str, message: str) -> Finding:
    """The finding, which is warned of too."""
    warn(message)
    return Finding("model-failed", "warning", message, evidence={"model": name})


def no_estimates(name: str, error: str) -> Finding:
    return model_failed(name, f"{name} failed and has no estimates: {error}")
