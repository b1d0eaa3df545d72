"""Which ground the map shows."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from pygame import FRect

from rover_sim.console.overlay import Point
from rover_sim.console.views.ground import Box, box_round
from rover_sim.terrain.tile import Terrain

_CLOSEST = 60.0


@dataclass
class Lens:
    east_m: float = 0.0
    north_m: float = 0.0
    units_per_m: float = 9.0
    follows: bool = True
    area: FRect = field(default_factory=lambda: FRect(0, 0, 1, 1))

    @property
    def box_m(self) -> Box:
        half_m = 0.5 / self.units_per_m
        return box_round(self.east_m, self.north_m, self.area.w * half_m, self.area.h * half_m)

    def on_screen(self, east_m: float, north_m: float) -> Point:
        return (
            self.area.centerx + (east_m - self.east_m) * self.units_per_m,
            self.area.centery - (north_m - self.north_m) * self.units_per_m,
        )

    def all_on_screen(self, points_m: ArrayLike) -> list[Point]:
        """Far points are drawn in, as pygame walks every pixel of a line whether it shows or not."""
        places = np.column_stack(self.on_screen(*np.asarray(points_m, float).reshape(-1, 2).T))
        return np.nan_to_num(places).clip(-20_000, 20_000).tolist()

    def on_ground(self, point: Point) -> Point:
        return (
            self.east_m + (point[0] - self.area.centerx) / self.units_per_m,
            self.north_m - (point[1] - self.area.centery) / self.units_per_m,
        )

    def pan(self, right: float, down: float) -> None:
        """Drag the ground by this many layout units."""
        self.follows = False
        self.east_m -= right / self.units_per_m
        self.north_m += down / self.units_per_m

    def zoom(self, factor: float, about: Point | None = None) -> None:
        about = self.area.center if about is None or self.follows else about
        held_m = self.on_ground(about)
        self.units_per_m = min(self.units_per_m * factor, _CLOSEST)
        moved_m = self.on_ground(about)
        self.east_m += held_m[0] - moved_m[0]
        self.north_m += held_m[1] - moved_m[1]

    def frame(self, points_m: ArrayLike) -> None:
        """Hold still on all of these."""
        points = np.asarray(points_m)
        low, high = points.min(axis=0), points.max(axis=0)
        self.follows = False
        self.east_m, self.north_m = ((low + high) / 2).tolist()
        self.units_per_m = float(np.min((np.array(self.area.size) - 70).clip(20) / (high - low).clip(25)))

    def keep_on(self, terrain: Terrain) -> None:
        west_m, east_m, south_m, north_m = terrain.extent_m
        whole = min(self.area.w / (east_m - west_m), self.area.h / (north_m - south_m))
        self.units_per_m = max(self.units_per_m, whole)
        self.east_m = _kept_within(self.east_m, west_m, east_m, self.area.w / 2 / self.units_per_m)
        self.north_m = _kept_within(self.north_m, south_m, north_m, self.area.h / 2 / self.units_per_m)


def _kept_within(centre_m: float, low_m: float, high_m: float, margin_m: float) -> float:
    margin_m = min(margin_m, (high_m - low_m) / 2)
    return float(min(max(centre_m, low_m + margin_m), high_m - margin_m))
