"""How good a model will really be on new data."""

import importlib
from typing import TYPE_CHECKING, Any

from heldout._studies.registry import STUDIES as _STUDIES
from heldout._studies.registry import load as load
from heldout._util.errors import HeldoutError as HeldoutError
from heldout._util.errors import HeldoutWarning as HeldoutWarning
from heldout._util.errors import InputError as InputError
from heldout._util.errors import ModelError as ModelError
from heldout._util.moved import register_old_modules as _register_old_modules

__version__ = "0.1.0"
_register_old_modules()

if TYPE_CHECKING:
    from heldout import metrics as metrics
    from heldout import stats as stats
    from heldout._checks.finding import Finding as Finding
    from heldout._data.data import Data as Data
    from heldout._plans.forward import forward as forward
    from heldout._plans.holdout import holdout as holdout
    from heldout._plans.kfold import kfold as kfold
    from heldout._plans.leave_one_out import leave_one_out as leave_one_out
    from heldout._plans.plan import Plan as Plan
    from heldout._readers.data import read_data as read_data
    from heldout._results.base import StudyResult as StudyResult
    from heldout._studies.registry import *  # noqa: F403
    from heldout._studies.writing import write_report as write_report
    from heldout._tuning.tuned import Tuned as Tuned
    from heldout.metrics._costs import Costs as Costs
    from heldout.metrics._custom import Metric as Metric
else:
    # Names load at first use, so that `heldout --help` and `heldout.metrics` need no scikit-learn.
    _MODULES = {
        "Costs": "metrics._costs",
        "Data": "_data.data",
        "Finding": "_checks.finding",
        "Metric": "metrics._custom",
        "Plan": "_plans.plan",
        "StudyResult": "_results.base",
        "Tuned": "_tuning.tuned",
        "forward": "_plans.forward",
        "holdout": "_plans.holdout",
        "kfold": "_plans.kfold",
        "leave_one_out": "_plans.leave_one_out",
        "read_data": "_readers.data",
        "write_report": "_studies.writing",
    } | {name: module for study in _STUDIES for name, module in study.modules().items()}
    __all__ = ["HeldoutError", "HeldoutWarning", "InputError", "ModelError", "load"]
    __all__ += ["metrics", "stats", *_MODULES]

    def __getattr__(name: str) -> Any:
        if name in ("metrics", "stats"):
            return importlib.import_module(f"heldout.{name}")
        if name not in _MODULES:
            raise AttributeError(f"module 'heldout' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"heldout.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
