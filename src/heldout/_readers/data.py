"""A file as `Data`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from heldout._core.data import Data
from heldout._core.errors import InputError, listing
from heldout._core.origin import Origin
from heldout._core.schema import Kind, match_name
from heldout._readers import examples
from heldout._readers.table import ReadOptions, Table, read_table


def read_source(
    path: str | PathLike[str], options: ReadOptions, *, kinds: Mapping[str, Kind] | None = None
) -> Table:
    """A file, or one of the examples."""
    if str(path).startswith(examples.PREFIX):
        return examples.read_example(str(path))
    return read_table(path, options, kinds=kinds)


def read_data(
    path: str | PathLike[str],
    *,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    positive: object = None,
    task: str | None = None,
    drop: str | Sequence[str] = (),
    **options: Any,
) -> Data:
    """Read a file, or an example such as "example:wine".

    The target, group, time, weight and dropped columns are no features; all others are.
    `target="last"` names the last column, unless one has that name.
    """
    table = read_source(path, ReadOptions(**options))
    return table_as_data(
        table,
        target=target,
        group=group,
        time=time,
        weight=weight,
        positive=positive,
        task=task,
        drop=drop,
    )


def table_as_data(
    table: Table,
    *,
    target: str | None = None,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    positive: object = None,
    task: str | None = None,
    drop: str | Sequence[str] = (),
) -> Data:
    frame = table.frame
    named = {"y": _target(table, target), "groups": group, "time": time, "weights": weight}
    roles = {role: table.find(name) for role, name in named.items() if name is not None}
    if list(roles.values()).count(roles["y"]) > 1:
        raise InputError(f"column {roles['y']!r} is the target, and cannot have a second role.")
    dropped = [table.find(name) for name in ([drop] if isinstance(drop, str) else drop)]
    features = frame.drop(columns=[*roles.values(), *dropped])
    if not features.shape[1]:
        raise InputError(f"{table.name} has no column left to learn from. Drop fewer.")
    if positive is None and task != "regression" and roles["y"] == examples.TARGET:
        positive = examples.POSITIVE.get(table.name)
    data = Data(
        features,
        **{role: frame[name] for role, name in roles.items()},
        positive=positive,
        task=task,
        _origin=Origin(table.name, roles, table.locate),
    )
    data._notes = (*table.notes, *data._notes)
    return data


def _target(table: Table, target: str | None) -> str:
    columns = list(table.frame.columns)
    if target is None:
        if table.name.startswith(examples.PREFIX):
            return examples.TARGET
        raise InputError(f"name the column to predict with --target: {listing(columns)}.")
    return str(columns[-1]) if target == "last" and not match_name(target, columns) else target
