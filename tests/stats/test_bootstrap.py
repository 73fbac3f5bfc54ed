import functools

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from heldout import metrics
from heldout._util.errors import InputError
from heldout.stats import bootstrap
from heldout.stats._cell_counts import cell_metric

RNG = np.random.default_rng(0)
TRUTH = RNG.random(400) < 0.3
SCORES = (TRUTH + RNG.normal(size=400)).round(2)
EXTRAS = {"groups": RNG.integers(50, size=400), "weights": RNG.integers(4, size=400)}


def test_it_equals_scipy_within_the_noise_of_the_draws():
    found = bootstrap(np.mean, SCORES, draws=4000, level=0.9)
    expected = scipy.stats.bootstrap(
        (SCORES,), np.mean, confidence_level=0.9, method="percentile", random_state=1
    )
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval, abs=0.006)
    assert found.standard_error == pytest.approx(expected.standard_error, rel=0.05)


def test_the_seed_fixes_the_answer():
    first, again, other = (bootstrap(np.mean, SCORES, draws=50, random_state=s) for s in (0, 0, 1))
    assert first == again != other


def test_copies_within_a_group_add_nothing():
    copied = bootstrap(np.mean, np.repeat(SCORES, 5), groups=np.arange(2000) // 5, draws=200)
    assert copied.variance == pytest.approx(bootstrap(np.mean, SCORES, draws=200).variance)


@pytest.mark.parametrize("extras", [(), ("groups",), ("weights",), ("groups", "weights")])
def test_auc_from_counts_equals_auc_from_rows(extras):
    given = {name: EXTRAS[name] for name in extras} | {"draws": 40, "positive": "ill"}
    truth = np.where(TRUTH, "ill", "well")
    assert cell_metric(metrics.auc, truth, SCORES, positive="ill") is not None
    quick = bootstrap(metrics.auc, truth, SCORES, **given)
    plain = bootstrap(lambda *a, **k: metrics.auc(*a, **k), truth, SCORES, **given)
    assert quick.to_dict() == pytest.approx(plain.to_dict())


@pytest.mark.parametrize("metric", [metrics.f1, metrics.mcc, metrics.balanced_accuracy])
@pytest.mark.parametrize("classes", [2, 3])
def test_confusion_metrics_from_counts_equal_those_from_rows(metric, classes):
    columns = np.random.default_rng(1).integers(classes, size=(2, 400))
    assert cell_metric(metric, *columns) is not None
    quick = bootstrap(metric, *columns, **EXTRAS, draws=30)
    plain = bootstrap(lambda *a, **k: metric(*a, **k), *columns, **EXTRAS, draws=30)
    assert quick.to_dict() == pytest.approx(plain.to_dict())


def test_drawn_cells_give_the_binomial_distribution():
    found = bootstrap(metrics.accuracy, TRUTH, SCORES > 0.5, draws=3000)
    expected = np.array(scipy.stats.binom.interval(0.95, 400, found.value)) / 400
    assert (found.low, found.high) == pytest.approx(expected, abs=0.005)


def test_a_frame_keeps_its_column_names():
    frame = pd.DataFrame({"x": SCORES}, index=np.arange(400)[::-1])
    found = bootstrap(lambda rows: rows["x"].mean(), frame, draws=20)
    assert found.low == pytest.approx(bootstrap(np.mean, SCORES, draws=20).low)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", [metrics.auc, metrics.average_precision])
def test_draws_without_a_value_are_counted(metric):
    found = bootstrap(metric, [1, 0, 0, 0, 0], [3, 1, 2, 4, 0], draws=100)
    assert "of 100 bootstrap samples gave no value" in found.reason
    assert found.low < found.value < found.high


def test_it_says_when_there_is_no_usable_interval():
    assert bootstrap(np.mean, [1, np.nan]).value is None
    assert "too narrow" in bootstrap(np.mean, [1, 1, 1], draws=10).reason


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("auc", TRUTH, SCORES), {}, "pass a function"),
        ((metrics.auc, TRUTH, SCORES[1:]), {}, "400, 399 rows"),
        ((np.sort, SCORES), {}, "one number"),
        ((np.mean, SCORES), {"draws": 0}, "draws"),
        ((np.mean, SCORES), {"where": TRUTH}, "not redrawn"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(InputError, match=message):
        bootstrap(*arguments, **options)


def test_a_wrapped_metric_is_not_taken_for_the_metric_itself():
    @functools.wraps(metrics.auc)
    def gini(truth, scores):
        return 2 * metrics.auc(truth, scores) - 1

    auc, found = (bootstrap(f, TRUTH, SCORES, draws=40) for f in (metrics.auc, gini))
    assert (found.low, found.high) == pytest.approx((2 * auc.low - 1, 2 * auc.high - 1))
