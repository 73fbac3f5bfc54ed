"""Signs that a column which predicts the target well was made from it, or the target from it.

In y = 3x + noise, x predicts y as well as a noisy copy of y would. Skill cannot tell the two apart,
so a column is an error only with a sign. Each sign is given as a sentence for the finding.
"""

from functools import cached_property

import numpy as np
from scipy import special

from heldout._checks.evidence import names, patterns
from heldout._checks.evidence.association import autocorrelation, correlation, majority_class, ranks
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.predictors import Predictor
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.evidence.row_order import RowOrder
from heldout._util.types import Array

_MAX_ROWS, _MAX_COLUMNS, _MAX_LEVELS = 5_000, 200, 50
_LUCK = 0.001
# Ages and scores also take every whole number, up to about this.
_MAX_AGE = 120
# Class means this many SDs apart are points with jitter and no populations: whatever the other
# columns do; if this column is so many times ahead of them; and if one of two points is 0.
_JITTER, _LEAD, _STEP_FROM_ZERO = 100, 10, 7
# A flag for a rare class that is mostly wrong when raised is a screening test and no copy.
_MIN_PRECISION = 0.6
# One small class among several may lack a measurement for reasons of its own.
_MIN_CLASS_SHARE = 0.05
# What a rescaled copy needs when nothing but its noise speaks for it.
_RESCALED_SKILL, _RESCALED_ROWS, _RESCALED_COLUMNS = 0.985, 100, 4
_RECORDED = "It seems to be recorded only for some outcomes"
_NAMED = "It is named after the target"


class LeakSigns:
    def __init__(
        self, profile: DataProfile, predictors: list[Predictor], row_order: RowOrder
    ) -> None:
        self._profile, self._row_order = profile, row_order
        self._rows = np.sort(
            profile.rng("descent").permutation(profile.duplicates.originals)[:_MAX_ROWS]
        )
        self._target = profile.origin.columns.get("y", "")
        self._very_strong = [predictor for predictor in predictors if predictor.score >= 0.95]
        self._truth = profile.rows.truth[self._rows]
        # Columns that are about as good as a leak say nothing of the rest of the table.
        strong = {predictor.column for predictor in predictors if predictor.score >= 0.85}
        self._others = [c for c in profile.columns if c not in strong][:_MAX_COLUMNS]

    def sign(self, predictor: Predictor) -> str | None:
        sign = self._sign(predictor)
        if sign and sign != _NAMED and len(self._rows) < len(self._profile.duplicates.originals):
            return f"In a sample of {len(self._rows):,} rows, {sign[0].lower()}{sign[1:]}"
        return sign

    def _sign(self, predictor: Predictor) -> str | None:
        if self._profile.rows.classes is None:
            return self.exact_sign(predictor) or self._of_noisy_copy(predictor)
        if predictor.form == "measurement":
            return self._of_measured_class(predictor)
        if predictor.precision < _MIN_PRECISION:
            return None
        if predictor.form == "category" and self._is_natural_category(predictor.column):
            return None
        if predictor.form != "missing":
            values, truth = self._present(predictor.column)
            exact = (
                predictor.balanced_accuracy == 1 and (majority_class(values, truth) == truth).all()
            )
            match = "match" if exact else "largely match"
            return f"Its values {match} the classes"
        proportion = np.mean(self._profile.rows.truth == predictor.of_class)
        if predictor.of_class is not None and proportion < _MIN_CLASS_SHARE:
            return None
        return _RECORDED

    def exact_sign(self, predictor: Predictor) -> str | None:
        """For a numeric target, the signs that hold however good the other columns are."""
        if predictor.score < 0.9 and predictor.form != "category":
            return None
        column = predictor.column
        if column in self._profile.identifiers:
            if self._profile.context.in_time:
                return None
            exact = patterns.keeps_order(*self._present(column))
            return f"It numbers the rows {'' if exact else 'nearly '}in the order of the target"
        if predictor.form == "missing":
            # What was not measured in the early years is no leak of the year, nor of a trend.
            timed = self._row_order.target_only_rises
            timed |= self._row_order.is_one_period(np.isnan(column.values))
            timed |= names.has_time_name(Feature(self._target, "number", self._truth))
            cut = patterns.are_bands(np.isnan(column.values[self._rows]), self._truth, stray=0.03)
            return _RECORDED if cut and not timed else None
        values, truth = self._present(column)
        text = column.kind == "text"
        if not text and patterns.is_formula(truth, values):
            if patterns.has_no_exception(truth, values):
                return "It is an exact function of the target"
            # Most of last year's salaries are this year's too.
            earlier = names.is_named_as_earlier(column, self._target)
            return None if earlier else "In most rows it follows a function of the target"
        # Whatever else rises with time, or changes once, is a function of a target that only rises.
        # That it changes at evenly spaced values of the target is more than time explains.
        rounded = patterns.is_rounded_formula(
            truth, patterns.in_order_of(truth, values) if text else values
        )
        parallel = not rounded and self._row_order.both_only_rise(column)
        if patterns.is_recoding(truth, values) and (not parallel or np.array_equal(values, truth)):
            return "Its values match the target's, one for one"
        if parallel or self._target_is_identifier:
            return None
        if not text and patterns.keeps_order(truth, values):
            # A few points may keep their order by luck, when there is little noise.
            distinct = min(len(np.unique(values)), len(np.unique(truth)))
            if distinct >= _RESCALED_ROWS or (distinct >= 10 and (rounded or self._others_predict)):
                return "It puts the rows in the same order as the target, or in the reverse"
        if not patterns.are_bands(values, truth):
            return None
        nearly = "" if patterns.never_overlap(values, truth) else ", with a few exceptions"
        return f"Its values are bands of the target{nearly}"

    def may_be_noisy_copy(self, predictor: Predictor) -> bool:
        """Short of a sign: it is not one of a family of close measures, nor a parallel series."""
        if self._profile.rows.classes is not None or predictor.column.kind == "text":
            return True
        values, truth = self._present(predictor.column)
        if self._row_order.target_only_rises or not patterns.has_white_noise(truth, values):
            return False
        return len(self._very_strong) <= 2 or (
            predictor.column in self._measurements and patterns.is_noisy_copy(truth, values)
        )

    def _is_natural_category(self, column: Feature) -> bool:
        values, truth = self._present(column)
        return patterns.has_mixed_value(values, truth) or patterns.is_nested_in_runs(values, truth)

    @cached_property
    def _target_is_identifier(self) -> bool:
        """Whether it numbers things from 0 or 1, so that what contains them forms bands of it."""
        truth = self._profile.rows.truth
        distinct, sizes = np.unique(truth, return_counts=True)
        if distinct[0] not in (0, 1) or np.mean(np.diff(distinct) == 1) <= 0.99:
            return False
        target = Feature(self._target, "number", distinct)
        if names.has_id_name(target) or names.has_group_name(target):
            return True
        if names.has_score_name(target) or patterns.has_thin_tails(truth):
            return False
        # A score takes every number too, but its rows come in no order and in no fixed count.
        listed = sizes.min() == sizes.max() or autocorrelation(truth, categorical=False) > 0.4
        from_one = distinct[0] == 1 and not names.has_quantity_name(target)
        return bool((listed and from_one) or len(distinct) > _MAX_AGE)

    def _present(self, column: Feature) -> tuple[Array, Array]:
        values = column.values[self._rows]
        present = ~np.isnan(values)
        return values[present], self._truth[present]

    def _of_noisy_copy(self, predictor: Predictor) -> str | None:
        column = predictor.column
        if column.kind != "number" or predictor.form != "measurement":
            return None
        values, truth = self._present(column)
        # Little noise looks the same whichever of the two came first, so the name must decide.
        if names.is_named_as_earlier(column, self._target):
            return None
        if np.mean(values == truth) >= 0.9:
            return "It equals the target in most rows"
        if self._row_order.lag_predicts_as_well(predictor):
            return None
        if self._offsets_other_features(column) or not patterns.has_white_noise(truth, values):
            return None
        # Two totals have the same ranks, so only their difference shows that they drift apart.
        if (
            self._row_order.both_only_rise(column)
            and autocorrelation(values - truth, categorical=False) > 0.5
        ):
            return None
        if patterns.is_noisy_source(truth, values) or self._is_one_of_several_measurements(
            predictor
        ):
            return None
        if patterns.is_noisy_copy(truth, values):
            return "It looks like the target plus noise"
        if names.is_named_after(column, self._target):
            return _NAMED
        enough = predictor.score >= _RESCALED_SKILL and len(np.unique(values)) >= _RESCALED_ROWS
        alone = len(self._very_strong) == 1 and len(self._others) >= _RESCALED_COLUMNS
        if enough and alone and self._others_predict:
            return "It looks like a function of the target plus noise that no other column explains"
        return None

    def _is_one_of_several_measurements(self, predictor: Predictor) -> bool:
        """Instruments each err in their own way, and about as much. Copies share their errors."""
        own = predictor.column.values[self._rows] - self._truth
        for other in self._measurements:
            noise = other.values[self._rows] - self._truth
            known = ~np.isnan(own + noise)
            if other is not predictor.column and known.sum() >= 10:
                alike = 1 / 3 < own[known].std() / noise[known].std() < 3
                if alike and abs(correlation(own[known], noise[known])) < 0.5:
                    return True
        return False

    @cached_property
    def _measurements(self) -> list[Feature]:
        """The columns close to the target, unless one shows that the table holds copies of it."""
        present = [s for s in self._very_strong if not self._row_order.is_lag(s)]
        if any(self.exact_sign(predictor) for predictor in present):
            return []
        columns = (s.column for s in present if not self._row_order.lag_predicts_as_well(s))
        return [
            c for c in columns if c.kind == "number" and patterns.is_close(*self._present(c)[::-1])
        ]

    def _of_measured_class(self, predictor: Predictor) -> str | None:
        column = predictor.column
        values, truth = self._present(column)
        runs = patterns.class_runs(values, truth)
        classes = len(np.unique(truth))
        if column in self._profile.identifiers:
            # In a series the classes come in many runs, and a row's number is just its time.
            nearly = "" if len(runs) == classes else "largely "
            return (
                f"It numbers the rows {nearly}class by class" if len(runs) < 2 * classes else None
            )
        if classes < 2 or any(column is entity.column for entity in self._profile.group_columns):
            return None
        if patterns.has_constant_class(values, truth):
            return "It has the same value in all or nearly all rows of one class"
        if self._is_jittered_class(column):
            return "It looks like a code for the class plus noise"
        if names.is_named_after(column, self._target):
            return _NAMED
        apart = patterns.never_overlap(truth, values)
        if len(runs) == classes and self._others_predict and patterns.are_bands(truth, values):
            return f"The classes are {'' if apart else 'nearly '}bands of its values"
        if apart and self._marks_an_outcome(column):
            return "It is far nearer 0 for one class than for the rest, with no overlap"
        if not self._others_predict or (column.is_sorted and len(runs) > classes):
            return None
        # Clusters lie apart as well, but one after the other.
        if classes < len(runs) <= 3 * classes and runs.min() >= 10 and predictor.score >= 0.98:
            return "Each range of its values holds a single class, or nearly so"
        return None

    def _marks_an_outcome(self, column: Feature) -> bool:
        values, truth = self._present(column)
        # What grows with time is small before any date, and larger after it.
        if column.is_sorted and patterns.are_bands(truth, values):
            return False
        enough = self._others_predict or len(self._others) >= _RESCALED_COLUMNS
        return enough and patterns.has_near_zero_class(values, truth)

    def _is_jittered_class(self, column: Feature) -> bool:
        means = patterns.class_means(*self._present(column))
        if means.separation > _JITTER:
            return True
        # Clusters on either side of 0 are what centring and data generators give.
        if not means.regular or means.around_zero or self._offsets_other_features(column):
            return False
        if means.from_zero and means.separation > _STEP_FROM_ZERO and self._lead(means) > 3:
            return True
        enough = len(self._others) >= _RESCALED_COLUMNS
        return enough and means.separation > _LEAD and self._lead(means) > _LEAD

    def _lead(self, means: patterns.ClassMeans) -> float:
        """How many times better it parts the classes than any of the weaker columns does."""
        numbers = (self._present(other) for other in self._others if other.kind == "number")
        other_scores = [patterns.class_means(*pair).widest for pair in numbers if len(pair[0]) > 2]
        other_scores = [next_best for next_best in other_scores if np.isfinite(next_best)]
        return means.separation / max([*other_scores, 0.1]) if other_scores else 0.0

    @cached_property
    def _others_predict(self) -> bool:
        """By the best column, or by all of them together."""
        tests = np.array([self._association(column) for column in self._others]).reshape(-1, 2)
        tests = tests[np.isfinite(tests[:, 0]) & (tests[:, 1] > 0)]
        if not len(tests):
            return False
        statistic, freedom = tests.T
        best = special.chdtrc(freedom, statistic).min() * len(tests)
        return bool(min(best, special.chdtrc(freedom.sum(), statistic.sum())) < _LUCK)

    def _association(self, column: Feature) -> tuple[float, int]:
        """A chi-squared statistic of a column against the target, and its degrees of freedom."""
        values, classes = column.values[self._rows], self._profile.rows.classes is not None
        values, truth = values[~np.isnan(values)], self._truth[~np.isnan(values)]
        if len(values) < 3:
            return 0.0, 0
        if column.kind == "text":
            target = truth == np.bincount(truth).argmax() if classes else ranks(truth)
            few = len(column.sizes) <= _MAX_LEVELS
            return _between(values, target.astype(float)) if few else (0.0, 0)
        if classes:
            return _between(truth, ranks(values))
        return len(values) * correlation(ranks(values), ranks(truth)) ** 2, 1

    def _offsets_other_features(self, column: Feature) -> bool:
        """Among rows of nearly one target, a cause offsets other causes. A copy's noise cannot."""
        pairs = self._rows[np.argsort(self._truth)][: len(self._rows) // 2 * 2].reshape(-1, 2)
        own = np.diff(column.values[pairs]).ravel()
        for other in (other for other in self._others if other.kind == "number"):
            steps = np.diff(other.values[pairs]).ravel()
            known = ~np.isnan(own + steps)
            if (count := int(known.sum())) >= 10:
                link = correlation(ranks(own[known]), ranks(steps[known]))
                if abs(link) > max(0.2, 4 / count**0.5):
                    return True
        return False


def _between(groups: Array, values: Array) -> tuple[float, int]:
    _, level, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.bincount(level, values - values.mean())
    return float(np.sum(sums**2 / sizes) / values.var()), len(sizes) - 1
