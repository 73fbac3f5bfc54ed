import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import heldout as ho
from heldout._studies.resources import probing
from heldout._studies.resources.result import Usage
from heldout._studies.resources.study import growth, payback, unbeaten
from tests.support.data import numbers
from tests.support.witnesses import NativeHog, NumpyHog

QUICK = {"plan": ho.holdout(0.2), "checks": False}


def test_size_and_memory_and_their_growth_are_what_a_known_model_takes():
    study = ho.resources(NumpyHog(), *numbers(250), at=[50, 200], **QUICK)
    assert [p.size for p in study.points] == pytest.approx([0.4e6, 1.6e6], rel=0.01)
    assert [p.peak_memory for p in study.points] == pytest.approx([4.4e6, 17.6e6], rel=0.5)
    assert study.growth["NumpyHog"]["size"] == pytest.approx(1, abs=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports native peaks")
def test_peak_memory_sees_native_allocations_or_says_that_it_cannot(monkeypatch, tmp_path):
    study = ho.resources(NativeHog(), *numbers(), at=[1], **QUICK)
    assert study.memory_method == "resident"
    assert study.points[0].peak_memory == pytest.approx(40e6, rel=0.1)
    monkeypatch.setattr(probing, "_PROCESS", tmp_path / "absent")
    study = ho.resources(NativeHog(), *numbers(), at=[1], **QUICK)
    assert study.points[0].peak_memory < 1e6
    assert "misses native allocations" in " ".join(str(study).split())


def test_quality_is_the_size_curves_and_learning_includes_tuning():
    model, at = ho.Tuned(Ridge(), {"alpha": [1, 100]}), [0.5, 1]
    study = ho.resources(model, *numbers(), at=at, **QUICK)
    curve = ho.learning_curve(model, *numbers(), at=at, **QUICK)
    assert [(p.x, p.value) for p in study.points] == [(p.x, p.value) for p in curve.points]
    assert all(0 < point.fit_seconds < point.learn_seconds for point in study.points)


def usage(model="m", x=100, value=1.0, **used):
    return Usage(model, x, value, None, None, **used)


def test_growth_is_the_power_at_the_largest_sizes():
    curve = [usage(x=x, learn_seconds=max(x**2, 1e4)) for x in (10, 100, 200, 400)]
    assert growth(curve, "learn_seconds") == pytest.approx(2)
    assert growth(curve[:1], "learn_seconds") is None


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4)), min_size=1, max_size=6))
def test_the_unbeaten_are_those_that_nothing_cheaper_matches_and_nothing_as_cheap_exceeds(pairs):
    points = [usage(str(i), value=value, size=size) for i, (size, value) in enumerate(pairs)]
    expected = {
        point.model
        for point in points
        if point.value > max((v for s, v in pairs if s < point.size), default=0)
        and point.value == max(v for s, v in pairs if s == point.size)
    }
    assert set(unbeaten(points, "size", sign=1)) == expected


def test_payback_by_hand():
    point = usage(learn_seconds=10.0, row_seconds=0.5, bulk_seconds=0.01)
    found = payback(point, reference_seconds=2.0)
    assert (found.speedup, found.bulk_speedup) == (4, 200)
    # Each use saves 1.5 s; labelling 100 rows costs 200 s more.
    assert (found.break_even_uses, found.break_even_uses_with_labels) == (7, 140)
    assert payback(point, reference_seconds=0.5).break_even_uses is None


def test_a_reference_function_is_timed_on_single_rows():
    shapes = []
    study = ho.resources(
        Ridge(), *numbers(), at=[1], reference=lambda row: shapes.append(row.shape), **QUICK
    )
    assert set(shapes) == {(1, 3)}
    assert study.paybacks[0].speedup == study.reference_seconds / study.points[0].row_seconds


@pytest.mark.parametrize("reference", [0, -1.0, "slow", lambda: None])
def test_a_bad_reference_is_refused(reference):
    with pytest.raises(ValueError, match="the reference"):
        ho.resources(Ridge(), *numbers(), reference=reference, **QUICK)


def test_a_resource_study_saves_loads_and_plots(tmp_path):
    models = {"ridge": Ridge(), "near": KNeighborsRegressor()}
    study = ho.resources(models, *numbers(), at=[3, 1], reference=60, out=tmp_path / "r", **QUICK)
    assert study.frontier["size"] == ["ridge"]
    assert "near at 3 rows: ValueError" in str(study)
    assert "repays the training after 1 use" in " ".join(str(study).split())
    loaded = ho.load(tmp_path / "r")
    assert (loaded.to_dict(), str(loaded)) == (study.to_dict(), str(study))
    assert loaded.plot(resource="size").get_legend_handles_labels()[1] == ["ridge", "near (beaten)"]
    sizes = loaded.plot_growth(resource="size").lines[0].get_ydata()
    assert sizes.tolist() == loaded.to_frame()["size"][:2].tolist()
    with pytest.raises(ValueError, match="Did you mean 'peak_memory'"):
        loaded.plot(resource="memory")
