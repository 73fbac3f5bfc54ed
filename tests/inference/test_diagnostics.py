"""The finding `unreliable-interval` names its cause, and stays away from sound data."""

import numpy as np
import pytest

import heldout as ho
from benchmarks.coverage.learners import Discriminant, NeighbourMean, Ridge
from benchmarks.coverage.populations import Gaussians, Linear, Patients, Series, Waves


def causes(run):
    return [f.evidence["cause"] for f in run.findings if f.code == "unreliable-interval"]


def evaluated(population, rows, model, **options):
    draw = population.draw(np.random.default_rng(1), rows)
    data = ho.Data(draw.X, draw.y, groups=draw.groups, time=draw.time)
    return ho.evaluate(model, data, checks=False, **options)


@pytest.mark.parametrize(
    ("cause", "population", "rows", "model", "options"),
    [
        ("steep-curve", Waves(), 2000, NeighbourMean(3), {"plan": 10}),
        ("heavy-tails", Linear(noise="outliers"), 300, Ridge(), {}),
        ("few-units", Linear(), 15, Ridge(), {}),
        ("few-units", Patients("regression", 50, 0.1), 200, Ridge(), {}),
        ("rare-class", Gaussians(share=0.015), 200, Discriminant(), {}),
        ("drift", Series(drift=3), 600, Ridge(), {}),
    ],
)
def test_known_failures_are_reported_with_checks_off(cause, population, rows, model, options):
    assert causes(evaluated(population, rows, model, **options)) == [cause]


@pytest.mark.parametrize(
    ("population", "rows", "model", "options"),
    [
        (Waves(), 2500, NeighbourMean(3), {}),
        (Linear(signal=30), 3000, Ridge(), {"plan": 5}),
        (Linear(noise="outliers"), 300, Ridge(), {"metric": "mae"}),
        (Gaussians(share=0.1), 200, Discriminant(), {}),
        (Patients(), 400, Discriminant(), {}),
        (Series(memory=0.5), 600, Ridge(), {}),
    ],
)
def test_sound_intervals_are_left_alone(population, rows, model, options):
    assert causes(evaluated(population, rows, model, **options)) == []


def test_a_cause_is_reported_once_and_names_the_models_it_holds_for():
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    wild = truth + noise + 30 * (np.arange(200) == 0)
    run = ho.score(truth, predictions={"calm": truth + noise, "wild": wild, "too": wild})
    (finding,) = (f for f in run.findings if f.code == "unreliable-interval")
    assert finding.message.startswith("The rmse interval of wild and too may be too narrow")
    assert finding.cure == "--metric mae"


def test_a_classical_interval_of_no_width_is_reported():
    truth = np.repeat([0, 1], 20)
    assert causes(ho.score(truth, np.arange(40.0), interval="delong")) == ["no-width"]
