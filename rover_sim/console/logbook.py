"""A flight's past, in the forms that displays read. It needs no `Mission`, so environments keep one too."""

import math
from bisect import bisect_left, bisect_right
from typing import Any, NamedTuple

import numpy as np

from rover_sim.console.overlay import Overlay
from rover_sim.core.layout import Array, records
from rover_sim.mars.clock import SOL_H, season_at, sky_direction, sun_hour_angle_rad, turns_east
from rover_sim.mission.events import Event
from rover_sim.mission.observation import Observation
from rover_sim.mission.telemetry import CHANNELS
from rover_sim.terrain.tile import Terrain, Tile

HUMAN = "human"
_ROW = np.dtype([(name, np.float64) for name in (*CHANNELS, "grade_east", "grade_north", "slip")])
# The channels that the rover measures with error, and the readings that stand for them.
_SENSED = {"sinkage_radii": "sinkage"} | {
    name: name
    for name in (
        *("battery_fraction", "supply_w", "load_w", "tau", "tilt_deg", "slip", "critical_mbit"),
        *("electronics_c", "battery_c", "actuators_c", "air_c"),
    )
}
_TRACK_PITCH_M = 0.3
_SURVEY_PITCH_M = 1.0
_REPEAT_H = 0.3


class Entry(NamedTuple):
    """The end of a step."""

    state: Any  # a `State` record
    observation: Observation
    events: list[Event]
    order: Any = None  # the `Order` record that led here
    pilot: str = ""
    overlay: Overlay | None = None

    @property
    def veto(self) -> str:
        return self.overlay.veto if self.overlay else ""


class Footprint(NamedTuple):
    step: int
    east_m: float
    north_m: float
    slip: float


class Logbook:
    def __init__(self, title: str, terrain: Terrain, first: Entry, sample: Array) -> None:
        self.title, self.terrain = title, terrain
        self.tiles, self.cells = records(Tile, 1), terrain.cells.reshape(-1)  # as kernels take the terrain
        terrain.pack_into(self.tiles[0])
        self.briefing = first.observation.briefing
        self.rover = self.briefing.rover
        self.end_h = first.observation.time_h + first.observation.time_left_h
        self.deadline_h = first.observation.time_h + first.observation.deadline_in_h
        self.start_local_sol = self.briefing.start_msd + turns_east(terrain.longitude_deg)
        self.entries: list[Entry] = []
        self.times_h: list[float] = []
        self.events: list[tuple[int, Event]] = []  # each with its step
        self.track: list[Footprint] = []
        self.changes: list[tuple[int, Any]] = []  # each step that began new work, and a key to that work
        self.strikes: list[tuple[int, float, float]] = []  # step, east and north
        # For each cell, 1 more than the step at which the cameras first saw it; 0 if they have not.
        self.first_seen = np.zeros(terrain.cells.shape, np.int32)
        self.surveys: list[tuple[int, float, float, float]] = []  # step, east, north and range
        self.revision = object()  # replaced whenever the past changes
        self._rows = np.zeros((2, 1024), _ROW)  # as sensed, and true
        self.append(first, sample)

    def __len__(self) -> int:
        return len(self.entries)

    def channels(self, truth: bool) -> Array:
        return self._rows[int(truth), : len(self)]

    def step_at(self, time_h: float) -> int:
        """The last step that had ended by then."""
        return max(bisect_right(self.times_h, time_h) - 1, 0)

    def append(self, entry: Entry, sample: Array) -> None:
        step = len(self)
        if step == self._rows.shape[1]:
            self._rows = np.concatenate([self._rows, np.zeros_like(self._rows)], axis=1)
        readings = entry.observation.readings[0]
        self._rows[:, step] = (*sample, readings["grade_east"], readings["grade_north"], 0.0)
        (sensed, true), before = self._rows[:, step], self._rows[1, max(step - 1, 0)]
        wheel_m = true["wheel_travel_m"] - before["wheel_travel_m"]
        gained_m = true["odometer_m"] - before["odometer_m"]
        true["slip"] = max(1 - gained_m / wheel_m, 0) if wheel_m > 0 else before["slip"]
        for channel, reading in _SENSED.items():
            sensed[channel] = readings[reading]

        time_h, east_m, north_m = (float(true[name]) for name in ("time_h", "east_m", "north_m"))
        self.entries.append(entry)
        self.times_h.append(time_h)
        for event in entry.events:
            # Short steps would log one link or one rock many times over.
            last = self.events[-1][1] if self.events else None
            if not last or last.message != event.message or time_h - last.time_h > _REPEAT_H:
                self.events.append((step, event))
        if not self.track or math.dist(self.track[-1][1:3], (east_m, north_m)) > _TRACK_PITCH_M:
            self.track.append(Footprint(step, east_m, north_m, float(sensed["slip"])))
        work = step and (entry.order["activity"], entry.order["instrument"], entry.state["target"])
        if work and (not self.changes or self.changes[-1][1] != work):
            self.changes.append((step, work))
        if readings["struck_rock"]:
            self.strikes.append((step, east_m, north_m))
        self._survey(step, east_m, north_m, float(readings["camera_range_m"]))

    def _survey(self, step: int, east_m: float, north_m: float, range_m: float) -> None:
        if self.surveys:
            *place_m, last_range_m = self.surveys[-1][1:]
            if math.dist(place_m, (east_m, north_m)) + range_m < last_range_m + _SURVEY_PITCH_M:
                return
        self.surveys.append((step, east_m, north_m, range_m))
        seen, within = self._disc(east_m, north_m, range_m)
        seen[within & (seen == 0)] = step + 1

    def _disc(self, east_m: float, north_m: float, range_m: float) -> tuple[Array, Array]:
        """The square of `first_seen` round a place, and which of its cells are in range."""
        x, y = east_m - self.terrain.west_m, north_m - self.terrain.south_m
        row, column = max(int(y - range_m), 0), max(int(x - range_m), 0)
        seen = self.first_seen[row : int(y + range_m) + 1, column : int(x + range_m) + 1]
        rows, columns = np.ogrid[row : row + seen.shape[0], column : column + seen.shape[1]]
        return seen, np.hypot(columns + 0.5 - x, rows + 0.5 - y) < range_m

    def keep_through(self, step: int) -> None:
        for _, *disc in self.surveys[count_through(self.surveys, step) :]:
            seen = self._disc(*disc)[0]
            seen[seen > step + 1] = 0
        del self.entries[step + 1 :], self.times_h[step + 1 :]
        for listed in (self.events, self.track, self.changes, self.strikes, self.surveys):
            del listed[count_through(listed, step) :]
        self.revision = object()

    def local_sol(self, time_h: Any) -> Any:
        """Sols since the midnight before the start."""
        return self.start_local_sol % 1 + time_h / SOL_H

    def clock_text(self, time_h: float) -> str:
        sol, minutes = divmod(int(self.local_sol(time_h) * 1440 + 1e-6), 1440)
        return f"S{sol + 1} {minutes // 60:02}:{minutes % 60:02}"

    def sun_at(self, time_h: float) -> tuple[float, float, float]:
        """East, north and up. The physics holds the Sun still for a tick; a display wants it to glide."""
        season = season_at(self.briefing.start_msd + time_h / SOL_H)
        latitude, declination = math.radians(self.terrain.latitude_deg), season.declination_rad
        hour = sun_hour_angle_rad(self.local_sol(time_h), season)
        return sky_direction(
            *(turn(angle) for angle in (latitude, declination, hour) for turn in (math.sin, math.cos))
        )


def count_through(listed: list[Any], step: int) -> int:
    """How many of these tuples, which begin with their step, belong to this step or an earlier one."""
    return bisect_left(listed, step + 1, key=lambda item: item[0])
