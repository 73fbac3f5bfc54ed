import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import heldout as ho
from heldout._inference import estimating
from heldout.metrics._confusion import ACCURACY

RNG = np.random.default_rng(0)
Y = (RNG.random(300) < 0.3).astype(int)
GOOD = 1 / (1 + np.exp(1 - 2 * Y - RNG.normal(size=300)))
POOR = 1 / (1 + np.exp(1 - 0.6 * Y - RNG.normal(size=300)))
COSTS = ho.Costs(fn=5, fp=1)


def said(result):
    return " ".join(str(result).split())


def best(run, model="model"):
    return run.models[model].best_threshold


def test_several_models_beside_a_baseline():
    run = ho.score(Y, {"poor": POOR, "good": GOOD})
    assert list(run.models) == ["poor", "good", "baseline"]
    assert run.estimate().value == pytest.approx(sk.roc_auc_score(Y, POOR))
    assert run.estimate("f1", "good").value == pytest.approx(sk.f1_score(Y, GOOD >= 0.5))
    assert run.estimate("auc", "baseline").value == 0.5
    assert run.compare("good", "poor").p_value < 0.001
    assert "The AUC of good is" in said(run)
    assert "the best of 2 on these rows" in said(run)
    assert "deliver" not in said(run)
    with pytest.raises(ValueError, match="holds no model"):
        _ = run.model


def test_a_fixed_model_gets_the_plain_wilson_interval_and_folds_widen_it():
    right = int(np.sum((GOOD >= 0.5) == Y))
    for folds, factor in ((None, 1), (np.arange(300) % 5, 1.5)):
        estimate = ho.score(Y, GOOD, folds=folds).estimate("accuracy")
        assert estimate.low == pytest.approx(ho.stats.wilson(right / factor, 300 / factor).low)


def test_copies_of_a_row_add_no_certainty():
    once = ho.score(Y, GOOD, folds=np.arange(300) % 5)
    rows = np.tile(np.arange(300), 4)
    repeated = ho.score(Y[rows], GOOD[rows], folds=rows % 5, rows=rows)
    grouped = ho.score(Y[rows], GOOD[rows], folds=rows % 5, groups=rows)
    assert repeated.rows == 300
    for metric in ("auc", "accuracy", "log_loss"):
        assert repeated.estimate(metric).low == pytest.approx(once.estimate(metric).low)
        assert grouped.estimate(metric).low == pytest.approx(once.estimate(metric).low, abs=0.01)


def test_the_task_follows_the_columns():
    grades = np.arange(30) % 5
    assert ho.score(grades, predictions=grades[::-1]).task == "multiclass"
    run = ho.score(grades, predictions=grades + 0.5)
    assert (run.task, run.estimate().value) == ("regression", 0.5)
    assert run.estimate("r2", "baseline").value == pytest.approx(0)
    assert ho.score(Y, predictions=GOOD > 0.5).metric == "accuracy"


def test_probability_columns_pair_with_classes_by_name():
    truth, p = np.array(list("abc"))[np.arange(90) % 3], RNG.dirichlet([1, 1, 1], 90)
    frame = pd.DataFrame(p, columns=list("abc"))[["c", "a", "b"]]
    for given in (p, frame, frame.add_prefix("p_"), frame.to_dict("list"), {"model": frame}):
        run = ho.score(truth, probabilities=given)
        assert run.estimate("log_loss", "model").value == pytest.approx(sk.log_loss(truth, p))
    assert ho.score(truth, frame).estimate() == run.estimate()
    two = pd.DataFrame({"ok": 1 - GOOD, "bad": GOOD})
    run = ho.score(np.where(Y, "bad", "ok"), probabilities=two, positive="bad")
    assert run.estimate().value == pytest.approx(sk.roc_auc_score(Y, GOOD))


@pytest.mark.parametrize("prefix", ["p_", "prob_", "proba_", "prob.", ".pred_"])
def test_probability_columns_may_be_headed_as_other_tools_do(prefix):
    columns = {f"{prefix}1": GOOD, f"{prefix}0": 1 - GOOD}
    assert ho.score(Y, probabilities=columns).estimate() == ho.score(Y, GOOD).estimate()


def test_a_column_a_class_means_classes_however_many_there_are():
    run = ho.score(np.arange(50), np.eye(50))
    assert (run.task, run.estimate().value) == ("multiclass", 1)
    assert ho.score(run.predictions).task == "multiclass"


def test_two_logits_are_one_model_and_equal_infinities_are_level():
    logits = [[2, 0], [math.inf, math.inf], [-math.inf, -math.inf], [0, 3]]
    run = ho.score([0, 0, 1, 1], logits)
    assert run.predictions.score[:4].tolist() == [-2, 0, 0, 3]
    assert run.estimate().value == 3.5 / 4
    assert "two columns of model are read as one model" in said(run)


@pytest.mark.parametrize("truth", [[2.5] * 4, [1.5, 2.5] * 2])
def test_a_quantity_of_one_or_two_values_is_still_a_regression(truth):
    predictions = [1.25, 2.5, 1.75, 2.75]
    found = ho.score(truth, predictions=predictions).estimate("mae")
    assert found.value == pytest.approx(sk.mean_absolute_error(truth, predictions))
    assert ho.score([1.5, 2.5], predictions=[2.5, 2.5], positive=2.5).task == "binary"


def test_a_class_that_only_the_columns_know_keeps_its_place():
    with pytest.warns(ho.HeldoutWarning, match="No row of .* is '1'"):
        run = ho.score([0, 2, 2], [[0.8, 0.1, 0.1], [0.1, 0.6, 0.3], [0.1, 0.2, 0.7]])
    assert run.confusion().counts == ((1, 0, 0), (0, 0, 0), (0, 1, 1))


def test_a_cost_matrix_prices_the_likeliest_class_or_picks_the_cheapest():
    matrix = pd.DataFrame([[0, 1, 1], [1, 0, 1], [9, 9, 0]], list("abc"), list("abc"))
    arguments = {"probabilities": [[0.6, 0.1, 0.3]] * 3, "costs": ho.Costs.from_matrix(matrix)}
    assert ho.score(list("abc"), **arguments).estimate().value == pytest.approx(10 / 3)
    cheapest = ho.score(list("abc"), **arguments, threshold="cost")
    assert cheapest.estimate().value == pytest.approx(2 / 3)


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_the_best_threshold_is_that_of_a_full_search(prevalence):
    costs, weights = ho.Costs(fn=5, fp=1, tp=-1, tn=0.25), RNG.random(300)
    share = prevalence or np.average(Y, weights=weights)

    def cost(threshold):
        tpr, fpr = (np.average(threshold <= GOOD, weights=weights * (c == Y)) for c in (1, 0))
        return share * (5 * (1 - tpr) - tpr) + (1 - share) * (fpr + 0.25 * (1 - fpr))

    run = ho.score(Y, GOOD, costs=costs, weights=weights, prevalence=prevalence)
    assert run.estimate().value == pytest.approx(cost(0.5))
    assert best(run).apparent_cost == pytest.approx(min(map(cost, [*GOOD, 2])))
    assert best(run).apparent_cost == pytest.approx(cost(best(run).threshold))
    curve = run.cost_curve()
    np.testing.assert_allclose(curve.costs, [cost(threshold) for threshold in curve.thresholds])


def test_with_costs_every_model_has_a_best_threshold_or_the_reason_why_not():
    matrix = ho.Costs.from_matrix(pd.DataFrame(1 - np.eye(3)))
    runs = {
        "no scores": ho.score(Y, predictions=GOOD > 0.5, costs=COSTS),
        "two classes": ho.score([0, 1, 2], probabilities=np.eye(3), costs=matrix),
    }
    for reason, run in runs.items():
        found = run.to_dict()["models"]["model"]["best_threshold"]
        assert found["threshold"] is found["cost"]["value"] is None
        assert reason in found["reason"]


def test_cross_fitting_removes_the_optimism_of_a_chosen_threshold():
    # On pure noise with these costs, every threshold truly costs 0.5.
    truth, costs = np.arange(40) % 2, ho.Costs(fn=1, fp=1)
    found = [best(ho.score(truth, RNG.random(40), costs=costs)) for _ in range(40)]
    assert np.mean([b.apparent_cost for b in found]) < 0.43
    assert np.mean([b.cost.value for b in found]) == pytest.approx(0.5, abs=0.04)


def test_copies_in_a_group_never_help_to_learn_their_own_threshold():
    rows, costs = np.repeat(np.arange(30), 10), ho.Costs(fn=1, fp=1)
    draws = [RNG.random(30)[rows] for _ in range(25)]
    grouped = [best(ho.score(rows % 2, s, costs=costs, groups=rows)).cost.value for s in draws]
    repeated = [best(ho.score(rows % 2, s, costs=costs, rows=rows)).cost.value for s in draws]
    loose = [best(ho.score(rows % 2, s, costs=costs)).cost.value for s in draws]
    assert np.mean(loose) < 0.43 < 0.46 < min(np.mean(grouped), np.mean(repeated))


@pytest.mark.parametrize(
    "rule", ["cost", "youden", "recall=0.9", "specificity=0.8", "precision=0.7"]
)
def test_a_rule_is_learned_on_the_other_folds(rule):
    folds = np.arange(300) % 3
    calls = ho.score(Y, GOOD, folds=folds, costs=COSTS, threshold=rule).predictions
    calls = calls[calls.model == "model"].sort_values("row").prediction.to_numpy()
    for fold in range(3):
        others = ho.score(Y[folds != fold], GOOD[folds != fold], costs=COSTS, threshold=rule)
        expected = GOOD[folds == fold] >= others.delivered.threshold
        np.testing.assert_array_equal(calls[folds == fold], expected)


def test_folds_that_leave_one_class_to_learn_from_are_not_the_parts():
    by_class = best(ho.score(Y, GOOD, costs=COSTS, folds=Y))
    assert by_class.cost.value == best(ho.score(Y, GOOD, costs=COSTS)).cost.value


def test_on_all_rows_a_required_rate_is_just_met():
    called = ho.score(Y, GOOD, threshold="recall=0.9").delivered.threshold <= GOOD
    assert 0.9 <= sk.recall_score(Y, called) < 0.9 + 1 / Y.sum()


def test_cross_fitting_follows_the_seed_and_not_the_order_of_the_rows():
    cost, order = best(ho.score(Y, POOR, costs=COSTS)).cost, RNG.permutation(300)
    assert best(ho.score(Y[order], POOR[order], costs=COSTS)).cost.value == cost.value
    assert ho.score(Y, POOR, costs=COSTS, threshold="cost").estimate().value == cost.value
    seeded = {best(ho.score(Y, POOR, costs=COSTS, random_state=s)).cost.value for s in range(5)}
    assert len(seeded) > 1


def test_cross_fitted_calls_widen_their_intervals_and_not_that_of_the_auc():
    run = ho.score(Y, GOOD, costs=COSTS, threshold="cost")
    right = 300 * run.estimate("accuracy").value
    assert run.estimate("accuracy").low == pytest.approx(ho.stats.wilson(right / 1.5, 200).low)
    assert run.estimate("cost") == best(run).cost
    assert run.estimate("auc") == ho.score(Y, GOOD).estimate("auc")


def test_a_metric_that_takes_the_other_class_as_positive_is_warned_of():
    metric = ho.Metric("area", score=sk.roc_auc_score, needs="score")
    with pytest.warns(ho.HeldoutWarning, match="rates wrong answers above right ones"):
        ho.score(np.where(Y, "bad", "good")[:20], GOOD[:20], positive="bad", metric=metric)


def test_groups_that_span_folds_are_reported():
    run = ho.score(Y, GOOD, folds=np.arange(300) % 5, groups=np.arange(300) // 2)
    assert "groups-across-folds" in [finding.code for finding in run.findings]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_predictions_of_a_run_score_as_the_run_did(classes):
    X, y = make_classification(120, n_informative=4, n_classes=classes, random_state=0)
    models = {"linear": LogisticRegression(), "bayes": GaussianNB(), "ridge": RidgeClassifier()}
    run = ho.evaluate(models, X, y, plan=ho.kfold(3, repeats=2), select=False, checks=False)
    again = ho.score(run.predictions.sample(frac=1, random_state=0))
    assert (again.rows, set(again.models)) == (120, set(run.models))
    for name in models:
        ours, theirs = again.estimate("accuracy", name), run.estimate("accuracy", name)
        # Only the run knows how its models differ on their training rows, which widens its own.
        estimates = run._estimates
        plain = estimating.estimate(ACCURACY, estimates.sample(name), estimates.record.design, 0.95)
        assert (ours.value, ours.low) == pytest.approx((theirs.value, plain.low))
        assert theirs.low <= plain.low


@pytest.mark.parametrize("kind", [str, "datetime64[D]"])
def test_a_saved_run_comes_back_whole(tmp_path, kind):
    folds = np.array(["2024-01-01", "2024-02-01", "2024-03-01"], kind)[np.arange(300) % 3]
    run = ho.score(
        np.where(Y, "bad", "ok"),
        {"good": GOOD, "logits": np.log(POOR)},
        positive="bad",
        folds=folds,
        weights=RNG.random(300),
        by=pd.Series(np.arange(300) % 2, name="site"),
        costs=COSTS,
        threshold="youden",
        out=tmp_path / "run",
    )
    loaded = ho.load(tmp_path / "run")
    assert loaded.to_dict() == json.loads(json.dumps(run.to_dict(), allow_nan=False))
    assert str(loaded) == str(run)
    pd.testing.assert_frame_equal(loaded.predictions, run.predictions)
    assert set(loaded.fits.fold) == set(folds.astype(str))
    np.testing.assert_array_equal(loaded.roc("logits").low, run.roc("logits").low)


class TestFaultsOfOtherTools:
    @pytest.mark.parametrize("move", [lambda s: s * 1e-200, lambda s: 50 + 900 * s])
    def test_scores_are_neither_rounded_nor_squashed(self, move):
        run = ho.score(Y, move(GOOD))
        assert run.estimate().value == pytest.approx(sk.roc_auc_score(Y, GOOD))
        assert len(run.roc().fpr) == 301
        assert (run.estimate("brier").value is None) == (move(GOOD).max() > 1)

    def test_tied_scores_move_together(self):
        order, tied = np.argsort(Y), GOOD.round(1)
        up, down = (ho.score(Y[rows], tied[rows]).roc() for rows in (order, order[::-1]))
        np.testing.assert_array_equal([up.fpr, up.tpr], [down.fpr, down.tpr])
        assert len(up.fpr) == len(set(tied)) + 1

    def test_a_constant_score_has_the_precision_of_chance(self):
        curve = ho.score(Y, np.full(300, 0.7)).precision_recall()
        assert curve.average_precision.value == pytest.approx(Y.mean())
        assert curve.precision.tolist() == [Y.mean()]

    def test_infinite_scores_are_ranked_like_any_others(self):
        wild = np.select([GOOD > 0.7, GOOD < 0.2], [math.inf, -math.inf], GOOD)
        run = ho.score(Y, wild, costs=COSTS)
        roc, expected = run.roc(), pytest.approx(sk.roc_auc_score(Y, wild.clip(-9, 9)))
        assert roc.auc.value == expected
        assert roc.partial_auc(1) == expected
        assert (roc.fpr[0], roc.tpr[0], math.isnan(roc.thresholds[0])) == (0, 0, True)
        assert json.dumps([run.to_dict(), roc.to_dict()], allow_nan=False)

    def test_backward_scores_are_reported_as_they_are(self):
        run = ho.score(Y, -GOOD)
        assert run.estimate().value == pytest.approx(1 - sk.roc_auc_score(Y, GOOD))
        assert "reversed-scores" in [finding.code for finding in run.findings]

    @pytest.mark.parametrize(
        ("label", "positive", "is_positive"),
        [
            (0, None, False),
            (1, None, True),
            (True, None, True),
            ("No", None, False),
            ("ok", "bad", False),
            ("bad", "bad", True),
            (0, "1", False),
            (-1, None, False),
        ],
    )
    def test_one_class_keeps_its_side(self, label, positive, is_positive):
        with pytest.warns(ho.HeldoutWarning, match="Only one class"):
            run = ho.score([label] * 3, [0.2] * 3, positive=positive, costs=COSTS)
        assert run.estimate("auc").value is best(run).threshold is None
        assert run.estimate("log_loss").value == pytest.approx(
            -math.log(0.2 if is_positive else 0.8)
        )
        assert run.estimate().value == 5 * is_positive
        assert np.shape(run.confusion().counts) == (2, 2)
        assert "one class" in said(run.roc())

    def test_a_fold_with_one_class_is_disclosed_and_not_counted(self):
        folds = np.where((np.arange(300) < 40) & (Y == 0), 2, np.arange(300) % 2)
        run = ho.score(Y, GOOD, folds=folds)
        expected = [sk.roc_auc_score(Y[folds == f], GOOD[folds == f]) for f in (0, 1)]
        assert run.models["model"].folds.values == pytest.approx((*expected, None))
        assert run.models["model"].folds.mean == pytest.approx(np.mean(expected))
        assert run.estimate().value == pytest.approx(sk.roc_auc_score(Y, GOOD))
        assert "undefined in 1 of 3 folds" in said(run)

    def test_models_that_agree_do_not_differ(self):
        assert ho.score(Y, {"a": GOOD, "b": GOOD}).compare("a", "b").p_value == 1


@pytest.mark.parametrize(
    ("truth", "arguments", "message"),
    [
        ([0, 1], {}, "exactly one of"),
        ([0, 1], {"scores": {}}, "no predictions to evaluate"),
        ([], {"scores": []}, "no rows"),
        ([0, 1], {"scores": {"m": [0.1, None]}}, "'m' is missing at row 1"),
        ([0, 1], {"scores": [0.1, "high"]}, "'high' at row 1"),
        ([0, 1], {"scores": [2**60, 2**60 + 1]}, "too large to tell apart"),
        ([0, 1], {"predictions": [0, None]}, "missing at row 1"),
        (["a", "b"], {"scores": [1, 2]}, "Set positive= to one of 'a', 'b'"),
        (["a", "b"], {"scores": [1, 2], "positive": "c"}, "'c' is not a class"),
        (["ab", "AB"], {"scores": [1, 2], "positive": "Ab"}, "could mean"),
        ([0, 1], {"scores": [1, 2], "weights": [1, -2]}, "negative at row 1"),
        ([0, 1], {"probabilities": [[0.5, 0.5], [0.5, 0.4]]}, "0.9, not 1, at row 1"),
        ([0, 1], {"probabilities": [[0.5, 0.5], [1.5, -0.5]]}, "not a probability at row 1"),
        (list("abc"), {"probabilities": {"a": [1] * 3, "b": [0] * 3}}, "'c' at row 2"),
        ([0, 1, 2], {"scores": [1, 2, 3]}, "one column per class"),
        (list("abbxa"), {"scores": range(5), "positive": "a"}, "'x', is first at row 3"),
        ([0, 1], {"probabilities": {"a": [0, 1], "b": [0, 1]}}, "several models as scores="),
        ([0, 1, 2], {"probabilities": [[0.5, 0.5]] * 3}, "probabilities has 2 columns"),
        ([0.5, 1.5, 2.5], {"scores": [1, 2, 3]}, "as predictions="),
        ([0.5, 1.5, 2.5], {"predictions": [1, 2, math.inf]}, "infinite at row 2"),
        ([0, 1], {"predictions": [0.3, 0.9]}, "Pass scores as scores="),
        (["no", "yes"], {"predictions": ["no", "yse"]}, "'yse' at row 1"),
        ([0, 1], {"predictions": [0, 1], "threshold": 0.3}, "needs scores"),
        ([0, 1], {"predictions": [0, 1], "metric": "auc"}, "needs scores"),
        ([0, 1], {"scores": [1, 2], "folds": [1, None]}, "folds is missing at row 1"),
        ([0, 1], {"scores": [1, 2], "rows": [7, 7]}, "differs from an earlier line"),
        ([0, 1], {"scores": [1, 2], "repeats": [0, 1]}, "need rows="),
    ],
)
def test_bad_input(truth, arguments, message):
    with pytest.raises(ValueError, match=message):
        ho.score(truth, **arguments)
