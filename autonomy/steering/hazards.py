"""Which ground a route must keep off, by the orbital map and the rated rover."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from autonomy.steering.clearance import Places, clearance_of
from autonomy.steering.curves import spaced
from rover_sim.toolkit import Array, Observation, Rover, steepest_drive_deg
from rover_sim.toolkit.ground import OrbitalMap

SLOPE_MARGIN_DEG = 2  # as the rover's own route finder leaves
STEEPEST_SAND_DEG = 10  # a climb there slips by about a third, and at 17 degrees the wheels dig in
AVOID_M = 2.0  # a negative sketch rules out the ground within this of it
EVERYWHERE = np.s_[:, :]
_ROOM_M = 72  # charted round the rover and the sketch, for detours
_LONGEST_EXIT_M = 6.0


class Chart(NamedTuple):
    """The hazards on part of a map."""

    clearance: Array  # (north, east)
    corner: Array  # where its south-west corner lies on the map

    def places(self, starts: Array) -> Places:
        return Places.on(self.clearance, starts - self.corner)

    def clear_points(self, lines: Array) -> Array:
        """How many of each line's points, the first included, come before any part of it touches a hazard."""
        return 1 + self.places(lines[:, 0]).clear_waypoints(lines[:, 1:] - lines[:, :1])

    def are_safe(self, lines: Array) -> Array:
        return self.clear_points(lines) == lines.shape[1]


def position_m(seen: Observation) -> Array:
    return np.array([seen.east_m, seen.north_m])


def chart_for(seen: Observation, sketch_m: Array, avoid_m: Iterable[Array] = ()) -> Chart:
    """Round the rover and a sketch, with each negative sketch drawn in as a hazard."""
    orbital, here_m = seen.briefing.orbital_map, position_m(seen)
    origin_m = np.array([orbital.west_m, orbital.south_m])
    cells = (np.vstack([here_m, sketch_m]) - origin_m).astype(int)
    low, high = (cells.min(0) - _ROOM_M).clip(0), cells.max(0) + _ROOM_M
    hazards = mapped_hazards(orbital, seen.briefing.rover, np.s_[low[1] : high[1], low[0] : high[0]])
    corner_m = origin_m + low
    for line_m in avoid_m:
        hazards |= cells_near(np.asarray(line_m, float) - corner_m, hazards.shape, AVOID_M)
    return Chart(clearance_of(hazards & ~_way_out(hazards, here_m - corner_m)), corner_m)


def _way_out(hazards: Array, here: Array) -> Array:
    """The shortest, for a rover that already stands in a hazard, as when one is drawn over it."""
    if hazards[int(here[1]), int(here[0])] and not hazards.all():
        free = np.argwhere(~hazards)[:, ::-1] + 0.5
        gaps = np.linalg.norm(free - here, axis=1)
        if gaps.min() <= _LONGEST_EXIT_M:
            return cells_near(np.array([here, free[gaps.argmin()]]), hazards.shape, 0.6)
    return np.zeros_like(hazards)


def mapped_hazards(orbital: OrbitalMap, rover: Rover, window: tuple[slice, slice] = EVERYWHERE) -> Array:
    """Cells that the rover's centre must not enter. Ground with no data counts as too steep."""
    slope_deg, boulders = orbital.slope_deg[window], orbital.mapped_rock[window] > 0
    boulders = ndimage.maximum_filter(boulders, 2 * round(rover.body.footprint_radius_m) + 1)
    soft = (orbital.mapped_sand[window] > 0) & (slope_deg > STEEPEST_SAND_DEG)
    return (slope_deg > steepest_drive_deg(rover) - SLOPE_MARGIN_DEG) | boulders | soft


def cells_near(line: Array, shape: tuple[int, ...], radius: float) -> Array:
    """Every cell with any part within `radius` of a line, which is given in cells."""
    reach = int(radius) + 2
    steps = np.arange(-reach, reach + 1)
    points = spaced(line, 0.2)[:, None]
    cells = np.floor(points).astype(int) + np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    gaps = np.linalg.norm((np.abs(cells + 0.5 - points) - 0.5).clip(0), axis=-1)
    columns, rows = cells[(gaps <= radius + 0.1) & ((cells >= 0) & (cells < shape[::-1])).all(-1)].T
    near = np.zeros(shape, bool)
    near[rows, columns] = True
    return near
