"""Jobs under a timeout.

Only a process can be stopped whatever it is doing. So wherever a job lands (a thread here, a Dask
worker, a user's executor), it is handed on to a child process, which reports each time a fit begins
or ends. A child that stays silent for too long is killed, with all that it has started.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import uuid
from dataclasses import dataclass, field
from typing import IO, Any

import cloudpickle
import psutil

from heldout._data.dataset import Dataset
from heldout._engine.fitting import RESTART
from heldout._engine.orphans import guard
from heldout._engine.pools.pool import (
    TimedOut,
    WorkerDied,
    run_packed,
)
from heldout._engine.pools.worker import IDLE_SECONDS, WORKER_ENVIRONMENT, prepare_worker
from heldout._util.errors import describe_error

# A model may leave a thread behind that keeps its process from exiting.
_EXIT_SECONDS = 5
# The pipes move off the standard streams before any library can print to them.
_BOOTSTRAP = """
import os, pickle, sys
requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = pickle.load(requests)
from heldout._engine.pools.timed import serve
with requests, replies:
    serve(requests, replies, int(sys.argv[1]))
"""


@dataclass(frozen=True)
class Timed:
    """Takes the place of `run_packed` for one study, and travels to wherever its jobs run."""

    seconds: float
    study: str = field(default_factory=lambda: uuid.uuid4().hex)

    def run(self, packed: bytes, data: Dataset) -> bytes:
        try:
            return self._run(packed, data)
        except (TimedOut, WorkerDied) as mishap:
            # `unpack` raises it. Raised here, Dask would log it with a traceback.
            return pickle.dumps(mishap)

    def _run(self, packed: bytes, data: Dataset) -> bytes:
        child = self._take_child()
        try:
            reply = child.run(packed, data, self.seconds)
        except BaseException:
            child.kill()
            _dismiss(child)
            raise
        with _lock:
            child.rest()
        if isinstance(reply, str):
            raise pickle.PickleError(reply)
        return reply

    def _take_child(self) -> "_Child":
        with _lock:
            if self.study in _ended:
                raise WorkerDied
            child = next((c for c in _children if c.study == self.study and c.expiry), None)
            if child is None:
                _children.append(child := _Child(self.study))
            child.wake()
            return child

    def end(self) -> None:
        """Kill this study's busy children of this process, and let the idle ones exit."""
        with _lock:
            _ended.add(self.study)
            own = [child for child in _children if child.study == self.study]
            for child in own:
                child.ask_to_exit() if child.expiry else child.kill()
            # A busy one is dismissed by the thread that waits for it.
            for child in [child for child in own if child.expiry]:
                _dismiss(child)


class _Child:
    """A process that runs one job at a time, and can be killed when it takes too long."""

    def __init__(self, study: str) -> None:
        self.study = study
        # Runs while the child is idle, since a remote worker may never hear that the study is over.
        self.expiry: threading.Timer | None = None
        self._has_data = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if sys.__stderr__ is None else None,
            env=os.environ | WORKER_ENVIRONMENT,
            start_new_session=True,
        )

    def run(self, packed: bytes, data: Dataset, seconds: float) -> bytes | str:
        """The packed result, or why the job could not be unpacked or its result packed."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        opening = () if self._has_data else (sys.path, cloudpickle.dumps(data, protocol=5))
        late, alarm = threading.Event(), None

        def ring() -> None:
            late.set()
            self.kill()

        try:
            for message in (*opening, packed):
                _send(requests, message)
            self._has_data = True
            while (reply := pickle.load(replies)) is None:
                if alarm is not None:
                    alarm.cancel()
                alarm = _timer(seconds, ring)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise (TimedOut if late.is_set() else WorkerDied) from error
        finally:
            if alarm is not None:
                alarm.cancel()
                alarm.join()
        if late.is_set():
            raise TimedOut
        assert isinstance(reply, bytes | str)
        return reply

    def rest(self) -> None:
        if self.study in _ended:
            _dismiss(self)
        else:
            self.expiry = _timer(IDLE_SECONDS, self._expire)

    def wake(self) -> None:
        if self.expiry is not None:
            self.expiry.cancel()
        self.expiry = None

    def _expire(self) -> None:
        with _lock:
            if self.expiry is threading.current_thread():
                _dismiss(self)

    def kill(self) -> None:
        # Until it has been waited for, its id cannot pass to another process.
        if self._process.returncode is None:
            with contextlib.suppress(psutil.Error):
                guard.end([psutil.Process(self._process.pid)])
            if sys.platform != "win32":
                # Its group also holds those descendants whose own parent has died.
                with contextlib.suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)

    def ask_to_exit(self) -> None:
        """An orderly exit stops a model's own pools, and ends nothing else that a fit started."""
        assert self._process.stdin is not None
        with contextlib.suppress(OSError, ValueError), self._process.stdin as requests:
            _send(requests, b"")

    def close(self) -> None:
        self.wake()
        self.ask_to_exit()
        try:
            self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()
        # This closes the pipes, which may hold what the child will never read, and waits.
        with contextlib.suppress(OSError), self._process:
            pass


_lock = threading.RLock()
_children: list[_Child] = []
_ended: set[str] = set()


def _dismiss(child: _Child) -> None:
    with _lock:
        _children.remove(child)
        child.close()


def _timer(seconds: float, act: Any) -> threading.Timer:
    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), act)
    timer.daemon = True
    timer.start()
    return timer


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, protocol=5)
    pipe.flush()


def serve(requests: IO[bytes], replies: IO[bytes], parent: int) -> None:
    """The child's loop. It sends None whenever the allowed time starts afresh."""
    prepare_worker(parent)
    own = os.getpid()

    def restart() -> None:
        # A model's forks inherit this function, and must not write to the pipe.
        if os.getpid() == own:
            _send(replies, None)

    RESTART.set(restart)
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        packed_data, data = pickle.load(requests), None
        while packed := pickle.load(requests):
            reply: bytes | str
            try:
                if data is None:
                    data, packed_data = cloudpickle.loads(packed_data), b""
                reply = run_packed(packed, data)
            except Exception as error:
                reply = describe_error(error)
            _send(replies, reply)
        return
    # The parent is gone.
    guard.end(psutil.Process().children())
    os._exit(1)
