"""AUC, the ROC curve and the bootstrap, through the public functions with their input checks."""

import os

import numpy as np
import scipy.stats
import sklearn.metrics

from benchmarks.harness import Line, extra_megabytes, timed, version
from heldout import metrics, stats

ROWS, BOOTSTRAP_ROWS, DRAWS = 10_000_000, 100_000, 1000
# SciPy's time is linear in the draws, so it is extrapolated from this many.
PEER_DRAWS = 60


def problem(rows):
    """Labels of 0 and 1, and scores of both signs."""
    rng = np.random.default_rng(0)
    truth = (rng.random(rows) < 0.3).astype(np.int64)
    return truth, truth + rng.normal(size=rows) - 0.5


def auc_against_a_sort(work, truth, scores, most):
    sort, _ = timed(lambda: np.sort(scores), 5)
    ours, auc = timed(lambda: metrics.auc(truth, scores), 5)
    assert abs(auc - sklearn.metrics.roc_auc_score(truth, scores)) < 1e-12
    peak, allowed = extra_megabytes(lambda: metrics.auc(truth, scores)), 2 * scores.nbytes / 1e6
    return Line(
        work,
        f"{ours:.2f} s, {ours / sort:.1f} times one sort ({version('numpy')}: {sort:.2f} s)",
        f"at most {most} sorts and {allowed:.0f} MB",
        ours <= most * sort and peak <= allowed,
        peak,
    )


def auc_against_rapidstats(truth, scores):
    # Polars reads this once, when it is imported.
    os.environ["POLARS_MAX_THREADS"] = "1"
    import rapidstats.metrics

    ours, auc = timed(lambda: metrics.auc(truth, scores))
    peer, expected = timed(lambda: rapidstats.metrics.roc_auc(truth, scores), 2)
    assert abs(auc - expected) < 1e-9
    measured = (
        f"{ours:.2f} s, {peer / ours:.1f} times faster ({version('rapidstats')}: {peer:.2f} s)"
    )
    return Line("AUC of 10M probabilities", measured, "ahead of rapidstats", ours < peer)


def roc_curve(truth, scores):
    ours, curve = timed(lambda: metrics.roc_curve(truth, scores))
    peer, expected = timed(
        lambda: sklearn.metrics.roc_curve(truth, scores, drop_intermediate=False), 1
    )
    for found, wanted in zip((curve.fpr, curve.tpr, curve.thresholds), expected, strict=True):
        assert np.allclose(found, wanted, rtol=1e-12, atol=0)
    return Line(
        "ROC curve of 10M",
        f"{ours:.2f} s, {peer / ours:.1f} times faster ({version('scikit-learn')}: {peer:.1f} s)",
        "6 times faster",
        peer >= 6 * ours,
        extra_megabytes(lambda: metrics.roc_curve(truth, scores)),
    )


def bootstrap(name, metric, peer_metric, *columns):
    def by_scipy():
        settings = {"paired": True, "vectorized": False, "method": "percentile", "random_state": 1}
        return scipy.stats.bootstrap(columns, peer_metric, n_resamples=PEER_DRAWS, **settings)

    ours, found = timed(lambda: stats.bootstrap(metric, *columns, draws=DRAWS), 2)
    part, expected = timed(by_scipy, 1)
    peer = part * DRAWS / PEER_DRAWS
    assert abs(found.value - peer_metric(*columns)) < 1e-12
    # The draws differ, so the standard errors agree only to the noise of the peer's few.
    assert abs(found.standard_error / expected.standard_error - 1) < 3 / np.sqrt(2 * PEER_DRAWS)
    return Line(
        f"Bootstrap of {name}, 100k rows x 1,000",
        f"{ours:.2f} s, {peer / ours:,.0f} times faster ({version('scipy')} with scikit-learn's "
        f"metric: {peer:.0f} s, extrapolated from {PEER_DRAWS} draws)",
        "30 times faster",
        peer >= 30 * ours,
        extra_megabytes(lambda: stats.bootstrap(metric, *columns, draws=DRAWS)),
    )


def measure():
    truth, scores = problem(ROWS)
    probabilities = 1 / (1 + np.exp(-scores))
    yield auc_against_a_sort("AUC of 10M probabilities", truth, probabilities, 2)
    yield auc_against_a_sort("AUC of 10M scores of any sign", truth, scores, 3.5)
    yield auc_against_rapidstats(truth, probabilities)
    yield roc_curve(truth, probabilities)
    truth, scores = problem(BOOTSTRAP_ROWS)
    yield bootstrap("AUC", metrics.auc, sklearn.metrics.roc_auc_score, truth, scores)
    yield bootstrap("F1", metrics.f1, sklearn.metrics.f1_score, truth, (scores > 0).astype(int))
