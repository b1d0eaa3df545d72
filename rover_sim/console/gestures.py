"""The mouse on the map: a click is a drive, a drag pans, and a right-drag is a sketch."""

import math

import numpy as np
import pygame

from rover_sim.console.inputs import Inputs
from rover_sim.console.operations import Operations
from rover_sim.console.overlay import Point, Sketch
from rover_sim.console.views import marks
from rover_sim.console.views.canvas import AMBER, CYAN, Canvas
from rover_sim.console.views.lens import Lens
from rover_sim.core.errors import InputError
from rover_sim.mission.command import Command
from rover_sim.terrain.routes import MAX_WAYPOINTS

_CLICK_SLACK = 4.0  # layout units that a click may wander before it is a drag
_SKETCH_PITCH_M = 2.0


class MapGesture:
    """From the press of a button to its release."""

    def __init__(self, operations: Operations, lens: Lens, inputs: Inputs, button: int, point: Point) -> None:
        self._operations, self._lens, self._inputs = operations, lens, inputs
        self.sketch_m = [lens.on_ground(point)] if button == pygame.BUTTON_RIGHT else []
        self._clicked_at = point if button == pygame.BUTTON_LEFT else None  # until it wanders

    def move(self, point: Point, moved: Point) -> None:
        if self.sketch_m:
            self.sketch_m.append(self._lens.on_ground(point))
        elif not self._clicked_at or math.dist(point, self._clicked_at) > _CLICK_SLACK:
            self._clicked_at = None
            self._lens.pan(*moved)

    def release(self) -> None:
        operations, avoid = self._operations, self._inputs.shifted
        if self._clicked_at:
            target = marks.target_near(self._lens, operations.scene, self._clicked_at)
            if target is None:
                operations.command(
                    Command.drive_to(*self._on_the_map(self._lens.on_ground(self._clicked_at)))
                )
            else:
                operations.command(Command.drive_to_target(target))
        elif self.sketch_m and (avoid or operations.takes_cues):
            operations.tell(Sketch(_resampled(self.sketch_m), avoid))
        elif self.sketch_m:
            operations.command(Command.follow(map(self._on_the_map, _resampled(self.sketch_m))))

    def _on_the_map(self, place_m: Point) -> Point:
        west_m, east_m, south_m, north_m = self._operations.log.terrain.extent_m
        if not (west_m <= place_m[0] < east_m and south_m <= place_m[1] < north_m):
            raise InputError("that is off the map")
        return place_m

    def draw(self, canvas: Canvas) -> None:
        with canvas.within(self._lens.area):
            canvas.line(self._lens.all_on_screen(self.sketch_m), AMBER if self._inputs.shifted else CYAN, 2)


def _resampled(points_m: list[Point]) -> tuple[Point, ...]:
    """Evenly along its length, and few enough for a route."""
    east_m, north_m = np.transpose(points_m)
    along_m = np.append(0, np.cumsum(np.hypot(np.diff(east_m), np.diff(north_m))))
    at_m = np.linspace(0, along_m[-1], min(int(along_m[-1] / _SKETCH_PITCH_M) + 1, MAX_WAYPOINTS))
    east_m, north_m = np.interp(at_m, along_m, east_m), np.interp(at_m, along_m, north_m)
    return tuple(zip(east_m.tolist(), north_m.tolist(), strict=True))
