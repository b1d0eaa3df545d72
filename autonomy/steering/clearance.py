"""Maps as the signed distance to the nearest hazard, and the exact test of a route against one.

Positions here are cells east and north of a map's corner. A rover's cell is a metre.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from rover_sim.toolkit import Array, entry, kernel

FARTHEST = 24.0  # clearance is capped, so that a window on a map reads as the whole map does


def clearance_of(hazards: Array) -> Array:
    """From each cell's centre; negative in a hazard. The rim counts as one, so nothing can leave the map."""
    blocked = np.pad(hazards[1:-1, 1:-1], 1, constant_values=True)
    outside, inside = (ndimage.distance_transform_edt(each) for each in (~blocked, blocked))
    return np.where(blocked, 0.5 - inside, outside - 0.5).clip(-FARTHEST, FARTHEST).astype(np.float32)


class Places(NamedTuple):
    """Where each route of a batch starts. Their waypoints are offsets from there."""

    clearances: Array  # (maps, north, east)
    maps: Array  # (routes,)
    starts: Array  # (routes, 2)

    @classmethod
    def on(cls, clearance: Array, starts: Array) -> Places:
        return cls(clearance[None], np.zeros(len(starts), np.int64), np.array(starts, np.float32, order="C"))

    def some(self, chosen: Array) -> Places:
        return Places(self.clearances, self.maps[chosen], self.starts[chosen])

    def clear_waypoints(self, routes: Array) -> Array:
        """How many of each route's waypoints are reached before any part of it touches a hazard."""
        counts = np.empty(len(routes), np.int64)
        _count_all(*self, np.ascontiguousarray(routes, np.float32), counts)
        return counts

    def touch_hazards(self, routes: Array) -> Array:
        return self.clear_waypoints(routes) < routes.shape[1]

    def clearance_at(self, routes: Array) -> tuple[Array, Array]:
        """At each waypoint, and its gradient."""
        found = np.empty((*routes.shape[:2], 3), np.float32)
        _look_up_all(*self, np.ascontiguousarray(routes, np.float32), found)
        return found[..., 0], found[..., 1:]


@kernel
def look_up(clearance: Array, east: float, north: float) -> tuple[float, float, float]:
    """Bilinear clearance, and its slope to the east and north."""
    x = min(max(0.0, east - 0.5), clearance.shape[1] - 1.001)
    y = min(max(0.0, north - 0.5), clearance.shape[0] - 1.001)
    column, row = int(x), int(y)
    across, up = x - column, y - row
    low_rise = clearance[row, column + 1] - clearance[row, column]
    high_rise = clearance[row + 1, column + 1] - clearance[row + 1, column]
    low, high = clearance[row, column] + across * low_rise, clearance[row + 1, column] + across * high_rise
    return low + up * (high - low), low_rise + up * (high_rise - low_rise), high - low


@kernel
def crosses(clearance: Array, east: float, north: float, to_east: float, to_north: float) -> bool:
    """Whether a segment enters any hazardous cell, by visiting each that it passes through."""
    rows, columns = clearance.shape
    if not (0 <= east < columns and 0 <= to_east < columns and 0 <= north < rows and 0 <= to_north < rows):
        return True
    column, row, last_column, last_row = int(east), int(north), int(to_east), int(to_north)
    by_east, by_north = to_east - east, to_north - north
    while clearance[row, column] > 0:
        if column == last_column and row == last_row:
            return False
        side = (column + (by_east > 0) - east) / by_east if column != last_column else math.inf
        top = (row + (by_north > 0) - north) / by_north if row != last_row else math.inf
        if side < top:
            column += 1 if by_east > 0 else -1
        else:
            row += 1 if by_north > 0 else -1
    return True


@entry
def _count_all(clearances: Array, maps: Array, starts: Array, routes: Array, counts: Array) -> None:
    for index in range(len(routes)):
        first_east, first_north = float(starts[index, 0]), float(starts[index, 1])
        east, north, counts[index] = first_east, first_north, 0
        for step in range(routes.shape[1]):
            to_east, to_north = first_east + routes[index, step, 0], first_north + routes[index, step, 1]
            if crosses(clearances[maps[index]], east, north, to_east, to_north):
                break
            east, north, counts[index] = to_east, to_north, step + 1


@entry
def _look_up_all(clearances: Array, maps: Array, starts: Array, routes: Array, found: Array) -> None:
    for index in range(len(routes)):
        for step in range(routes.shape[1]):
            east = float(starts[index, 0]) + routes[index, step, 0]
            north = float(starts[index, 1]) + routes[index, step, 1]
            found[index, step, 0], found[index, step, 1], found[index, step, 2] = look_up(
                clearances[maps[index]], east, north
            )
