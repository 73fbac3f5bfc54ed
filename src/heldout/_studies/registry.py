"""Every study, and opening the stored result of any of them.

`heldout` takes the studies' public names from here. Nothing heavy is imported until it is used.
"""

import importlib
from collections.abc import Callable, Sequence
from os import PathLike
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from heldout._util.errors import InputError

if TYPE_CHECKING:
    # The names in `STUDIES` again, for type checkers.
    from heldout._run.run import Run as Run
    from heldout._studies.check.report import Checkup as Checkup
    from heldout._studies.check.study import check as check
    from heldout._studies.compare.report import ComparisonStudy as ComparisonStudy
    from heldout._studies.compare.study import compare as compare
    from heldout._studies.curve.report import LearningCurve as LearningCurve
    from heldout._studies.curve.study import learning_curve as learning_curve
    from heldout._studies.evaluate.study import evaluate as evaluate
    from heldout._studies.lesion.report import LesionStudy as LesionStudy
    from heldout._studies.lesion.study import lesion as lesion
    from heldout._studies.permutation.report import PermutationTest as PermutationTest
    from heldout._studies.permutation.study import permutation_test as permutation_test
    from heldout._studies.rank.report import Ranking as Ranking
    from heldout._studies.rank.study import rank as rank
    from heldout._studies.resources.report import ResourceStudy as ResourceStudy
    from heldout._studies.resources.study import resources as resources
    from heldout._studies.score.study import score as score
    from heldout._studies.simulation.report import Simulation as Simulation
    from heldout._studies.simulation.study import simulate as simulate

_Trusted: TypeAlias = str | ModuleType | Callable[..., object]
_AnyResult: TypeAlias = """(
    Checkup | ComparisonStudy | LearningCurve | LesionStudy | PermutationTest | Ranking
    | ResourceStudy | Run | Simulation
)"""


class Study(NamedTuple):
    """Where a study's function and result class are, and the kind that its results are saved as."""

    folder: str
    function: str
    result: str
    kind: str
    # Only for a result class that is not in the folder's report.py.
    result_module: str | None = None

    def modules(self) -> dict[str, str]:
        """The module of each public name, below `heldout`."""
        result_module = self.result_module or f"_studies.{self.folder}.report"
        return {self.function: f"_studies.{self.folder}.study", self.result: result_module}


STUDIES = (
    Study("check", "check", "Checkup", "check"),
    Study("compare", "compare", "ComparisonStudy", "comparison"),
    Study("curve", "learning_curve", "LearningCurve", "curve"),
    Study("evaluate", "evaluate", "Run", "run", "_run.run"),
    Study("lesion", "lesion", "LesionStudy", "lesion"),
    Study("permutation", "permutation_test", "PermutationTest", "permutation_test"),
    Study("rank", "rank", "Ranking", "ranking"),
    Study("resources", "resources", "ResourceStudy", "resources"),
    Study("score", "score", "Run", "run", "_run.run"),
    Study("simulation", "simulate", "Simulation", "simulation"),
)


def load(folder: str | PathLike[str], *, trust: _Trusted | Sequence[_Trusted] = ()) -> _AnyResult:
    """The result that `out=`, `-o` or `save` wrote. Loading runs no code from the folder.

    A model that holds code from outside scikit-learn and the catalogue opens only if `trust` covers
    it. An entry is a class or a function, given as itself, as "module.Class" or as "file.py:Class".
    A package, a module or a "file.py" covers all that it defines, but nothing that it imports.
    """
    from heldout._results.base import restore
    from heldout._store.folder import StoredFolder

    if trust and isinstance(trust, bool):
        raise InputError("trust takes the classes that you trust, as in trust=[MyModel].")
    trusted = (
        [trust] if isinstance(trust, str | ModuleType) or callable(trust) else list(trust or ())
    )
    stored = StoredFolder.open(folder, trusted)
    study = next((study for study in STUDIES if study.kind == stored.kind), None)
    if study is None:
        raise InputError(
            f"{folder} holds a result of the kind {stored.kind!r}, which this heldout does not "
            "know. Upgrade to a newer heldout."
        )
    module = importlib.import_module(f"heldout.{study.modules()[study.result]}")
    result: _AnyResult = restore(getattr(module, study.result), stored)
    return result
