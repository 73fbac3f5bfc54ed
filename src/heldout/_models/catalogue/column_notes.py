"""Notes on the columns that the catalogue's models read as free text, or can make little use of."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree, DecisionTreeRegressor

from heldout._data.features import StackedFeatures, as_pandas
from heldout._data.frames import columns_except, plain_numbers
from heldout._data.free_text import reads_as_text
from heldout._data.schema import column_kind
from heldout._data.split import Split
from heldout._models.tables.columns import MAX_LEVELS, factorize
from heldout._models.tables.encoder import TableEncoder
from heldout._util.errors import listing
from heldout._util.text import join_words
from heldout._util.types import Array

MIN_LOST = 0.25  # Nearly every column of categories has a few rare ones.
MAX_SPLITS, MAX_CELLS = 100, 1_000_000  # Enough splits to tell a proportion, and no slow count.
MAX_NAMED = 50  # Columns named in one note.
# scikit-learn's exact trees work in float32, and never split between values closer than this.
_TREE_RESOLUTION, _EXACT_TREES = (
    1e-7,
    (BaseDecisionTree, RandomForestClassifier, RandomForestRegressor),
)
# A column is too fine for them if they tell few values apart, and far fewer than there are.
FEW_VALUES, MAX_ROWS_COMPARED = 10, 1_000
_DATE = r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|[ T])"


def column_notes(
    pipelines: Mapping[str, Pipeline], X: object, splits: Sequence[Split]
) -> list[str]:
    """`pipelines` are the catalogue's models, by name, and `X` has the rows of the splits."""
    pipelines = {n: p for n, p in pipelines.items() if isinstance(p[0], TableEncoder)}
    if not pipelines:
        return []
    sides = [X.first, X.second] if isinstance(X, StackedFeatures) else [X]
    table = as_pandas(sides[0])
    if len(sides) > 1:
        table = pd.DataFrame(_stacked(table, as_pandas(sides[1])))
    count = min(len(splits), MAX_SPLITS, max(MAX_CELLS // len(table), 1))
    some = [splits[i] for i in np.linspace(len(splits) - 1, 0, count).astype(int)]
    folds = [(split.train, split.test) for split in some]
    texts = next(iter(pipelines.values()))[0].free_text or {}
    notes = [_free_text_note(table, pipelines)] if texts else []
    present = table.notna().to_numpy()
    # With time, a column may begin after the last training row.
    filled = np.any([present[train].any(axis=0) for train, _ in folds], axis=0)
    if len(
        empty := [
            i for i in np.flatnonzero(~filled).tolist() if not _in_training(present, i, splits)
        ]
    ):
        notes.append(
            f"{_columns(table.columns[empty], 'has', 'have')} no value in the training rows, so "
            "nothing is learned there."
        )
    used = filled & ~np.isin(np.arange(len(filled)), list(texts))
    is_number = np.array([dtype.kind in "iuf" for dtype in table.dtypes.array], bool)
    for position, values in columns_except(table, plain_numbers(table)):
        if used[position] and column_kind(values) == "text":
            is_number[position] = False
            notes.extend(_category_notes(table.columns[position], values, pipelines, folds))
    numbers = np.flatnonzero(used & is_number)
    return [*notes, *_resolution_notes(table.iloc[:MAX_ROWS_COMPARED, numbers], pipelines)]


def _stacked(train: pd.DataFrame, test: pd.DataFrame) -> dict[object, pd.Series]:
    """A test column of another dtype, such as an empty one, must not change the column's kind."""
    stacked = {}
    for (name, first), (_, second) in zip(train.items(), test.items(), strict=True):
        if column_kind(first) == "text":
            both = pd.concat([first.astype(object), second.astype(object)], ignore_index=True)
            is_categorical = isinstance(first.dtype, pd.CategoricalDtype)
            stacked[name] = both.astype("category") if is_categorical else both
        else:
            stacked[name] = first.reset_index(drop=True).reindex(range(len(train) + len(test)))
    return stacked


def _in_training(present: Array, position: int, splits: Sequence[Split]) -> bool:
    column = present[:, position]
    return bool(column.any()) and any(column[split.train].any() for split in splits)


def _columns(names: Sequence[object], singular: str, plural: str) -> str:
    listed = listing(names, most=MAX_NAMED)
    return f"Column {listed} {singular}" if len(names) == 1 else f"Columns {listed} {plural}"


def _free_text_note(table: pd.DataFrame, pipelines: Mapping[str, Pipeline]) -> str:
    by_use: dict[str, list[str]] = {}
    for model, pipeline in pipelines.items():
        most = next(iter(pipeline[0].free_text.values())).get("most")
        counts = f"counts of up to {most} words that best predict the target in the training rows"
        by_use.setdefault(counts if most else "TF-IDF weights of the words", []).append(model)
    uses = "; ".join(f"{use} for {join_words(models)}" for use, models in by_use.items())
    names = table.columns[list(pipeline[0].free_text)]
    return f"{_columns(names, 'is', 'are')} read as free text: {uses}."


def _category_notes(
    name: object,
    values: pd.Series,
    pipelines: Mapping[str, Pipeline],
    folds: Sequence[tuple[Array, Array]],
) -> Iterator[str]:
    title, cells = f"Column {str(name)!r}", values.dropna().head(MAX_ROWS_COMPARED).tolist()
    if (held := next(filter(types.is_list_like, cells), None)) is not None:
        yield (
            f"{title} holds objects of type {type(held).__name__}. Each counts as one category, "
            "and what is inside is not used. Spread the contents over columns of their own."
        )
        return
    codes, distinct = factorize(values)
    by_limit: dict[int, list[str]] = {}
    for model, pipeline in pipelines.items():
        one_hot = pipeline.get_params().get("prepare__levels__max_categories")
        by_limit.setdefault(one_hot or MAX_LEVELS, []).append(model)
    unseen, fix = _lost(codes, folds, len(distinct)), _fix(values, cells)
    lost = {limit: _lost(codes, folds, limit) for limit in by_limit if limit < len(distinct)}
    limited = [
        f"{join_words(by_limit[limit])} can use only about the {limit} commonest, which leaves "
        f"out {share:.0%} of its values in the test rows"
        for limit, share in lost.items()
        if share >= MIN_LOST
    ]
    start = f"{title} is treated as {len(distinct):,} categories, and"
    if unseen >= MIN_LOST and unseen >= max(lost.values(), default=0) - MIN_LOST:
        yield (
            f"{start} {unseen:.0%} of its values in the test rows never occur in their training "
            f"rows, so the models cannot use them. {fix}"
        )
    elif limited:
        yield f"{start} {'; '.join(limited)}. {fix}"


def _lost(codes: Array, folds: Sequence[tuple[Array, Array]], limit: int) -> float:
    """The proportion of test cells whose category is not among the commonest in training."""
    lost = tested = 0
    for train, test in folds:
        # Missing cells are counted in the first place, and then left out.
        counts = np.bincount(codes[train] + 1, minlength=codes.max() + 2)[1:]
        kept = counts > 0
        if limit < len(counts):
            kept[np.argsort(-counts, kind="stable")[limit:]] = False
        own = codes[test][codes[test] >= 0]
        lost, tested = lost + int(np.count_nonzero(~kept[own])), tested + len(own)
    return lost / max(tested, 1)


def _fix(values: pd.Series, cells: list[object]) -> str:
    if isinstance(values.dtype, pd.CategoricalDtype) and reads_as_text(values.astype(object)):
        return "It is a categorical that holds free text: make it strings to have its words used."
    written = pd.Series(cells).astype(str)
    numbers = pd.to_numeric(written, errors="coerce").notna()
    for kind, found in [("numbers", numbers), ("dates", written.str.match(_DATE))]:
        if found.mean() > 1 / 2:
            return f"Most of its values are {kind}: convert the column to use them as such."
    return "If it matters, merge its categories or derive other columns from it."


def _resolution_notes(numbers: pd.DataFrame, pipelines: Mapping[str, Pipeline]) -> Iterator[str]:
    trees = [name for name, pipeline in pipelines.items() if isinstance(pipeline[-1], _EXACT_TREES)]
    if not trees:
        return
    ordered = np.sort(numbers.to_numpy(dtype=np.float64, na_value=np.nan), axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = ordered.astype(np.float32)
        told_apart = (np.diff(rounded, axis=0) > _TREE_RESOLUTION).sum(axis=0)
    distinct = (np.diff(ordered, axis=0) > 0).sum(axis=0)
    coarse = (told_apart < FEW_VALUES) & (told_apart * FEW_VALUES < distinct)
    for i in np.flatnonzero(coarse):
        # Some versions do split closer values, so a real tree has the last word.
        values = np.unique(ordered[np.isfinite(rounded[:, i]), i])
        tree = DecisionTreeRegressor(max_leaf_nodes=2 * FEW_VALUES)
        coarse[i] = (
            len(values)
            and tree.fit(values[:, None], range(len(values))).get_n_leaves() <= FEW_VALUES
        )
    if coarse.any():
        yield (
            f"{_columns(numbers.columns[coarse], 'has', 'have')} values too close together for "
            f"{join_words(trees)} to tell apart. Subtract their mean and divide by their spread."
        )
