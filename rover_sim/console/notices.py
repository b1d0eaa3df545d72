"""What the console tells the operator: news from the rover, and the results of work in the background."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from rover_sim.console.overlay import Tone
from rover_sim.console.scene import Scene

_ALARM_QUIET_H = 6.0  # a reading that hovers at its limit is announced once


class Notice(NamedTuple):
    text: str
    tone: Tone
    posted_s: float


class Notices:
    def __init__(self) -> None:
        self.latest = Notice("", "plain", -math.inf)
        self._awaited: list[tuple[Future[Any], Callable[[Any], None]]] = []
        self._alarms_h: dict[str, float] = {}

    def say(self, text: str, tone: Tone = "plain") -> None:
        self.latest = Notice(text, tone, time.monotonic())

    def announce_step(self, before: Scene, after: Scene, by_hand: bool) -> None:
        if after.from_earth:
            self.say(
                f"Downlink received: telemetry up to {after.log.clock_text(after.now['time_h'])}", "good"
            )
        for event in after.entry.events:
            if event.severity == "warning" and event.kind not in ("limit_broken", "veto"):
                self.say(event.message, "warning")
            elif event.kind in ("product", "remedy", "critical_delivered") and by_hand:
                self.say(event.message, "good")
        if by_hand and after.entry.veto and not before.entry.veto:
            self.say(f"Veto: {after.entry.veto}", "warning")

    def new_alarms(self, before: Scene, after: Scene) -> list[str]:
        fresh = [
            name
            for name in after.alarms
            if name not in before.alarms
            and after.time_h - self._alarms_h.get(name, -math.inf) > _ALARM_QUIET_H
        ]
        self._alarms_h |= dict.fromkeys(after.alarms, after.time_h)
        return fresh

    def forget_alarms(self) -> None:
        self._alarms_h.clear()

    def when_done(self, future: Future[Any], then: Callable[[Any], None]) -> None:
        """`collect` passes its result to `then`, or announces its failure."""
        self._awaited.append((future, then))

    def collect(self) -> None:
        for future, then in [each for each in self._awaited if each[0].done()]:
            self._awaited.remove((future, then))
            if error := future.exception():
                self.say(str(error), "bad")
            else:
                then(future.result())
