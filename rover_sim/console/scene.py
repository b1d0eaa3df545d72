"""One instant of a flight, from one point of view. Views read nothing else, so they cannot leak the truth."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from rover_sim.console.logbook import Entry, Logbook, count_through
from rover_sim.core.layout import Array
from rover_sim.mars.clock import SOL_H
from rover_sim.mission.command import Activity
from rover_sim.mission.events import Event, spoken
from rover_sim.mission.limits import SINKAGE_LIMIT_RADII
from rover_sim.mission.observation import Observation

_POSED_H, _POSED_TAU = 15.5, 0.4
NODES = ("electronics", "battery", "actuators")
_UNSENSED_EVENTS = ("onset", "limit_broken", "limit_regained")


class Viewpoint(Enum):
    ROVER = "Rover's view"
    TRUTH = "Truth"
    EARTH = "Earth's view"


class Pose(NamedTuple):
    east_m: float
    north_m: float
    height_m: float
    heading_deg: float
    wheel_travel_m: float
    grade_east: float
    grade_north: float


@dataclass(frozen=True)
class Scene:
    log: Logbook
    step: int  # the latest that this viewpoint knows of
    time_h: float
    viewpoint: Viewpoint
    posed: bool = False  # lit by a clear afternoon, whatever the hour and the weather

    def in_daylight(self) -> Scene:
        return replace(self, posed=True)

    @property
    def truth(self) -> bool:
        return self.viewpoint == Viewpoint.TRUTH

    @property
    def from_earth(self) -> bool:
        return self.viewpoint == Viewpoint.EARTH

    @property
    def age_h(self) -> float:
        return self.time_h - self.log.times_h[self.step]

    @property
    def entry(self) -> Entry:
        return self.log.entries[self.step]

    @property
    def seen(self) -> Observation:
        return self.entry.observation

    @cached_property
    def history(self) -> Array:
        return self.log.channels(self.truth)[: self.step + 1]

    @cached_property
    def now(self) -> dict[str, float]:
        return dict(zip(self.history.dtype.names or (), self.history[-1].item(), strict=True))

    @cached_property
    def step_under_way(self) -> int:
        """The step that is being played out, or else the last."""
        playing = not self.from_earth and self.age_h > 0 and self.step + 1 < len(self.log)
        return self.step + playing

    @property
    def under_way(self) -> Entry:
        return self.log.entries[self.step_under_way]

    @property
    def activity(self) -> Activity:
        return Activity(int(self.log.channels(True)["activity"][self.step_under_way]))

    @property
    def moving(self) -> bool:
        travel_m = self.log.channels(True)["wheel_travel_m"]
        return bool(travel_m[self.step_under_way] > travel_m[max(self.step_under_way - 1, 0)])

    @cached_property
    def pose(self) -> Pose:
        """Between two steps, so that motion is smooth."""
        ahead, now = self.log.channels(self.truth)[self.step_under_way], self.now
        share = self.age_h / (ahead["time_h"] - now["time_h"]) if self.step_under_way > self.step else 0.0
        changes = {name: float(ahead[name]) - now[name] for name in Pose._fields}
        changes["heading_deg"] = (changes["heading_deg"] + 180) % 360 - 180
        return Pose(*(now[name] + float(share) * changes[name] for name in Pose._fields))

    @cached_property
    def sun(self) -> tuple[float, float, float]:
        return self.log.sun_at((_POSED_H / 24 - self.log.local_sol(0)) * SOL_H if self.posed else self.time_h)

    @property
    def haze_tau(self) -> float:
        """For drawing. The gauge's noise would make the picture flicker, so recent readings are averaged."""
        return _POSED_TAU if self.posed else float(self.history["tau"][-1 if self.truth else -4 :].mean())

    def events_newest_first(self) -> Iterator[Event]:
        events = self.log.events
        for place in range(count_through(events, self.step) - 1, -1, -1):
            step, event = events[place]
            if self.truth or self._is_sensed(step, event):
                yield event

    def _is_sensed(self, step: int, event: Event) -> bool:
        if event.kind == "fault_over":
            before, after = (self.log.entries[at].observation for at in (max(step - 1, 0), step))
            return before.flagged != after.flagged
        return event.kind not in _UNSENSED_EVENTS

    @cached_property
    def alarms(self) -> list[str]:
        """Judged from the values on show, so a lying sensor lies here too."""
        now, rover = self.now, self.log.rover
        flagged = self.seen.flagged
        alarms = [spoken(name) for name in flagged]
        if self.truth:
            faults = self.entry.state["faults"]
            hidden = int(faults["active"]) & ~int(faults["detected"])
            alarms += ["undetected fault"] * bool(hidden)
        for name, node in zip(NODES, rover.thermal, strict=False):
            if now[f"{name}_c"] < or_else(node.low_limit_c, -math.inf):
                alarms.append(f"{name} cold")
            elif now[f"{name}_c"] > or_else(node.high_limit_c, math.inf):
                alarms.append(f"{name} hot")
        tripped = {
            "battery low": now["battery_fraction"] < rover.battery.reserve_fraction,
            "steep tilt": now["tilt_deg"] > rover.body.tilt_limit_deg,
            "wheels sinking": now["sinkage_radii"] > SINKAGE_LIMIT_RADII,
            "storage full": self.seen.stored_fraction > 0.99,
            "deadline missed": now["time_h"] > self.log.deadline_h and now["critical_mbit"] > 0,
        }
        return alarms + [name for name, is_tripped in tripped.items() if is_tripped]


def or_else(limit: float | None, default: float) -> float:
    return default if limit is None else limit


def span_text(hours: float) -> str:
    minutes = int(abs(hours) * 60)
    return f"{minutes // 60} h {minutes % 60:02} min" if minutes >= 60 else f"{minutes} min"
