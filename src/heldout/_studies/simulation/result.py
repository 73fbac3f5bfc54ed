"""The fields and tables of a simulation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import pandas as pd
import pyarrow as pa

from heldout._checks.finding import Finding
from heldout._render.printable import printable
from heldout._render.result import fields_from_json
from heldout._render.summary import Summary
from heldout._results.base import StudyResult
from heldout._store.folder import Contents, StoredFolder
from heldout._studies.simulation.estimator_errors import EstimatorErrors, ReplicateEstimate
from heldout._util.types import Json

GENERATOR_DRIFTS = "generator-drifts"


@dataclass(frozen=True, eq=False, repr=False)
class SimulationResult(StudyResult):
    """The fields and tables of a `Simulation`."""

    _kind: ClassVar[str] = "simulation"

    problem: str
    models: tuple[str, ...]
    task: str
    rows: int
    replicates: int
    test_rows: int
    metric: str
    loss: str
    level: float
    true_loss: float
    bayes_loss: float | None
    estimators: Mapping[str, EstimatorErrors]
    over: str | None
    sweep: tuple[EstimatorErrors, ...]
    findings: tuple[Finding, ...]
    provenance: Json
    tuning_optimism: EstimatorErrors | None = None
    _estimates: tuple[ReplicateEstimate, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """A row for each estimator, and one more for each further point of a sweep."""
        return Summary([vars(row) for row in self._table_rows])

    summary = to_frame

    @property
    def estimates(self) -> pd.DataFrame:
        """Every estimate on every data set, with its interval and the true loss."""
        return printable(pd.DataFrame([vars(one) for one in self._estimates]))

    @property
    def _table_rows(self) -> list[EstimatorErrors]:
        return list(dict.fromkeys([*self.estimators.values(), *self.sweep]))

    def _contents(self) -> Contents:
        return Contents(tables={"estimates": pa.Table.from_pylist([*map(vars, self._estimates)])})

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        estimates = tuple(ReplicateEstimate(**row) for row in stored.table("estimates").to_pylist())
        return cls(**fields_from_json(cls, stored.manifest), _estimates=estimates)
