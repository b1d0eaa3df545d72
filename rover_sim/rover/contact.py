"""Pushing against rocks, in a fresh pymunk space each time, so that the result depends on the state alone."""

import math
from typing import Any

import pymunk

from rover_sim.core.layout import Array
from rover_sim.rover.chassis import MAX_STONES
from rover_sim.rover.traction import GRAVITY_M_S2
from rover_sim.terrain.rocks import HEIGHT_PER_DIAMETER

# All estimates.
_ROCK_KG_M3 = 2800.0
_ROCK_ON_GROUND_FRICTION = 0.6
_TRACTION = 0.5  # share of the rover's weight that its wheels can push with
_WHEEL_ON_ROCK_FRICTION = 0.4
_DAMAGE_AT_5_CM_S = 0.02  # head on

_SUBSTEP_M = 0.025
_STALLED = 0.1  # share of the commanded progress below which the rover has stopped


def resolve_contact(chassis: Any, rover: Any, obstacles: Any, tile_cells: Array) -> None:
    """Answer `chassis.bump`: the rover stops, glances off or shoves a stone, and may take damage.

    Each record is given as an array of no dimensions, whose fields numpy reads several times sooner.
    """
    bump = chassis["bump"]
    origin = pymunk.Vec2d(float(chassis["east_m"]), float(chassis["north_m"]))
    toward = pymunk.Vec2d(float(bump["toward_east"]), float(bump["toward_north"]))
    speed_m_s, duration_s = float(bump["speed_m_s"]), float(bump["duration_s"])
    struck_cell, anchored = int(bump["rock_cell"]), tile_cells["anchored"]
    shoved_cells = chassis["stones"]["cell"][: chassis["stone_count"]].tolist()
    space = pymunk.Space()
    space.collision_slop = 1e-4

    # The wheels pull the body along with a moving point, as hard as traction allows.
    wheels = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    wheels.velocity = toward * speed_m_s
    space.add(wheels)
    mass_kg = float(rover["body"]["mass_kg"])
    body = _add_disc(
        space, wheels, pymunk.Vec2d(0, 0), float(rover["body"]["footprint_radius_m"]), mass_kg, _TRACTION
    )

    loose, head_on = [], 0.0
    room = MAX_STONES - len(shoved_cells)
    for cell, east_m, north_m, radius_m in obstacles["rocks"][: obstacles["count"]].tolist():
        place = pymunk.Vec2d(east_m, north_m) - origin
        if cell == struck_cell:
            head_on = place.normalized().dot(toward)
        moved_before = cell in shoved_cells
        stone_kg = _ROCK_KG_M3 * 4 / 3 * math.pi * radius_m**3 * HEIGHT_PER_DIAMETER
        # pymunk parts overlapping bodies whatever holds them, so a stone too heavy to shove must be fixed.
        yields = _ROCK_ON_GROUND_FRICTION * stone_kg < _TRACTION * mass_kg
        if moved_before or (yields and room > 0 and not anchored[cell]):
            room -= not moved_before
            stone = _add_disc(space, space.static_body, place, radius_m, stone_kg, _ROCK_ON_GROUND_FRICTION)
            loose.append((cell, radius_m, place, stone))
        else:
            _add_shape(space, pymunk.Circle(space.static_body, radius_m, place))

    substeps = math.ceil(speed_m_s * duration_s / _SUBSTEP_M) + 1
    for _ in range(substeps):
        space.step(duration_s / substeps)

    bump["moved_east_m"], bump["moved_north_m"] = body.position
    bump["stopped"] = body.position.length <= _STALLED * speed_m_s * duration_s
    for cell, radius_m, place, stone in loose:
        if stone.position.get_distance(place) > 1e-4:
            if cell not in shoved_cells:
                shoved_cells.append(cell)
            chassis["stones"][shoved_cells.index(cell)] = (cell, *(origin + stone.position), radius_m)
    chassis["stone_count"] = len(shoved_cells)
    # Leaning on the same rock again is one strike, not many.
    if struck_cell != int(chassis["struck_cell"]):
        chassis["struck_cell"] = struck_cell
        chassis["strikes"] += 1
        chassis["damage"] = min(
            chassis["damage"] + _DAMAGE_AT_5_CM_S * (head_on * speed_m_s / 0.05) ** 2, 1.0
        )


def _add_disc(
    space: pymunk.Space,
    held_by: pymunk.Body,
    place: pymunk.Vec2d,
    radius_m: float,
    mass_kg: float,
    friction: float,
) -> pymunk.Body:
    """A disc seen from above, which friction holds to the motion of `held_by`."""
    body = pymunk.Body(mass_kg, math.inf)
    body.position = place
    grip = pymunk.PivotJoint(held_by, body, (0, 0), (0, 0))
    grip.max_bias, grip.max_force = 0, friction * mass_kg * GRAVITY_M_S2
    space.add(body, grip)
    _add_shape(space, pymunk.Circle(body, radius_m))
    return body


def _add_shape(space: pymunk.Space, shape: pymunk.Shape) -> None:
    shape.friction = math.sqrt(_WHEEL_ON_ROCK_FRICTION)  # pymunk multiplies the two shapes' values
    space.add(shape)
