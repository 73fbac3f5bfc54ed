"""The verdict says what the model does, in numbers that the predictions bear out."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error, precision_score, recall_score
from sklearn.model_selection import KFold, cross_val_score

import heldout as ho
from heldout._results.metric_words import explained
from heldout._run.views import selection
from heldout._util.text import format_proportion
from heldout.metrics._registry import _BUILT_IN, _ON_REQUEST
from tests.support.data import numbers, three_classes, two_classes
from tests.support.reported import page_of

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
PLAN = ho.kfold(3)


def screen(run):
    return " ".join(str(run).split())


def of_hundred(run):
    found = re.search(
        r"it finds about (\d+), and of 100 that it flags.*?, about (\d+)", screen(run)
    )
    return [int(number) for number in found.groups()]


def held_out(run):
    table = run.predictions.query("model != 'baseline'")
    return table.truth.to_numpy(), table.prediction.to_numpy()


@pytest.mark.parametrize("plan", [ho.kfold(3, repeats=2), ho.holdout(0.4), ho.forward(3)])
def test_a_classifiers_sentence_gives_recall_and_precision(plan):
    run = ho.evaluate(LogisticRegression(), *two_classes(200), plan=plan)
    expected = [round(100 * rate(*held_out(run))) for rate in (recall_score, precision_score)]
    assert of_hundred(run) == expected


def test_scored_predictions_get_it_with_their_threshold_and_weights():
    X, y = two_classes(300)
    weights = np.random.default_rng(0).integers(1, 9, len(y))
    run = ho.score(y, X[:, 0], threshold=0.8, weights=weights)
    rates = (recall_score, precision_score)
    assert of_hundred(run) == [
        round(100 * r(y, X[:, 0] >= 0.8, sample_weight=weights)) for r in rates
    ]
    assert "At a threshold of 0.8, of 100 true cases" in screen(run)
    assert "by their weights" in screen(run)


def test_precision_is_that_at_the_prevalence_in_use():
    X, y = two_classes(300)
    run = ho.score(y, X[:, 0], threshold=0.8, costs=ho.Costs(fn=5, fp=1), prevalence=0.05)
    weights = np.where(y, 0.05 / y.mean(), 0.95 / (1 - y.mean()))
    expected = precision_score(y, X[:, 0] >= 0.8, sample_weight=weights)
    assert of_hundred(run)[1] == round(100 * expected)
    assert "where 5% of cases" in screen(run)


def test_rounding_makes_no_few_into_none():
    truth = np.arange(1000) < 500
    text = screen(ho.score(truth, predictions=np.arange(1000) < 1))
    assert "finds fewer than 1" in text
    assert "only 1 flagged row" in text
    assert "finds more than 99" in screen(ho.score(truth, predictions=np.arange(1000) < 499))
    assert "finds none" in screen(ho.score(truth, predictions=np.zeros(1000, dtype=bool)))


@given(st.floats(0, 1))
def test_only_none_is_0_percent_and_only_all_is_100(share):
    assert (format_proportion(share) in ("0%", "0.0%")) == (share == 0)
    assert (format_proportion(share) in ("100%", "100.0%")) == (share == 1)


def test_among_more_classes_it_names_the_one_found_least():
    run = ho.evaluate(LogisticRegression(), *three_classes(), plan=PLAN)
    recalls, precisions = (r(*held_out(run), average=None) for r in (recall_score, precision_score))
    worst = recalls.argmin()
    assert f"It does worst on {'abc'[worst]!r}" in screen(run)
    assert of_hundred(run) == [round(100 * recalls[worst]), round(100 * precisions[worst])]


def test_a_regression_says_how_far_off_it_is():
    run = ho.evaluate(Ridge(), *numbers(), plan=PLAN)
    said = float(re.search(r"is off by ([\d.]+)", screen(run))[1])
    assert said == pytest.approx(mean_absolute_error(*held_out(run)), abs=0.005)


def test_good_ranking_with_an_unproven_cost_is_not_called_skill_less():
    X, y = two_classes(300, share=0.15)
    options = {"costs": ho.Costs(fn=1, fp=2), "threshold": "cost"}
    run = ho.evaluate(LogisticRegression(), X, y, plan=PLAN, **options)
    assert run.delivered.versus_baseline.p_value > 0.05 < run.estimate("auc").low - 0.5
    assert {"unproven-gain"} == {f.code for f in run.findings} - {"unreliable-interval"}
    for text in (screen(run), screen(ho.score(y, X[:, 0], **options))):
        assert "better than chance" in text
        assert not re.search("ignores the features|no.better", text)


def test_noise_is_still_called_skill_less():
    X, y = two_classes(300)
    run = ho.evaluate(LogisticRegression(), X[:, 2:], y, plan=PLAN, metric="accuracy")
    assert "no-better-than-baseline" in {finding.code for finding in run.findings}
    assert "better than chance" not in screen(run)


def close_contests():
    models = {"plain": LinearRegression(), "ridge": Ridge(2.0)}
    for seed in range(12):
        X, y = numbers(40, seed)
        options = {"plan": PLAN, "tuning_plan": KFold(3), "metric": "mae", "checks": False}
        yield ho.evaluate(models, X, y, **options), models, X, y


def test_an_unusual_final_choice_is_explained_by_its_inner_scores():
    seen = set()
    for run, models, X, y in close_contests():
        own = run.delivered.model
        (other,) = set(models) - {own}
        seen.add(unusual := run.models[other].chosen > run.models[own].chosen)
        said = re.search(
            rf"The folds chose {other} in (\d) of 3, but on all rows {own} has the better inner "
            r"MAE \(([\d.]+) against ([\d.]+)\)",
            screen(run),
        )
        assert bool(said) == unusual
        if said:
            scoring = {"cv": KFold(3), "scoring": "neg_mean_absolute_error"}
            errors = [-cross_val_score(models[n], X, y, **scoring).mean() for n in (own, other)]
            assert int(said[1]) == run.models[other].chosen
            assert [float(said[2]), float(said[3])] == pytest.approx(errors, abs=0.005)
            assert float(said[2]) < float(said[3])
            unscored = {n: replace(r, final=None) for n, r in run._record.results.items()}
            assert f"on all rows chose {own}" in selection.unusual_model(
                replace(run._record, results=unscored)
            )
        if len(seen) == 2:
            return
    pytest.fail("no seed gave both a usual and an unusual choice")


def test_unusual_hyperparameters_are_explained_after_loading_too(tmp_path):
    model = ho.Tuned(Ridge(), {"alpha": [0.1, 2.0]})
    runs = (ho.evaluate(model, *numbers(40, seed), plan=PLAN, checks=False) for seed in range(20))
    run = next(r for r in runs if r.models["Tuned"].settings[0].params != r.delivered.params)
    said = f"but on all rows alpha={run.delivered.params['alpha']:g} has the better inner RMSE"
    run.save(tmp_path / "run")
    assert said in screen(run)
    assert screen(ho.load(tmp_path / "run")) == screen(run)


def test_the_first_model_is_not_passed_off_as_a_choice():
    run = ho.evaluate({"a": Ridge(50), "b": Ridge()}, *numbers(), plan=PLAN, select=False)
    assert "a is delivered as the first model" in screen(run)
    assert "no choice was made" in run.methods
    assert "The choice among" not in run.methods


def test_the_report_opens_with_the_verdict_and_the_metric_in_a_line(tmp_path):
    models = {"weak": LogisticRegression(C=1e-3), "plain": LogisticRegression()}
    run = ho.evaluate(models, *two_classes(90), plan=PLAN, metric="brier")
    page = page_of(run, tmp_path)
    _, verdict, explanation, *rest = page.texts("p")
    assert screen(run).startswith(verdict)
    assert "Of 100 true cases" in verdict
    assert explanation.startswith("Brier score is the mean squared distance")
    assert explanation.endswith("Lower is better.")
    assert page.methods == run.methods
    assert "between the fitted models" in " ".join(rest)
    assert "these fitted models" in screen(run)
    assert "a batch of 30 rows, per row" in screen(run)
    assert "Predict a row" not in page.html


@pytest.mark.parametrize("task", _BUILT_IN)
def test_every_built_in_metric_has_its_line(task):
    for measure in (*_BUILT_IN[task], *_ON_REQUEST[task]):
        assert "defined for this analysis" not in explained(measure.name, task, "{x}")
    assert explained("mine", task, None, False).endswith("for this analysis. Lower is better.")


@pytest.mark.parametrize("positives", [10, 1000])
def test_a_recall_that_is_hardly_known_is_given_as_a_range(positives):
    truth = np.repeat([1, 0], positives)
    run = ho.score(truth, predictions=np.where(np.arange(len(truth)) % 5, truth, 1 - truth))
    wilson = ho.stats.wilson(0.8 * positives, positives)
    said = f"It could find anywhere from {100 * wilson.low:.0f} to {100 * wilson.high:.0f}."
    assert (said in " ".join(str(run).split())) == (positives == 10)


@pytest.mark.parametrize("rule", [0.1 + 0.2, -1e-7, "recall=0.8123456789012", "youden"])
def test_a_stored_run_keeps_its_rule_and_each_models_threshold(rule, tmp_path):
    X, y = two_classes(80)
    run = ho.score(y, {"a": X[:, 0], "b": X[:, 1]}, threshold=rule)
    run.save(tmp_path / "run")
    stored = ho.load(tmp_path / "run")
    assert stored.threshold_rule == run.threshold_rule == str(rule)
    assert stored.to_dict()["models"] == run.to_dict()["models"]
    assert screen(stored) == screen(run)
    assert ("cross-fitted" in screen(run)) == isinstance(rule, str)
    assert ("aims at a recall of 0.8123456789012;" in screen(run)) == ("recall" in str(rule))


def test_the_main_estimate_is_given_with_its_confidence_interval():
    truth = np.arange(200) < 100
    run = ho.score(truth, predictions=truth ^ (np.arange(200) % 5 == 0), level=0.9)
    bounds = re.search(r"\(90% confidence interval ([\d.]+) to ([\d.]+)\)", screen(run)).groups()
    wilson = ho.stats.wilson(160, 200, level=0.9)
    assert list(map(float, bounds)) == pytest.approx([wilson.low, wilson.high], abs=0.005)
