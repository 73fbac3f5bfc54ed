"""What a run's screen, report and methods say of its training seeds."""

from heldout._render.blocks import TextTable
from heldout._render.description import Folded
from heldout._results import seed_values
from heldout._results.seed_values import SeedValues
from heldout._run.record import BASELINE
from heldout._run.state import RunState
from heldout._util.text import format_number, shorten


def _of_models(run: RunState) -> dict[str, SeedValues | None]:
    return {name: run.models[name].seeds for name in run.record.own_models}


def has_seeds(run: RunState) -> bool:
    """Whether some model has several."""
    record = run.record
    return any(record.design_of(name).has_seeds for name in record.own_models)


def what_limits(run: RunState) -> str:
    """Of the best model's gap to the next, or else of its own interval."""
    if not has_seeds(run):
        return ""
    best, *others = run.ranked_models
    found = run.uncertainty(run.compare(best, others[0])) if others else run.own_uncertainty(best)
    return seed_values.what_limits(found, run.record.level, run.record.design.unit_name)


def with_seed_columns(run: RunState, header: list[str], rows: list[list[str]]) -> TextTable:
    """They follow the run's metric and its interval."""
    cells = [
        ["", ""] if name == BASELINE else seed_values.seed_cells(run.models[name].seeds)
        for name in run.record.names
    ]
    lines = [[*row[:3], *own, *row[3:]] for row, own in zip(rows, cells, strict=True)]
    return TextTable([*header[:3], "seeds", "seed SD", *header[3:]], lines)


def scope(run: RunState) -> str:
    option = "--seed-column" if run.record.provenance.get("command") else "seeds="
    return seed_values.scope(_of_models(run), option)


def each_seed(run: RunState) -> list[Folded]:
    rows = [
        [name, seed, format_number(value, own.sd)]
        for name, own in _of_models(run).items()
        if own
        for seed, value in own.values.items()
    ]
    table = TextTable(["model", "seed", shorten(run.metric, 24)], rows, 2)
    return [Folded("Each seed's value", [table])] if rows else []


def methods(run: RunState) -> str:
    if not has_seeds(run):
        return ""
    record = run.record
    counts = sorted({record.design_of(name).repeats for name in record.own_models})
    seeds = f"{counts[0]} to {counts[-1]}" if counts[1:] else str(counts[0])
    text = (
        f"Each model was trained with {seeds} seeds. In the intervals and tests, seeds and "
        f"{record.design.unit_name}s were crossed random effects, and the variance between seeds "
        "had its own t quantile."
    )
    learned = record.rule is not None and record.rule.learned
    return text + " A model's seeds shared one threshold." * learned
