"""Translates the flags that are not yet a study's arguments: files, plans, costs and points.

Each function removes the flags that it uses from `values`. What is left goes to the study as it is.
"""

import ast
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from heldout._cli.options import COLUMNS, FILE_FORMAT, Flag, Values, join_uses
from heldout._util.errors import InputError, suggest

if TYPE_CHECKING:
    from heldout._data.dataset import Dataset
    from heldout._plans.plan import Plan
    from heldout._readers.options import ReadOptions
    from heldout._readers.table import Table

_COST_NAMES = ("fn", "fp", "tp", "tn")
_WORDS = {"none": None, "null": None, "true": True, "false": False, "inf": float("inf")}
# A comma within brackets belongs to one point, as in (64,32).
_POINT = re.compile(r"(?:[(\[][^)\]]*[)\]]|[^,])+")


def fitting_arguments(values: Values) -> Values:
    """The keyword arguments of `evaluate` and the other studies that fit models."""
    # In this order, a mistake in the costs is reported before a large file is read.
    arguments = {**cost_arguments(values), **data_arguments(values), **tuning_arguments(values)}
    if trust := values.pop("trust", None):
        from heldout._studies.models import name_models

        values["models"] = name_models(values["models"], trust)
    if (patience := values.pop("early_stopping", None)) is not None:
        from heldout._studies.early_stopping import with_early_stopping

        values["models"] = with_early_stopping(values["models"], patience)
    return {**arguments, **values}


def data_arguments(values: Values) -> Values:
    """The data, any separate test set, and the plan."""
    from heldout._data.subgroups import possible_names
    from heldout._readers.data import expect_labels, read_test_set, table_as_data
    from heldout._readers.table import read_table

    path, test_path, by = values.pop("data"), values.get("test"), values.pop("by", None)
    if path == test_path == "-":
        raise InputError("standard input holds one table. Name a file for DATA or for --test.")
    columns = _take(values, COLUMNS)
    labels = expect_labels(*map(columns.get, ("target", "group", "series")), *possible_names(by))
    table = read_table(path, read_options(values), labels)
    data, test = table_as_data(table, **columns), None
    if test_path is not None:
        test = _with_subgroups(*read_test_set(test_path, table, data), by)
    return {"X": _with_subgroups(table, data, by), "test": test, "plan": _plan(values, data)}


def read_options(values: Values) -> "ReadOptions":
    from heldout._readers.options import ReadOptions

    options = _take(values, FILE_FORMAT)
    if options.pop("no_header", False):
        if "header" in options:
            raise InputError("--header and --no-header contradict each other. Use one.")
        options["header"] = False
    return ReadOptions(**options)


def direction(values: Values) -> bool | None:
    """Whether higher is better, if either flag says so."""
    higher, lower = values.pop("higher_is_better", None), values.pop("lower_is_better", None)
    if higher and lower:
        raise InputError("give only one of --higher-is-better and --lower-is-better.")
    return False if lower else higher


def _take(values: Values, flags: Iterable[Flag]) -> Values:
    return {flag.name: values.pop(flag.name) for flag in flags if flag.name in values}


def _with_subgroups(table: "Table", data: "Dataset", by: str | None) -> "Dataset":
    from heldout._data.subgroups import names_in
    from heldout._readers.labels import read_subgroups

    if by is None:
        return data
    names = [table.find(name, as_text=True) for name in names_in(by, table.frame.columns.tolist())]
    return data.with_subgroups(
        [table.with_order(n, read_subgroups(table, n)).rename(n) for n in names]
    )


def _plan(values: Values, data: "Dataset") -> "Plan | None":
    from heldout import holdout, kfold
    from heldout._plans.defaults import feasible_folds

    given: Values = {
        n: values.pop(n) for n in ("test", "holdout", "folds", "repeats") if n in values
    }
    used, repeats = list(given), given.get("repeats", 1)
    if len(used) > 1 and used != ["folds", "repeats"]:
        raise InputError(f"--{used[0]} and --{used[1]} are different plans for splitting. Use one.")
    lengths: Values = {n: values.pop(n) for n in ("horizon", "gap", "window") if n in values}
    if (data.rows.time is not None or lengths) and repeats != 1:
        flag = next(iter(lengths), "time")
        raise InputError(f"splits in time (--{flag}) cannot be repeated. Leave out --repeats.")
    if lengths:
        return _forward(given, lengths)
    if "holdout" in given:
        return holdout(given["holdout"])
    if "folds" in given:
        return kfold(given["folds"], repeats=repeats)
    return kfold(feasible_folds(data.rows), repeats=repeats) if "repeats" in given else None


def _forward(given: Values, lengths: Values) -> "Plan":
    from heldout import forward
    from heldout._plans.defaults import FORWARD_FOLDS

    if other := next((name for name in ("test", "holdout") if name in given), None):
        raise InputError(
            f"--{next(iter(lengths))} shapes forward splits in time, and --{other} is another "
            f"plan. Leave out --{other}; --folds 1 with --horizon tests one last period."
        )
    read: Values = {
        name: int(text) if re.fullmatch(r"\s*[+-]?[0-9]{1,18}\s*", text) else text
        for name, text in lengths.items()
    }
    return forward(given.get("folds", FORWARD_FOLDS), **read)


def tuning_arguments(values: Values) -> Values:
    from heldout import holdout, kfold

    if "tuning_folds" in values and "tuning_set" in values:
        raise InputError("--tuning-folds and --tuning-set are different plans for tuning. Use one.")
    if "tuning_set" in values:
        return {"tuning_plan": holdout(values.pop("tuning_set"))}
    return {"tuning_plan": kfold(values.pop("tuning_folds"))} if "tuning_folds" in values else {}


def cost_arguments(values: Values) -> Values:
    from heldout import Costs
    from heldout._readers.table import read_cost_matrix

    if "cost" in values and "cost_matrix" in values:
        raise InputError("--cost and --cost-matrix both give costs. Use one.")
    if "cost_matrix" in values:
        return {"costs": Costs.from_matrix(read_cost_matrix(values.pop("cost_matrix")))}
    return {"costs": Costs(**_parse_costs(values.pop("cost")))} if "cost" in values else {}


def _parse_costs(items: list[str]) -> dict[str, float | str]:
    costs: dict[str, float | str] = {}
    for item in dict.fromkeys(items):
        name, equals, value = (part.strip() for part in item.partition("="))
        name = name.casefold()
        if not equals or name in costs:
            text = join_uses(items)
            raise InputError(f"--cost names each cost once, as in fn=5,fp=1; not {text!r}.")
        if name not in _COST_NAMES:
            raise InputError(f"--cost has no {name!r}. {suggest(name, _COST_NAMES)}")
        try:
            costs[name] = float(value)
        except ValueError:
            costs[name] = value  # The name of a column.
    if not {"fn", "fp"} <= costs.keys():
        raise InputError("--cost needs both fn and fp, as in fn=5,fp=1.")
    return costs


def parse_points(uses: Iterable[str]) -> list[Any]:
    """Reads --at: numbers, None, True, False and tuples as in Python, and the rest as text."""
    points = [_point(item.strip()) for item in _POINT.findall(join_uses(uses)) if item.strip()]
    # Among proportions, 1 is one too: to scikit-learn, max_features=1 would be one column.
    proportions = all(type(point) in (int, float) and 0 <= point <= 1 for point in points)
    fractional = any(isinstance(point, float) for point in points)
    return [float(point) for point in points] if proportions and fractional else points


def _point(text: str) -> Any:
    if text.casefold() in _WORDS:
        return _WORDS[text.casefold()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text
