"""Bringing a table and a booster together: a conversion step where one is needed."""

import itertools
import re
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import is_classifier

from heldout._data.features import as_pandas, is_frame
from heldout._models.boosters.columns import BoosterColumns
from heldout._models.boosters.library import Library, as_matrix, is_table, other_columns
from heldout._models.tables.preprocessing import layout_of, word_settings
from heldout._util.errors import warn
from heldout._util.types import Estimator, Params


def prepare_table(
    library: Library, booster: Estimator, X: Any, y: Any, arguments: Params
) -> tuple[Estimator | None, Any, Params]:
    """A fitted step, unless the library takes X as it is; then X and the arguments of `fit`."""
    arguments, step = library.take_column_arguments(booster, arguments), None
    if is_table(X):
        frame = as_pandas(X)
        # The libraries differ, from release to release, in the types of other frames they read.
        foreign = is_frame(X) and frame is not X and any(True for _ in other_columns(frame))
        if foreign or not library.takes_table(booster, X, frame):
            step = _conversion(library, booster, frame).fit(frame, y)
            new = dict(zip(map(str, frame.columns), step.names, strict=True))
            arguments = _with_sets_converted(library.rename_columns(booster, arguments, new), step)
            X = step.transform(frame)
        library.declare_categories(booster, X)
    return step, as_matrix(X), arguments


def _conversion(library: Library, booster: Estimator, frame: pd.DataFrame) -> BoosterColumns:
    declared = library.declared_kinds(booster, frame)
    layout = layout_of(frame, classify=is_classifier(booster))
    found = tuple(text for text in layout.free_text if text.position not in declared)
    for text in found:
        warn(f"column {str(text.name)!r} is read as free text, by counts of its most useful words.")
    texts = word_settings(replace(layout, free_text=found))
    # Without a number of words to count, the texts go to the booster as they are.
    texts |= {i: {"unspaced": False} for i, kind in declared.items() if kind == "text"}
    return BoosterColumns(
        _usable_names(library, frame),
        [i for i, kind in declared.items() if kind == "category"],
        [texts.get(i) for i in range(frame.shape[1])],
    )


def _usable_names(library: Library, frame: pd.DataFrame) -> list[str]:
    names, taken = [], set()
    for name in map(str, frame.columns):
        stem = name if library.takes_name(name) else re.sub(r"\W", "_", name) or "_"
        numbered = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
        names.append(next(own for own in numbered if library.stored_name(own) not in taken))
        taken.add(library.stored_name(names[-1]))
    return names


def _with_sets_converted(arguments: Params, step: Estimator) -> Params:
    """A user's validation sets must reach the booster as its training rows do."""
    converted = dict(arguments)
    if isinstance(sets := arguments.get("eval_set"), list | tuple) and sets:
        pairs = sets if isinstance(sets[0], list | tuple) else [sets]
        converted["eval_set"] = [(step.transform(X), y) for X, y in pairs]
    if (X := arguments.get("eval_X")) is not None:
        several = isinstance(X, tuple)
        converted["eval_X"] = tuple(map(step.transform, X)) if several else step.transform(X)
    return converted
