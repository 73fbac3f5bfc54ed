"""Intervals and tests are about the model that is refitted on all the rows."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from benchmarks.coverage.learners import Discriminant, Ridge, Stump
from benchmarks.coverage.populations import Gaussians, Linear, Panel
from heldout._inference import estimating

QUICK = {"checks": False, "n_jobs": 1}
WEAK = Gaussians(3, 3, distance=0.8, share=0.2)
FRESH = WEAK.draw(np.random.default_rng(999), 20_000)


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def for_the_folds(run, metric):
    estimates = run._estimates
    sample, design = estimates.sample("delivered"), estimates.record.design
    return estimating.estimate(estimates.measure(metric), sample, design, run.level)


def specificity(labels):
    return np.mean(labels[FRESH.y == 0] == 0)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (Discriminant(), {"threshold": "youden"}),
        (Stump(), {"costs": ho.Costs(fn=4, fp=1)}),
        ({"linear": Discriminant(columns=(0,)), "stump": Stump()}, {"threshold": "youden"}),
    ],
)
def test_specificity_holds_for_the_delivered_model_where_the_folds_own_would_not(model, options):
    held = []
    for seed in range(20):
        draw = WEAK.draw(np.random.default_rng(seed), 2000)
        run = ho.evaluate(model, draw.X, draw.y, plan=4, **options, **QUICK)
        truth = specificity(run.model.predict(FRESH.X))
        found = run.estimate("specificity"), for_the_folds(run, "specificity")
        assert found[0].value == found[1].value
        held.append([holds(estimate, truth) for estimate in found])
    delivered, folds = np.sum(held, axis=0)
    assert delivered >= 18
    assert folds <= 14


def test_score_holds_at_the_threshold_that_it_reports():
    held = 0
    for seed in range(30):
        draw = WEAK.draw(np.random.default_rng(seed), 3000)
        run = ho.score(draw.y, draw.X[:, 0], threshold="youden")
        truth = specificity(FRESH.X[:, 0] >= run.delivered.threshold)
        held += holds(run.estimate("specificity"), truth)
    assert held >= 28


def test_a_difference_holds_for_a_model_that_was_not_refitted():
    even, held = Gaussians(4, 4), 0
    fresh = even.draw(np.random.default_rng(999), 20_000)
    models = {"a": Stump(columns=(0, 1)), "b": Stump(columns=(2, 3))}
    for seed in range(30):
        draw = even.draw(np.random.default_rng(seed), 600)
        run = ho.evaluate(models, draw.X, draw.y, plan=5, select=False, **QUICK)
        a, b = (m.fit(draw.X, draw.y).predict(fresh.X[fresh.y == 1]) for m in models.values())
        found = run.compare("a", "b", "recall")
        held += holds(found, a.mean() - b.mean())
        assert (found.p_value < 0.05) != holds(found, 0)
    assert held >= 28


def test_a_stable_learner_keeps_the_interval_of_the_folds():
    draw = Linear().draw(np.random.default_rng(0), 1000)
    run = ho.evaluate(Ridge(), draw.X, draw.y, plan=10, **QUICK)
    assert run.estimate("mae") == for_the_folds(run, "mae")


def test_closer_fitting_hyperparameters_are_not_taken_for_better_ones():
    """A full tree is perfect on its training rows, which says nothing of new ones."""
    tuned = ho.Tuned(DecisionTreeClassifier(), {"min_samples_leaf": [1, 3]})
    mixed = 0
    for seed in range(12):
        draw = Gaussians().draw(np.random.default_rng(seed), 600)
        run = ho.evaluate(tuned, draw.X, draw.y, plan=5, metric="accuracy", **QUICK)
        mixed += len(run.models[run.delivered.model].settings) > 1
        assert run.estimate().high - run.estimate().value < 0.1
    assert mixed


def test_a_loaded_run_gives_the_intervals_that_it_had_not_yet_computed(tmp_path):
    draw = WEAK.draw(np.random.default_rng(0), 400)
    models = {"stump": Stump(), "near": KNeighborsClassifier(), "linear": Discriminant()}
    run = ho.evaluate(models, draw.X, draw.y, plan=3, threshold="youden", **QUICK)
    scored = ho.score(draw.y, draw.X[:, 0], threshold="youden")
    for name, own in {"run": run, "scored": scored}.items():
        own.save(tmp_path / name)
        loaded = ho.load(tmp_path / name)
        for model in (None, *own.models):
            assert loaded.estimate("jaccard", model) == own.estimate("jaccard", model)
        assert loaded.compare("delivered", "baseline", "f1") == own.compare(
            "delivered", "baseline", "f1"
        )


def test_a_model_that_refuses_its_training_rows_still_runs():
    class Forecaster(Ridge):
        def fit(self, X, y):
            self.last_ = X[:, 0].max()
            return super().fit(X, y)

        def predict(self, X):
            if X[:, 0].min() <= self.last_:
                raise ValueError("that is the past")
            return super().predict(X)

    X = np.column_stack([np.arange(90), np.random.default_rng(0).normal(size=90)])
    run = ho.evaluate(Forecaster(), X, X[:, 1] + np.sin(X[:, 0]), plan=ho.forward(3), **QUICK)
    assert run.estimate().low is not None


def test_groups_and_time_are_both_sources_of_chance():
    draw = Panel().draw(np.random.default_rng(0), 1600)
    run = ho.evaluate(Ridge(), ho.Data(draw.X, draw.y, groups=draw.groups, time=draw.time), **QUICK)
    design = run._record.design
    by_time, _ = design.crossed
    # An effect of the period alone, which the many groups would average away.
    effect = np.where(by_time.unit % 2, 1.0, -1.0)
    assert design.variance(effect) >= by_time.variance(effect) == pytest.approx(1 / 7, rel=0.01)
    assert design.degrees_of_freedom == pytest.approx(7, abs=0.1)
    assert "two-way clustering" in run.methods


def test_recall_may_be_perfect_after_one_miss():
    draw = Gaussians(distance=5.2).draw(np.random.default_rng(2), 300)
    draw.X[np.argmax(draw.y)] *= -1
    recall = ho.evaluate(Discriminant(), draw.X, draw.y, plan=5, **QUICK).estimate("recall")
    assert recall.value < recall.high == 1


@pytest.mark.parametrize("metric", ["mcc", "kappa"])
def test_no_true_positive_is_no_proof_of_a_negative_correlation(metric):
    truth, labels = np.repeat([1, 0, 0], [25, 10, 465]), np.repeat([0, 1, 0], [25, 10, 465])
    # A recall of 0.1 would give no true positive in 25 rows once in 14 times.
    likely = ho.score(
        np.repeat([1, 1, 0, 0], [5, 45, 20, 930]),
        predictions=np.repeat([1, 0, 1, 0], [5, 45, 20, 930]),
    )
    found = ho.score(truth, predictions=labels).estimate(metric)
    assert found.value < 0 < likely.estimate(metric).value < found.high


def test_log_loss_allows_for_a_certain_mistake_that_was_not_seen():
    truth = np.arange(200) % 2
    sure, hedged = (np.where(truth, 0.7, np.where(np.arange(200) < 40, p, 0.3)) for p in (0, 0.01))
    leaves, smooth = (ho.score(truth, p).estimate("log_loss") for p in (sure, hedged))
    assert leaves.high > leaves.value + 36 / 200 > smooth.high


class Timid(Discriminant):
    """Fitted on all 300 rows, it never predicts the class 1."""

    def fit(self, X, y):
        super().fit(X, y).intercept_[1] -= 50 * (len(y) == 300)
        return self


def test_a_delivered_model_that_drops_a_class_is_not_recommended():
    draw = Gaussians().draw(np.random.default_rng(0), 300)
    run = ho.evaluate(Timid(), draw.X, draw.y, plan=5, n_jobs=1)
    assert not run.model.predict(draw.X).any()
    assert run.estimate("recall").low == 0 < 0.6 < run.estimate("recall").value
    assert " ".join(str(run).split()).startswith(
        "The delivered model is Timid. Of 100 true cases of '1' it finds none,"
    )
    (finding,) = (f for f in run.findings if f.code == "rarely-predicted-class")
    assert "training rows" in finding.message


def test_a_tree_that_was_not_refitted_is_not_credited_with_its_folds_variety():
    """Pooled, the folds' stumps have many levels of score; the one that is refitted has two."""
    strong, held = Gaussians(3, 3, share=0.3), 0
    fresh = strong.draw(np.random.default_rng(999), 20_000)
    models = {"linear": Discriminant(), "stump": Stump(columns=(0,))}
    for seed in range(8):
        draw = strong.draw(np.random.default_rng(seed), 8000)
        run = ho.evaluate(models, draw.X, draw.y, plan=10, select=False, **QUICK)
        scores = models["stump"].fit(draw.X, draw.y).predict_proba(fresh.X)[:, 1]
        truth = average_precision_score(fresh.y, scores)
        held += holds(run.estimate("average_precision", "stump"), truth)
    assert held == 8
