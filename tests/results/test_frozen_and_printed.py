"""Every result, and all that it hands out, is walked: to edit it, and to print it."""

import contextlib
import copy
import functools
import json
import pickle
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import heldout as ho
from heldout._render.result import Result
from tests.support.data import numbers
from tests.support.estimators import Shrunk

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
RED = "\x1b[31m\u202e"
X, Y = numbers(60)
X = pd.DataFrame(X, columns=[f"{RED}{i}" for i in range(3)])
LABELS = np.where(Y > 0, f"{RED}up", "down")
HOW = {"plan": ho.kfold(2)}
CALLS = (
    *("summary", "to_frame", "confusion", "roc", "precision_recall", "calibration", "roc_hull"),
    *("cost_curve", "worst_rows", "most_confused", "estimate"),
)


def line(rows, rng):
    return (X := rng.normal(size=(rows, 1))), X[:, 0] + rng.normal(size=rows)


def tuned():
    grid = {"class_weight": [{f"{RED}up": 2}, {f"{RED}up": 3}]}
    return {RED: ho.Tuned(LogisticRegression(), grid, plan=ho.holdout())}


STUDIES = {
    "evaluate": lambda: ho.evaluate(
        tuned(),
        ho.Data(X, LABELS, positive="down"),
        costs=ho.Costs(fn=2, fp=1),
        by=[RED, "b"] * 30,
        **HOW,
    ),
    "score": lambda: ho.score(Y, predictions={RED: Y / 2, "b": Y + 1}, folds=[RED, "b"] * 30),
    "check": lambda: ho.check(X.assign(**{f"{RED}leak": Y}), Y),
    "curve": lambda: ho.learning_curve({RED: Shrunk()}, X, Y, at=[0.5, 1], **HOW),
    "lesion": lambda: ho.lesion({RED: Shrunk()}, X, Y, parts=[0], **HOW),
    "resources": lambda: ho.resources({RED: Shrunk()}, X, Y, at=[1], reference=1, **HOW),
    "permutation": lambda: ho.permutation_test({RED: Shrunk()}, X, Y, permutations=2, **HOW),
    "simulate": lambda: ho.simulate(line, {RED: Ridge()}, replicates=2, folds=2, test_rows=100),
    "rank": lambda: ho.rank(
        {RED: [1, 2, 3], "b": [2, 3, 5], "c": [0, 0, 1]}, higher_is_better=True
    ),
}


@functools.cache
def result_of(study):
    return STUDIES[study]()


def parts_of(value, path):
    """All that can be reached through public names."""
    yield path, value
    if isinstance(value, Result):
        for name in dir(value):
            with contextlib.suppress(ho.HeldoutError):
                if not name.startswith("_") and not (name == "model" and path.isidentifier()):
                    member = getattr(value, name)
                    if name in CALLS or not callable(member):
                        yield from parts_of(
                            member() if callable(member) else member, f"{path}.{name}"
                        )
    elif isinstance(value, Mapping | list | tuple):
        for key in list(value)[:4] if isinstance(value, Mapping) else range(len(value))[:4]:
            yield from parts_of(value[key], f"{path}[{key!r}]")


def spoil(part):
    if isinstance(part, pd.DataFrame):
        for cell in part.select_dtypes(object).to_numpy().ravel():
            spoil(cell)
        part.iloc[:, :] = part.iloc[::-1].to_numpy()
        part.drop(columns=part.columns, inplace=True)
        return
    edits = [lambda: part.clear(), lambda: part.fill(7)]
    if isinstance(part, Result):
        edits = [lambda name=name: setattr(part, name, None) for name in vars(part)]
    for edit in edits:
        with contextlib.suppress(AttributeError, TypeError, ValueError):
            edit()


def described(part):
    if isinstance(part, pd.DataFrame):
        return part.to_json(orient="split", default_handler=str)
    return json.dumps(part.to_dict()) if isinstance(part, Result) else repr(part)


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.filterwarnings("ignore")
def test_no_edit_reaches_a_result(study):
    result = pickle.loads(pickle.dumps(result_of(study))) if study != "score" else result_of(study)
    parts = dict(parts_of(result, study))
    before = {path: described(part) for path, part in parts.items()}
    for part in parts.values():
        spoil(part)
    for _, part in parts_of(result.to_dict(), "json"):
        spoil(part)
    assert {path: described(part) for path, part in parts_of(result, study)} == before


@pytest.mark.parametrize("study", STUDIES)
def test_nothing_prints_a_control_code(study):
    for path, part in parts_of(result_of(study), study):
        texts = []
        if isinstance(part, Result):
            texts = [str(part), repr(part), part._repr_html_()]
        elif isinstance(part, pd.DataFrame) and len(part):
            cuts = (part, part.head(2), part.T, part.iloc[:, 0], part.iloc[0])
            texts = [*map(str, cuts), part.to_string(), part._repr_html_()]
        assert not set("\x1b\u202e") & set("".join(texts)), path


def test_tables_keep_the_text_itself_and_plain_ones_stay_plain():
    run = result_of("evaluate")
    assert set(run.predictions["truth"]) == set(LABELS)
    assert run.summary().loc[RED, run.metric] == run.estimate(model=RED).value
    assert "\\x1b[31m" in str(run.summary())
    plain = ho.score(Y, predictions=Y / 2)
    assert (type(plain.predictions), type(plain.summary()["low"])) == (pd.DataFrame, pd.Series)


def test_a_result_does_not_follow_the_arrays_that_it_was_given():
    def study(spoiled):
        rng = np.random.default_rng(0)
        arrays = {name: rng.random(60) for name in ("truth", "predictions", "weights")}
        arrays |= {name: np.arange(60) % 10 for name in ("groups", "by")}
        arrays["truth"] = truth = arrays["truth"] + Y
        scored = ho.score(**arrays)
        data = ho.Data(X, truth, weights=arrays["weights"], groups=arrays["groups"])
        runs = scored, ho.evaluate(Ridge(), data, **HOW)
        for array in arrays.values() if spoiled else ():
            array[:30] = 1
        return [(r.summary().to_json(), r.predictions.to_json()) for r in runs]

    assert study(spoiled=True) == study(spoiled=False)


def test_frozen_parts_behave_as_plain_ones_and_stay_frozen_in_copies():
    run = result_of("evaluate")
    params = run.delivered.params
    assert json.loads(json.dumps(params)) == params == pickle.loads(pickle.dumps(params))
    LogisticRegression(**params).fit(X, LABELS)
    params.copy().clear()
    with pytest.raises(TypeError, match="frozen"):
        params["class_weight"]["down"] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        copy.deepcopy(run.roc()).thresholds.flags.writeable = True


def test_a_warning_shows_control_codes_too():
    with pytest.warns(ho.HeldoutWarning) as said:
        ho.evaluate({RED: Ridge(alpha=-1)}, X, Y, checks=False, **HOW)
    assert str(said[0].message).startswith("\\x1b[31m")
