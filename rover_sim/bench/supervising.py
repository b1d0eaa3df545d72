"""A user's controller in a process of its own, so that a hang or a crash costs one episode.

It guards against accidents and is no sandbox: the controller runs with the user's rights, beside its mission.
"""

import mmap
import os
import pickle
import queue
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from numba.core import event

from rover_sim.bench.episodes import Columns, ControllerFailure, fly_all, fly_together
from rover_sim.control.controller import BatchController
from rover_sim.control.registry import ControllerSpec, parse_controller
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mission.command import Action
from rover_sim.mission.fleet import Fleet
from rover_sim.mission.setups import Catalog

STARTUP_LIMIT_S = 300.0  # for imports and compilation
_FIRST_CALL_LIMIT_S = 10.0  # at least; for making an instance, which may load weights
_MOST_BATCH_LIMITS = 10  # a hang would cost a batch of 500 most of an hour; a slow batch is flown singly
_POLL_S = 0.02
_PULSE = struct.Struct("2q")  # the calls made to the controller, and how deep numba is in compiling


def is_batched(spec: ControllerSpec) -> bool:
    return isinstance(spec.factory, type) and issubclass(spec.factory, BatchController)


class Supervisor:
    def __init__(self, controller: str, folder: str, time_limit_s: float) -> None:
        """`controller` is as typed in `folder`. The limit is for each decision of each mission."""
        self._controller, self._folder, self._time_limit_s = controller, folder, time_limit_s
        self._pulse = mmap.mmap(-1, _PULSE.size)
        self._has_warned = self._is_batched = False
        self._child: subprocess.Popen[bytes] | None = None
        self._catalog: Catalog | None = None  # the one that the child holds

    def __enter__(self) -> Supervisor:
        return self

    def __exit__(self, *_: Any) -> None:
        self._stop()
        self._pulse.close()

    def _start(self, catalog: Catalog, setups: Array) -> None:
        if self._child and catalog is self._catalog:
            return
        self._stop()
        self._catalog = catalog
        # A subprocess, since Dask's workers may not start `multiprocessing` children.
        command = [sys.executable, "-P", "-u", "-m", __name__]  # unbuffered: it ends by being killed
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_read_into, args=(self._child.stdout, self._answers), daemon=True).start()
        # The file goes once both ends have mapped it, so a worker that is killed later leaves nothing behind.
        with tempfile.TemporaryDirectory(prefix="rover-sim-", ignore_cleanup_errors=True) as scratch:
            (pulse_path := Path(scratch) / "pulse").write_bytes(bytes(_PULSE.size))
            self._pulse = _map(pulse_path)
            try:
                task = self._controller, self._folder, sys.path, catalog, setups[:1], pulse_path
                self._is_batched = self._ask(task, STARTUP_LIMIT_S, STARTUP_LIMIT_S)
            except ControllerFailure as failure:
                raise InputError(
                    f"controller {self._controller} could not be loaded: {failure.reason}"
                ) from None

    def _stop(self) -> int | None:
        child, self._child = self._child, None
        if child is None:
            return None
        child.kill()
        with suppress(OSError):
            child.stdin.close()  # type: ignore[union-attr]
        return child.wait()

    def fly_all(self, catalog: Catalog, setups: Array) -> list[dict[str, Any]]:
        self._start(catalog, setups)
        return fly_all(partial(self.fly, catalog), setups, self._is_batched)

    def fly(self, catalog: Catalog, group: Array) -> Columns:
        self._start(catalog, group)
        limit_s = self._time_limit_s * min(len(group), _MOST_BATCH_LIMITS)
        try:
            return self._ask(group, max(limit_s, _FIRST_CALL_LIMIT_S), limit_s)
        except ControllerFailure as failure:
            if not self._has_warned:  # at once, as a controller that always hangs takes hours to fail a suite
                what = "a batch, which is flown again one by one" if len(group) > 1 else "an episode"
                print(f"{self._controller} failed {what}: {failure.reason}", file=sys.stderr)
                self._has_warned = True
            raise

    def _ask(self, question: Any, first_limit_s: float, limit_s: float) -> Any:
        """The child counts the controller's calls in the pulse; one that stands still is hanging."""
        assert self._child and self._child.stdin
        pulse, allowed_s = _PULSE.unpack(self._pulse), first_limit_s
        calls_before = pulse[0]
        with suppress(OSError):  # if the child is dead, its reader says so
            _send(self._child.stdin, question)
        since = time.monotonic()
        while True:
            try:
                answer = self._answers.get(timeout=_POLL_S)
                break
            except queue.Empty:
                if (latest := _PULSE.unpack(self._pulse)) != pulse:
                    (calls, compiling), pulse, since = latest, latest, time.monotonic()
                    deciding_s = first_limit_s if calls == calls_before else limit_s
                    allowed_s = max(deciding_s, STARTUP_LIMIT_S) if compiling else deciding_s
                elif time.monotonic() - since > allowed_s:
                    self._stop()
                    raise ControllerFailure(
                        "controller_timeout", f"no answer within {allowed_s:g} s"
                    ) from None
        if answer is None:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(1)
            raise ControllerFailure("controller_crash", f"its process ended with status {self._stop()}")
        if isinstance(answer, Exception):
            raise answer
        return answer


def _map(path: Path) -> mmap.mmap:
    with path.open("r+b") as file:
        return mmap.mmap(file.fileno(), 0)


def _send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _read_into(pipe: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    """Both ends of the pipe are this program. `None` marks its end."""
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))
    messages.put(None)


class _Compiling(event.Listener):
    """Compiling is no hang, and a process killed for it would only begin again, in every episode."""

    def __init__(self, pulse: memoryview) -> None:
        self._pulse = pulse

    def on_start(self, _: Any) -> None:
        self._pulse[1] += 1

    def on_end(self, _: Any) -> None:
        self._pulse[1] -= 1


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The pipes move aside, so that a controller which prints or reads input cannot corrupt them.
    pipe_in, pipe_out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    questions: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        _read_into(pipe_in, questions)
        os._exit(0)  # the supervisor is gone, and a hanging controller must not outlive it

    threading.Thread(target=listen, daemon=True).start()
    controller, folder, sys.path[:], catalog, setups, pulse_path = questions.get()
    pulse = memoryview(_map(pulse_path)).cast("q")
    event.register("numba:compiler_lock", _Compiling(pulse))

    def beat() -> None:
        pulse[0] += 1

    try:
        os.chdir(folder)
        spec = parse_controller(controller)
        # So that no limit pays for loading the physics.
        Fleet.from_setups(catalog, setups).step([Action.IDLE])
        _send(pipe_out, is_batched(spec))
    except (InputError, OSError) as error:
        return _send(pipe_out, InputError(str(error)))
    while (group := questions.get()) is not None:
        try:
            _send(pipe_out, fly_together(spec, catalog, group, beat))
        except ControllerFailure as failure:
            _send(pipe_out, failure)
    return None


if __name__ == "__main__":
    _serve()
