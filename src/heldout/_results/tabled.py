"""What the results of curves, lesions, resources, simulations and permutation tests share."""

from dataclasses import fields
from typing import Any

import pandas as pd

from heldout._checks.finding import Finding
from heldout._render.description import Description
from heldout._render.summary import Summary
from heldout._results.base import StudyResult
from heldout._util.types import Json


class Storable(StudyResult):
    """A result whose plots and methods paragraph are kept outside its study's folder."""

    def _describe(self) -> Description:
        from heldout._studies.chapters import chapter_of

        return chapter_of(self)

    def _methods(self) -> str:
        from heldout._studies.study_methods import _study

        return _study(self)


class Tabled(Storable):
    """A stored result that is one table, with findings."""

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
