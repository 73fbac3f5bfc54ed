"""The fields and tables of a comparison of per-item scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import pandas as pd

from heldout._inference import power as sample_size
from heldout._inference.seeds import SeedVariance, Uncertainty
from heldout._render.result import fields_from_json, to_json
from heldout._render.summary import Summary
from heldout._results.base import StudyResult
from heldout._results.requirements import Judged, check_requirement
from heldout._results.seed_values import SeedValues
from heldout._store.folder import Contents, StoredFolder
from heldout._util.errors import InputError, listing, suggest
from heldout._util.types import Json
from heldout.stats import Comparison, Estimate
from heldout.stats._results import reversed_pair

METRIC = "score"


@dataclass(frozen=True)
class SystemMean(Estimate):
    """A system's mean score and its confidence interval, with the means of several seeds."""

    seeds: SeedValues | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComparisonResult(StudyResult):
    """The fields and tables of a `ComparisonStudy`."""

    _kind: ClassVar[str] = "comparison"

    metric: str
    higher_is_better: bool
    level: float
    lines: int
    items: int
    # None where the items are independent.
    groups: int | None
    models: Mapping[str, SystemMean]
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...]
    provenance: Json
    # For each of `comparisons` that has a test, what its interval was made from.
    _uncertainties: Sequence[Uncertainty | None] = field(default=())

    def estimate(self, model: str | None = None) -> SystemMean:
        """A system's mean score, with its confidence interval. A lone system needs no name."""
        if model is None and len(self.models) > 1:
            raise InputError(f"name one of the systems: {listing(self.models)}.")
        return self.models[next(iter(self.models)) if model is None else self._known(model)]

    def compare(self, a: str, b: str) -> Comparison:
        """A paired test of a minus b. `p_adjusted` has Holm's correction for all the pairs."""
        pair = self.comparisons[self._place(a, b)]
        return pair if pair.a == str(a) else reversed_pair(pair)

    def needed(self, a: str, b: str, *, difference: float | None = None, power: float = 0.8) -> int:
        """The items, or the groups if there are any, that a test of a against b needs in all.

        The test then finds a true `difference`, by default the one seen, with the chance `power`.
        """
        return sample_size.needed(self.compare(a, b), uncertainty_of(self, a, b), difference, power)

    def meets(self, requirement: str) -> bool:
        """Whether the confidence interval shows this, as in "A >= 0.8" or "A >= B - 0.005"."""
        return check_requirement(requirement, self._judged()).met

    def summary(self) -> pd.DataFrame:
        """Each system's mean with its confidence interval, and any spread over its seeds."""
        means = self.models.values()
        lines = [{self.metric: one.value, "low": one.low, "high": one.high} for one in means]
        table = Summary(lines, index=pd.Index(list(self.models), name="model"), dtype=float)
        if any(one.seeds for one in means):
            table["seeds"] = [len(one.seeds.values) if one.seeds else 1 for one in means]
            table["seed_sd"] = [one.seeds.sd if one.seeds else float("nan") for one in means]
        return table

    def _known(self, model: object) -> str:
        if (name := str(model)) not in self.models:
            raise InputError(f"there is no system {name!r}. {suggest(name, self.models)}")
        return name

    def _place(self, a: str, b: str) -> int:
        if len(names := {self._known(a), self._known(b)}) < 2:
            raise InputError(f"{a!r} is named twice. Name two different systems.")
        return next(i for i, pair in enumerate(self.comparisons) if {pair.a, pair.b} == names)

    def _judged(self) -> Judged:
        def metric(name: str | None) -> tuple[str, bool]:
            if name not in (None, self.metric, METRIC, "mean"):
                raise InputError(f"the only metric here is {self.metric!r}, and not {name!r}.")
            return self.metric, self.higher_is_better

        lone = next(iter(self.models)) if len(self.models) == 1 else None
        return Judged(
            self.models,
            lone,
            metric,
            lambda a, _: self.estimate(a),
            lambda a, b, _: self.compare(a, b),
        )

    def _contents(self) -> Contents:
        stored = [
            one and one._asdict() | {"seeds": one.seeds._asdict()} for one in self._uncertainties
        ]
        return Contents(to_json({"variances": stored}))

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        def uncertainty(own: Json) -> Uncertainty:
            seeds = SeedVariance(**{name: float(value) for name, value in own["seeds"].items()})
            return Uncertainty(own["variance"], float(own["df"]), own["units"], seeds)

        variances = [own and uncertainty(own) for own in stored.manifest["details"]["variances"]]
        return cls(**fields_from_json(cls, stored.manifest), _uncertainties=variances)


def uncertainty_of(result: ComparisonResult, a: str, b: str) -> Uncertainty | None:
    return result._uncertainties[result._place(a, b)]
