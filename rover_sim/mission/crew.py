"""Threads that share a batch. Kernels release the interpreter lock, and each thread has scratch space."""

import weakref
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from threading import Thread
from time import perf_counter

import numpy as np

from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array, records
from rover_sim.mission.state import Workspace, World
from rover_sim.mission.stepping import find_obstacles

MAX_THREADS = 256
Job = Callable[[Array, int, int], int]
_Inbox = SimpleQueue[Callable[[], None] | None]


class Crew:
    def __init__(self, world: World, threads: int) -> None:
        if not isinstance(threads, int | np.integer) or not 1 <= threads <= MAX_THREADS:
            raise InputError(f"threads must be from 1 to {MAX_THREADS}, not {threads!r}")
        self._world = world
        count = len(world.states)
        threads = min(threads, count)
        self._scratch = [records(Workspace, 1) for _ in range(threads)]
        self.works = self._scratch[0]
        self._bounds = [count * share // threads for share in range(threads + 1)]
        # Plain queues hand work over several times sooner than an executor's futures.
        self._inboxes: list[_Inbox] = [SimpleQueue() for _ in range(threads - 1)]
        for inbox in self._inboxes:
            Thread(target=_serve, args=(inbox,), name="rover-sim crew", daemon=True).start()
        weakref.finalize(self, _dismiss, self._inboxes)

    def run(self, job: Job) -> None:
        """`job(works, first, last)` returns `last`, or a mission that paused for a contact."""
        if not self._inboxes:
            self._work(job, self.works, 0, self._bounds[-1])
            return
        bounds, finished_s = self._bounds, [0.0] * len(self._scratch)
        replies: SimpleQueue[Exception | None] = SimpleQueue()

        def take(share: int) -> None:
            try:
                self._work(job, self._scratch[share], bounds[share], bounds[share + 1])
            except Exception as error:
                replies.put(error)
            else:
                finished_s[share] = perf_counter()
                replies.put(None)

        for share, inbox in enumerate(self._inboxes, 1):
            inbox.put(partial(take, share))
        take(0)
        for error in [replies.get() for _ in finished_s]:
            if error:
                raise error
        self._rebalance(finished_s)

    def _work(self, job: Job, works: Array, first: int, last: int) -> None:
        while (first := job(works, first, last)) < last:
            resolve_pause(self._world, works, first)

    def _rebalance(self, finished_s: list[float]) -> None:
        """Move a few missions to whichever neighbour finished first, as cores start late and run unevenly."""
        bounds, nudge = self._bounds, 1 + self._bounds[-1] // (256 * len(finished_s))
        for share in range(1, len(finished_s)):
            moved = bounds[share] + (nudge if finished_s[share - 1] < finished_s[share] else -nudge)
            if bounds[share - 1] < moved < bounds[share + 1]:
                bounds[share] = moved

    def close(self) -> None:
        """Later work is done on the calling thread."""
        _dismiss(self._inboxes)


def _serve(inbox: _Inbox) -> None:
    while task := inbox.get():
        task()
        del task  # or an idle thread would keep its crew alive


def _dismiss(inboxes: list[_Inbox]) -> None:
    while inboxes:
        inboxes.pop().put(None)


def resolve_pause(world: World, works: Array, index: int) -> None:
    from rover_sim.rover.contact import resolve_contact  # most missions never need pymunk

    find_obstacles(world, works, index)
    state, first_cell = world.states[index, ...], world.plans["tile"]["first_cell"][index]
    resolve_contact(state["chassis"], state["rover"], works[0, ...]["obstacles"], world.cells[first_cell:])
