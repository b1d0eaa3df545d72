"""The rover's pose on the ground, and the rocks around it."""

import math
from typing import Annotated

import numpy as np

from rover_sim.core.compiled import kernel, small
from rover_sim.core.layout import Array, Record, nonnegative
from rover_sim.core.maths import length, slope_deg
from rover_sim.rover.spec import Rover
from rover_sim.terrain.rocks import HEIGHT_PER_DIAMETER, LARGEST_M, rock_centre
from rover_sim.terrain.tile import (
    BLOCK_M,
    ROCK_STEP_M,
    Tile,
    block_at,
    block_index,
    cell_index,
    column_of,
    height_m,
    row_start,
)

STRIDE_M = 1.0  # between two looks at the ground
SLIP_SAMPLES = 16
MAX_STONES = 16  # once this many have been shoved, the rest stay put
MAX_OBSTACLES = 256
_LEEWAY_M = 1.6  # more than a stride, so that most swerves stay within the listed rocks
_LOWEST_BIT = np.array([(bits & -bits).bit_length() - 1 for bits in range(2 ** (BLOCK_M**2))], np.int8)


class Rock(Record):
    cell: int  # counted from the tile's first
    east_m: float
    north_m: float
    radius_m: float


class Obstacles(Record):
    """Scratch space for one thread."""

    count: int
    west_m: float  # the list is complete for any move within these bounds
    east_m: float
    south_m: float
    north_m: float
    rocks: Annotated[list[Rock], MAX_OBSTACLES]


class Bump(Record):
    """A push against a rock. The kernel poses it, `resolve_contact` answers, and the kernel goes on."""

    pending: bool
    stopped: bool
    toward_east: float
    toward_north: float
    speed_m_s: float
    duration_s: float
    rock_cell: int
    moved_east_m: float
    moved_north_m: float


class SlipLog(Record):
    """A sample for each one to three metres of wheel travel, in a ring."""

    samples: int
    wheel_m: float
    advance_m: float
    slip: Annotated[Array, np.float32, SLIP_SAMPLES]
    pitch_deg: Annotated[Array, np.float32, SLIP_SAMPLES]
    east_m: Annotated[Array, np.float32, SLIP_SAMPLES]
    north_m: Annotated[Array, np.float32, SLIP_SAMPLES]


class Chassis(Record):
    east_m: float
    north_m: float
    heading_east: float
    heading_north: float
    grade_east: float  # of the deck, as rise over run
    grade_north: float
    deck_up: float  # the cosine of the tilt
    tilt_deg: float
    steepest_tilt_deg: float  # since limits were last checked
    sinkage_radii: float
    height_m: float
    bump: Bump
    dug_radii: float
    odometer_m: float
    wheel_m: float
    track_east: float  # the last direction of travel
    track_north: float
    backed_m: float  # of the back-out in progress
    backing: bool
    damage: float  # 0 to 1
    strikes: int
    struck_cell: int
    side: int  # which way it is skirting an obstacle: -1 left, 1 right
    clear_m: float
    closest_m: float  # to the next waypoint so far
    wandered_m: float  # since that
    static_sinkage_radii: Annotated[Array, np.float64, 3]
    slip_log: SlipLog
    stone_count: int
    stones: Annotated[list[Rock], MAX_STONES]


@kernel
def settle(chassis: Chassis, rover: Rover, tile: Tile, cells: Array) -> None:
    """Rest on six wheels. A rocker-bogie averages them, so the deck is their least-squares plane."""
    forward_east, forward_north = chassis.heading_east, chassis.heading_north
    total_m = fore_m = right_m = 0.0
    for axle in range(-1, 2):
        for side in range(-1, 2, 2):
            along_m, across_m = axle * rover.body.wheelbase_m / 2, side * rover.body.track_m / 2
            east_m = chassis.east_m + along_m * forward_east + across_m * forward_north
            north_m = chassis.north_m + along_m * forward_north - across_m * forward_east
            contact_m = height_m(tile, cells, east_m, north_m)
            radius_m = cells[cell_index(tile, east_m, north_m)].rock * (ROCK_STEP_M / 2)
            rock_east_m, rock_north_m = rock_centre(tile, int(east_m), int(north_m))
            inside_m2 = radius_m**2 - (east_m - rock_east_m) ** 2 - (north_m - rock_north_m) ** 2
            if inside_m2 > 0 and 2 * radius_m * HEIGHT_PER_DIAMETER < rover.mobility.climb_height_m:
                contact_m += 2 * HEIGHT_PER_DIAMETER * math.sqrt(inside_m2)
            total_m += contact_m
            fore_m += axle * contact_m
            right_m += side * contact_m
    pitch, roll = fore_m / (2 * rover.body.wheelbase_m), right_m / (3 * rover.body.track_m)
    chassis.grade_east = pitch * forward_east + roll * forward_north
    chassis.grade_north = pitch * forward_north - roll * forward_east
    chassis.deck_up = 1 / math.sqrt(1 + pitch * pitch + roll * roll)
    chassis.tilt_deg = slope_deg(length(pitch, roll))
    chassis.steepest_tilt_deg = max(chassis.steepest_tilt_deg, chassis.tilt_deg)
    chassis.height_m = total_m / 6


@small
def grade_toward(chassis: Chassis, east: float, north: float) -> float:
    """Positive uphill."""
    return chassis.grade_east * east + chassis.grade_north * north


@small
def covers(found: Obstacles, chassis: Chassis, by_east_m: float, by_north_m: float) -> bool:
    """Whether the list holds for this move, and for a stride in any direction."""
    return (
        (found.west_m <= chassis.east_m + min(by_east_m, -STRIDE_M))
        & (found.east_m >= chassis.east_m + max(by_east_m, STRIDE_M))
        & (found.south_m <= chassis.north_m + min(by_north_m, -STRIDE_M))
        & (found.north_m >= chassis.north_m + max(by_north_m, STRIDE_M))
    )


@kernel
def gather_obstacles(
    found: Obstacles,
    chassis: Chassis,
    rover: Rover,
    tile: Tile,
    cells: Array,
    by_east_m: float,
    by_north_m: float,
) -> None:
    """The rocks too tall to climb, near where the rover is and where this move would take it."""
    smallest = math.ceil(rover.mobility.climb_height_m * (1 / HEIGHT_PER_DIAMETER / ROCK_STEP_M) - 1e-9)
    found.west_m = chassis.east_m + min(by_east_m, 0.0) - _LEEWAY_M
    found.east_m = chassis.east_m + max(by_east_m, 0.0) + _LEEWAY_M
    found.south_m = chassis.north_m + min(by_north_m, 0.0) - _LEEWAY_M
    found.north_m = chassis.north_m + max(by_north_m, 0.0) + _LEEWAY_M
    reach_m = rover.body.footprint_radius_m + LARGEST_M / 2 + 0.1
    first_column, first_row = block_at(tile, found.west_m - reach_m, found.south_m - reach_m)
    last_column, last_row = block_at(tile, found.east_m + reach_m, found.north_m + reach_m)
    found.count = 0
    for slot in range(chassis.stone_count):
        stone = chassis.stones[slot]
        _note(found, stone.cell, stone.east_m, stone.north_m, stone.radius_m)
    for row in range(first_row, last_row + 1):
        for column in range(first_column, last_column + 1):
            tallest = cells[block_index(tile, column, row)].nearby_rock
            if tallest >= smallest:
                west_m, south_m = tile.west_m + BLOCK_M * column, tile.south_m + BLOCK_M * row
                gap_m = length(
                    max(west_m - found.east_m, found.west_m - west_m - BLOCK_M, 0.0),
                    max(south_m - found.north_m, found.south_m - south_m - BLOCK_M, 0.0),
                )
                if gap_m < reach_m - (LARGEST_M - tallest * ROCK_STEP_M) / 2:
                    _note_block(found, chassis, tile, cells, west_m, south_m, smallest)


@small
def _note_block(
    found: Obstacles, chassis: Chassis, tile: Tile, cells: Array, west_m: int, south_m: int, smallest: int
) -> None:
    tall = 0  # a bit for each cell, so that no branch waits on memory before the next cell is asked for
    for north in range(BLOCK_M):
        for east in range(BLOCK_M):
            index = nonnegative(row_start(tile, south_m + north) + column_of(tile, west_m + east))
            tall |= (cells[index].rock >= smallest) << (north * BLOCK_M + east)
    while tall:
        north, east = divmod(_LOWEST_BIT[tall] + 0, BLOCK_M)
        tall &= tall - 1
        index = row_start(tile, south_m + north) + column_of(tile, west_m + east)
        if not _was_shoved(chassis, index - tile.first_cell):
            east_m, north_m = rock_centre(tile, west_m + east, south_m + north)
            _note(found, index - tile.first_cell, east_m, north_m, cells[index].rock * (ROCK_STEP_M / 2))


@kernel
def _was_shoved(chassis: Chassis, cell: int) -> bool:
    for slot in range(chassis.stone_count):
        if chassis.stones[slot].cell == cell:
            return True
    return False


@kernel
def _note(found: Obstacles, cell: int, east_m: float, north_m: float, radius_m: float) -> None:
    if found.count < MAX_OBSTACLES:
        rock = found.rocks[found.count]
        rock.cell, rock.east_m, rock.north_m, rock.radius_m = cell, east_m, north_m, radius_m
        found.count += 1


@small
def first_hit(
    found: Obstacles,
    chassis: Chassis,
    radius_m: float,
    toward_east: float,
    toward_north: float,
    sight_m: float,
) -> tuple[float, int]:
    """How far a disc can go before it touches a rock that is within sight, and that rock's cell."""
    nearest_m, cell = math.inf, -1
    for index in range(found.count):
        rock = found.rocks[index]
        east_m, north_m = rock.east_m - chassis.east_m, rock.north_m - chassis.north_m
        ahead_m = east_m * toward_east + north_m * toward_north
        touch_m, apart_m2 = radius_m + rock.radius_m, east_m * east_m + north_m * north_m
        overlap_m2 = touch_m**2 - (apart_m2 - ahead_m**2)
        if (ahead_m > 0) & (overlap_m2 > 0) & (apart_m2 <= (touch_m + sight_m) ** 2):
            distance_m = max(ahead_m - math.sqrt(overlap_m2), 0.0)
            if distance_m < nearest_m:
                nearest_m, cell = distance_m, rock.cell
    return nearest_m, cell
