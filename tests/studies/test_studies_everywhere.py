"""Every study gives the same numbers on a cluster, and after an interruption."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import heldout as ho
from heldout._engine.engine import Engine
from heldout._engine.resume.journal import Journal
from tests.support.data import numbers

pytestmark = [
    pytest.mark.xdist_group("pools"),
    pytest.mark.filterwarnings("error::heldout.HeldoutWarning"),
]
MODEL = ho.Tuned(Ridge(), {"alpha": [0.1, 10]}, plan=ho.kfold(2))


def line(rows, rng):
    X = rng.normal(size=(rows, 2))
    return X, X[:, 0] + rng.normal(size=rows)


def on_numbers(study, **own):
    return lambda **how: study(MODEL, *numbers(), plan=ho.kfold(2), checks=False, **own, **how)


STUDIES = {
    "size": on_numbers(ho.learning_curve, at=[0.5, 1]),
    "noise": on_numbers(ho.learning_curve, over="noise", noise="features", at=[0.5, 1]),
    "parameter": on_numbers(ho.learning_curve, over="alpha", at=[1, 10, 100]),
    "lesion": on_numbers(ho.lesion, parts=[0]),
    "resources": on_numbers(ho.resources, at=[0.5, 1]),
    "permutation": on_numbers(ho.permutation_test, permutations=2),
    "simulate": lambda **how: ho.simulate(line, MODEL, replicates=2, folds=2, test_rows=100, **how),
}
every_study = pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)


def assert_same_numbers(result, other):
    """Times and memory are measured, so they never come twice."""
    found, expected = (
        one.to_frame().filter(regex="^(?!.*_seconds|peak_memory|size)") for one in (result, other)
    )
    np.testing.assert_equal(found.to_dict(), expected.to_dict())


@every_study
def test_a_cluster_gives_the_numbers_of_one_job(study, client):
    assert_same_numbers(study(executor=client), study())


@every_study
def test_an_interrupted_study_does_no_finished_job_again(study, tmp_path, monkeypatch):
    record, land, jobs = Journal.complete, Engine._land, []

    def counted(self, future):
        jobs.append(future)
        land(self, future)

    def interrupted(self, lookup, outcome):
        whole = record(self, lookup, outcome)
        if len(jobs) == 4 and not lookup.known:
            raise KeyboardInterrupt
        return whole

    monkeypatch.setattr(Engine, "_land", counted)
    monkeypatch.setattr(Journal, "complete", interrupted)
    with pytest.raises(KeyboardInterrupt):
        study(out=tmp_path / "kept")
    resumed = study(out=tmp_path / "kept")
    in_two_parts = len(jobs)
    assert_same_numbers(ho.load(tmp_path / "kept"), study())
    assert in_two_parts == len(jobs) - in_two_parts

    # Once more: only a study of time measures anew.
    jobs.clear()
    monkeypatch.setattr(Journal, "complete", record)
    monkeypatch.setattr(type(resumed), "save", lambda *_: None)
    again = study(out=tmp_path / "kept")
    assert len(jobs) == (in_two_parts if study is STUDIES["resources"] else 0)
    assert_same_numbers(again, resumed)
