"""Runs with many models or classes: the work is not repeated, and the results stay readable."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

import heldout as ho
from heldout._data import classes
from heldout._inference import estimating, point_estimate
from heldout._inference.values import DRAWS
from heldout._render.description import Plot
from heldout._render.style import page_axes
from heldout._results.base import description_of
from heldout._run import stored_record
from heldout._run.analyses.confusion import Confusion
from heldout._store.encoding import json_text
from heldout.stats import holm


def many_models(count, **options):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=40)
    noise = rng.normal(size=40)
    return ho.score(
        truth, predictions={f"m{i}": truth + noise * (count - i) for i in range(count)}, **options
    )


def counted(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(1) or function(*given))
    return calls


@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_comparing_costs_one_correction_and_little_for_each_model(metric, monkeypatch):
    run = many_models(12)
    corrections = counted(monkeypatch, estimating, "holm")
    influences = counted(monkeypatch, point_estimate, "influence_of")
    names = list(run.models)
    pairs = [run.compare(a, b, metric) for i, a in enumerate(names) for b in names[i + 1 :]]
    assert len(corrections) == 1
    assert len(influences) <= len(names) + 2
    assert [pair.p_adjusted for pair in pairs] == list(holm([pair.p_value for pair in pairs]))
    assert run.compare("m5", "m2", metric).p_adjusted == run.compare("m2", "m5", metric).p_adjusted


def test_a_model_is_bootstrapped_once_for_all_its_pairs():
    calls = []

    def worst(truth, predicted):
        calls.append(1)
        return -np.abs(truth - predicted).max()

    run = many_models(4, metric=ho.Metric("worst", score=worst))
    calls.clear()
    assert all(pair.method == "paired-bootstrap" for pair in run.comparisons)
    # Scoring has drawn for the four models, which leaves the baseline.
    assert len(calls) < 2 * DRAWS


def test_plots_of_many_models_show_the_best_and_say_so():
    models, differences = description_of(many_models(27)).sections()[:2]
    for section in (models, differences):
        plot = next(part for part in section.parts if isinstance(part, Plot))
        plot.draw(ax := page_axes())
        drawn = {label.get_text() for label in ax.get_yticklabels()}
        assert {f"m{i}" for i in range(26)} - drawn == {"m0", "m1"}
        assert "baseline" in drawn
        assert "leaves out the 2 models with the worst" in plot.caption


def test_one_mistake_among_many_classes_is_drawn_in_its_place():
    counts = np.eye(301, dtype=int) * 4
    counts[300, 10] = 4
    ax = Confusion(tuple(map(str, range(301))), tuple(map(tuple, counts.tolist()))).plot(
        page_axes()
    )
    expected = np.eye(101)
    expected[100, 100] = expected[100, 3] = 0.5
    np.testing.assert_array_equal(ax.images[0].get_array(), expected)
    assert list(ax.images[0].get_extent()) == [-0.5, 302.5, 302.5, -0.5]


@pytest.fixture(scope="module")
def many_classes():
    rng = np.random.default_rng(0)
    truth, weights = np.arange(200) % 40, rng.random(200)
    odds = rng.random((200, 40)) + 0.5 * np.eye(40)[truth]
    p = odds / odds.sum(axis=1, keepdims=True)
    models = {"narrow": p.astype(np.float32), "wide": p}
    return truth, p, weights, ho.score(truth, probabilities=models, weights=weights)


def test_the_mean_roc_curve_of_many_classes_has_their_mean_area(many_classes):
    truth, p, weights, run = many_classes
    roc = run.roc("wide")
    expected = roc_auc_score(truth, p, multi_class="ovr", sample_weight=weights)
    assert np.trapezoid(roc.tpr, roc.fpr) == pytest.approx(expected, abs=1e-12)


def test_predictions_that_are_written_in_parts_come_back_whole(many_classes, tmp_path, monkeypatch):
    truth, p, weights, run = many_classes
    monkeypatch.setattr(stored_record, "_BATCH_CELLS", 3000)
    monkeypatch.setattr("heldout._results.base.page_of", lambda named: "")
    run.save(tmp_path)
    loaded = ho.load(tmp_path)
    assert loaded.predictions.equals(run.predictions)
    assert loaded.to_dict() == run.to_dict()
    stored = json.loads((tmp_path / "run.json").read_text())
    counts = stored["models"]["wide"]["confusion"]["counts"]
    expected = confusion_matrix(truth, p.argmax(axis=1), sample_weight=weights / weights.mean())
    np.testing.assert_allclose(counts, expected, atol=1e-14)


def test_a_list_of_plain_values_takes_one_line():
    value = {"é\n": [[1, 2], [], [0.5, None]], "b": [{"c": {}}, 3], "d": [1, {"e": [True]}], "": 0}
    assert json.loads(json_text(value)) == value
    assert "  [1, 2]," in json_text(value).splitlines()
    with pytest.raises(ValueError, match="not JSON compliant"):
        json_text({"a": [float("nan")]})


def test_rows_of_numbers_that_are_not_finite_are_still_strict_json():
    odd = Confusion(("a", "b"), ((1.0, np.inf), (float("nan"), np.float64(2))))
    assert json.dumps(odd.to_dict()["counts"]) == '[[1.0, "inf"], [null, 2.0]]'


def test_columns_are_matched_to_classes_without_looking_for_typing_errors(
    many_classes, monkeypatch
):
    truth, p, *_ = many_classes
    suggestions = counted(monkeypatch, classes, "suggest")
    named = pd.DataFrame(p).add_prefix("p_C").iloc[:, ::-1]
    run = ho.score([f"c{code}" for code in truth], probabilities=named)
    assert run.estimate("accuracy").value == np.mean(p.argmax(axis=1) == truth)
    assert not suggestions
