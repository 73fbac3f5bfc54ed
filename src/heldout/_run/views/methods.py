"""A run's methods, as a paragraph for a paper. It says only what the record shows."""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np

from heldout._inference.estimating import DEFAULT
from heldout._inference.values import Value
from heldout._results import setup_text
from heldout._results.inference_text import interval_sentences
from heldout._results.metric_words import spoken
from heldout._results.setup import DataSummary, InferenceLog, ModelSummary, Setup
from heldout._results.setup_text import named_models, sentences, some_of
from heldout._run.analyses.subgroups import has_tested_gap
from heldout._run.record import BASELINE, DELIVERED, Record
from heldout._run.state import RunState
from heldout._run.thresholds import format_threshold, predicts_one_class
from heldout._run.views import importance, prediction_intervals, seeds, slices
from heldout._util.text import count_of, format_params


def methods_of(run: RunState, known: Setup | None) -> str:
    """`known` is None for a run that was stored without its methods."""
    record, setup = run.record, known or setup_from_record(run.record)
    own = {
        name: replace(setup.models[name], failed_with_weights=record.results[name].lost_weights)
        for name in record.own_models
    }
    finished = replace(setup, models=own)
    failed = [name for name in setup.models if name not in finished.models]
    return sentences(
        _opening(setup, record),
        setup_text.data(setup),
        # A run stored without its methods kept what it left out in these words alone.
        *(() if known else record.notes),
        setup_text.splits(setup) if record.fitted_here else _repeated_rows(setup),
        setup_text.models(setup),
        setup_text.weights(finished),
        setup_text.failed(failed),
        _evaluation(run, finished, stored=known is None) if finished.models else None,
    )


def _evaluation(run: RunState, setup: Setup, *, stored: bool) -> str:
    record, fitted = run.record, run.record.fitted_here
    names = [*([DELIVERED] if record.final else []), *record.own_models]
    return sentences(
        setup_text.tuning(setup),
        setup_text.calibration(setup),
        _failed_candidates(record),
        _selection(record, setup),
        _stored_metric(run) if stored else _metric(run, setup, names),
        setup_text.costs(setup),
        setup_text.threshold(_with_thresholds(run, setup), cross_fitted=not fitted),
        _intervals(run, names),
        seeds.methods(run),
        _tests(run),
        _subgroups(run),
        importance.methods(run),
        slices.methods(run),
        _delivery(record) if fitted else None,
        None if stored else prediction_intervals.methods(run),
    )


def _selection(record: Record, setup: Setup) -> str:
    texts, fitted = [], record.fitted_models
    if record.selected and len(fitted) > 1:
        among = "the models" if fitted == record.own_models else some_of(fitted)
        texts.append(setup_text.selection(setup, among))
    if rivals := record.compared_on_test_rows:
        others = f" and {'the selected model' if fitted[1:] else fitted[0]}" if fitted else ""
        texts.append(
            f"The choice between {some_of(rivals)}{others} was made by their estimates on the test "
            "rows, and the delivered model's estimate does not allow for that choice."
        )
    if seen := [name for name in record.own_models if record.results[name].has_seen_test_rows]:
        passed_over = ", and was not eligible" * (record.selected and record.delivered not in seen)
        texts.append(f"The model {some_of(seen)} had evidently seen test rows{passed_over}.")
    return sentences(*texts)


def _intervals(run: RunState, names: list[str]) -> str:
    record, estimates = run.record, [run.estimate(name) for name in names]
    trained = [name for name in record.own_models if record.is_trained(name)]
    if not record.fitted_models:
        return interval_sentences(estimates, replace(record.design, fixed=True))
    text = interval_sentences(estimates, record.design, _refit_evidence(record))
    if text and trained and not record.design.fixed and record.interval == DEFAULT:
        text += f" Those of {some_of(trained)} made no allowance for training or refitting."
    return text


def _opening(setup: Setup, record: Record) -> str:
    if record.fitted_here:
        return setup_text.setting(setup)
    models = named_models(setup.models)
    text = f"We evaluated existing predictions of {models} on {setup_text.rows_words(setup)}"
    if record.design.fixed:
        return f"{text}."
    noun = "seeds" if record.design.seeds else "repeats"
    repeats = (
        f" {'under' if record.design.seeds else 'in'} {record.design.repeats} {noun}"
        if record.design.repeats > 1
        else ""
    )
    return f"{text}, which came from {count_of(len(record.design.splits), 'fold')}{repeats}."


def _failed_candidates(record: Record) -> str:
    names = [
        name
        for name, result in record.results.items()
        if len(result.candidates) > 1
        and any(np.isnan(fit.tuning.scores).any() for fit in result.fits)
    ]
    if not names:
        return ""
    return f"Some candidates of {some_of(names)} failed or had no inner score in some training set."


def _repeated_rows(setup: Setup) -> str:
    return (
        setup_text.tested(setup.design)
        if setup.design.times_tested > 1 and not setup.design.seeds
        else ""
    )


def _with_thresholds(run: RunState, setup: Setup) -> Setup:
    """`score` goes on without labels where its rule finds no threshold."""
    labelled = (run.estimates.sample(name).outputs.prediction is not None for name in setup.models)
    return setup if any(labelled) else replace(setup, rule=None)


def _metric(run: RunState, setup: Setup, names: list[str]) -> str:
    log = InferenceLog()
    for name in names:
        design = run.record.design_of(name) if setup.design.seeds else setup.design
        log.add(run.estimate(name), setup.measure, run.estimates.sample(name), design)
    return setup_text.metric(replace(setup, log=log))


def _stored_metric(run: RunState) -> str:
    """The release that stored a run may have averaged what this one pools. Its numbers tell."""
    design, measure = run.record.design, run.record.measure
    text, values = f"The primary metric was {spoken(run.metric)}", []
    if len(design.splits) == 1:
        return f"{text}."
    averaged = not design.pooled and (measure.needs == "score" or measure.custom)
    for name in run.record.own_models if averaged else ():
        folds = np.array(run.estimates.fold_values(name), dtype=float)
        if (value := run.estimate(name).value) is not None:
            defined = folds[~np.isnan(folds)]
            averaged &= bool(len(defined)) and math.isclose(fmean(defined), value, abs_tol=1e-12)
            values.append(Value(value, left_out=tuple(np.flatnonzero(np.isnan(folds)).tolist())))
    if not averaged:
        return f"{text}, pooled over the held-out predictions."
    sizes = [len(split.test) for split in design.splits]
    return sentences(
        f"{text}, averaged over the folds.", setup_text.left_out(values, sizes, "fold")
    )


def _tests(run: RunState) -> str:
    record = run.record
    tested = [pair for pair in run.comparisons if pair.p_value is not None]
    if not tested:
        return ""
    subject = "The fitted model was compared"
    if len(record.own_models) > 1:
        subject = "The fitted models, and not their algorithms, were compared with each other and"
    if seeds.has_seeds(run):
        several = len(record.own_models) > 1
        subject = (
            "The methods were compared with each other and"
            if several
            else "The method was compared"
        )
    naive = "naive " * bool(record.design.rows.baseline)
    text = f"{subject} with a {naive}baseline ({run.models[BASELINE].description})"
    text += f" by {setup_text.tests_used(tested)}"
    if naive and record.design.for_naive_forecasts.by_split:
        text += " (against the baseline, with the test periods as the blocks of time)"
    if len(tested) == 1:
        return f"{text}."
    text += f", with Holm's correction for {count_of(len(tested), 'pair')}."
    alone = run.delivered.versus_baseline
    if record.fitted_here and alone is not None and alone.p_value is not None:
        text += " The delivered model's own test against the baseline had no correction."
    return text


def _subgroups(run: RunState) -> str:
    if not (columns := run.subgroups):
        return ""
    counts = [f"in {count_of(len(one.entries), 'subgroup')}, by {one.by!r}" for one in columns]
    text = f"The same predictions were also evaluated separately {', and '.join(counts)}."
    if any(has_tested_gap(one) for one in columns):
        text += (
            " Gaps between subgroups were tested by combining their confidence intervals (the "
            "method of variance estimates recovery), with Bonferroni's correction for the pairs"
        )
        text += " and Holm's for the columns." if columns[1:] else "."
    return text


def _delivery(record: Record) -> str:
    if (final := record.final) is None:
        return ""
    choices = [record.delivered, format_params(final.params)]
    if final.tuning.threshold is not None:
        at = "a threshold" if predicts_one_class(final.tuning.threshold) else "threshold"
        choices.append(f"{at} {format_threshold(final.tuning.threshold)}")
    text = f"The delivered model ({', '.join(filter(None, choices))})"
    if record.delivers_trained:
        text += " is the trained model that was tested, unchanged."
    elif record.design.fixed:
        text += " is the one that was tested."
    elif (size := record.design.window_size) is not None:
        text += f" came from the same procedure on the last window ({count_of(size, 'row')})."
    else:
        text += " came from the same procedure on all rows."
    unchosen = not record.selected and len(record.own_models) > 1
    return text + " It was the first model listed; no choice was made among them." * unchosen


def setup_from_record(record: Record, *, without_target: int = 0) -> Setup:
    """All that a record alone tells: enough for `score`, and for a run stored without methods."""
    design, size = record.design, record.row_count
    data, test = DataSummary(design.rows, without_target), None
    if size < len(design.rows):
        # Where only one of the two sets had groups, the other's are stand-ins.
        rows = replace(design.rows, groups=None)
        data, test = (DataSummary(rows.take(p)) for p in np.split(np.arange(len(rows)), [size]))
    models = {
        name: ModelSummary(
            result.description if record.fitted_here else None,
            gives_scores=result.outputs is None or result.outputs.score is not None,
            candidates=len(result.candidates),
            tuning_metric=result.tuning_metric,
            tuning_plan=result.tuning_plan,
        )
        for name, result in record.results.items()
        if name != BASELINE
    }
    return Setup(design, record.plan, record.measure, record.costs, record.rule, data, test, models)


def _refit_evidence(record: Record) -> list[str]:
    """What the default intervals of the run's metric knew of the models fitted on all rows."""
    if record.interval != DEFAULT or record.has_test_set:
        return []
    measure, evidence = record.measure, []
    learned = measure.needs == "prediction" and record.threshold_adds_variance(measure)
    thresholded = any(record.threshold(name) is not None for name in record.fitted_models)
    if learned and thresholded and not record.first_release:
        evidence.append("the held-out scores at the final threshold")
    if any(record.results[name].in_sample_outputs for name in record.own_models):
        evidence.append("the models' predictions of their own training rows")
    return evidence
