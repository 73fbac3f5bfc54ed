"""What a check may look at."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._plans.plan import Plan
from heldout.stats import Comparison, Estimate


@dataclass(frozen=True, eq=False)
class PreFitContext:
    """What a check may look at before any model is fitted."""

    # The user's data, without any separate test set.
    data: Dataset
    test: Dataset | None
    # With a separate test set there is no plan, and the one split counts its rows after the data's.
    plan: Plan | None
    splits: Sequence[Split]
    metric: str
    seed: int = 0
    # Whether the plan is the user's own, which stays as it is when groups or times are declared.
    plan_given: bool = False


@dataclass(frozen=True, eq=False)
class PostFitContext:
    """What a check may look at once the models have run."""

    # The delivered model minus the baseline.
    versus_baseline: Comparison
    higher_is_better: bool
    # By model: its candidates; the winner's position in each outer fold; and all the inner scores.
    candidates: Mapping[str, Sequence[Mapping[str, Any]]]
    winners: Mapping[str, Sequence[int]]
    inner_scores: Mapping[str, Sequence[Sequence[float]]]
    delivered: str | None
    # The models whose grid is the catalogue's, and so not the user's to extend.
    from_catalogue: Collection[str] = ()
    # The delivered model's AUC, if that is shown to beat chance and is not the run's metric.
    informative_auc: Estimate | None = None
    # The training functions of `**params`, which would not refuse a mistyped key of their grid.
    take_any_keyword: Collection[str] = ()
