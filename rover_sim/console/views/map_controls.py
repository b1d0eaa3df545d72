"""What the console adds to the map: its buttons, a target's particulars and the goals that are queued."""

import math
from functools import partial

from pygame import FRect

from rover_sim.console.operations import Operations
from rover_sim.console.overlay import Point
from rover_sim.console.scene import Scene
from rover_sim.console.shaders.ground import Layer
from rover_sim.console.views.canvas import CYAN, Canvas
from rover_sim.console.views.map import MapView
from rover_sim.console.views.marks import target_near
from rover_sim.mission.command import Activity
from rover_sim.terrain.tile import Unit


def draw_map_controls(canvas: Canvas, view: MapView, scene: Scene) -> None:
    lens, area = view.lens, view.lens.area
    for layer in Layer:
        place, lit = FRect(area.x + 8 + 63 * layer, area.y + 8, 60, 20), CYAN if layer == view.layer else None
        canvas.button(
            place, layer.name.capitalize(), partial(setattr, view, "layer", layer), lit=lit, size=10
        )
    if not lens.follows:
        follow = partial(setattr, lens, "follows", True)
        canvas.button(FRect(area.x + 8, area.y + 32, 96, 20), "Follow rover", follow, "F", size=10)
    if area.collidepoint(canvas.pointer) and (index := target_near(lens, scene, canvas.pointer)) is not None:
        target, (x, y) = scene.seen.targets[index], canvas.pointer
        way_m = math.dist(scene.pose[:2], (target["east_m"], target["north_m"]))
        worth = f"science left {'' if target['imaged'] else 'about '}{target['value_left']:.1f}"
        text = f"Target {index}: {Unit(target['unit']).name.lower()}, {way_m:.0f} m away, {worth}"
        canvas.tag(text, min(max(x, area.x + 170), area.right - 170), y + 26, align="centre")


def goals_m(operations: Operations, scene: Scene) -> list[Point]:
    earth, targets = operations.earth, scene.seen.targets
    commands = (
        [sent.command for sent in earth.unconfirmed(scene.step)] if earth else operations.helm.plan.commands
    )
    goals: list[Point] = []
    for place, command in enumerate(commands):
        if place == 0 and not earth and scene.activity == command.activity:
            continue  # its route is on board
        if command.activity == Activity.DRIVE_TO_TARGET and command.target in range(len(targets)):
            target = targets[command.target or 0]
            goals.append((target["east_m"], target["north_m"]))
        elif command.east_m is not None and command.north_m is not None:
            goals.append((command.east_m, command.north_m))
        goals += command.route
    return goals
