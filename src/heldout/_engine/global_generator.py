"""The global generators of NumPy, `random` and any loaded PyTorch, which some models draw from.

They are seeded before each fit. A process has only one of each, though, and Dask runs jobs in
several threads. There jobs first run side by side and unseeded. If NumPy's or PyTorch's has moved,
that result is dropped, and from then on the study's jobs run one at a time. Dask itself draws from
`random`, so that one tells nothing.
"""

import contextlib
import random
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from heldout._util.seeds import derive_seed

T = TypeVar("T")
_turn = threading.Lock()
_all_done = threading.Condition()
_side_by_side: set[int] = set()
_studies_that_draw: weakref.WeakSet[Any] = weakref.WeakSet()


def seed_global_generator(seed: int) -> None:
    if threading.get_ident() not in _side_by_side:
        np.random.seed(derive_seed(seed, "global generator"))
        random.seed(derive_seed(seed, "random"))
        if (torch := sys.modules.get("torch")) is not None:
            torch.manual_seed(derive_seed(seed, "torch"))


def generator_state() -> tuple[Any, Any, Any]:
    torch = sys.modules.get("torch")
    of_torch = None if torch is None else torch.get_rng_state()
    return np.random.get_state(legacy=False), random.getstate(), of_torch


def restore_generator(state: Any) -> None:
    # Beside other jobs, this could hide their draws.
    if threading.get_ident() not in _side_by_side:
        of_numpy, of_random, of_torch = state
        np.random.set_state(of_numpy)
        random.setstate(of_random)
        if of_torch is not None:
            sys.modules["torch"].set_rng_state(of_torch)


@contextlib.contextmanager
def generator_put_back() -> Iterator[None]:
    """The user's own draws go on as if no job had run."""
    state = generator_state()
    try:
        yield
    finally:
        restore_generator(state)


def run_among_threads(work: Callable[[], T], study: object) -> T:
    if threading.current_thread() is not threading.main_thread():
        if study not in _studies_that_draw:
            with _beside_others():
                before = _position()
                done = work()
                if _position() == before:
                    return done
        _studies_that_draw.add(study)
    with _turn:
        with _all_done:
            _all_done.wait_for(lambda: not _side_by_side)
        with generator_put_back():
            return work()


@contextlib.contextmanager
def _beside_others() -> Iterator[None]:
    with _turn, _all_done:
        _side_by_side.add(threading.get_ident())
    try:
        yield
    finally:
        with _all_done:
            _side_by_side.remove(threading.get_ident())
            _all_done.notify_all()


def _position() -> tuple[bytes, int, int, bytes]:
    state: Any = np.random.get_state()
    torch = sys.modules.get("torch")
    of_torch = b"" if torch is None else torch.get_rng_state().numpy().tobytes()
    return state[1].tobytes(), state[2], state[3], of_torch
