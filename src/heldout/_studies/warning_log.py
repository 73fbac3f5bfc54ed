"""What models warned of, and why they failed, over the many fits of a study."""

from collections.abc import Iterator

from heldout._checks.finding import Finding, Severity
from heldout._tuning.nested import NestedResult
from heldout._util.errors import warn
from heldout._util.text import count_of, format_params

# Beyond a few, a model's warnings tend to be one complaint with other numbers in it.
MAX_WARNINGS_A_MODEL = 3
_MAX_NAMED = 3
_WHY_UNDEFINED = {
    True: "A logarithm of a negative prediction does that. Clip the predictions, model "
    "log(1 + value), or choose another metric.",
    False: "Predicting one class for every row does that to precision and MCC.",
}


class WarningLog:
    """Each model's warnings without repeats, and why it was dropped, if it ever was."""

    def __init__(self) -> None:
        self._texts: dict[str, dict[str, None]] = {}
        self._failures: dict[str, str] = {}
        self._unscored: set[str] = set()
        # By model, the candidates for which the tuning metric was undefined.
        self._undefined: dict[str, set[str]] = {}
        self._lacking: set[str] = set()
        self._is_regression = False

    def add(self, nested: NestedResult) -> NestedResult:
        for name, texts in nested.warnings.items():
            self._texts.setdefault(name, {}).update(dict.fromkeys(texts))
        for name, failure in nested.failures.items() if nested.selected else ():
            # The least and not the first, so that the order of the jobs does not matter.
            self._failures[name] = min(str(failure), self._failures.get(name, str(failure)))
        for name, fits in nested.fits.items():
            if any(fit.unscored_search for fit in fits.values()):
                self._unscored.add(name)
            for fold, fit in fits.items():
                self._is_regression = fold.objective.classes is None
                for params in fit.tuning.undefined:
                    self._undefined.setdefault(name, set()).add(format_params(params))
        self._lacking |= nested.lacking_scores
        return nested

    def warn(self) -> None:
        """Each warning once, and not once a fit."""
        for name, texts in self._texts.items():
            for text in list(texts)[:MAX_WARNINGS_A_MODEL]:
                warn(f"{name}: {text}")

    def unscored_searches(self) -> list[Finding]:
        return [*self._without_any_score(), *self._partly_unscored()]

    def _partly_unscored(self) -> Iterator[Finding]:
        # A classifier that predicts one class is no loss, but a regression may be the best one.
        severity: Severity = "warning" if self._is_regression else "note"
        for name in sorted({*self._undefined, *self._lacking} - self._unscored):
            said = []
            if candidates := sorted(self._undefined.get(name, ())):
                which = "; ".join(candidates[:_MAX_NAMED]) + "; ..." * bool(candidates[_MAX_NAMED:])
                said.append(
                    f"In at least one fit of {name}, the search passed over "
                    f"{count_of(len(candidates), 'candidate')} ({which or 'the defaults'}) whose "
                    "metric was undefined in an inner fold."
                )
            if name in self._lacking:
                said.append(
                    f"The metric of {name} was undefined in inner folds. Models are selected on "
                    "the inner folds where all have a value. One that has none comes last, and "
                    "if no model has any, the first is taken."
                )
            message = " ".join([*said, _WHY_UNDEFINED[self._is_regression]])
            yield Finding("search-unscored", severity, message, evidence={"model": name})

    def _without_any_score(self) -> list[Finding]:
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
