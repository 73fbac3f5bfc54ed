"""Writing results as one page, as one table, or as figures."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, cast

import pandas as pd

from heldout._render.figures import figure_files
from heldout._render.summary import Summary
from heldout._results import base
from heldout._results.base import StudyResult
from heldout._store.folder import is_stored_file
from heldout._studies.registry import load
from heldout._util.errors import HeldoutError, InputError, describe_error
from heldout._util.files import write_atomically

_TABLE_FORMATS = {".md": "to_markdown", ".tex": "to_latex", ".csv": "to_csv"}
_OTHER_FORMATS = (".pdf", ".docx", ".xlsx", ".json", ".parquet", ".png", ".svg")

_Named = list[tuple[str | None, StudyResult]]


def write_report(results: Any, path: str | PathLike[str]) -> None:
    """Write one HTML file that needs nothing else. If that fails, an earlier file stays whole.

    Args:
        results: The result of any study, or a folder that holds one; or a list of them; or a
            dict of them by name.
        path: The file. With the suffix .md, .tex or .csv it gets the summary table instead.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"path must name a file, such as 'report.html', not {path!r}.")
    write_file(results, Path(path))


def write_file(results: Any, target: Path, metrics: Sequence[str] = ()) -> None:
    """With `metrics`, the table is that of `Run.table`."""
    named, export = _named(results), _TABLE_FORMATS.get(target.suffix.lower())
    with _showing(target):
        _check_target(target, named)
        if metrics and export is None:
            raise InputError("--metrics is for a table. Name one, as in -o table.tex, .md or .csv.")
        text = base.page_of(named) if export is None else _table(named, export, metrics)
    write_atomically(target, [text])


def write_figures(results: Any, folder: Path) -> list[Path]:
    """Every plot of the report. Nothing is written unless all can be drawn."""
    named = _named(results)
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise InputError(f"{folder} is a file. Name a folder for the figures.")
    with _showing(folder):
        files = {
            folder / name: data for name, data in figure_files(base.chapters_of(named)).items()
        }
    if not files:
        raise InputError("this report has no plots, so there are no figures to write.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} could not be made: {error.strerror or error}.") from error
    for path, content in files.items():
        write_atomically(path, content)
    return list(files)


@contextlib.contextmanager
def _showing(target: Path) -> Iterator[None]:
    try:
        yield
    except HeldoutError:
        raise
    except Exception as error:
        raise HeldoutError(
            f"{target} is not written, because the result cannot be shown "
            f"({describe_error(error)}). If its folder is damaged, run the study again."
        ) from error


def _named(results: Any) -> _Named:
    given: list[tuple[str | None, Any]]
    if isinstance(results, Mapping):
        given = [(str(name), result) for name, result in results.items()]
    else:
        several = isinstance(results, Iterable) and not isinstance(results, str | pd.DataFrame)
        listed = list(results) if several else [results]
        given = [(_folder_name(result) if listed[1:] else None, result) for result in listed]
    if not given:
        raise InputError("there is nothing to report. Give at least one result or folder.")
    for _, result in given:
        if not isinstance(result, StudyResult | str | PathLike):
            raise InputError(
                f"a report is made of results, such as evaluate's, or of their folders, and not "
                f"of a {type(result).__name__}."
            )
    return [(name, one if isinstance(one, StudyResult) else load(one)) for name, one in given]


def _folder_name(result: object) -> str | None:
    return str(result) if isinstance(result, str | PathLike) else None


def _check_target(path: Path, named: _Named) -> None:
    fix = "Name a file such as report.html."
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. {fix}")
    if not os.path.isdir(path.parent):
        raise InputError(
            f"there is no folder {path.parent} to write {path.name} in. Make it first."
        )
    if is_stored_file(path):
        raise InputError(f"{path} is part of a stored result, and is left as it is. {fix}")
    sources = {
        os.path.basename(source or "")
        for _, result in named
        for source in result.provenance.get("files") or [result.provenance.get("data")]
    }
    if path.name in sources and os.path.isfile(path):
        raise InputError(f"{path} has the name of the result's data, and is left as it is. {fix}")
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"a report is .html, and a summary .md, .tex or .csv, not {path.suffix}.")


def _table(named: _Named, export: str, metrics: Sequence[str]) -> str:
    if len({(type(result), None if metrics else result.metric) for _, result in named}) > 1:
        raise InputError(
            "one table holds results of one kind and one metric. Export these one at a time, or "
            "join them in an .html report."
        )
    tables = []
    for number, (name, result) in enumerate(named, 1):
        if metrics and not hasattr(result, "table"):
            raise InputError("--metrics is for the results of evaluate and score. Leave it out.")
        table = cast(Any, result).table(metrics) if metrics else result.summary()
        tables.append(table.reset_index(drop=table.index.name is None))
        if named[1:]:
            tables[-1].insert(0, "result", name or str(number))
    return str(getattr(Summary(pd.concat(tables, ignore_index=True)), export)(index=False))
