"""Standard streams that may be closed, full or a broken pipe."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any


class ShieldedStream:
    """A stream that records a failed write and drops the rest, so that printing fails no model."""

    def __init__(self, stream: Any, failures: list[OSError] | None = None) -> None:
        self._stream = stream
        self.failures = [] if failures is None else failures

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def buffer(self) -> "ShieldedStream":
        return ShieldedStream(self._stream.buffer, self.failures)

    def write(self, text: Any) -> int:
        with self._shield():
            self._stream.write(text)
        return len(text)

    def writelines(self, texts: Iterable[Any]) -> None:
        for text in texts:
            self.write(text)

    def flush(self) -> None:
        with self._shield():
            self._stream.flush()

    @contextlib.contextmanager
    def _shield(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failures.append(error)
            # What is still buffered then has somewhere to go. Python would exit with 120 otherwise.
            with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def shield_streams() -> tuple[ShieldedStream, ShieldedStream]:
    """Shield standard output and error, and give them."""
    _fill_closed_descriptors()
    out, err = (
        ShieldedStream(stream or open(number, "w", closefd=False))  # noqa: SIM115 - never closed
        for number, stream in ((1, sys.stdout), (2, sys.stderr))
    )
    sys.stdout, sys.stderr = out, err
    return out, err


def _fill_closed_descriptors() -> None:
    """Otherwise the next file opened, such as the journal, would get what models print."""
    for number in range(3):
        try:
            os.fstat(number)
        except OSError:
            # It takes the lowest free number. Read-only, so that a write still fails.
            os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)
