"""Driving, a stride at a time. At these speeds it is quasi-static: slope and soil set the slip."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rover_sim.core.compiled import kernel, small
from rover_sim.core.layout import Array, Record
from rover_sim.core.maths import clip, length, slope_deg
from rover_sim.rover import traction
from rover_sim.rover.chassis import (
    SLIP_SAMPLES,
    STRIDE_M,
    Chassis,
    Obstacles,
    covers,
    first_hit,
    gather_obstacles,
    grade_toward,
    settle,
)
from rover_sim.rover.spec import Rover
from rover_sim.terrain.routes import Route
from rover_sim.terrain.tile import NO_GO, Soil, Tile, cell_index

BACK_OUT_M = 2.0
_CLEARANCE_M = 0.1
_CLEAR_STRIDE_M = 3.0  # over ground that guarded driving has seen to be safe
_SURVEY_M = 10.0  # rocks are listed for this much of the way at a time
_ARRIVED_M = 0.3
_SKIRTED_WAYPOINT_M = 2.5  # a waypoint may lie in a rock; this near it is near enough
_LONGEST_DETOUR_M = 25.0
_LONGEST_PUSH_M = 0.6
_DAMAGE_DRAG_DEG = 10.0  # estimate
_MOST_SWERVES, _HEADING_SWERVES = 7, 3  # to each side, on a route and on a heading
_SWERVES_RAD = np.radians(22.5) * np.arange(_MOST_SWERVES + 1)
_SWERVE_SINES, _SWERVE_COSINES = np.sin(_SWERVES_RAD), np.cos(_SWERVES_RAD)


class Stop(IntEnum):
    """Why a drive ended."""

    OUT_OF_TIME = 0
    ARRIVED = 1
    BLOCKED = 2
    SLIPPING = 3
    CONTACT = 4  # paused until `resolve_contact` has run
    TIPPED = 5
    EMBEDDED = 6


class Manner(Record):
    """How to drive."""

    heading_east: float  # used when there is no route to follow
    heading_north: float
    speed_fraction: float  # 0 only turns
    slip_limit: float
    blind: bool
    reverse: bool


class Ground(NamedTuple):
    tile: Tile
    cells: Array
    obstacles: Obstacles


@kernel
def drive(
    chassis: Chassis,
    rover: Rover,
    ground: Ground,
    manner: Manner,
    route: Route,
    follows_route: bool,
    visibility: float,
    allowed_s: float,
) -> tuple[Stop, float]:
    """Returns why it stopped, and the seconds used."""
    mobility, radius_m = rover.mobility, rover.body.footprint_radius_m
    # In haze the cameras see less far, so the rover stops to look more often.
    top_m_s = (
        mobility.blind_speed_m_s if manner.blind else mobility.guarded_speed_m_s * (0.4 + 0.6 * visibility)
    )
    speed_m_s = top_m_s * manner.speed_fraction
    sign = -1.0 if manner.reverse else 1.0
    sight_m = 0.0 if manner.blind else rover.cameras.hazard_range_m * visibility
    left_s, gathered = allowed_s, False
    stop = _finish_bump(chassis, rover, ground) if chassis.bump.pending else Stop.OUT_OF_TIME
    while stop == Stop.OUT_OF_TIME and left_s > 1e-6:
        east, north, way_m = sign * manner.heading_east, sign * manner.heading_north, math.inf
        if follows_route:
            stop, east, north, way_m = _aim(chassis, route)
            if stop != Stop.OUT_OF_TIME:
                break
        stride_m = min(way_m, STRIDE_M if manner.blind else max(min(_CLEAR_STRIDE_M, sight_m), STRIDE_M))
        if not gathered or not covers(ground.obstacles, chassis, east * stride_m, north * stride_m):
            gathered, ahead_m = True, max(min(speed_m_s * left_s, way_m, _SURVEY_M), stride_m)
            by_east_m, by_north_m = east * ahead_m, north * ahead_m
            gather_obstacles(
                ground.obstacles, chassis, rover, ground.tile, ground.cells, by_east_m, by_north_m
            )
        if not manner.blind and speed_m_s > 0:
            swerves = _MOST_SWERVES if follows_route else _HEADING_SWERVES
            east, north, stride_m = _steer(chassis, rover, ground, east, north, stride_m, sight_m, swerves)
            if stride_m == 0:
                stop = Stop.BLOCKED
                break
        left_s -= _turn(chassis, sign * east, sign * north, mobility.turn_rate_deg_s, left_s)
        if speed_m_s == 0 and left_s > 1e-6:
            stop = Stop.ARRIVED

        soil, slip, grade = _grip(chassis, rover, ground, east, north, 1.0)
        # A rut changes the slip quickly, so slipping wheels take short strides.
        wheel_m = min(stride_m / (1 - slip) if slip < 0.5 else min(stride_m, STRIDE_M), speed_m_s * left_s)
        advance_m = wheel_m * (1 - slip) / length(1.0, grade)
        hit_m, rock_cell = math.inf, -1
        if sight_m < advance_m:  # else steering has seen every rock in reach
            hit_m, rock_cell = first_hit(ground.obstacles, chassis, radius_m, east, north, math.inf)
        if _is_no_go(chassis, ground, east * advance_m, north * advance_m):
            wheel_m = advance_m = 0.0
            stop = Stop.BLOCKED
        elif hit_m < advance_m:
            wheel_m, advance_m = wheel_m * hit_m / advance_m, hit_m
            stop = Stop.CONTACT
        if wheel_m > 0:
            left_s -= wheel_m / speed_m_s
            chassis.track_east, chassis.track_north = east, north
            chassis.backing, chassis.backed_m = False, 0.0
            chassis.dug_radii = traction.dug_after(
                chassis.dug_radii, soil, slip, wheel_m, mobility.wheel_radius_m
            )
            chassis.clear_m += advance_m
            chassis.wandered_m += advance_m
            if slip > manner.slip_limit and stop == Stop.OUT_OF_TIME:
                stop = Stop.SLIPPING
        _roll(chassis, soil, slip, grade, wheel_m)
        stop = _move(chassis, rover, ground, east * advance_m, north * advance_m, stop)
        if stop == Stop.CONTACT:
            bump = chassis.bump
            bump.pending, bump.rock_cell, bump.toward_east, bump.toward_north = True, rock_cell, east, north
            bump.speed_m_s = speed_m_s * (1 - slip)
            bump.duration_s = max(min(left_s, _LONGEST_PUSH_M / speed_m_s), 1e-3)
            left_s -= bump.duration_s
            chassis.wheel_m += speed_m_s * bump.duration_s
    return stop, allowed_s - max(left_s, 0.0)


@kernel
def back_out(chassis: Chassis, rover: Rover, ground: Ground, allowed_s: float) -> tuple[Stop, float]:
    """Reverse along the rover's own tracks until it is out of its rut and `BACK_OUT_M` away."""
    speed_m_s = rover.mobility.guarded_speed_m_s
    east, north = -chassis.track_east, -chassis.track_north
    left_s, stop = allowed_s, Stop.OUT_OF_TIME
    chassis.backing = True
    while stop == Stop.OUT_OF_TIME and left_s > 1e-6:
        # Its tracks are packed, and a dragging wheel now trails; half the resistance is an estimate.
        soil, slip, grade = _grip(chassis, rover, ground, east, north, 0.5)
        wheel_m = min(STRIDE_M, speed_m_s * left_s)
        left_s -= wheel_m / speed_m_s
        advance_m = wheel_m * (1 - slip) / length(1.0, grade)
        gather_obstacles(ground.obstacles, chassis, rover, ground.tile, ground.cells, east, north)
        room_m = first_hit(ground.obstacles, chassis, rover.body.footprint_radius_m, east, north, math.inf)[0]
        if room_m < advance_m or not _is_passable(
            chassis, rover, ground, east * advance_m, north * advance_m
        ):
            advance_m, chassis.backed_m = 0.0, BACK_OUT_M
        chassis.backed_m += max(advance_m, 0.1 * wheel_m)
        chassis.dug_radii = traction.dug_after_backing(chassis.dug_radii, wheel_m)
        if chassis.dug_radii < 0.05 and chassis.backed_m >= BACK_OUT_M:
            chassis.backing, chassis.backed_m, stop = False, 0.0, Stop.ARRIVED
        _roll(chassis, soil, slip, grade, wheel_m)
        stop = _move(chassis, rover, ground, east * advance_m, north * advance_m, stop)
    return stop, allowed_s - max(left_s, 0.0)


@kernel
def begin_route(chassis: Chassis) -> None:
    chassis.closest_m, chassis.wandered_m = math.inf, 0.0


@small
def _aim(chassis: Chassis, route: Route) -> tuple[Stop, float, float, float]:
    """The direction and distance to the next waypoint not yet reached."""
    while route.next < route.length:
        east_m = route.east_m[route.next] - chassis.east_m
        north_m = route.north_m[route.next] - chassis.north_m
        way_m = length(east_m, north_m)
        if way_m < chassis.closest_m - 0.1:
            chassis.closest_m, chassis.wandered_m = way_m, 0.0
        skirting = chassis.side != 0 and route.next < route.length - 1
        if way_m > (_SKIRTED_WAYPOINT_M if skirting else _ARRIVED_M):
            patience_m = _LONGEST_DETOUR_M if chassis.closest_m > _SKIRTED_WAYPOINT_M else 5.0
            stop = Stop.BLOCKED if chassis.wandered_m > patience_m else Stop.OUT_OF_TIME
            return stop, east_m / way_m, north_m / way_m, way_m
        route.next += 1
        begin_route(chassis)
    return Stop.ARRIVED, 0.0, 0.0, 0.0


@small
def _steer(
    chassis: Chassis,
    rover: Rover,
    ground: Ground,
    east: float,
    north: float,
    way_m: float,
    sight_m: float,
    swerves: int,
) -> tuple[float, float, float]:
    """The clear direction nearest to the wanted one, and how much of `way_m` is clear; 0 if there is none.

    It keeps to one side until it has gone clear for a while, or it would dither in front of a wall.
    """
    if chassis.clear_m > 3 * STRIDE_M:
        chassis.side = 0
    radius_m, probe_m = rover.body.footprint_radius_m + _CLEARANCE_M, min(way_m, STRIDE_M)
    for attempt in range(2 * swerves + 1):
        if chassis.side == 0:
            swerve, side = (attempt + 1) // 2, attempt % 2 * 2 - 1
        else:
            swerve, side = (
                (attempt, chassis.side) if attempt <= swerves else (attempt - swerves, -chassis.side)
            )
        sine, cosine = side * _SWERVE_SINES[swerve], _SWERVE_COSINES[swerve]
        to_east, to_north = east * cosine + north * sine, north * cosine - east * sine
        room_m = first_hit(ground.obstacles, chassis, radius_m, to_east, to_north, sight_m)[0]
        if room_m < probe_m or not _is_passable(
            chassis, rover, ground, to_east * probe_m, to_north * probe_m
        ):
            continue
        if swerve:
            chassis.side, chassis.clear_m = side, 0.0
            return to_east, to_north, probe_m
        while probe_m < min(way_m, room_m):
            farther_m = min(probe_m + STRIDE_M, way_m, room_m)
            if not _is_passable(chassis, rover, ground, east * farther_m, north * farther_m):
                break
            probe_m = farther_m
        return east, north, probe_m
    return 0.0, 0.0, 0.0


@small
def _mapped_slope_deg(chassis: Chassis, ground: Ground, east_m: float, north_m: float) -> int:
    return ground.cells[cell_index(ground.tile, chassis.east_m + east_m, chassis.north_m + north_m)].slope_deg


@small
def _is_no_go(chassis: Chassis, ground: Ground, east_m: float, north_m: float) -> bool:
    return _mapped_slope_deg(chassis, ground, east_m, north_m) == NO_GO


@small
def _is_passable(chassis: Chassis, rover: Rover, ground: Ground, east_m: float, north_m: float) -> bool:
    """A rover that is already on ground too steep may still move to any that is no steeper."""
    there_deg = _mapped_slope_deg(chassis, ground, east_m, north_m)
    return there_deg <= steepest_drive_deg(rover) or there_deg <= _mapped_slope_deg(chassis, ground, 0.0, 0.0)


@kernel
def steepest_drive_deg(rover: Rover) -> float:
    """The tilt limit, less what a stone under one wheel can add."""
    return rover.body.tilt_limit_deg - 6


@kernel
def _turn(chassis: Chassis, east: float, north: float, rate_deg_s: float, left_s: float) -> float:
    """Turn in place toward a heading, for as long as there is time. Returns the seconds used."""
    cosine = chassis.heading_east * east + chassis.heading_north * north
    needed_s = 0.0 if cosine > 1 - 1e-9 else math.degrees(math.acos(clip(cosine, -1.0, 1.0))) / rate_deg_s
    if needed_s > left_s:
        clockwise = chassis.heading_north * east - chassis.heading_east * north
        heading = math.atan2(chassis.heading_east, chassis.heading_north)
        heading += math.copysign(math.radians(rate_deg_s * left_s), clockwise)
        east, north = math.sin(heading), math.cos(heading)
    chassis.heading_east, chassis.heading_north = east, north
    return min(needed_s, left_s)


@small
def _grip(
    chassis: Chassis, rover: Rover, ground: Ground, east: float, north: float, resistance: float
) -> tuple[int, float, float]:
    """The soil underfoot, and the slip and grade in this direction."""
    cell = ground.cells[cell_index(ground.tile, chassis.east_m, chassis.north_m)]
    soil = Soil.SAND.value if rover.mobility.loose_sand > 0 else cell.soil + 0
    looseness = max(cell.looseness * (1 / 255), rover.mobility.loose_sand)
    held_deg = (
        traction.LOOSE_SAND_DEG * looseness + rover.mobility.drag_deg + _DAMAGE_DRAG_DEG * chassis.damage
    )
    grade = grade_toward(chassis, east, north)
    effective_deg = slope_deg(grade) + resistance * held_deg + traction.rut_deg(chassis.dug_radii)
    return soil, traction.slip_ratio(soil, effective_deg), grade


@small
def _roll(chassis: Chassis, soil: int, slip: float, grade: float, wheel_m: float) -> None:
    chassis.wheel_m += wheel_m
    chassis.sinkage_radii = chassis.static_sinkage_radii[soil] + chassis.dug_radii
    log = chassis.slip_log
    log.wheel_m += wheel_m
    log.advance_m += wheel_m * (1 - slip)
    if log.wheel_m >= 0.999 * STRIDE_M:
        slot = log.samples % SLIP_SAMPLES
        log.slip[slot], log.pitch_deg[slot] = 1 - log.advance_m / log.wheel_m, slope_deg(grade)
        log.east_m[slot], log.north_m[slot] = chassis.east_m, chassis.north_m
        log.samples += 1
        log.wheel_m = log.advance_m = 0.0


@kernel
def _move(chassis: Chassis, rover: Rover, ground: Ground, east_m: float, north_m: float, stop: Stop) -> Stop:
    """Returns `stop`, unless the move has lost the rover."""
    chassis.east_m += east_m
    chassis.north_m += north_m
    chassis.odometer_m += length(east_m, north_m)
    settle(chassis, rover, ground.tile, ground.cells)
    if chassis.tilt_deg > rover.body.tipping_deg:
        return Stop.TIPPED
    return Stop.EMBEDDED if chassis.sinkage_radii > traction.EMBEDDED_RADII else stop


@kernel
def _finish_bump(chassis: Chassis, rover: Rover, ground: Ground) -> Stop:
    bump = chassis.bump
    bump.pending = False
    if _is_no_go(chassis, ground, bump.moved_east_m, bump.moved_north_m):
        return Stop.BLOCKED
    stop = Stop.BLOCKED if bump.stopped else Stop.OUT_OF_TIME
    return _move(chassis, rover, ground, bump.moved_east_m, bump.moved_north_m, stop)
