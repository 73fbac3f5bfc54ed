"""Optuna as a search: its TPE sampler proposes candidates, afresh in each fold."""

import contextlib
import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout._engine.job import identity
from heldout._util.errors import InputError, describe_error
from heldout._util.text import join_words, stable_repr
from heldout._util.types import Params

# Optuna's default. These are drawn at random, so they need no scores and run side by side.
STARTUP_TRIALS = 10


def is_optuna_space(grid: Any) -> bool:
    """A function of a trial, or a dict that holds any of Optuna's distributions."""
    return (
        any(map(_is_distribution, grid.values())) if isinstance(grid, Mapping) else callable(grid)
    )


def _is_distribution(value: Any) -> bool:
    return type(value).__module__.startswith("optuna.")


def _optuna() -> Any:
    try:
        import optuna
    except ImportError as error:
        raise InputError(
            "a grid that is a function is searched by Optuna, which is not installed. "
            "Install it with `pip install optuna`, or with the extra heldout[optuna]."
        ) from error
    return optuna


@contextlib.contextmanager
def _quietly() -> Iterator[Any]:
    """Optuna would announce a new study in every fold."""
    optuna = _optuna()
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield optuna
    finally:
        optuna.logging.set_verbosity(verbosity)


@dataclass(frozen=True, eq=False)
class OptunaSearch:
    """A search of `size` trials. A candidate that comes up again is not fitted again."""

    # From a trial to a candidate, or the distributions of a dict.
    space: Callable[[Any], Params] | Mapping[str, Any]
    size: int
    filters: tuple[Callable[[Params], Params], ...] = ()

    def restricted(self, keep: Callable[[Params], Params]) -> "OptunaSearch":
        return replace(self, filters=(*self.filters, keep))

    def propose(self, seed: int) -> Generator[tuple[Params, ...], Sequence[float], None]:
        study = self._study(seed)
        candidates: dict[object, Params] = {}
        scores: dict[object, float] = {}
        first = min(STARTUP_TRIALS, self.size)
        for count in (first, *[1] * (self.size - first)):
            keys = {}
            for trial, params in self._ask(study, count):
                keys[trial] = key = tuple((name, identity(v)) for name, v in params.items())
                # Kept, since the identity of an object only holds while it lives.
                candidates.setdefault(key, params)
            if new := [key for key in candidates if key not in scores]:
                scores.update(zip(new, (yield tuple(candidates[key] for key in new)), strict=True))
            with _quietly() as optuna:
                for trial, own in keys.items():
                    if math.isnan(scores[own]):
                        study.tell(trial, state=optuna.trial.TrialState.FAIL)
                    else:
                        study.tell(trial, scores[own])
        if not candidates:
            raise InputError("the grid's function pruned every trial. Let some of them through.")

    def describe(self) -> str:
        study = self._study(0)
        trials = [trial for trial, _ in self._ask(study, STARTUP_TRIALS)]
        drawn = {name: one for trial in trials for name, one in trial.distributions.items()}
        ranges = join_words([f"{name} {_range(one)}" for name, one in drawn.items()])
        return f"{self.size:,} trials of Optuna's TPE sampler" + f", over {ranges}" * bool(ranges)

    def _study(self, seed: int) -> Any:
        with _quietly() as optuna:
            sampler = optuna.samplers.TPESampler(n_startup_trials=STARTUP_TRIALS, seed=seed)
            return optuna.create_study(sampler=sampler, direction="maximize")

    def _ask(self, study: Any, count: int) -> list[tuple[Any, Params]]:
        asked = []
        with _quietly() as optuna:
            for _ in range(count):
                if isinstance(self.space, Mapping):
                    trial = study.ask(dict(self.space))
                    params = trial.params
                else:
                    try:
                        params = _call(self.space, trial := study.ask(), optuna.TrialPruned)
                    except optuna.TrialPruned:
                        study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                        continue
                for keep in self.filters:
                    params = keep(params)
                asked.append((trial, params))
        return asked


def _call(space: Callable[[Any], Params], trial: Any, pruned: type[Exception]) -> Params:
    example = 'lambda trial: {"C": trial.suggest_float("C", 0.01, 100, log=True)}'
    try:
        params = space(trial)
    except pruned:
        raise
    except Exception as error:
        raise InputError(
            f"the grid's function failed ({describe_error(error)}). It must take an Optuna trial "
            f"and return hyperparameters, as {example} does."
        ) from error
    if not isinstance(params, Mapping):
        raise InputError(
            f"the grid's function returned a {type(params).__name__}. heldout does the fitting and "
            f"scoring, so it must return only the hyperparameters, as {example} does."
        )
    return dict(params)


def optuna_search(grid: Any, n_candidates: int | None) -> OptunaSearch:
    optuna = _optuna()
    if n_candidates is None:
        raise InputError("a grid for Optuna needs n_candidates, the number of trials, such as 30.")
    if not isinstance(grid, Mapping):
        return OptunaSearch(grid, n_candidates)
    for name, values in grid.items():
        if not _is_distribution(values) and not (
            isinstance(values, list | tuple | range | np.ndarray) and len(values)
        ):
            raise InputError(
                f"the grid holds Optuna's distributions, so {name!r} needs one too, or a list."
            )
    return OptunaSearch(
        {
            name: one
            if _is_distribution(one)
            else optuna.distributions.CategoricalDistribution(
                one.tolist() if isinstance(one, np.ndarray) else list(one)
            )
            for name, one in grid.items()
        },
        n_candidates,
    )


def _range(distribution: Any) -> str:
    if hasattr(distribution, "choices"):
        return f"in {{{', '.join(map(stable_repr, distribution.choices))}}}"
    scale = " on a log scale" if distribution.log else ""
    return f"from {distribution.low:g} to {distribution.high:g}{scale}"
