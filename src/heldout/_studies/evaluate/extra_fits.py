"""Fits and predictions beyond the plan's own. They inform the intervals, and give no estimate."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._engine.engine import Engine
from heldout._engine.job import together
from heldout._inference.baseline import Baseline
from heldout._inference.design import Design
from heldout._inference.methods import BATES, CONSERVATIVE_Z
from heldout._inference.named_methods import fold_pairs
from heldout._plans.holdout import Holdout
from heldout._run.record import BASELINE, Record
from heldout._studies.experiment import Experiment
from heldout._studies.model_results import all_joined
from heldout._tuning.nested import NestedResult, best_model, nested_cv
from heldout._tuning.spec import OuterFold
from heldout._util.errors import InputError, warn
from heldout._util.seeds import derive_seed
from heldout._util.types import Array

# As Nadeau and Bengio (2003) recommend for the conservative Z.
HALVINGS = 10
# Enough fits on half the rows to see whether the model is still learning.
SMALLER_FITS = 5
# With fewer rows, the interval is far wider than anything the last tenth of them can teach.
MIN_ROWS_FOR_SMALLER_FITS = 100
# So many predictions in a whole run cost next to nothing, and steady the result on small tables.
MIN_IN_SAMPLE_PREDICTIONS = 3_000


def extra_design(experiment: Experiment) -> Design | None:
    """A plan that the user gave costs its own fits and no more, unless the method needs more."""
    data, design, seed = experiment.data, experiment.design, experiment.seed
    if experiment.test is not None:
        return None
    if experiment.interval == CONSERVATIVE_Z:
        return Design(design.rows, _within_halves(design, seed))
    if experiment.interval == BATES:
        return Design(design.rows, _without_two_folds(design))
    if experiment.options["plan"] is not None or len(data) < MIN_ROWS_FOR_SMALLER_FITS:
        return None
    if len(experiment.seen_by_trained) == len(experiment.specs):
        return None
    mirrored = design.splits if design.rows.time is not None else design.splits[:SMALLER_FITS]
    try:
        return Design(design.rows, _halved(data, mirrored, seed))
    except InputError:
        return None


def tunes_again(experiment: Experiment) -> bool:
    """Otherwise each extra fit takes over what the plan's split at its position chose."""
    return experiment.interval in (CONSERVATIVE_Z, BATES)


def with_extra_fits(
    engine: Engine, experiment: Experiment, record: Record, extra: Design
) -> Record:
    """A failure here costs a model what these fits add to its interval, and no more."""
    results, again = dict(record.results), tunes_again(experiment)
    # A trained model learns nothing from more rows, but a published method needs its predictions.
    names = record.own_models if again else record.fitted_models
    specs = {name: experiment.specs[name] for name in names}
    folds = [experiment.fold(split) for split in extra.splits]
    folds = [
        replace(fold, seed=derive_seed(fold.seed, "extra"))
        if again
        else replace(fold, tuned={name: results[name].fits[i].tuning for name in specs})
        for i, fold in enumerate(folds)
    ]
    # Each fold apart: dropping a model from all would change the procedure that they describe.
    select = record.selected
    done = engine.run(together({fold: nested_cv(specs, [fold], select=select) for fold in folds}))
    for name, spec in specs.items():
        if not any(name in nested.failures for nested in done.values()):
            outputs = all_joined(nested.fits[name][fold].outputs for fold, nested in done.items())
            results[name] = replace(results[name], extra_outputs=outputs)
        elif late := engine.timeout_of(spec.estimator):
            warn(f"{name}: its intervals do without their extra fits, because {late}.")
    if again:
        objective = experiment.objective
        baseline = Baseline(extra, objective.costs, objective.rule)
        outputs, _ = baseline.of_run(objective.measure, baseline.constants(objective.measure))
        results[BASELINE] = replace(results[BASELINE], extra_outputs=outputs)
    choices = record.choices[: len(folds)]
    if again and choices and record.delivers_trained:
        choices = record.choices[:1] * len(folds)
    elif again and choices:
        eligible = record.fitted_models[: None if select else 1]
        choices = tuple(_selected(eligible, nested, fold) for fold, nested in done.items())
    return replace(record, results=results, extra_design=extra, extra_choices=choices)


def _selected(names: Sequence[str], nested: NestedResult, fold: OuterFold) -> str:
    """By inner score, even if that model's refit failed: no other can stand in for it."""
    tunings = {n: (nested.failures.get(n) or nested.fits[n][fold]).tuning for n in names}
    return best_model(tunings, fold)


def _halved(data: Dataset, splits: Sequence[Split], seed: int) -> list[Split]:
    """The same test rows with half the training rows: whole groups, and in time the later half."""
    halved = []
    for number, split in enumerate(splits):
        train = split.train
        (half,) = Holdout(0.5).splits(data.take(train), derive_seed(seed, "smaller", number))
        halved.append(Split(split.repeat, split.fold, split.size, split.test, train[half.test]))
    return halved


def _within_halves(design: Design, seed: int) -> list[Split]:
    """On each of two disjoint halves, as many random splits as the plan has, of its test sizes."""
    rng, size = np.random.default_rng(derive_seed(seed, "halves")), len(design.rows)
    splits: list[Split] = []
    for _ in range(HALVINGS):
        for half in rng.permutation(size)[: size // 2 * 2].reshape(2, -1):
            for split in design.splits:
                test, train = np.split(rng.permutation(half), [len(split.test)])
                splits.append(Split(len(splits), 0, size, np.sort(test), np.sort(train)))
    return splits


def _without_two_folds(design: Design) -> list[Split]:
    tests = [split.test for split in design.splits]
    return [
        Split(number, 0, len(design.rows), np.concatenate([tests[i], tests[j]]))
        for number, (i, j) in enumerate(fold_pairs(design))
    ]


def in_sample_design(design: Design, seed: int) -> Design:
    """Each split's `test` holds rows that it trained on: the next folds' test rows first.

    Held-out rows cannot show how the delivered model differs from the folds', since it has none.
    """
    size, count = len(design.rows), len(design.splits)
    shuffled = np.random.default_rng(derive_seed(seed, "in sample")).permutation(size)
    # Enough to give each row two models to compare, which repeats do by themselves.
    test_sets = 2 if design.repeats == 1 < count else 1
    splits = []
    for _, same_repeat in groupby(design.splits, lambda split: split.repeat):
        folds = list(same_repeat)
        tested = np.concatenate([split.test for split in folds])
        order = np.concatenate([tested, shuffled[~_marked(tested, size)[shuffled]]])
        ends = np.cumsum([len(split.test) for split in folds])
        for split, end in zip(folds, ends, strict=True):
            following = np.roll(order, -end)
            wanted = max(test_sets * len(split.test), MIN_IN_SAMPLE_PREDICTIONS // count)
            rows = following[_marked(split.train, size)[following]][:wanted]
            splits.append(Split(split.repeat, split.fold, size, np.sort(rows)))
    return Design(design.rows, splits)


def _marked(rows: Array, size: int) -> Array:
    marked = np.zeros(size, dtype=bool)
    marked[rows] = True
    return marked
