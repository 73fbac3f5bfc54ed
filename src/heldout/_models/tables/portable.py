"""A fitted table encoder rebuilt from scikit-learn, pandas, NumPy and the standard library.

No function of heldout's may be pickled with it, so each column passes through a chain of those
libraries' own functions. Each chain does what `encode_column` does, and is tested against it.
"""

import copy
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from heldout._models.plain_steps import Function, as_categorical, by_column, composed
from heldout._models.tables.columns import FREE_TEXT, MISSING, UNSEEN, category_dtype
from heldout._models.tables.words import word_counter
from heldout._util.types import Array, Estimator, Json

_Chain = list[Callable[[Any], Any]]
_DAY, _EPOCH = np.timedelta64(86_400_000_000, "us"), np.datetime64(0, "us")
_OBJECTS = methodcaller("astype", object)
_SERIES, _COLUMN = methodcaller("squeeze", 1), methodcaller("reshape", -1, 1)
_STRINGS: _Chain = [methodcaller("map", str, "ignore"), _OBJECTS]
_GAP = "\uffff"  # No character of any text.
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,300}")


def portable_encoder(columns: Sequence[Json], typed: bool | str) -> Pipeline:
    """Takes the encoder's place in front of any later steps, which know its columns as x0, x1..."""
    encoder = _encoder(columns, typed, None, spelled=False)
    if typed:
        encoder.steps.append(("numbering", _numbering(encoder)))
    return encoder


def portable_pipeline(pipeline: Pipeline, names: Sequence[Any] | None) -> Pipeline:
    """A fitted pipeline that starts with a table encoder, for a table with these column names.

    `get_feature_names_out` of all but the last step speaks of those columns and of their levels.
    Later steps are shared with `pipeline` unless they have to change.
    """
    (first, old), *rest = pipeline.steps
    by_type = old.typed != "categories" and isinstance(rest[0][1], ColumnTransformer)
    encoder = _encoder(old.columns_, by_type or old.typed, names, spelled=by_type)
    if by_type:
        own = encoder.get_feature_names_out()
        rest[0] = rest[0][0], _renamed(rest[0][1], own, old.columns_)
    elif old.typed:
        rest = [(rest[-1][0], Pipeline([("numbering", _numbering(encoder)), *rest]))]
    return Pipeline([(first, encoder), *rest])


def _encoder(
    columns: Sequence[Json], typed: bool | str, names: Sequence[Any] | None, *, spelled: bool
) -> Pipeline:
    """With `spelled`, categories come as their levels and not as codes."""
    named = names is not None and all(isinstance(name, str) for name in names)
    labels = list(names or ()) if named else [f"x{i}" for i in range(len(columns))]
    parts, casts = [], list[Function]()
    for plain, run in groupby(range(len(columns)), key=lambda i: _is_plain(columns[i])):
        for positions in [list(run)] if plain else ([i] for i in run):
            column = columns[positions[0]]
            if "words" in column:
                part = _counting(column, labels[positions[0]])
            else:
                part = _chained(_chain(column, typed, spelled))
            parts.append((f"column{positions[0]}", part, positions))
            casts += [_cast(column, typed, spelled)] * len(column.get("words", positions))
    empty = pd.DataFrame({i: _empty_cell(column) for i, column in enumerate(columns)})
    encode = ColumnTransformer(parts, sparse_threshold=0, verbose_feature_names_out=False)
    steps = [("encode", encode.fit(empty.set_axis(labels, axis="columns")))]
    if not named:
        naming = by_column(labels, [None] * len(labels))
        steps.insert(0, ("frame", naming.fit(np.zeros((1, len(labels))))))
    if typed:
        own = encode.get_feature_names_out().tolist()
        steps.append(("dtypes", by_column(own, casts).fit(np.zeros((1, len(own))))))
    return Pipeline(steps)


def _is_plain(column: Json) -> bool:
    return column["kind"] in ("number", "boolean") and "form" not in column


def _empty_cell(column: Json) -> pd.Series:
    """Fitting needs a row, and learns nothing from it."""
    return pd.Series([None], dtype="period[D]" if column.get("form") == "period" else object)


def _cast(column: Json, typed: bool | str, spelled: bool) -> Function:
    if column["kind"] != "text":
        is_text = column["kind"] == FREE_TEXT and "words" not in column
        return methodcaller("astype", object if is_text else np.float64)
    if typed == "categories":
        levels = category_dtype(column).categories.to_numpy()
        return composed([methodcaller("astype", np.int64), *as_categorical(levels)])
    return methodcaller("astype", object if spelled else np.int32)


def _chained(chain: _Chain) -> Pipeline:
    step = FunctionTransformer(composed([pd.DataFrame, *chain]), feature_names_out="one-to-one")
    return Pipeline([("convert", step)])


def _chain(column: Json, typed: bool | str, spelled: bool) -> _Chain:
    if column["kind"] == "empty":
        return [partial(np.zeros_like, dtype=np.float64)]
    if column["kind"] == FREE_TEXT:
        return [_SERIES, _OBJECTS, *_STRINGS, methodcaller("to_numpy", object, False, ""), _COLUMN]
    if column["kind"] == "text":
        codes = np.array([*range(len(column["levels"])), MISSING, UNSEEN], dtype=np.float64)
        values = _spellings(column) if spelled else codes - MISSING * (typed == "categories")
        return [_SERIES, *_level_positions(column["levels"]), partial(np.take, values), _COLUMN]
    if _is_plain(column):
        # Unlike `to_numpy`, `astype` refuses durations, whose form earlier folders do not record.
        floats = methodcaller("astype", np.float64)
        return [methodcaller("where", pd.notna, np.nan), floats, np.ascontiguousarray]
    return [_SERIES, *_microseconds(column), methodcaller("__truediv__", _DAY), _COLUMN]


def _level_positions(levels: list[str]) -> _Chain:
    """A missing cell comes after the levels, and an unseen one is -1."""
    # As in `label_text`, 1.0 is the level "1".
    whole = {float(n): n for n in levels if _WHOLE_NUMBER.fullmatch(n) and float(n) == int(n)}
    return [
        _OBJECTS,
        *([methodcaller("replace", whole)] if whole else []),
        *_STRINGS,
        methodcaller("fillna", _GAP),
        methodcaller("map", {level: i for i, level in enumerate([*levels, _GAP])}),
        methodcaller("to_numpy", np.float64),
        partial(np.nan_to_num, nan=-1),
        methodcaller("astype", np.intp),
    ]


def _spellings(column: Json) -> Array:
    """Each level at its code, including the negative codes of missing and unseen values."""
    spellings = list(column["levels"])
    for extra in ("(missing)", "(other)"):
        while extra in spellings:
            extra = f"({extra})"
        spellings.append(extra)
    return np.array(spellings, dtype=object)


def _microseconds(column: Json) -> _Chain:
    form = column.get("form")
    if column["kind"] != "date":
        as_text: _Chain = [_OBJECTS, *_STRINGS] if form == "time" else []
        return [*as_text, pd.to_timedelta, methodcaller("to_numpy", "m8[us]")]
    if form == "period":
        moments: _Chain = [pd.PeriodIndex, methodcaller("to_timestamp")]
    else:
        parse = partial(pd.to_datetime, utc=True, format="ISO8601")
        moments = [parse, attrgetter("dt"), methodcaller("tz_convert", None)]
    return [*moments, methodcaller("to_numpy", "M8[us]"), methodcaller("__sub__", _EPOCH)]


def _counting(column: Json, name: str) -> Pipeline:
    counter = word_counter(column["words"], unspaced=column["settings"]["unspaced"])
    pattern = name.replace("{", "{{").replace("}", "}}") + ": {feature_name}"
    named = ColumnTransformer(
        [("words", counter, 0)], sparse_threshold=0, verbose_feature_names_out=pattern
    )
    return Pipeline([*_chained(_chain(column, False, False)).steps, ("words", named)])


def _numbering(encoder: Pipeline) -> FunctionTransformer:
    numbered = [f"x{i}" for i in range(len(encoder.get_feature_names_out()))]
    return by_column(numbered, [None] * len(numbered))


def _renamed(step: ColumnTransformer, names: Array, columns: Sequence[Json]) -> ColumnTransformer:
    """A copy of the step after the encoder, as if it had been fitted on names and levels."""
    step = copy.deepcopy(step)
    place = {f"x{i}": i for i in range(len(names))}
    chosen: dict[str, Any] = {}
    for title, part, own in step.transformers_:
        if title == "remainder":
            continue
        if isinstance(own, np.ndarray):
            own = [f"x{i}" for i in np.flatnonzero(own)]
        positions = place[own] if isinstance(own, str) else [place[name] for name in own]
        chosen[title] = names[positions] if isinstance(own, str) else names[positions].tolist()
        first: Estimator = part[0] if isinstance(part, Pipeline) else part
        if isinstance(positions, list) and positions:
            first.feature_names_in_ = names[positions]
            if isinstance(first, OneHotEncoder):
                pairs = zip(positions, first.categories_, strict=True)
                first.categories_ = [
                    _spellings(columns[i])[codes.astype(int)] for i, codes in pairs
                ]
    step.feature_names_in_ = names
    step.transformers = [(title, part, chosen[title]) for title, part, _ in step.transformers]
    step.transformers_ = [(t, part, chosen.get(t, own)) for t, part, own in step.transformers_]
    return step
