"""An estimator as a paper names it: its learner, and the preprocessing in front of that."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import SplineTransformer

from heldout._models.boosters.registry import library_of
from heldout._models.logistic import has_placeholder
from heldout._models.pipelines import is_estimator
from heldout._models.tables.encoder import TableEncoder
from heldout._models.tables.words import UNSPACED_TOKENS
from heldout._models.training_functions.estimator import TrainingFunction
from heldout._util.errors import listing
from heldout._util.text import join_words, shorten, stable_repr

MAX_VALUES_LISTED, MAX_VALUE_LENGTH = 6, 80  # More would swamp the sentence.
# By scikit-learn's class name, less any "Classifier" or "Regressor".
_LEARNERS = {
    "LogisticRegression": "logistic regression",
    "LinearRegression": "linear regression",
    "Ridge": "ridge regression",
    "Lasso": "lasso regression",
    "ElasticNet": "an elastic net",
    "DecisionTree": "a decision tree",
    "RandomForest": "a random forest",
    "ExtraTrees": "extremely randomised trees",
    "GradientBoosting": "gradient boosting",
    "HistGradientBoosting": "histogram gradient boosting",
    "KNeighbors": "k-nearest neighbours",
    "GaussianNB": "Gaussian naive Bayes",
    "MultinomialNB": "multinomial naive Bayes",
    "BernoulliNB": "Bernoulli naive Bayes",
    "SVC": "a support vector machine",
    "SVR": "support vector regression",
    "LinearSVC": "a linear support vector machine",
    "MLP": "a multilayer perceptron",
}
_STEPS = {
    "StandardScaler": "standardisation",
    "MaxAbsScaler": "scaling by the largest absolute value",
    "MinMaxScaler": "min-max scaling",
    "OneHotEncoder": "one-hot encoding",
    "OrdinalEncoder": "ordinal encoding",
    "TfidfVectorizer": "TF-IDF weighting of the words",
    "PCA": "principal component analysis",
    "KNNImputer": "nearest-neighbour imputation",
    "IterativeImputer": "iterative imputation",
}
_STRATEGIES = {"mean": "mean", "median": "median", "most_frequent": "mode"}
# They change nothing that a reader could repeat.
_INCIDENTAL = {"n_jobs", "verbose", "verbosity", "sparse_output", "keep_empty_features", "copy"}
# By whether the script has no spaces.
_TOKENS = {False: "words", True: "characters and character pairs"}
_CATALOGUE_COLUMNS = {"numbers": "the numeric columns", "levels": "the categorical columns"}


@dataclass(frozen=True)
class EstimatorDescription:
    """The learner and its preprocessing steps, in words."""

    learner: str
    preprocessing: tuple[str, ...] = ()
    # Whether nothing stands before the learner that could fill in a missing number.
    takes_missing: bool = True


@dataclass(frozen=True)
class EstimatorDescriber:
    """Describes an estimator, with the hyperparameters that are searched or not the default."""

    # The values that the grid gives each hyperparameter, by its full name.
    grid: Mapping[str, Sequence[Any]]
    # What the catalogue's first step does to this table.
    table_encoding: tuple[str, ...] = ()
    # Hyperparameters that the study, or a search within the model, sets. A name's end will do.
    varied: tuple[str, ...] = ()
    # Whether the estimator gets the table's columns with their types, and no step's output.
    meets_table: bool = True

    def describe(self, estimator: Any, path: str = "") -> EstimatorDescription:
        """`path` leads to the estimator within the whole model, as in "clf__"."""
        if (chosen := self._chosen(path)) is not None:
            return EstimatorDescription(chosen, takes_missing=False)
        if isinstance(estimator, TrainingFunction):
            keywords = ", ".join(self._params(estimator, path))
            learner = f"fitted by the training function {estimator.name}"
            return EstimatorDescription(learner + f" ({keywords})" * bool(keywords), (), False)
        if isinstance(estimator, Pipeline):
            *steps, (name, last) = estimator.steps
            plain = all(isinstance(step, TableEncoder) for _, step in steps)
            within = replace(self, meets_table=self.meets_table and plain)
            inner = within.describe(last, f"{path}{name}__")
            preprocessing = (*self._steps(steps, path), *inner.preprocessing)
            return EstimatorDescription(inner.learner, preprocessing, plain and inner.takes_missing)
        if (wrapped := _wrapped(estimator)) is not None:
            name, addition = wrapped
            searched = [f"{path}{name}__{key}" for key in _searched_by(estimator)]
            within = replace(self, varied=(*self.varied, *searched))
            inner = within.describe(getattr(estimator, name), f"{path}{name}__")
            return replace(inner, learner=inner.learner + addition)
        name, params = type(estimator).__name__, self._params(estimator, path)
        own = type(estimator).__module__.startswith("sklearn.")
        words = _LEARNERS.get(name.removesuffix("Classifier").removesuffix("Regressor"))
        nests = any(hasattr(value, "fit") for value in estimator.get_params().values())
        if own and words and name != "RidgeClassifier":
            return EstimatorDescription(f"{words} ({', '.join([name, *params])})", (), not nests)
        learner = f"{name}({', '.join(params)})"
        if library_of(estimator) and self.table_encoding and self.meets_table:
            learner += ", which took any categories as native ones and any dates as days"
        return EstimatorDescription(learner, (), not nests)

    def _is_varied(self, name: str) -> bool:
        return any(f"__{name}".endswith(f"__{varied}") for varied in self.varied)

    def _chosen(self, path: str) -> str | None:
        """A step that the grid or the study replaces."""
        name = path.removesuffix("__")
        if name and self._is_varied(name):
            return f"a varying step {name.rpartition('__')[2]!r}"
        if name not in self.grid:
            return None
        return join_words([_value_text(value) for value in self.grid[name]], "or")

    def _steps(self, steps: Sequence[tuple[str, Any]], path: str) -> list[str]:
        catalogue = any(isinstance(step, TableEncoder) for _, step in steps)
        return [w for n, step in steps for w in self._step(step, f"{path}{n}__", catalogue)]

    def _step(self, step: Any, path: str, catalogue: bool = False) -> list[str]:
        if (chosen := self._chosen(path)) is not None:
            return [chosen]
        if step is None or isinstance(step, str):
            return ["removal"] if step == "drop" else []
        if isinstance(step, TableEncoder):
            return [*self.table_encoding, *_word_counts(step)]
        if isinstance(step, Pipeline):
            return self._steps(step.steps, path)
        if isinstance(step, ColumnTransformer):
            return self._by_columns(step, path, catalogue)
        if isinstance(step, SplineTransformer) and path.endswith("prepare__numbers__bins__"):
            return [f"linear binning into {step.n_knots} bins"]
        if isinstance(step, TfidfVectorizer) and step.token_pattern == UNSPACED_TOKENS:
            return [f"TF-IDF weighting of the {_TOKENS[True]}"]
        if isinstance(step, FrozenEstimator):
            return [f"{_value_text(step.estimator)}, fitted beforehand"]
        name, params = type(step).__name__, self._params(step, path)
        if isinstance(step, SimpleImputer) and not self._is_searched(path):
            strategy = _STRATEGIES.get(step.strategy) if isinstance(step.strategy, str) else None
            if strategy is not None and set(self._changed(step)) <= {"strategy", "add_indicator"}:
                indicators = " with missing-value indicators" * step.add_indicator
                return [f"{strategy} imputation{indicators}"]
        words = "imputation" if isinstance(step, SimpleImputer) else _STEPS.get(name)
        if words is None:
            return [f"{name}({', '.join(params)})"]
        return [f"{words} ({', '.join(params)})" if params else words]

    def _by_columns(self, step: ColumnTransformer, path: str, catalogue: bool) -> list[str]:
        found = []
        for name, part, columns in step.transformers:
            if catalogue and isinstance(part, TfidfVectorizer):
                tokens = _TOKENS[part.token_pattern == UNSPACED_TOKENS]
                tried = self.grid.get(f"{path}transformer_weights", ())
                factors = join_words([_value_text(weights[name]) for weights in tried], "or")
                scaled = f" (multiplied by {factors})" if factors else ""
                found.append(
                    f"TF-IDF weighting of the {tokens}{name.removeprefix('words')}{scaled}"
                )
            elif words := self._step(part, f"{path}{name}__"):
                which = (catalogue and _CATALOGUE_COLUMNS.get(name)) or _columns_text(columns)
                found.append(f"{join_words(words)} of {which}")
        rest = [] if catalogue else self._step(step.remainder, f"{path}remainder__")
        return [*found, f"{join_words(rest)} of any other column"] if rest else found

    def _is_searched(self, path: str) -> bool:
        names = (f"{path}{name}" for name in ("strategy", "add_indicator", "fill_value"))
        return any(name in self.grid or self._is_varied(name) for name in names)

    def _params(self, estimator: Any, path: str) -> list[str]:
        """The hyperparameters that are searched, or are not at their defaults."""
        values = {path + name: [value] for name, value in self._changed(estimator).items()}
        values |= {name: list(own) for name, own in self.grid.items() if name.startswith(path)}
        if has_placeholder(estimator) and (f"{path}C" in values or self._is_varied(f"{path}C")):
            values.pop(f"{path}alpha")
        return [
            _param_text(name.removeprefix(path), own)
            for name, own in values.items()
            if not self._is_varied(name)
        ]

    @staticmethod
    def _changed(estimator: Any) -> dict[str, Any]:
        if isinstance(estimator, TrainingFunction):
            return estimator.fixed_keywords
        if not hasattr(estimator, "get_params"):
            return {}
        # XGBoost's classes leave most of their parameters to a parent's constructor.
        kinds: Sequence[Any] = type(estimator).__mro__[: None if library_of(estimator) else 1]
        defaults = {
            name: parameter.default
            for kind in reversed(kinds)
            for name, parameter in inspect.signature(kind.__init__).parameters.items()
        }
        return {
            name: value
            for name, value in estimator.get_params(deep=False).items()
            if name not in _INCIDENTAL and repr(value) != repr(defaults.get(name))
        }


def _word_counts(encoder: TableEncoder) -> list[str]:
    counted = [settings for settings in (encoder.free_text or {}).values() if "most" in settings]
    if not counted:
        return []
    tokens = join_words(sorted({_TOKENS[settings["unspaced"]] for settings in counted}), "or")
    return [
        f"replacement of free text by the counts of up to {counted[0]['most']} {tokens} a column, "
        "chosen by their correlation with the target"
    ]


def _wrapped(estimator: Any) -> tuple[str, str] | None:
    """The attribute that holds the estimator within, and what the wrapper adds to it."""
    if isinstance(estimator, CalibratedClassifierCV) and estimator.estimator is not None:
        return "estimator", f" with {estimator.method} calibration"
    if isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is not None:
        return "regressor", " on a transformed target"
    if isinstance(estimator, FrozenEstimator):
        return "estimator", ", fitted beforehand"
    if _searched_by(estimator):
        return "estimator", f", as tuned by its own {type(estimator).__name__}"
    return None


def _searched_by(estimator: Any) -> list[str]:
    """The hyperparameters that a `Tuned` or one of scikit-learn's searches sets."""
    if not is_estimator(getattr(estimator, "estimator", None)):
        return []
    names = ("grid", "param_grid", "param_distributions")
    grid = next((getattr(estimator, name) for name in names if hasattr(estimator, name)), None)
    grids = grid if isinstance(grid, list) else [grid]
    return [key for own in grids if isinstance(own, Mapping) for key in own]


def _param_text(name: str, values: Sequence[Any]) -> str:
    if len(values) == 1:
        return f"{name}={_value_text(values[0])}"
    if len(values) > MAX_VALUES_LISTED:
        return f"{name} among {len(values):,} values"
    return f"{name} in {{{', '.join(map(_value_text, values))}}}"


def _value_text(value: Any) -> str:
    value = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(value, float):
        return f"{value:.6g}"
    text = getattr(value, "__name__", None) or stable_repr(value)
    return shorten(text, MAX_VALUE_LENGTH)


def _columns_text(columns: Any) -> str:
    if callable(columns) or isinstance(columns, slice):
        return "selected columns"
    names = [columns] if isinstance(columns, str | int) else list(columns)
    if any(isinstance(name, bool) or getattr(name, "dtype", None) == "bool" for name in names):
        return "selected columns"
    return f"{'column' if len(names) == 1 else 'columns'} {listing(names, most=5)}"
