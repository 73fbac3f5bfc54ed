"""A record as Parquet tables and JSON, and back. No feature is stored unless a cost names it."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from itertools import combinations
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from heldout._checks.finding import Finding
from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._data.rows import CodedColumn, Rows
from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._render.result import fields_from_json, to_json
from heldout._run.estimates import RunEstimates
from heldout._run.record import DELIVERED, Record
from heldout._run.thresholds import BestThreshold
from heldout._store.encoding import Table
from heldout._store.folder import Contents, StoredFolder
from heldout._tuning.results import FoldResult, ModelResult, TuningResult
from heldout._util.types import Array, Json, Params
from heldout.metrics._costs import CostTable
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure
from heldout.metrics._registry import find_measure, is_reserved
from heldout.metrics._row_costs import RowCosts
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._thresholds import parse_rule, under_costs

_ByModel = Mapping[str, Outputs | None]
_OwnSeeds = Mapping[str, tuple[int, ...]]
_CODED = ("groups", "time", "series")
# About 20 MB of predictions are written at a time.
_BATCH_CELLS = 2_500_000
_FITS = pa.schema(
    {
        "model": pa.string(),
        "split": pa.int64(),
        "winner": pa.int64(),
        "threshold": pa.float64(),
        "usage": pa.string(),
        "value": pa.float64(),
        "training_value": pa.float64(),
        # As JSON; null where the fit chose nothing for itself.
        "chosen": pa.string(),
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


def record_contents(estimates: RunEstimates, model_files: Mapping[str, bytes]) -> Contents:
    record = estimates.record
    design, classes, costs = record.design, record.classes, record.costs
    finals = record.final_tunings
    details = {
        "study": "evaluate" if record.fitted_here else "score",
        "classes": classes and classes.values.tolist(),
        "class_type": classes and classes.float_type,
        "class_order": classes and classes.order,
        "positive": classes and classes.positive,
        "positive_guessed": bool(classes and classes.guessed),
        "by": design.rows.by[0].name if design.rows.by else None,
        "fixed": design.fixed,
        "pooled": design.pooled,
        "higher_is_better": record.measure.higher_is_better,
        "custom_metric": record.measure.custom,
        "metric_needs": record.measure.needs,
        "costs": costs and costs.matrix,
        "cost_shares": costs and costs.shares,
        "selected": record.selected,
        "first_release": record.first_release,
        "choices": record.choices,
        "extra_choices": record.extra_choices,
        "final_inner_scores": {name: tuning.scores for name, tuning in finals.items()},
        "final_best_inner_scores": {name: own.best_inner_score for name, own in finals.items()},
        "models": {name: _model_details(result) for name, result in record.results.items()},
    }
    if design.rows.baseline is not None:
        details["baseline"] = design.rows.baseline
    if costs and costs.by_row:
        details["row_costs"] = asdict(costs.by_row)
    if design.window_size is not None:
        details["window_size"] = design.window_size
    if further := design.rows.by[1:]:
        details["further_by"] = [column.name for column in further]
    if not record.fitted_here:
        details["fold_labels"] = record.fold_labels
    if design.averaged:
        details["averaged"] = True
    if design.seeds:
        details |= {"seeds": design.seeds, "own_seeds": dict(record.own_seeds)}
        details["seed_variances"] = _seed_variances(estimates)
    results = record.results.items()
    tables = {"rows": _rows_table(design.rows), **_fit_tables(estimates)}
    tables |= _prediction_tables(
        "", design, {name: result.outputs for name, result in results}, record.own_seeds
    )
    extra = {name: result.extra_outputs for name, result in results}
    if record.extra_design is not None and any(extra.values()):
        tables |= _prediction_tables("extra_", record.extra_design, extra)
    in_sample = {name: result.in_sample_outputs for name, result in results}
    if record.in_sample_design is not None and any(in_sample.values()):
        in_sample[DELIVERED] = record.final.in_sample_outputs if record.final else None
        tables |= _prediction_tables("in_sample_", record.in_sample_design, in_sample)
    return Contents(to_json(details), tables, model_files, record.fitted_here)


def _seed_variances(estimates: RunEstimates) -> list[Any]:
    """In the run's metric, of each model and each pair whose seeds differ."""
    record = estimates.record
    subjects = (names for count in (1, 2) for names in combinations(record.results, count))
    found = ((names, estimates.seed_variance(record.measure, *names)) for names in subjects)
    return [[names, *variance] for names, variance in found if variance.between]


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
        **({"trained": True} if result.trained else {}),
        **({"has_seen_test_rows": True} if result.has_seen_test_rows else {}),
    }


def _fit_details(result: ModelResult, fit: FoldResult) -> Json:
    details: Json = {"winner": fit.tuning.best, "threshold": fit.tuning.threshold}
    details |= {"chosen": json.dumps(to_json(fit.chosen))} if fit.chosen else {}
    tried_all = len(fit.tuning.candidates) == len(result.candidates)
    return details if tried_all else details | {"candidates": result.span(fit)}


def _rows_table(rows: Rows) -> pa.Table:
    columns: dict[str, Any] = {"row": rows.position, "truth": rows.truth}
    if rows.weights is not None:
        columns["weight"] = rows.weights
    for name in _CODED:
        if (coded := getattr(rows, name)) is not None:
            columns[name] = coded.decode()
    if rows.time is not None and rows.time.local is not None:
        columns["local_time"] = rows.time.local[rows.time.codes]
    columns |= {f"cost_{i}": own for i, own in enumerate((rows.cost_columns or {}).values())}
    columns |= {_by_column(i): column.decode() for i, column in enumerate(rows.by)}
    return pa.table(columns)


def _by_column(position: int) -> str:
    return f"by_{position}" if position else "by"


def _prediction_tables(
    prefix: str, design: Design, by_model: _ByModel, own_seeds: _OwnSeeds | None = None
) -> dict[str, Table]:
    positions = pa.large_list(pa.int64())
    splits = {
        "repeat": [split.repeat for split in design.splits],
        "fold": [split.fold for split in design.splits],
        "test": pa.array([split.test for split in design.splits], positions),
        "train": pa.array([split.listed_train for split in design.splits], positions),
    }
    present = {name: outputs for name, outputs in by_model.items() if outputs is not None}
    predictions = partial(_predictions, design, present, own_seeds or {})
    return {f"{prefix}splits": pa.table(splits), f"{prefix}predictions": predictions}


def _row_of(design: Design, own_seeds: _OwnSeeds, name: str) -> Array:
    return (design.of_repeats(own_seeds[name]) if name in own_seeds else design).row


def _predictions(
    design: Design, by_model: Mapping[str, Outputs], own_seeds: _OwnSeeds
) -> Iterator[pa.Table]:
    """Model after model, in parts, since turning all the scores into columns would copy them."""

    def block(name: str, rows: slice) -> pa.Table:
        outputs, index = by_model[name].take(rows), _row_of(design, own_seeds, name)[rows]
        columns = {"model": pa.repeat(name, len(index)), "index": index}
        if outputs.prediction is not None:
            columns["prediction"] = outputs.prediction
        if outputs.score is not None:
            scores = np.ascontiguousarray(np.atleast_2d(outputs.score.T))
            columns |= {f"score_{i}": score for i, score in enumerate(scores)}
        return pa.table(columns)

    def joined(tables: list[pa.Table]) -> pa.Table:
        return pa.concat_tables(tables, promote_options="permissive")

    # It has the columns of every model, each in the widest of their types.
    empty = joined([block(name, slice(0)) for name in by_model])
    step = max(_BATCH_CELLS // empty.num_columns, 1)
    yield empty
    for name in by_model:
        for start in range(0, len(_row_of(design, own_seeds, name)), step):
            yield joined([empty, block(name, slice(start, start + step))])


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
    flags = {"fixed": details["fixed"], "pooled": details["pooled"]}
    flags["window_size"] = details.get("window_size")
    flags |= {"averaged": details.get("averaged", False), "seeds": tuple(details.get("seeds", ()))}
    design, outputs = _restore_predictions(stored, "", rows, **flags)
    extra_design, extra = _restore_predictions(stored, "extra_", rows)
    in_sample_design, in_sample = _restore_predictions(stored, "in_sample_", rows)
    assert design is not None
    costs = details["costs"] and CostTable(
        np.array(details["costs"], dtype=np.float64),
        details["cost_shares"] and np.array(details["cost_shares"]),
        _restore_row_costs(details),
    )
    fits, rule = _restore_fits(stored), reported["threshold_rule"]
    record = Record(
        fitted_here=details["study"] == "evaluate",
        design=design,
        plan=reported["plan"]["description"],
        results=_restore_models(reported, fits, outputs, extra, in_sample),
        choices=tuple(details["choices"]),
        extra_choices=tuple(details["extra_choices"]),
        delivered=reported["delivered"]["model"],
        measure=_restore_measure(reported["metric"], details, rows, costs),
        costs=costs,
        rule=None if rule is None else under_costs(parse_rule(rule), costs),
        selected=details["selected"],
        first_release=details.get("first_release", True),
        level=reported["level"],
        interval=reported["interval"],
        findings=tuple(Finding(**finding) for finding in reported["findings"]),
        notes=tuple(reported["notes"]),
        provenance=reported["provenance"],
        extra_design=extra_design,
        in_sample_design=in_sample_design,
        best_thresholds={
            name: BestThreshold(**fields_from_json(BestThreshold, best))
            for name, model in reported["models"].items()
            if (best := model.get("best_threshold"))
        },
        fold_labels=tuple(details.get("fold_labels", ())),
        own_seeds=_restore_own_seeds(details),
    )
    estimates = RunEstimates(record)
    estimates.keep_reported(reported, {n: [fit["value"] for fit in fits[n]] for n in fits})
    return estimates


def _restore_own_seeds(details: Json) -> _OwnSeeds:
    return {name: tuple(own) for name, own in details.get("own_seeds", {}).items()}


def _restore_models(
    reported: Json,
    fits: dict[str, list[Json]],
    outputs: _ByModel,
    extra: _ByModel,
    in_sample: _ByModel,
) -> dict[str, ModelResult]:
    results = {}
    for name, own in reported["details"]["models"].items():
        candidates, final = tuple(own["candidates"]), None
        if tuning := _restore_final_tuning(name, candidates, reported):
            seen = in_sample.get(DELIVERED) if name == reported["delivered"]["model"] else None
            final = FoldResult(tuning, in_sample_outputs=seen, chosen=_chosen(own.get("final_fit")))
        results[name] = ModelResult(
            reported["models"][name]["description"],
            outputs.get(name),
            tuple(_restore_fold(candidates, line) for line in fits.get(name, ())),
            final,
            own["tuning_metric"],
            own["tuning_plan"],
            reported["models"][name]["error"],
            extra.get(name),
            in_sample.get(name),
            own.get("trained", False),
            own.get("has_seen_test_rows", False),
        )
    return results


def _restore_tuning(candidates: tuple[Params, ...], line: Json, **more: Any) -> TuningResult:
    own = candidates[slice(*line.get("candidates") or [None])]
    return TuningResult(own, line["winner"], Decision(line["threshold"]), **more)


def _restore_fold(candidates: tuple[Params, ...], line: Json) -> FoldResult:
    tuning = _restore_tuning(candidates, line, scores=tuple(line["inner_scores"]))
    return FoldResult(
        tuning, json.loads(line["usage"]), line["training_value"], chosen=_chosen(line)
    )


def _chosen(line: Json | None) -> Params:
    return dict(json.loads((line or {}).get("chosen") or "{}"))


def _restore_final_tuning(
    name: str, candidates: tuple[Params, ...], manifest: Json
) -> TuningResult | None:
    details, delivered = manifest["details"], manifest["delivered"]
    line = details["models"][name].get("final_fit")
    # The first release kept only the thresholds of `score`, and the delivered model's choice.
    if line is None and details["study"] == "score":
        line = {"winner": 0, "threshold": manifest["models"][name].get("threshold")}
    elif line is None and name == delivered["model"]:
        line = delivered | {"winner": candidates.index(delivered["params"])}
    if line is None:
        return None
    scores = (details.get("final_inner_scores") or {}).get(name, ())
    best = _restore_float((details.get("final_best_inner_scores") or {}).get(name))
    scores = tuple(map(_restore_float, scores))
    return _restore_tuning(candidates, line, scores=scores, best_inner_score=best)


def _restore_float(value: float | str | None) -> float:
    """JSON holds NaN as null, and an infinity as its name."""
    return math.nan if value is None else float(value)


def _numpy(column: pa.ChunkedArray) -> Array:
    values = np.asarray(column.to_numpy())
    return values.astype(str) if values.dtype.kind == "O" else values


def _restore_rows(table: pa.Table, details: Json) -> Rows:
    columns = {name: _numpy(table[name]) for name in table.column_names}

    def restored(column: str, name: str | None) -> CodedColumn:
        values, first, codes = np.unique(columns[column], return_index=True, return_inverse=True)
        local = columns.get(f"local_{column}")
        return CodedColumn(codes, values, name, None if local is None else local[first])

    coded: dict[str, Any] = {name: restored(name, None) for name in columns.keys() & _CODED}
    by = [details["by"], *details.get("further_by", ())] if "by" in columns else []
    coded["by"] = tuple(restored(_by_column(i), name) for i, name in enumerate(by))
    coded["baseline"] = details.get("baseline")
    classes = details["classes"] and Classes(
        np.array(details["classes"], details["class_type"]),
        details["positive"],
        details["positive_guessed"],
        tuple(details.get("class_order") or ()) or None,
    )
    rows = Rows(columns["truth"], classes, columns["row"], columns.get("weight"), **coded)
    if (costs := _restore_row_costs(details)) is None:
        return rows
    return replace(
        rows, cost_columns={n: columns[f"cost_{i}"] for i, n in enumerate(costs.columns)}
    )


def _restore_row_costs(details: Json) -> RowCosts | None:
    return RowCosts(**details["row_costs"]) if "row_costs" in details else None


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


def _restore_predictions(
    stored: StoredFolder, prefix: str, rows: Rows, **flags: Any
) -> tuple[Design | None, _ByModel]:
    """`flags` are the design's. Only the tables with a prefix are optional."""
    if prefix and not stored.has(f"{prefix}splits.parquet"):
        return None, {}
    design = Design(rows, _restore_splits(stored.table(f"{prefix}splits"), len(rows)), **flags)
    predictions, start, outputs = stored.table(f"{prefix}predictions"), 0, {}
    own_seeds = _restore_own_seeds(stored.manifest["details"])
    while start < len(predictions):
        name = predictions["model"][start].as_py()
        size = len(_row_of(design, own_seeds, name))
        model = stored.manifest["delivered"]["model"] if name == DELIVERED else name
        details = stored.manifest["details"]["models"][model]
        outputs[name] = _restore_outputs(predictions.slice(start, size), details)
        start += size
    return design, outputs


def _restore_outputs(block: pa.Table, details: Json) -> Outputs:
    score = None
    if details["has_score"]:
        scores = [_numpy(block[name]) for name in block.column_names if name.startswith("score_")]
        score = scores[0] if len(scores) == 1 else np.column_stack(scores)
    prediction = _numpy(block["prediction"]) if details["has_prediction"] else None
    return Outputs(prediction, score, details["probabilistic"])


def _restore_measure(name: str, details: Json, rows: Rows, costs: CostTable | None) -> Measure:
    if not details.get("custom_metric", not is_reserved(name)):
        return find_measure(name, rows.task, costs)

    def not_stored(sample: Sample) -> NoReturn:
        raise Undefined("a stored run keeps this metric's estimates, but not its function")

    higher, bounds = details["higher_is_better"], (-math.inf, math.inf)
    needs = details.get("metric_needs", "prediction")
    return Measure(name, not_stored, higher, needs, bounds, family="bootstrap", custom=True)
