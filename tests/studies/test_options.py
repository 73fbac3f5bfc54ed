"""The options that studies share are declared once."""

import inspect

import pytest

import heldout as ho

FITTING = [ho.evaluate, ho.learning_curve, ho.lesion, ho.resources, ho.permutation_test]
STUDIES = [*FITTING, ho.check, ho.score, ho.simulate, ho.rank]


@pytest.mark.parametrize("study", STUDIES)
def test_every_study_names_its_own_word_for_cv(study):
    meant = {ho.score: "folds", ho.simulate: "folds", ho.rank: None}.get(study, "plan")
    with pytest.raises(ho.InputError, match=f"{study.__name__} has no argument 'cv'") as refusal:
        study(None, cv=5)
    assert isinstance(refusal.value, TypeError)
    assert meant is None or f"Did you mean {meant!r}" in str(refusal.value)


@pytest.mark.parametrize("study", [*FITTING, ho.check])
def test_what_belongs_to_the_data_is_sent_there(study):
    with pytest.raises(ho.InputError, match=r"Data\(X, y, weights=...\)"):
        study(None, sample_weight=[1])


@pytest.mark.parametrize("study", STUDIES[:-1])
def test_the_help_describes_each_keyword_once(study):
    parameters = inspect.signature(study).parameters
    assert "options" not in parameters
    assert parameters["random_state"].default == 0
    shared = [name for name in inspect.signature(ho.lesion).parameters if name in parameters]
    assert {study.__doc__.count(f"\n    {name}: ") for name in shared} == {1}
