"""How users call heldout, for mypy to check. It is never run."""

from typing import assert_never, assert_type

import heldout as ho
from heldout.stats import Estimate


def each_study_gives_its_result(model: object, data: ho.Data) -> None:
    plan: ho.Plan = ho.kfold(3)
    assert_type(ho.evaluate(model, data, plan=plan), ho.Run)
    assert_type(ho.evaluate(model, data).estimate("auc"), Estimate)
    assert_type(ho.score([0, 1], [0.2, 0.7]), ho.Run)
    assert_type(ho.check(data).findings, tuple[ho.Finding, ...])
    assert_type(ho.learning_curve(model, data), ho.LearningCurve)
    assert_type(ho.lesion(model, data), ho.LesionStudy)
    assert_type(ho.resources(model, data), ho.ResourceStudy)
    assert_type(ho.permutation_test(model, data).p_value, float)
    assert_type(ho.simulate(), ho.Simulation)
    assert_type(ho.rank("scores.csv", higher_is_better=True), ho.Ranking)


def load_gives_one_of_them(folder: str) -> ho.StudyResult:
    result = ho.load(folder)
    assert_type(result.methods, str)
    match result:
        case ho.Run():
            assert_type(result.estimate(), Estimate)
        case ho.LearningCurve() | ho.LesionStudy() | ho.ResourceStudy() | ho.Ranking():
            assert_type(result.higher_is_better, bool)
        case ho.ComparisonStudy():
            assert_type(result.meets("a >= b"), bool)
        case ho.Checkup() | ho.PermutationTest() | ho.Simulation():
            assert_type(result.rows, int)
        case _:
            assert_never(result)
    return result


def mistakes_are_caught(folder: str) -> None:
    # Strict mode reports an ignore that is not needed.
    ho.load(folder).estimate()  # type: ignore[union-attr]
    ho.evalute()  # type: ignore[attr-defined]


def errors_can_be_caught(error: ho.InputError | ho.ModelError) -> ho.HeldoutError:
    return error
