"""What the results of curves, lesions, resources, simulations and permutation tests share."""

from dataclasses import fields
from typing import Any

import pandas as pd

from heldout._checks.finding import Finding
from heldout._render.summary import Summary
from heldout._store.folder import FORMAT, Storable
from heldout._util.types import Json


class Tabled(Storable):
    """A stored result that is one table, with findings."""

    @property
    def format(self) -> int:
        return FORMAT

    def to_dict(self) -> Json:
        return {"format": FORMAT, **super().to_dict()}

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def summary(self) -> pd.DataFrame:
        """The table of `to_frame()`, safe to export as Markdown, LaTeX and CSV."""
        return Summary(self.to_frame())

    def __repr__(self) -> str:
        return str(self)

    @classmethod
    def _fields_from(cls: Any, stored: Json) -> Json:
        """The public fields from their JSON: lists as tuples, and the findings as themselves."""
        own = {f.name: stored[f.name] for f in fields(cls) if not f.name.startswith("_")}
        own["findings"] = [Finding(**finding) for finding in own["findings"]]
        return {name: tuple(v) if isinstance(v, list) else v for name, v in own.items()}
