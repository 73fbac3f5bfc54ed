"""What is ranked, whether it came from a table or from runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from heldout._util.errors import InputError, suggest
from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Scores:
    """One score for each model on each data set, with notes on how they were read."""

    datasets: Sequence[str]
    models: Sequence[str]
    # Data sets by models, all finite.
    values: Array
    metric: str | None
    higher_is_better: bool
    source: str | None = None
    notes: Sequence[str] = ()


def first_repeated(names: Sequence[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def chosen_models(wanted: Sequence[str] | None, known: Sequence[str], where: str) -> list[str]:
    for name in wanted or ():
        if name not in known:
            raise InputError(f"there is no model {name!r} in {where}. {suggest(name, known)}")
    return list(dict.fromkeys(wanted or known))
