"""A flight in real time: the clock, and what the operator can do. It draws nothing."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from rover_sim.console.background import in_background
from rover_sim.console.earth import EarthLink
from rover_sim.console.flight import Flight
from rover_sim.console.helm import Helm, PilotFailure
from rover_sim.console.logbook import Footprint, Logbook, count_through
from rover_sim.console.notices import Notices
from rover_sim.console.overlay import Cue, Overlay
from rover_sim.console.plan import Stick
from rover_sim.console.saving import Keeper
from rover_sim.console.scene import Scene, Viewpoint
from rover_sim.control.registry import ControllerSpec
from rover_sim.core.errors import InputError
from rover_sim.mars.clock import BEAT_S, SOL_S
from rover_sim.mission.anomalies import AnomalyKind
from rover_sim.mission.command import Command
from rover_sim.mission.events import spoken
from rover_sim.mission.record import FlightRecord
from rover_sim.recovery.windows import Window, measure_window

WARPS = (1, 10, 30, 100, 300, 1000, 3000, 10_000, SOL_S / 2)
USUAL_WARP, WATCHING_WARP = 300, 3000
_HAND_WARP = 30  # makes the rover about as quick as a walker
_RESPONSE_S = 0.06  # of real time; the operator's steps are cut to about this
_STEPPING_BUDGET_S = 0.005  # of each frame


class Operations:
    def __init__(
        self,
        flight: Flight,
        controller: ControllerSpec | None = None,
        from_earth: bool = False,
        keeper: Keeper | None = None,
        assistance: ControllerSpec | None = None,
    ) -> None:
        """With no controller the operator flies; but from Earth, one always flies between commands."""
        self.flight, self.keeper = flight, keeper
        self.helm, self.notices = Helm(flight, controller, assistance), Notices()
        self.helm.automatic |= from_earth
        self.say = self.notices.say
        self.earth = EarthLink() if from_earth else None
        self.clock_h = flight.log.times_h[-1]
        self.warp: float = WATCHING_WARP if self.helm.automatic else USUAL_WARP
        self.paused = self.reviewing = self.shows_truth = False
        self.reply: Overlay | None = None  # the controller's answer to a cue, until its next step
        self.abandoned: list[tuple[list[Footprint], dict[str, Any]]] = []  # each branch's track and outcome
        self.window: Future[Window] | None = None
        self._single_step = False
        flight.on_change = self._journal

    @property
    def log(self) -> Logbook:
        return self.flight.log

    @property
    def scene(self) -> Scene:
        if self.earth and not self.flight.relic:
            return Scene(
                self.log, self.earth.last_heard(self.log, self.clock_h), self.clock_h, Viewpoint.EARTH
            )
        viewpoint = Viewpoint.TRUTH if self.shows_truth or self.flight.relic else Viewpoint.ROVER
        return Scene(self.log, self.log.step_at(self.clock_h), self.clock_h, viewpoint)

    @property
    def last_h(self) -> float:
        """As far as the clock can be set. Earth is not told that a rover has died, and listens to the end."""
        return max(self.log.end_h if self.earth and self.flight.mission.done else 0, self.log.times_h[-1])

    @property
    def ended(self) -> bool:
        return self.flight.done and self.clock_h >= self.last_h

    @property
    def pace(self) -> float:
        return min(self.warp, _HAND_WARP) if self.helm.driving else self.warp

    # The clock

    def advance(self, real_s: float) -> None:
        self.notices.collect()
        if self.paused and not self._single_step:
            return
        goal_h = math.inf if self._single_step else self.clock_h + real_s * self.pace / 3600
        deadline_s = time.perf_counter() + _STEPPING_BUDGET_S
        while self.clock_h < goal_h:
            before = self.scene
            if self.clock_h >= self.log.times_h[-1] and not self.flight.done:
                if self.reviewing:
                    self.reviewing, self.paused = False, True
                    self.say("This is where the flight stands. Space flies on")
                    self._single_step = False
                    return
                if not self._fly_step(deadline_s):
                    return
            ahead = self.log.step_at(self.clock_h) + 1
            self.clock_h = min(goal_h, self.log.times_h[ahead] if ahead < len(self.log) else self.last_h)
            stops, self._single_step = self._single_step or self.ended, False
            if self._heed(before, self.scene) or stops or time.perf_counter() > deadline_s:
                return

    def _fly_step(self, deadline_s: float) -> bool:
        state = self.flight.latest.state
        # Short steps end on the grid of whole ones, where a controller expects to be asked.
        whole_s = int(state["step_beats"] - state["now"] % state["step_beats"]) * BEAT_S
        quick_s = max(round(self.pace * _RESPONSE_S / BEAT_S), 1) * BEAT_S
        step_s = whole_s if self._single_step or self.earth else min(quick_s, whole_s)
        by_controller = self.helm.by_controller
        try:
            if not self.helm.fly_step(step_s, deadline_s - time.perf_counter()):
                return False
        except PilotFailure as failure:
            self.helm.automatic |= self.earth is not None
            self.paused, self._single_step = True, False
            self.say(str(failure), "bad")
            return False
        if by_controller:
            self.reply = None
        for command in self.earth.uplink(self.log) if self.earth else ():
            self.helm.plan.add(command)
        return True

    def _heed(self, before: Scene, after: Scene) -> bool:
        """Announce what has just become known. Returns whether a new alarm is among it."""
        if after.step == before.step:
            return False
        self.notices.announce_step(before, after, by_hand=not self.helm.automatic)
        if alarms := self.notices.new_alarms(before, after):
            slowed = ". Time is slowed; ] speeds it up" * (self.warp > USUAL_WARP)
            self.warp = min(self.warp, USUAL_WARP)
            self.say(f"Alarm: {', '.join(alarms)}{slowed}", "bad")
        return bool(alarms)

    def toggle_pause(self) -> None:
        self.paused = not self.paused

    def change_warp(self, notches: int) -> None:
        self.warp = WARPS[min(max(WARPS.index(self.warp) + notches, 0), len(WARPS) - 1)]

    def step_once(self) -> None:
        self.paused = self._single_step = True

    def step_back(self) -> None:
        self.seek(self.log.times_h[self.log.step_at(self.clock_h - 1e-9)])

    def seek(self, time_h: float) -> None:
        """Look at another moment. Nothing is lost until a command is given there."""
        at_end = time_h >= self.last_h
        self.clock_h = self.last_h if at_end else self.log.times_h[self.log.step_at(time_h)]
        self.paused, self.reviewing, self._single_step = True, not at_end, False
        self.reply = self.reply if at_end else None
        self.notices.forget_alarms()

    def replay(self) -> None:
        self.seek(0)
        self.paused, self.warp = False, WATCHING_WARP

    def branch(self) -> None:
        """Make the moment on show the present. A future that is given up is saved beside the flight."""
        step = self.log.step_at(self.clock_h)
        if self.flight.relic:
            raise InputError("this physics does not reproduce the record, so it cannot be flown on")
        if self.reviewing and step < len(self.log) - 1:
            record = self.record()
            self.abandoned.append((self.log.track[count_through(self.log.track, step) - 1 :], record.outcome))
            if self.keeper and self.keeper.changed:
                self.notices.when_done(
                    self.keeper.save_branch(record), lambda path: self.say(f"The old branch is in {path}")
                )
            self.flight.rewind_to(step)
            self.clock_h = self.log.times_h[step]
            self.helm.plan.clear()
            self.earth = self.earth and EarthLink()
        elif self.flight.mission.done and not (self.earth and not self.ended):
            raise InputError("the mission is over; rewind on the timeline to fly it differently")
        self.reviewing = False

    def fly_from_here(self) -> None:
        self.branch()
        self.paused = False

    # Commanding

    def command(self, command: Command) -> None:
        self.branch()
        if self.earth:
            self.earth.send(command, self.clock_h, self.scene.entry)
            self.say("Sent. It waits for light time, and then for the rover's next link")
        else:
            self._take_control()
            self.helm.plan.add(command)

    def cancel_commands(self) -> None:
        """From Earth, only those that the rover has not received."""
        if self.earth:
            self.earth.outbox.clear()
        else:
            self.helm.plan.clear()

    def steer(self, stick: Stick) -> None:
        began, self.helm.stick = stick.moved and not self.helm.stick.moved, stick
        if began:
            self.helm.stick_refused = True  # until the checks below have passed
            if self.earth:
                raise InputError("nobody can steer across light time; click a waypoint, or leave Earth mode")
            self.fly_from_here()
            self._take_control()
            self.helm.plan.clear()
            self.clock_h, self.helm.stick_refused = self.log.times_h[-1], False

    def _take_control(self) -> None:
        if self.helm.automatic:
            self.helm.automatic, self.warp = False, min(self.warp, USUAL_WARP)
            self.clock_h = self.log.times_h[-1]
            self.say("You have control")

    def toggle_control(self) -> None:
        if self.earth:
            raise InputError("from Earth the controller always flies between your commands")
        if self.helm.automatic:
            self.branch()
            self._take_control()
        else:
            self.hand_to(self.helm.autopilot.spec)

    def hand_to(self, spec: ControllerSpec) -> None:
        self.fly_from_here()
        self.helm.choose_controller(spec)
        if not self.earth:
            self.helm.plan.clear()
        self.helm.automatic = True
        self.say(f"{spec.label} has control")

    def assist_with(self, spec: ControllerSpec | None) -> None:
        self.helm.assist_with(spec)
        self.say(f"{spec.label} checks your commands" if spec else "Nothing checks your commands")

    @property
    def takes_cues(self) -> bool:
        return self.helm.automatic and self.helm.autopilot.listens and not self.earth

    def tell(self, cue: Cue) -> None:
        if not self.takes_cues:
            raise InputError("no controller that takes sketches or feedback is in reach")
        self.branch()
        self.notices.when_done(
            self.helm.autopilot.tell(self.log, cue), lambda overlay: setattr(self, "reply", overlay)
        )

    def toggle_truth(self) -> None:
        if self.earth:
            raise InputError("Earth knows only what was downlinked; leave Earth mode to see the truth")
        self.shows_truth = not self.shows_truth

    def toggle_earth(self) -> None:
        self.earth = None if self.earth else EarthLink()
        self.helm.automatic = self.helm.automatic or self.earth is not None
        self.clock_h = min(self.clock_h, self.last_h)
        self.say("Earth mode: you see only what has been downlinked" if self.earth else "Back with the rover")

    # Anomalies

    def inject(self, kind: AnomalyKind, severity: float) -> None:
        self._change_scenario(lambda: self.flight.inject(kind, severity))
        self.say(f"Injected: {spoken(kind.name)}. The rover has yet to notice", "warning")

    def cancel_anomalies(self) -> None:
        self._change_scenario(self.flight.cancel_coming_anomalies)
        self.say("No anomaly is to come")

    def _change_scenario(self, change: Callable[[], None]) -> None:
        self.branch()
        change()
        self.window = None

    def measure_window(self) -> Future[Window]:
        """Asked for only once there is a fault to show it for."""
        if self.window is None:
            self.window = in_background(partial(measure_window, self.flight.scenario, self.log.terrain))
        return self.window

    # Keeping

    def _mode(self) -> dict[str, Any]:
        return {
            "controller": self.helm.autopilot.spec.text,
            "assistance": self.helm.assistant and self.helm.assistant.spec.text,
            "automatic": self.helm.automatic,
            "from_earth": bool(self.earth),
        }

    def record(self) -> FlightRecord:
        record = self.flight.record(
            **self._mode(),
            rest=self.helm.plan.rest,
            plan=[asdict(command) for command in self.helm.plan.commands],
            outbox=[[at_h, asdict(command)] for at_h, command in (self.earth.outbox if self.earth else ())],
        )
        record.summary["cautions"] = sorted(self.helm.cautions)
        return record

    def _journal(self) -> None:
        if self.keeper:
            self.keeper.notes = self._mode()
            try:
                self.keeper.note_change()
            except InputError as error:
                self.say(f"This flight is not being kept: {error}. Make room, and nothing is lost", "bad")

    def save(self) -> None:
        if self.keeper:
            if self.keeper.changed:
                self._journal()  # it outranks the record, so it must not lag behind
            self.notices.when_done(
                self.keeper.save(self.record()), lambda path: self.say(f"Saved to {path}", "good")
            )

    def close(self) -> Path | None:
        """Returns where the flight was saved, if anything was new. If that fails, the flight can go on."""
        folder = self.keeper.close(self.record()) if self.keeper else None
        self.helm.close()
        return folder
