"""The choices of a user's own search are reported."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from heldout._models.searches import chosen_params, has_unscored_search

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 3))
Y = np.where(X[:, 0] + rng.normal(size=90) > 0, "left", "stayed")
OPTIONS = {"plan": KFold(3), "checks": False}


def search(**options):
    tree = DecisionTreeClassifier(random_state=0)
    return GridSearchCV(tree, {"max_depth": np.array([9, 2, 1])}, cv=2, **options)


def test_they_show_for_each_fold_and_survive_saving(tmp_path):
    model = Pipeline([("scale", StandardScaler()), ("tree", search())])
    run = ho.evaluate({"m": model}, X, Y, out=tmp_path / "run", **OPTIONS)
    *folds, final = (
        {"tree__max_depth": clone(model).fit(X[rows], Y[rows])[-1].best_params_["max_depth"]}
        for rows in [*(train for train, _ in KFold(3).split(X)), slice(None)]
    )
    for result in (run, ho.load(tmp_path / "run")):
        assert list(result.fits.query("model == 'm'").params) == folds
        assert result.delivered.params == final
        counts = [(one.params, one.folds) for one in result.models["m"].settings]
        assert counts
        assert all(folds.count(params) == count for params, count in counts)
        assert "search-unscored" not in [finding.code for finding in result.findings]


@pytest.mark.parametrize("study", [ho.evaluate, ho.lesion])
@pytest.mark.parametrize(
    "options", [{"scoring": "f1"}, {"scoring": ["f1", "accuracy"], "refit": "f1"}]
)
def test_a_search_without_any_score_is_a_finding(study, options):
    result = study({"m": search(**options)}, X[:, :2], Y, plan=KFold(2), checks=False)
    found = [f.evidence for f in result.findings if f.code == "search-unscored"]
    assert found == [{"model": "m"}]


def test_a_search_is_found_in_a_stack_and_in_a_calibrator():
    stack = StackingClassifier([("tree", DecisionTreeClassifier())], search(), cv=2)
    once = CalibratedClassifierCV(search(), cv=2, ensemble=False)
    for model, name in ((stack, "final_estimator__max_depth"), (once, "max_depth")):
        assert list(chosen_params(model.fit(X, Y))) == [name]
    with pytest.warns(UserWarning, match="Scoring failed|non-finite"):
        copies = CalibratedClassifierCV(search(scoring="f1"), cv=2).fit(X, Y)
    assert has_unscored_search(copies)
    assert not chosen_params(copies)
