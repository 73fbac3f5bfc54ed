"""Scores from runs, one for each data set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from heldout._results.base import restore
from heldout._run.record import BASELINE
from heldout._run.run import Run, measure_of
from heldout._store.folder import StoredFolder
from heldout._studies.rank.scores import Scores, chosen_models, first_repeated
from heldout._util.errors import InputError, listing


def scores_from_runs(
    given: Mapping[Any, Any] | Sequence[Any],
    *,
    metric: str | None,
    models: Sequence[str] | None,
    higher_is_better: bool | None,
) -> Scores:
    runs = _named_runs(given)
    measures = {name: measure_of(run, metric) for name, run in runs.items()}
    if len(names := dict.fromkeys(measure.name for measure in measures.values())) > 1:
        raise InputError(
            f"the runs were judged by different metrics: {listing(names)}. Name one with --metric."
        )
    measure = next(iter(measures.values()))
    if higher_is_better not in (None, measure.higher_is_better):
        better = "higher" if measure.higher_is_better else "lower"
        raise InputError(f"{better} {measure.name} is better. With runs, leave the direction out.")
    ranked, notes = _shared_models(runs, models)
    values = [[_score(run, name, model, metric) for model in ranked] for name, run in runs.items()]
    notes += _repeated_data(runs)
    direction = measure.higher_is_better
    return Scores(list(runs), ranked, np.array(values), measure.name, direction, notes=notes)


def _named_runs(given: Mapping[Any, Any] | Sequence[Any]) -> dict[str, Run]:
    items = list(given.values() if isinstance(given, Mapping) else given)
    folders = [str(Path(item).resolve()) for item in items if not isinstance(item, Run)]
    if (folder := first_repeated(folders)) is not None:
        raise InputError(f"{folder} is named twice. Name each run once.")
    if isinstance(given, Mapping):
        names = [str(name) for name in given]
    else:
        names = [str(i.provenance["data"] or "run" if isinstance(i, Run) else i) for i in items]
    if first_repeated(names) is not None:
        names = [f"{name} {i}" for i, name in enumerate(names, 1)]
    return {name: _as_run(item) for name, item in zip(names, items, strict=True)}


def _as_run(item: Any) -> Run:
    if isinstance(item, Run):
        return item
    if Path(item).is_file():
        raise InputError(
            f"{item} is a file. Rank either one table, or the folders of several runs."
        )
    if (stored := StoredFolder.open(item)).kind != "run":
        raise InputError(f"{item} holds no run. Name folders that evaluate or score wrote.")
    return restore(Run, stored)


def _shared_models(
    runs: Mapping[str, Run], wanted: Sequence[str] | None
) -> tuple[list[str], list[str]]:
    """The models to rank, and a note on any that are left out."""
    known = {name: chosen_models(wanted, list(run.models), name) for name, run in runs.items()}
    anywhere = dict.fromkeys(
        m for names in known.values() for m in names if wanted or m != BASELINE
    )
    shared = [model for model in anywhere if all(model in names for names in known.values())]
    others = [model for model in anywhere if model not in shared]
    if others and len(shared) < 2:
        raise InputError(
            f"the runs share fewer than 2 models: some lack {listing(others)}. "
            "Evaluate the same models, by the same names, on each data set."
        )
    return shared, [f"Left out, because some runs lack them: {listing(others)}."] if others else []


def _score(run: Run, name: str, model: str, metric: str | None) -> float:
    estimate = run.estimate(metric, model)
    if estimate.value is None:
        raise InputError(
            f"{model!r} has no score in {name} ({estimate.reason}). "
            "Leave out that run, or choose other --models or another --metric."
        )
    return estimate.value


def _repeated_data(runs: Mapping[str, Run]) -> list[str]:
    fingerprints = {name: run.provenance.get("fingerprint") for name, run in runs.items()}
    repeated = first_repeated([found for found in fingerprints.values() if found])
    if repeated is None:
        return []
    alike = listing(name for name, found in fingerprints.items() if found == repeated)
    note = (
        f"{alike} hold the same data. The tests take each run for an independent data set, "
        "so the p-values are too small."
    )
    return [note]
