"""From a drive command to the route that it follows."""

import math

from rover_sim.core.compiled import kernel
from rover_sim.core.layout import Array
from rover_sim.core.maths import length
from rover_sim.mars.weather import Weather
from rover_sim.mission.command import Activity, Order
from rover_sim.mission.state import Plan, Stage, State
from rover_sim.rover.driving import begin_route, steepest_drive_deg
from rover_sim.terrain.routes import find_route
from rover_sim.terrain.tile import BLOCK_M, block_at, block_centre, block_index

_PARKING_BLOCKS = 4  # each way
_PARKING_MARGIN_DEG = 6.0
_LIGHT_GIVEN_UP_PER_M = 0.002  # what a farther spot must gain to be worth the drive
_PLANNING_MARGIN_DEG = 2.0


@kernel
def set_route(state: State, stage: Stage, order: Order, weather: Weather) -> None:
    """A repeated command keeps its route, so route finding is paid for once."""
    chassis, route = state.chassis, state.route
    repeated = state.route_activity == order.activity
    if order.activity == Activity.FOLLOW_ROUTE:
        if order.waypoints == 0 or (repeated and _is_loaded(state, order)):
            return
        route.length, route.next = order.waypoints, 0
        for index in range(order.waypoints):
            route.east_m[index], route.north_m[index] = order.route_east_m[index], order.route_north_m[index]
    else:
        repeated = repeated and state.route_current
        east_m, north_m = order.east_m, order.north_m
        if order.activity == Activity.DRIVE_TO_TARGET:
            east_m = state.seen.targets[state.target].east_m
            north_m = state.seen.targets[state.target].north_m
        elif order.activity == Activity.PARK_SUNWARD:
            if repeated:
                return
            east_m, north_m = _sunniest_spot(state, stage.plan, stage.cells, weather)
        if repeated and east_m == state.goal_east_m and north_m == state.goal_north_m:
            return
        state.goal_east_m, state.goal_north_m = east_m, north_m
        steepest_deg = steepest_drive_deg(stage.rated) - _PLANNING_MARGIN_DEG
        tile, search = stage.plan.tile, stage.work.search
        find_route(
            route, search, tile, stage.cells, steepest_deg, chassis.east_m, chassis.north_m, east_m, north_m
        )
    state.route_activity, state.route_current = order.activity, True
    begin_route(chassis)


@kernel
def _is_loaded(state: State, order: Order) -> bool:
    route = state.route
    for index in range(order.waypoints):
        if (
            route.east_m[index] != order.route_east_m[index]
            or route.north_m[index] != order.route_north_m[index]
        ):
            return False
    return route.length == order.waypoints


@kernel
def _sunniest_spot(state: State, plan: Plan, cells: Array, weather: Weather) -> tuple[float, float]:
    """The nearby firm slope that best faces the noon Sun, by the orbital map."""
    latitude, tile = plan.climate.latitude_rad, plan.tile
    declination = math.asin(math.sin(latitude) * weather.sun_up + math.cos(latitude) * weather.sun_north)
    noon_north, noon_up = math.sin(declination - latitude), math.cos(declination - latitude)
    steepest_deg = steepest_drive_deg(state.rover) - _PARKING_MARGIN_DEG
    here_column, here_row = block_at(tile, state.chassis.east_m, state.chassis.north_m)
    best, best_light = (state.chassis.east_m, state.chassis.north_m), -math.inf
    for row in range(here_row - _PARKING_BLOCKS, here_row + _PARKING_BLOCKS + 1):
        for column in range(here_column - _PARKING_BLOCKS, here_column + _PARKING_BLOCKS + 1):
            block = cells[block_index(tile, column, row)]
            rise_m = (
                cells[block_index(tile, column, row + 1)].height_m
                - cells[block_index(tile, column, row - 1)].height_m
            )
            level = 1 - math.radians(block.slope_deg) ** 2 / 2
            away_m = BLOCK_M * length(column - here_column + 0.0, row - here_row + 0.0)
            light = level * (noon_up - rise_m * (0.5 / BLOCK_M) * noon_north) - _LIGHT_GIVEN_UP_PER_M * away_m
            if (
                light > best_light
                and block.slope_deg <= steepest_deg
                and not (block.mapped_sand or block.mapped_rock)
            ):
                best, best_light = block_centre(tile, column, row), light
    return best
