"""The base class of every study's result: how it prints, is saved, and becomes a report."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self, TypeVar

import cloudpickle
import pandas as pd

from heldout._render.blocks import Block, Paragraph
from heldout._render.description import Chapter, Description, Facts, Section
from heldout._render.page import render
from heldout._render.result import Result, fields_from_json
from heldout._results.requirements import Judged, Outcome, check_requirement
from heldout._results.setup import Setup
from heldout._store.folder import FORMAT, Contents, StoredFolder, damaged, write_folder
from heldout._store.lock import check_writable
from heldout._util.errors import HeldoutError, describe_error
from heldout._util.types import Json

R = TypeVar("R", bound="StudyResult")


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(Result):
    """The result of a study. It prints, shows in a notebook, and is saved with a report."""

    # A study's result.py subclasses this with its fields, `summary` and `_kind`, by which `load`
    # knows it. Its report.py makes that the public class, with `_describe` and `_methods`.
    _kind: ClassVar[str]
    # None in a stored result, which keeps the methods paragraph in its place.
    _setup: Setup | None = field(default=None, kw_only=True)

    if TYPE_CHECKING:
        # Each subclass has these as fields or properties, where its JSON has them.
        @property
        def metric(self) -> str | None: ...
        @property
        def provenance(self) -> Json: ...

    @property
    def format(self) -> int:
        """The version of the JSON and of the stored folder."""
        return FORMAT

    def to_dict(self) -> Json:
        """Strict JSON. What is undefined is None, with a `reason` beside it."""
        return {"format": FORMAT, **super().to_dict()}

    def summary(self) -> pd.DataFrame:
        """The main table, safe to export as Markdown, LaTeX and CSV."""
        raise NotImplementedError

    @cached_property
    def methods(self) -> str:
        """The report's methods paragraph: what was done, in words fit for a paper."""
        versions, seed = self.provenance.get("versions") or {}, self.provenance.get("seed")
        if "heldout" not in versions:
            return self._methods()
        seeded = "" if seed is None else f", with seed {seed}"
        return f"{self._methods()} The analysis used heldout {versions['heldout']}{seeded}."

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the result and its report into a new or empty folder, or over an earlier result.

        Whatever interrupts it, the folder holds the whole earlier result or the whole new one.
        Only another model replaces a stored model: a run that failed to deliver one is refused,
        and any other study moves the earlier result into the subfolder `earlier`.
        """
        check_writable(path := Path(folder))
        contents = self._contents()
        # Stored as text, so that a later release cannot describe what it would have done itself.
        # If it cannot be written the results are still saved, and the report warns.
        with contextlib.suppress(Exception):
            contents = replace(contents, details=contents.details | {"methods": self.methods})
        write_folder(path, self._kind, self.to_dict(), contents, lambda: page_of([(None, self)]))

    def _describe(self) -> Description:
        """What the terminal, a notebook and the report show."""
        raise NotImplementedError

    def _methods(self) -> str:
        """The methods paragraph, without its last sentence on the software."""
        raise NotImplementedError

    def _judged(self) -> Judged:
        """What a requirement is checked against, in a study that has `meets`."""
        raise NotImplementedError

    def _contents(self) -> Contents:
        """What is stored beside the JSON. Override `_restore` with it."""
        return Contents()

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        return cls(**fields_from_json(cls, stored.manifest))

    def _blocks(self) -> Sequence[Block]:
        return self._describe().screen()

    def __repr__(self) -> str:
        return str(self)

    def __getstate__(self) -> bytes:
        # Metrics hold small functions that plain pickle cannot carry to another process.
        return bytes(cloudpickle.dumps(self.__dict__))

    def __setstate__(self, state: bytes) -> None:
        super().__setstate__(cloudpickle.loads(state))


def description_of(result: StudyResult) -> Description:
    return result._describe()


def outcome_of(result: StudyResult, requirement: str) -> Outcome:
    return check_requirement(requirement, result._judged())


def restore(result_class: type[R], stored: StoredFolder) -> R:
    """The result that a folder of this class's kind holds."""
    try:
        result = result_class._restore(stored)
        if (methods := stored.manifest["details"].get("methods")) is not None:
            vars(result)["methods"] = str(methods)
    except HeldoutError:
        raise
    except Exception as error:
        raise damaged(stored.path, f"it cannot be understood ({describe_error(error)})") from error
    return result


def page_of(named: Sequence[tuple[str | None, StudyResult]]) -> str:
    """The HTML report of one result, or of several with a name or None for each."""
    return render(chapters_of(named))


def chapters_of(named: Sequence[tuple[str | None, StudyResult]]) -> list[Chapter]:
    chapters = []
    for number, (name, result) in enumerate(named, 1):
        description = result._describe()
        title = ": ".join(filter(None, [description.title, result.provenance.get("data")]))
        title = f"{name} · {title}" if name else title
        title = f"{number}. {title}" if named[1:] else title
        sections = [*description.sections(), *_closing(result)]
        chapters.append(Chapter(title, description.opening(), sections, description.models))
    return chapters


def _closing(result: StudyResult) -> list[Section]:
    provenance = result.provenance
    versions = provenance.get("versions") or {}
    facts = {
        "Command": provenance.get("command") or "none: this was run from Python",
        "Data": provenance.get("data"),
        "Seed": provenance.get("seed"),
        "Data fingerprint": provenance.get("fingerprint"),
        "Versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
    }
    known = [(name, str(fact)) for name, fact in facts.items() if fact is not None]
    return [
        Section("Methods", [Paragraph(result.methods)]),
        Section("To repeat it", [Facts(known)]),
    ]
