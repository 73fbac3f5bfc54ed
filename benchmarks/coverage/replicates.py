"""One replicate of a setting, through heldout's public functions alone."""

import numpy as np

import heldout as ho
from benchmarks.coverage.populations import fixed_outputs
from benchmarks.coverage.truth import NEED_PROBABILITIES, true_value

# Methods that need only the run's own fits, and those that make more.
REREAD = ("fold-t", "corrected-t", "wald")
REFITTED = ("conservative-z", "bates")


def _data(setting, draw):
    roles = {"groups": draw.groups, "time": draw.time, "weights": draw.weights}
    return ho.Data(draw.X, draw.y, task=setting.population.task, **roles)


def run_of(setting, draw, seed, **options):
    options = {"metric": setting.metric, **setting.options, **options}
    if setting.models is not None:
        data = _data(setting, draw)
        return ho.evaluate(
            setting.models, data, checks=False, progress=False, random_state=seed, **options
        )
    task = setting.population.task
    given = {"predictions" if task == "regression" else "scores": fixed_outputs(draw.X, task)}
    return ho.score(draw.y, **given, groups=draw.groups, weights=draw.weights, **options)


def truths(setting, run, fresh):
    """The delivered model's value on fresh rows, in each of the setting's metrics."""
    metrics = setting.metrics.split()
    if setting.models is None:
        own = fixed_outputs(fresh.X, setting.population.task)
        probabilities = np.column_stack([1 - own, own])
        predictions = own if setting.population.task == "regression" else (own >= 0.5).astype(int)
    else:
        needed = {metric in NEED_PROBABILITIES for metric in metrics}
        probabilities = run.model.predict_proba(fresh.X) if True in needed else None
        predictions = run.model.predict(fresh.X) if False in needed else None
    return {
        metric: true_value(
            metric,
            fresh.y,
            probabilities if metric in NEED_PROBABILITIES else predictions,
            fresh.weights,
            setting.options.get("costs"),
        )
        for metric in metrics
    }


def _line(estimate, truth):
    return [truth, estimate.value, estimate.low, estimate.high]


def intervals(setting, rng, seed):
    """(truth, value, low, high) by metric for the default, and by method for the run's metric."""
    run = run_of(setting, setting.population.draw(rng, setting.rows), seed)
    true = truths(setting, run, setting.population.fresh(rng, setting.fresh_rows))
    methods = {"default": _line(run.estimate(), true[setting.metric])}
    for method in REREAD:
        try:
            methods[method] = _line(run.estimate(interval=method), true[setting.metric])
        except ho.HeldoutError:
            continue  # The method does not fit this metric or plan.
    return {
        "methods": methods,
        "others": {m: _line(run.estimate(m), true[m]) for m in true if m != setting.metric},
        "warned": any(finding.code == "unreliable-interval" for finding in run.findings),
    }


def small(setting, rng, seed):
    """Every method on the same data. The learners have no randomness, so one model is delivered."""
    draw = setting.population.draw(rng, setting.rows)
    run = run_of(setting, draw, seed)
    truth = truths(setting, run, setting.population.fresh(rng, setting.fresh_rows))[setting.metric]
    estimates = {method: run.estimate(interval=method) for method in ("default", *REREAD)}
    estimates |= {m: run_of(setting, draw, seed, interval=m).estimate() for m in REFITTED}
    return {"methods": {method: _line(found, truth) for method, found in estimates.items()}}


def tests(setting, rng, seed):
    """p-values by method and metric: the default's own plan, and the t tests on 1 x 10 folds."""
    draw = setting.population.draw(rng, setting.rows)
    runs = {"default": run_of(setting, draw, seed, select=False)}
    runs["fold-t"] = runs["corrected-t"] = run_of(setting, draw, seed, select=False, plan=10)
    metrics = setting.metrics.split()
    return {
        method: {m: run.compare("a", "b", m, interval=method).p_value for m in metrics}
        for method, run in runs.items()
    }
