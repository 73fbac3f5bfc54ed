"""A record as Parquet tables and JSON, and back. No features are stored."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from heldout._checks.finding import Finding
from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._data.rows import CodedColumn, Rows
from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._render.result import to_json
from heldout._run.estimates import RunEstimates
from heldout._run.record import DELIVERED, Record
from heldout._store.folder import Contents, StoredFolder
from heldout._tuning.results import FoldResult, ModelResult, TuningResult
from heldout._util.types import Array, Json, Params
from heldout.metrics._costs import CostTable
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure
from heldout.metrics._registry import find_measure, is_built_in
from heldout.metrics._sample import Sample, Undefined

_CODED = ("groups", "time", "by")
_FITS = pa.schema(
    {
        "model": pa.string(),
        "split": pa.int64(),
        "winner": pa.int64(),
        "threshold": pa.float64(),
        "usage": pa.string(),
        "value": pa.float64(),
        "training_value": pa.float64(),
    }
)
_TUNING = pa.schema(
    {
        "model": pa.string(),
        "split": pa.int64(),
        "inner_scores": pa.list_(pa.float64()),
        # The start and stop of the split's own candidates among the model's; null means all.
        "candidates": pa.list_(pa.int64()),
    }
)


def record_contents(estimates: RunEstimates) -> Contents:
    record = estimates.record
    design, classes, costs = record.design, record.design.rows.classes, record.costs
    finals = record.final_tunings
    details = {
        "study": record.study,
        "classes": classes and classes.values.tolist(),
        "class_type": classes and classes.float_type,
        "class_order": classes and classes.order,
        "positive": classes and classes.positive,
        "positive_guessed": bool(classes and classes.guessed),
        "by": design.rows.by and design.rows.by.name,
        "fixed": design.fixed,
        "pooled": design.pooled,
        "higher_is_better": record.measure.higher_is_better,
        "costs": costs and costs.matrix,
        "cost_shares": costs and costs.shares,
        "selected": record.selected,
        "first_release": record.first_release,
        "choices": record.choices,
        "extra_choices": record.extra_choices,
        "final_inner_scores": {name: tuning.scores for name, tuning in finals.items()},
        "final_best_inner_scores": {
            name: tuning.best_inner_score for name, tuning in finals.items()
        },
        "models": {name: _model_details(result) for name, result in record.results.items()},
    }
    results = record.results.items()
    tables = {
        "rows": _rows_table(design.rows),
        "splits": _splits_table(design),
        "predictions": _predictions_table(design, {n: t.outputs for n, t in results}),
        **_fit_tables(estimates),
    }
    extra = {name: result.extra_outputs for name, result in results}
    if record.extra_design is not None and any(extra.values()):
        tables["extra_splits"] = _splits_table(record.extra_design)
        tables["extra_predictions"] = _predictions_table(record.extra_design, extra)
    in_sample = {name: result.in_sample_outputs for name, result in results}
    if record.in_sample_design is not None and any(in_sample.values()):
        in_sample[DELIVERED] = record.final.in_sample_outputs if record.final else None
        tables["in_sample_splits"] = _splits_table(record.in_sample_design)
        tables["in_sample_predictions"] = _predictions_table(record.in_sample_design, in_sample)
    return Contents(to_json(details), tables)


def _model_details(result: ModelResult) -> Json:
    outputs, final = result.outputs or Outputs(), result.final
    return {
        "candidates": result.candidates,
        "tuning_metric": result.tuning_metric,
        "tuning_plan": result.tuning_plan,
        "has_prediction": outputs.prediction is not None,
        "has_score": outputs.score is not None,
        "probabilistic": outputs.probabilistic,
        "has_extra": result.extra_outputs is not None,
        "final_fit": final and _fit_details(result, final),
    }


def _fit_details(result: ModelResult, fit: FoldResult) -> Json:
    details = {"winner": fit.tuning.best, "threshold": fit.tuning.threshold}
    tried_all = len(fit.tuning.candidates) == len(result.candidates)
    return details if tried_all else details | {"candidates": result.span(fit)}


def _rows_table(rows: Rows) -> pa.Table:
    columns: dict[str, Any] = {"row": rows.position, "truth": rows.truth}
    if rows.weights is not None:
        columns["weight"] = rows.weights
    for name in _CODED:
        if (coded := getattr(rows, name)) is not None:
            columns[name] = coded.decode()
    return pa.table(columns)


def _splits_table(design: Design) -> pa.Table:
    positions = pa.large_list(pa.int64())
    return pa.table(
        {
            "repeat": [split.repeat for split in design.splits],
            "fold": [split.fold for split in design.splits],
            "test": pa.array([split.test for split in design.splits], positions),
            "train": pa.array([split.listed_train for split in design.splits], positions),
        }
    )


def _predictions_table(design: Design, by_model: Mapping[str, Outputs | None]) -> pa.Table:
    blocks = []
    for name, outputs in by_model.items():
        if outputs is None:
            continue
        columns = {"model": pa.repeat(name, len(design.row)), "index": design.row}
        if outputs.prediction is not None:
            columns["prediction"] = outputs.prediction
        if outputs.score is not None:
            scores = outputs.score.reshape(len(outputs.score), -1).T
            columns |= {f"score_{i}": score for i, score in enumerate(scores)}
        blocks.append(pa.table(columns))
    return pa.concat_tables(blocks, promote_options="permissive")


def _fit_tables(estimates: RunEstimates) -> dict[str, pa.Table]:
    lines = [
        _fit_details(result, fit)
        | {"inner_scores": fit.tuning.scores, "training_value": fit.training_value}
        | {"model": name, "split": i, "usage": json.dumps(dict(fit.usage))}
        | {"value": estimates.fold_values(name)[i]}
        for name, result in estimates.record.results.items()
        for i, fit in enumerate(result.fits)
    ]
    schemas = {"fits": _FITS, "tuning": _TUNING}
    return {name: pa.Table.from_pylist(lines, schema) for name, schema in schemas.items()}


def restore_estimates(stored: StoredFolder) -> RunEstimates:
    reported, details = stored.manifest, stored.manifest["details"]
    rows = _restore_rows(stored.table("rows"), details)
    splits = _restore_splits(stored.table("splits"), len(rows))
    design = Design(rows, splits, details["fixed"], details["pooled"])
    costs = details["costs"] and CostTable(
        np.array(details["costs"]), details["cost_shares"] and np.array(details["cost_shares"])
    )
    fits = _restore_fits(stored)
    fold_values = {name: [line["value"] for line in own] for name, own in fits.items()}
    record = Record(
        study=details["study"],
        design=design,
        plan=reported["plan"]["description"],
        results=_restore_models(stored, design, fits),
        choices=tuple(details["choices"]),
        extra_choices=tuple(details["extra_choices"]),
        delivered=reported["delivered"]["model"],
        measure=_restore_measure(reported["metric"], details["higher_is_better"], rows, costs),
        costs=costs,
        threshold_rule=reported["threshold_rule"],
        selected=details["selected"],
        first_release=details.get("first_release", True),
        level=reported["level"],
        interval=reported["interval"],
        findings=tuple(Finding(**finding) for finding in reported["findings"]),
        notes=tuple(reported["notes"]),
        provenance=reported["provenance"],
    )
    if stored.has("extra_splits.parquet"):
        record = _with_extra_fits(record, stored)
    if stored.has("in_sample_splits.parquet"):
        record = _with_in_sample_outputs(record, stored)
    estimates = RunEstimates(record)
    estimates.adopt(reported, fold_values)
    return estimates


def _restore_tuning(candidates: tuple[Params, ...], line: Json, **more: Any) -> TuningResult:
    own = candidates[slice(*line.get("candidates") or [None])]
    return TuningResult(own, line["winner"], Decision(line["threshold"]), **more)


def _restore_final(name: str, candidates: tuple[Params, ...], manifest: Json) -> FoldResult | None:
    details, delivered = manifest["details"], manifest["delivered"]
    line = details["models"][name].get("final_fit")
    if line is None and name == delivered["model"]:
        # The first release kept the delivered model's choice alone.
        line = delivered | {"winner": candidates.index(delivered["params"])}
    if line is None:
        return None
    scores = (details.get("final_inner_scores") or {}).get(name, ())
    best = _restore_float((details.get("final_best_inner_scores") or {}).get(name))
    scores = tuple(map(_restore_float, scores))
    return FoldResult(_restore_tuning(candidates, line, scores=scores, best_inner_score=best))


def _restore_float(value: float | str | None) -> float:
    """JSON holds NaN as null, and an infinity as its name."""
    return math.nan if value is None else float(value)


def _numpy(column: pa.ChunkedArray) -> Array:
    values = np.asarray(column.to_numpy())
    return values.astype(str) if values.dtype.kind == "O" else values


def _restore_rows(table: pa.Table, details: Json) -> Rows:
    columns = {name: _numpy(table[name]) for name in table.column_names}
    coded = {}
    for name in columns.keys() & _CODED:
        values, codes = np.unique(columns[name], return_inverse=True)
        coded[name] = CodedColumn(codes, values, details.get(name))
    classes = details["classes"] and Classes(
        np.array(details["classes"], details["class_type"]),
        details["positive"],
        details["positive_guessed"],
        tuple(details.get("class_order") or ()) or None,
    )
    return Rows(columns["truth"], classes, columns["row"], columns.get("weight"), **coded)


def _restore_splits(table: pa.Table, size: int) -> list[Split]:
    def positions(cell: pa.ListScalar) -> Any:
        return cell.values.to_numpy() if cell.is_valid else None

    lines = zip(*(table[name] for name in ("repeat", "fold", "test", "train")), strict=True)
    return [
        Split(repeat.as_py(), fold.as_py(), size, positions(test), positions(train))
        for repeat, fold, test, train in lines
    ]


def _restore_fits(stored: StoredFolder) -> dict[str, list[Json]]:
    lines: dict[str, list[Json]] = {}
    tables = (stored.table(name).to_pylist() for name in ("fits", "tuning"))
    for fit, tuning in zip(*tables, strict=True):
        lines.setdefault(fit["model"], []).append(fit | tuning)
    return lines


def _restore_models(
    stored: StoredFolder, design: Design, lines: dict[str, list[Json]]
) -> dict[str, ModelResult]:
    predictions, size = stored.table("predictions"), len(design.row)
    results, start = {}, 0
    for name, details in stored.manifest["details"]["models"].items():
        entry, outputs = stored.manifest["models"][name], None
        if entry["error"] is None:
            outputs = _restore_outputs(predictions.slice(start, size), details)
            start += size
        candidates = tuple(details["candidates"])
        fits = tuple(
            FoldResult(
                _restore_tuning(candidates, line, scores=tuple(line["inner_scores"])),
                json.loads(line["usage"]),
                line["training_value"],
            )
            for line in lines.get(name, ())
        )
        results[name] = ModelResult(
            entry["description"],
            outputs,
            fits,
            _restore_final(name, candidates, stored.manifest),
            details["tuning_metric"],
            details["tuning_plan"],
            entry["error"],
        )
    return results


def _with_extra_fits(record: Record, stored: StoredFolder) -> Record:
    rows, models = record.design.rows, stored.manifest["details"]["models"]
    design = Design(rows, _restore_splits(stored.table("extra_splits"), len(rows)))
    predictions, size, results = stored.table("extra_predictions"), len(design.row), {}
    for i, name in enumerate(name for name in models if models[name]["has_extra"]):
        outputs = _restore_outputs(predictions.slice(i * size, size), models[name])
        results[name] = replace(record.results[name], extra_outputs=outputs)
    return replace(record, results={**record.results, **results}, extra_design=design)


def _with_in_sample_outputs(record: Record, stored: StoredFolder) -> Record:
    rows, models = record.design.rows, stored.manifest["details"]["models"]
    design = Design(rows, _restore_splits(stored.table("in_sample_splits"), len(rows)))
    predictions, size = stored.table("in_sample_predictions"), len(design.row)
    results = dict(record.results)
    for start in range(0, len(predictions), size):
        block = predictions.slice(start, size)
        if (name := block["model"][0].as_py()) != DELIVERED:
            outputs = _restore_outputs(block, models[name])
            results[name] = replace(results[name], in_sample_outputs=outputs)
        elif (name := record.delivered) is not None and record.final is not None:
            final = replace(record.final, in_sample_outputs=_restore_outputs(block, models[name]))
            results[name] = replace(results[name], final=final)
    return replace(record, results=results, in_sample_design=design)


def _restore_outputs(block: pa.Table, details: Json) -> Outputs:
    score = None
    if details["has_score"]:
        scores = [_numpy(block[name]) for name in block.column_names if name.startswith("score_")]
        score = scores[0] if len(scores) == 1 else np.column_stack(scores)
    prediction = _numpy(block["prediction"]) if details["has_prediction"] else None
    return Outputs(prediction, score, details["probabilistic"])


def _restore_measure(name: str, higher: bool, rows: Rows, costs: CostTable | None) -> Measure:
    if is_built_in(name):
        return find_measure(name, rows.task, costs)

    def not_stored(sample: Sample) -> NoReturn:
        raise Undefined("a stored run keeps this metric's figures, but not its function")

    return Measure(name, not_stored, higher, bounds=(-math.inf, math.inf), family="bootstrap")
