"""Which baseline a run in time has, and how to ask for a forecaster's."""

from heldout._inference.design import MIN_ORIGINS
from heldout._run.record import BASELINE, Record


def baseline_notes(record: Record) -> list[str]:
    rows, count = record.design.rows, len(record.design.splits)
    if rows.time is None:
        return []
    if rows.baseline is None:
        return [_how_to_ask(record)]
    text = f"Baseline: {record.results[BASELINE].description}."
    if record.rule is not None:
        text += " No threshold or cost changes its labels."
    if count < MIN_ORIGINS:
        dates = "this one starting point" if count == 1 else "these two starting points"
        text += f" Its interval and tests hold for forecasts from {dates} only."
    return [text]


def _how_to_ask(record: Record) -> str:
    rows, from_file = record.design.rows, bool(record.provenance.get("data"))
    assert rows.time is not None
    ask = "--baseline {}" if from_file else 'baseline="{}"'
    text = "The baseline is a constant, which a forecast may beat easily. To compare with the "
    text += f"latest value, give {ask.format('last')}"
    if rows.time.values.dtype.kind in "Mm":
        text += f", or a season as in {ask.format('7D')}"
    return f"{text}."
