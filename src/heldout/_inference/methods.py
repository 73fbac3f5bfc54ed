"""The choices of `--interval`, and which metrics and plans each one fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from heldout._inference import intervals, named_methods, paired, proportions
from heldout._inference.design import Design
from heldout._inference.point_estimate import Interval, PointEstimate, StudentT
from heldout._util.errors import InputError, listing
from heldout.metrics._measure import Measure

DEFAULT = "default"
CONSERVATIVE_Z, BATES = "conservative-z", "bates"
# Nested cross-validation leaves out two folds, and must still have one to train on.
_MIN_FOLDS = 3


@dataclass(frozen=True)
class Requirement:
    """What a method needs of the metric and the design, in words and as a test."""

    what: str
    met: Callable[[Measure, Design], bool]


@dataclass(frozen=True)
class Method:
    """A confidence interval and its paired test."""

    interval: Callable[[PointEstimate], Interval]
    test: Callable[[PointEstimate, PointEstimate], Interval]
    needs: tuple[Requirement, ...] = ()


def _is_k_fold(_: Measure, design: Design) -> bool:
    whole = len(design.row) == design.repeats * len(design.rows)
    plain = all(split.listed_train is None and len(split.test) > 1 for split in design.splits)
    return whole and plain and len(design.splits) >= _MIN_FOLDS * design.repeats


_BINARY_AUC = Requirement(
    "the metric 'auc' and two classes",
    lambda measure, design: measure.family == "auc" and design.rows.task == "binary",
)
_ONE_PROPORTION = Requirement(
    "a metric that is one proportion of the rows, such as accuracy or recall",
    lambda measure, design: (
        measure.family == "share"
        and measure.name not in ("balanced_accuracy", "recall_macro")
        and (measure.name != "recall" or design.rows.task == "binary")
    ),
)
_ROW_LOSS = Requirement(
    "a metric with a loss for each row, such as error, brier or mse",
    lambda measure, _: measure.loss is not None,
)
_PLAIN_ROWS = Requirement(
    "independent rows, with no groups, time or weights",
    lambda _, design: not design.clustered and not design.weighted,
)
_ONE_TEST_SET = Requirement(
    "one test set (a holdout, a separate test set, or predictions to score)",
    lambda _, design: len(design.splits) == 1 or (design.pooled and design.times_tested == 1),
)
_CLASSICAL = (_ONE_TEST_SET, _PLAIN_ROWS)
_ONE_SEED = Requirement("a single training seed", lambda _, design: not design.has_seeds)
_UNBIASED = Requirement(
    "a metric without the upward bias of ece", lambda measure, _: measure.family != "ece"
)
_FOLDS = Requirement("at least two folds", lambda _, design: len(design.splits) > 1)
_SMALL_TEST_SETS = Requirement(
    "at least two splits, each testing less than half the rows",
    lambda _, design: (
        len(design.splits) > 1
        and all(len(split.test) < len(design.rows) // 2 for split in design.splits)
    ),
)
_K_FOLD = Requirement(
    f"k-fold cross-validation with at least {_MIN_FOLDS} folds of at least 2 rows", _is_k_fold
)


def _from_t(
    name: str, distribution: Callable[[Sequence[PointEstimate]], StudentT], *needs: Requirement
) -> Method:
    return Method(
        lambda point: distribution([point]).bounds(point.level, name),
        lambda a, b: distribution([a, b]).test(a.level, name),
        needs,
    )


METHODS = {
    DEFAULT: Method(intervals.default, paired.default),
    "wilson": Method(proportions.wilson, named_methods.mcnemar, (_ONE_PROPORTION,)),
    "clopper-pearson": Method(
        named_methods.clopper_pearson, named_methods.mcnemar, (_ONE_PROPORTION, *_CLASSICAL)
    ),
    "delong": Method(named_methods.delong, named_methods.delong_test, (_BINARY_AUC, *_CLASSICAL)),
    "bootstrap": Method(intervals.bootstrap, paired.bootstrap, (_UNBIASED,)),
    "fold-t": _from_t("fold-t", named_methods.fold_t, _FOLDS, _UNBIASED),
    "corrected-t": _from_t("corrected-t", named_methods.corrected_t, _FOLDS, _UNBIASED),
    "wald": _from_t("wald", named_methods.wald, _ROW_LOSS, _PLAIN_ROWS),
    CONSERVATIVE_Z: _from_t(
        CONSERVATIVE_Z, named_methods.conservative_z, _PLAIN_ROWS, _SMALL_TEST_SETS, _UNBIASED
    ),
    BATES: _from_t(BATES, named_methods.bates, _ROW_LOSS, _PLAIN_ROWS, _K_FOLD),
}
WITH_OWN_SPLITS = (CONSERVATIVE_Z, BATES)
_OVER_SEEDS = (DEFAULT, "bootstrap")
_ALIASES = {"bayle": "wald", "corrected-resampled-t": "corrected-t"}


def method_name(method: object) -> str:
    """The name as it is listed, whatever its case, and whether it was written with - or _."""
    name = DEFAULT if method is None else str(method).strip().casefold().replace("_", "-")
    return _ALIASES.get(name, name)


def _unmet(name: str, measure: Measure, design: Design) -> list[str]:
    needs = METHODS[name].needs if name in _OVER_SEEDS else (_ONE_SEED, *METHODS[name].needs)
    return [need.what for need in needs if not need.met(measure, design)]


def check_method(
    method: str | None, measure: Measure, design: Design, *, own_splits: bool = False
) -> str:
    """The method's name, provided that it fits the metric and the design.

    `own_splits` says that the caller can make the further fits that some methods need.
    """
    name = method_name(method)
    offered = [other for other in METHODS if own_splits or other not in WITH_OWN_SPLITS]
    if name in offered and not _unmet(name, measure, design):
        return name
    fitting = [other for other in offered if not _unmet(other, measure, design)]
    choices = f"For {measure.name} with this plan, choose from {listing(fitting)}."
    if name not in METHODS:
        nearest = get_close_matches(name, METHODS, n=1)
        guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
        raise InputError(f"unknown interval method {method!r}. {guess}{choices}")
    if name not in offered:
        lack = f"further fits, which only evaluate(interval={name!r}) makes"
    else:
        lack = _unmet(name, measure, design)[0]
    raise InputError(f"the interval method {name!r} needs {lack}. {choices}")
