"""Signs that a column which predicts the target well was made from it, or the target from it.

In y = 3x + noise, x predicts y as well as a noisy copy of y would. A score cannot tell the two
apart, so a column is an error only with a sign. Each sign is given as a clause for the finding.
"""

from functools import cached_property

import numpy as np
from scipy import special

from heldout._checks.evidence import measures, names, patterns
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.measures import MIN_SAMPLE, autocorrelation, correlation, ranks
from heldout._checks.evidence.predictors import GOOD, HIGH, NEARLY_EXACT, VERY_HIGH, Predictor
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.evidence.row_order import RowOrder
from heldout._util.types import Array

MAX_ROWS, MAX_COLUMNS, MAX_LEVELS = 5_000, 200, 50  # Sampled for speed.
MAX_AGE = 120  # Ages and scores also take every whole number, up to about this.
LISTED = 0.4  # Things that are numbered are mostly listed in order, with this autocorrelation.
# Class means this many SDs apart are codes with jitter and no populations: whatever the other
# columns do; if this column is so many times ahead of them; and, with less lead, if one code is 0.
JITTER, LEAD, STEP_FROM_ZERO, LEAD_FROM_ZERO = 100, 10, 7, 3
MIN_SEPARATION = 0.1  # Keeps the lead over useless columns finite.
MIN_PRECISION = 0.6  # A flag that is wrong more often when raised is a screening test, not a copy.
MIN_CLASS_PROPORTION = 0.05  # A smaller class may lack a measurement for reasons of its own.
MAX_MISPLACED = 0.03  # A few values are missing for other reasons than the target.
# What a rescaled copy needs when nothing but its noise speaks for it.
RESCALED_SCORE, RESCALED_ROWS, MIN_OTHER_COLUMNS = 0.985, 100, 4
MAX_NOISE_RATIO, MAX_SHARED_NOISE = 3, 0.5  # Instruments err about as much, each in its own way.
MAX_RUNS_PER_CLASS = 3  # A rule that makes classes from ranges has few of them.
_RECORDED = "it seems to be recorded only for some outcomes"
_NAMED = "it is named after the target"


class LeakSigns:
    """Looks for signs of target leakage in a sample of the rows."""

    def __init__(self, profile: DataProfile, predictors: list[Predictor], order: RowOrder) -> None:
        self._profile, self._order, self._target = profile, order, profile.target
        self._rows = np.sort(profile.rng("descent").permutation(profile.originals)[:MAX_ROWS])
        self._truth = profile.rows.truth[self._rows]
        self._very_strong = [p for p in predictors if p.score >= VERY_HIGH]
        # Columns that are about as good as a leak say nothing of the rest of the table.
        strong = {p.column for p in predictors if p.score >= GOOD}
        self._others = [c for c in profile.columns if c not in strong][:MAX_COLUMNS]

    def sign(self, predictor: Predictor) -> str | None:
        if not self._profile.has_classes:
            sign = self.exact_sign(predictor) or self._noisy_copy_sign(predictor)
        elif predictor.form == "measurement":
            sign = self._measurement_sign(predictor)
        else:
            sign = self._label_sign(predictor)
        if sign and sign is not _NAMED and len(self._rows) < len(self._profile.originals):
            return f"in a sample of {len(self._rows):,} rows, {sign}"
        return sign

    def _label_sign(self, predictor: Predictor) -> str | None:
        if predictor.precision < MIN_PRECISION:
            return None
        if predictor.form == "missing":
            small = np.mean(self._profile.rows.truth == predictor.of_class) < MIN_CLASS_PROPORTION
            return None if predictor.of_class is not None and small else _RECORDED
        values, truth = self._present(predictor.column)
        if predictor.form == "category" and (
            patterns.has_mixed_value(values, truth) or patterns.is_nested_in_runs(values, truth)
        ):
            return None
        exact = predictor.balanced_accuracy == 1
        exact = exact and (measures.majority_class(values, truth) == truth).all()
        return f"its values {'' if exact else 'largely '}match the classes"

    def exact_sign(self, predictor: Predictor) -> str | None:
        """For a numeric target, the signs that hold however good the other columns are."""
        if predictor.score < HIGH and predictor.form != "category":
            return None
        column, text = predictor.column, predictor.column.kind == "text"
        values, truth = self._present(column)
        if column in self._profile.identifiers:
            if self._profile.in_time:
                return None
            nearly = "" if patterns.keeps_order(values, truth) else "nearly "
            return f"it numbers the rows {nearly}in the order of the target"
        if predictor.form == "missing":
            # What was not measured in the early years is no leak of the year, nor of a trend.
            missing = np.isnan(column.values)
            timed = self._order.target_only_rises or self._order.is_one_period(missing)
            cut = patterns.are_bands(missing[self._rows], self._truth, misplaced=MAX_MISPLACED)
            return _RECORDED if cut and not (timed or names.has_time_name(self._target)) else None
        if not text and patterns.is_formula(truth, values):
            if patterns.has_no_exception(truth, values):
                return "it is an exact function of the target"
            # Most of last year's salaries are this year's too.
            earlier = names.is_named_as_earlier(column, self._target.name)
            return None if earlier else "in most rows it follows a function of the target"
        # Whatever else rises with time, or changes once, is a function of a target that only rises.
        # That it changes at evenly spaced values of the target is more than time explains.
        numbers = patterns.in_order_of(truth, values) if text else values
        rounded = patterns.is_rounded_formula(truth, numbers)
        parallel = not rounded and self._order.both_only_rise(column)
        if patterns.is_recoding(truth, values) and (not parallel or np.array_equal(values, truth)):
            return "its values match the target's, one for one"
        if parallel or self._target_is_identifier:
            return None
        if not text and patterns.keeps_order(truth, values):
            # A few points may keep their order by chance, when there is little noise.
            count = min(len(np.unique(values)), len(np.unique(truth)))
            if count >= (MIN_SAMPLE if rounded or self._others_predict else RESCALED_ROWS):
                return "it puts the rows in the same order as the target, or in the reverse"
        if not patterns.are_bands(values, truth):
            return None
        nearly = "" if patterns.never_overlap(values, truth) else ", with a few exceptions"
        return f"its values are bands of the target{nearly}"

    def may_be_noisy_copy(self, predictor: Predictor) -> bool:
        """Short of a sign: it is not one of a family of close measures, nor a parallel series."""
        if self._profile.has_classes or predictor.column.kind == "text":
            return True
        values, truth = self._present(predictor.column)
        if self._order.target_only_rises or not patterns.has_white_noise(truth, values):
            return False
        return len(self._very_strong) <= 2 or (
            predictor.column in self._measurements and patterns.is_noisy_copy(truth, values)
        )

    @cached_property
    def _target_is_identifier(self) -> bool:
        """Whether it numbers things from 0 or 1, so that what contains them forms bands of it."""
        truth = self._profile.rows.truth
        distinct, sizes = np.unique(truth, return_counts=True)
        if distinct[0] not in (0, 1) or np.mean(np.diff(distinct) == 1) <= measures.NEARLY_ALL:
            return False
        if names.has_identifier_name(self._target):
            return True
        if names.SCORES.intersection(self._target.words) or patterns.has_thin_tails(truth):
            return False
        # A score takes every number too, but its rows come in no order and in no fixed count.
        listed = sizes.min() == sizes.max() or autocorrelation(truth, categorical=False) > LISTED
        from_one = distinct[0] == 1 and not names.has_quantity_name(self._target)
        return bool((listed and from_one) or len(distinct) > MAX_AGE)

    def _present(self, column: Feature) -> tuple[Array, Array]:
        """The column's values and the target, in the sampled rows that have a value."""
        present = ~np.isnan(values := column.values[self._rows])
        return values[present], self._truth[present]

    def _noisy_copy_sign(self, predictor: Predictor) -> str | None:
        column = predictor.column
        if column.kind != "number" or predictor.form != "measurement":
            return None
        values, truth = self._present(column)
        # Little noise looks the same whichever of the two came first, so the name must decide.
        if names.is_named_as_earlier(column, self._target.name):
            return None
        if np.mean(values == truth) >= measures.MOST:
            return "it equals the target in most rows"
        # Two totals have the same ranks, so only their difference shows that they drift apart.
        drifts = autocorrelation(values - truth, categorical=False) > measures.SMOOTH
        if (
            self._order.lag_predicts_as_well(predictor)
            or self._offsets_other_features(column)
            or not patterns.has_white_noise(truth, values)
            or (drifts and self._order.both_only_rise(column))
            or patterns.is_noisy_source(truth, values)
            or self._is_one_of_several_measurements(column)
        ):
            return None
        if patterns.is_noisy_copy(truth, values):
            return "it looks like the target plus noise"
        if names.is_named_after(column, self._target.name):
            return _NAMED
        enough = predictor.score >= RESCALED_SCORE and len(np.unique(values)) >= RESCALED_ROWS
        alone = len(self._very_strong) == 1 and len(self._others) >= MIN_OTHER_COLUMNS
        if enough and alone and self._others_predict:
            return "it looks like a function of the target plus noise that no other column explains"
        return None

    def _is_one_of_several_measurements(self, column: Feature) -> bool:
        own = column.values[self._rows] - self._truth
        for other in self._measurements:
            noise = other.values[self._rows] - self._truth
            known = ~np.isnan(own + noise)
            if other is not column and known.sum() >= MIN_SAMPLE:
                ratio = own[known].std() / noise[known].std()
                independent = abs(correlation(own[known], noise[known])) < MAX_SHARED_NOISE
                if independent and 1 / MAX_NOISE_RATIO < ratio < MAX_NOISE_RATIO:
                    return True
        return False

    @cached_property
    def _measurements(self) -> list[Feature]:
        """The columns close to the target, unless one shows that the table holds copies of it."""
        current = [p for p in self._very_strong if not self._order.is_lag(p)]
        if any(self.exact_sign(predictor) for predictor in current):
            return []
        columns = (p.column for p in current if not self._order.lag_predicts_as_well(p))
        numbers = (column for column in columns if column.kind == "number")
        return [column for column in numbers if patterns.is_close(*self._present(column)[::-1])]

    def _measurement_sign(self, predictor: Predictor) -> str | None:
        column = predictor.column
        values, truth = self._present(column)
        runs, classes = patterns.class_runs(values, truth), len(np.unique(truth))
        if column in self._profile.identifiers:
            # In a series the classes come in many runs, and a row's number is just its time.
            how = "class by class" if len(runs) == classes else "largely class by class"
            return f"it numbers the rows {how}" if len(runs) < 2 * classes else None
        if classes < 2 or column in self._profile.group_columns:
            return None
        if patterns.has_constant_class(values, truth):
            return "it has the same value in all or nearly all rows of one class"
        if self._is_jittered_class(column):
            return "it looks like a code for the class plus noise"
        if names.is_named_after(column, self._target.name):
            return _NAMED
        apart, bands = patterns.never_overlap(truth, values), patterns.are_bands(truth, values)
        if len(runs) == classes and bands and self._others_predict:
            return f"the classes are {'' if apart else 'nearly '}bands of its values"
        # What grows with time is small before any date, and larger after it.
        grows = column.is_sorted and bands
        enough = self._others_predict or len(self._others) >= MIN_OTHER_COLUMNS
        if apart and not grows and enough and patterns.has_near_zero_class(values, truth):
            return "it is far nearer 0 for one class than for the rest, with no overlap"
        if not self._others_predict or column.is_sorted or predictor.score < NEARLY_EXACT:
            return None
        # Clusters lie apart as well, but one after the other.
        if classes < len(runs) <= MAX_RUNS_PER_CLASS * classes and runs.min() >= MIN_SAMPLE:
            return "each range of its values holds a single class, or nearly so"
        return None

    def _is_jittered_class(self, column: Feature) -> bool:
        means = patterns.class_means(*self._present(column))
        if means.separation > JITTER:
            return True
        # Clusters on either side of 0 are what centring and data generators give.
        if not means.regular or means.around_zero or self._offsets_other_features(column):
            return False
        numbers = (self._present(other) for other in self._others if other.kind == "number")
        widest = [patterns.class_means(*pair).widest for pair in numbers if len(pair[0]) > 2]
        widest = [step for step in widest if np.isfinite(step)]
        # How many times better it separates the classes than any of the weaker columns does.
        lead = means.separation / max([*widest, MIN_SEPARATION]) if widest else 0.0
        if means.from_zero and means.separation > STEP_FROM_ZERO and lead > LEAD_FROM_ZERO:
            return True
        return len(self._others) >= MIN_OTHER_COLUMNS and means.separation > LEAD and lead > LEAD

    @cached_property
    def _others_predict(self) -> bool:
        """Whether the weaker columns are related to the target: the best, or all together."""
        tests = np.array([self._association(column) for column in self._others]).reshape(-1, 2)
        tests = tests[np.isfinite(tests[:, 0]) & (tests[:, 1] > 0)]
        if not len(tests):
            return False
        statistic, freedom = tests.T
        best = special.chdtrc(freedom, statistic).min() * len(tests)
        return bool(min(best, special.chdtrc(freedom.sum(), statistic.sum())) < measures.ALPHA)

    def _association(self, column: Feature) -> tuple[float, int]:
        """A chi-squared statistic of a column against the target, and its degrees of freedom."""
        (values, truth), classes = self._present(column), self._profile.has_classes
        if len(values) < 3 or (column.kind == "text" and len(column.sizes) > MAX_LEVELS):
            return 0.0, 0
        if column.kind == "text":
            target = truth == np.bincount(truth).argmax() if classes else ranks(truth)
            return measures.between_groups(values, target.astype(float))
        if classes:
            return measures.between_groups(truth, ranks(values))
        return len(values) * correlation(ranks(values), ranks(truth)) ** 2, 1

    def _offsets_other_features(self, column: Feature) -> bool:
        """Among rows of nearly one target, a cause offsets other causes. A copy's noise cannot."""
        pairs = self._rows[np.argsort(self._truth)][: len(self._rows) // 2 * 2].reshape(-1, 2)
        own = np.diff(column.values[pairs]).ravel()
        for other in (other for other in self._others if other.kind == "number"):
            steps = np.diff(other.values[pairs]).ravel()
            known = ~np.isnan(own + steps)
            if (count := int(known.sum())) >= MIN_SAMPLE:
                link = correlation(ranks(own[known]), ranks(steps[known]))
                if abs(link) > measures.chance_level(count):
                    return True
        return False
