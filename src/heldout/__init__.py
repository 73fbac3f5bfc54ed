"""How good a model will really be on new data."""

import importlib
from typing import TYPE_CHECKING, Any

from heldout._util.errors import HeldoutError, HeldoutWarning, InputError, ModelError

if TYPE_CHECKING:
    from heldout import metrics, stats
    from heldout._checks.finding import Finding
    from heldout._data.data import Data
    from heldout._plans.forward import forward
    from heldout._plans.holdout import holdout
    from heldout._plans.kfold import kfold
    from heldout._plans.leave_one_out import leave_one_out
    from heldout._plans.plan import Plan
    from heldout._readers.data import read_data
    from heldout._run.run import Run
    from heldout._studies.check.result import Checkup
    from heldout._studies.check.study import check
    from heldout._studies.curve.result import LearningCurve
    from heldout._studies.curve.study import learning_curve
    from heldout._studies.evaluate.study import evaluate
    from heldout._studies.lesion.result import LesionStudy
    from heldout._studies.lesion.study import lesion
    from heldout._studies.permutation.result import PermutationTest
    from heldout._studies.permutation.study import permutation_test
    from heldout._studies.rank.result import Ranking
    from heldout._studies.rank.study import rank
    from heldout._studies.registry import load
    from heldout._studies.resources.result import ResourceStudy
    from heldout._studies.resources.study import resources
    from heldout._studies.score.study import score
    from heldout._studies.simulation.result import Simulation
    from heldout._studies.simulation.study import simulate
    from heldout._studies.writing import write_report
    from heldout._tuning.tuned import Tuned
    from heldout.metrics._costs import Costs
    from heldout.metrics._custom import Metric

__version__ = "0.1.0"
__all__ = [
    "Checkup",
    "Costs",
    "Data",
    "Finding",
    "HeldoutError",
    "HeldoutWarning",
    "InputError",
    "LearningCurve",
    "LesionStudy",
    "Metric",
    "ModelError",
    "PermutationTest",
    "Plan",
    "Ranking",
    "ResourceStudy",
    "Run",
    "Simulation",
    "Tuned",
    "check",
    "evaluate",
    "forward",
    "holdout",
    "kfold",
    "learning_curve",
    "leave_one_out",
    "lesion",
    "load",
    "metrics",
    "permutation_test",
    "rank",
    "read_data",
    "resources",
    "score",
    "simulate",
    "stats",
    "write_report",
]

# Names load at first use, so that `heldout --help` and `heldout.metrics` need no scikit-learn.
_HOMES = {
    "Checkup": "_studies.check.result",
    "Costs": "metrics._costs",
    "Data": "_data.data",
    "Finding": "_checks.finding",
    "LearningCurve": "_studies.curve.result",
    "LesionStudy": "_studies.lesion.result",
    "Metric": "metrics._custom",
    "PermutationTest": "_studies.permutation.result",
    "Plan": "_plans.plan",
    "Ranking": "_studies.rank.result",
    "ResourceStudy": "_studies.resources.result",
    "Run": "_run.run",
    "Simulation": "_studies.simulation.result",
    "Tuned": "_tuning.tuned",
    "check": "_studies.check.study",
    "evaluate": "_studies.evaluate.study",
    "forward": "_plans.forward",
    "holdout": "_plans.holdout",
    "kfold": "_plans.kfold",
    "learning_curve": "_studies.curve.study",
    "leave_one_out": "_plans.leave_one_out",
    "lesion": "_studies.lesion.study",
    "load": "_studies.registry",
    "permutation_test": "_studies.permutation.study",
    "rank": "_studies.rank.study",
    "read_data": "_readers.data",
    "resources": "_studies.resources.study",
    "score": "_studies.score.study",
    "simulate": "_studies.simulation.study",
    "write_report": "_studies.writing",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("metrics", "stats"):
            return importlib.import_module(f"heldout.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'heldout' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"heldout.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
