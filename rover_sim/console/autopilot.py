"""A controller on its own thread, so that a slow one holds up the clock and never the window."""

import time
from concurrent.futures import Future, wait
from itertools import pairwise
from typing import Any, NamedTuple

from rover_sim.console.background import Worker
from rover_sim.console.logbook import HUMAN, Entry, Logbook
from rover_sim.console.overlay import Cue, Feedback, Overlay, settled
from rover_sim.control.controller import controller_seed
from rover_sim.control.provenance import cautions
from rover_sim.control.registry import ControllerSpec
from rover_sim.mission.command import Command
from rover_sim.mission.observation import Observation


class Decision(NamedTuple):
    command: Command | int
    overlay: Overlay | None
    pilot: str


class Autopilot:
    """The controller is shown every observation in turn, whoever flew, so its state depends on them alone."""

    def __init__(self, spec: ControllerSpec, scenario_seed: int) -> None:
        self.spec: ControllerSpec = getattr(spec.factory, "in_console", lambda same: same)(spec)
        self.listens = hasattr(spec.factory, "receive")
        self.cautions: list[str] = []  # about its weights, once it has been made
        self.backlog = 0  # observations that it has yet to be shown
        self._seed = controller_seed(scenario_seed)
        self._worker = Worker()
        self._controller: Any = None
        self._revision: object = None
        self._shown = 0
        self._decision: Future[Decision] = Future()
        self._asked_at_s = 0.0

    @property
    def thinking_s(self) -> float:
        return 0.0 if self._decision.done() or not self._shown else time.perf_counter() - self._asked_at_s

    def decide(self, log: Logbook, wait_s: float) -> Decision | None:
        """For the last entry, or None if it is still thinking. Raises what the controller raised."""
        self._catch_up(log, len(log))
        if not wait([self._decision], max(wait_s, 0)).done:
            return None
        if self._decision.exception():
            self._revision = None  # the next try starts afresh
        return self._decision.result()

    def tell(self, log: Logbook, cue: Cue) -> Future[Overlay | None]:
        flown = log.entries[-1]
        is_anothers = self._revision is not log.revision and len(log) > 1 and flown.pilot != HUMAN
        self._catch_up(log, max(len(log) - 1, 1))  # a cue answers the step on show, and steers the next

        def hear() -> Overlay | None:
            if isinstance(cue, Feedback) and is_anothers:  # it must not fall on a choice that nobody saw
                now = self._explanation()
                if now and now.says != (flown.overlay or Overlay()).says:
                    return now._replace(says=f"Not counted: it has chosen afresh. {now.says}")
            self._controller.receive(cue)
            return self._explanation()

        return self._worker.submit(hear)

    def close(self) -> None:
        self._revision = None
        self._worker.close()

    def _catch_up(self, log: Logbook, count: int) -> None:
        if self._revision is not log.revision:
            self._revision, self._shown = log.revision, 0
        if self._shown < count:
            unseen = log.entries[self._shown : count]
            revision, afresh = log.revision, self._shown == 0
            self._decision = self._worker.submit(lambda: self._think(unseen, revision, afresh))
            self._shown, self._asked_at_s = count, time.perf_counter()

    def _think(self, unseen: list[Entry], revision: object, afresh: bool) -> Decision:
        if afresh:
            self._start()
            self.cautions = cautions(
                self._controller, self.spec.label, [unseen[0].observation.briefing.rover]
            )
        for count, (entry, following) in enumerate(pairwise(unseen)):
            if revision is not self._revision:
                return Decision(0, None, "")  # rewound meanwhile, so nobody waits for this
            self.backlog = len(unseen) - 1 - count
            self._show(entry.observation, following)
        self.backlog = 0
        return self._ask(unseen[-1].observation)

    def _start(self) -> None:
        self._controller = self.spec.make()
        if hasattr(self._controller, "reset"):
            self._controller.reset(self._seed)

    def _show(self, seen: Observation, flown: Entry) -> None:
        """A step that is past."""
        self._controller.act(seen)

    def _ask(self, seen: Observation) -> Decision:
        return Decision(self._controller.act(seen), self._explanation(), self.spec.label)

    def _explanation(self) -> Overlay | None:
        return settled(self._controller.explain()) if hasattr(self._controller, "explain") else None
