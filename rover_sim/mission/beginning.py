"""From a setup to a mission at its first step. What the setup leaves open is drawn from its seed."""

import math

import numpy as np

from rover_sim.core.chance import Stream, normal_from, random_bits, uniform
from rover_sim.core.compiled import kernel
from rover_sim.core.layout import Array, clear_record, copy_record
from rover_sim.mars.clock import NEVER, SOL_BEATS, SOL_H, beats_in, season_at
from rover_sim.mars.light import daily_cell_light_wh_m2
from rover_sim.mars.weather import Weather, rewind, start_msd, usual_tau
from rover_sim.mission.faults import given_or, schedule_anomaly
from rover_sim.mission.limits import check_limits
from rover_sim.mission.sensing import read_gauges, sense
from rover_sim.mission.state import Plan, Stage, State
from rover_sim.mission.step import catch_up, current_tick
from rover_sim.rover.chassis import Chassis, settle
from rover_sim.rover.instruments import UNIT_WORTH, appraise, drawn_worth
from rover_sim.rover.power import locked_wh
from rover_sim.rover.spec import BATTERY, MAX_RELAYS, Rover
from rover_sim.rover.storage import Queue, put
from rover_sim.rover.traction import static_sinkage_radii
from rover_sim.terrain.tile import (
    Access,
    Tile,
    Unit,
    block_at,
    block_centre,
    block_index,
    block_under,
    cell_centre,
    cell_index,
)

_START_MARGIN_M = 68.0  # from the tile's edge
_TARGET_GAP_M = (15.0, 45.0)  # from the one before
_LEAST_TARGET_GAP_M = 8.0  # from the start and any other
_TRIES = 60
_BEARING_SINES = np.sin(np.arange(64) * np.pi / 32)


@kernel
def begin(state: State, stage: Stage, places: Array, kinds: Array) -> None:
    """`stage.plan.setup` must be filled in; the rest of the plan and all of the state are made here."""
    plan, rated = stage.plan, stage.rated
    _lay_plan(plan, places, kinds)
    clear_record(state)
    state.end, state.step_beats = max(round(plan.setup.sols * SOL_BEATS), 1), plan.setup.step_beats
    state.payload_on = state.view_stale = True
    state.target = state.task_instrument = -1
    state.store.next_arrival = state.tally.first_contact = NEVER
    if plan.setup.critical_mbit > 0:
        put(state.store, rated.storage.capacity_mbit, Queue.CRITICAL.value, plan.setup.critical_mbit, 0.0)
    _place_rover(state.chassis, plan, rated, stage.cells)
    _place_targets(state, plan, rated, stage.cells)
    for index in range(MAX_RELAYS):
        state.passes[index].orbit = -1
    copy_record(state.rover, rated)
    weather = stage.timeline[current_tick(state, plan, stage.timeline)]
    _switch_on(state, plan, rated, weather)
    read_gauges(state, rated, weather, plan.setup.seed)  # for a sensor that is frozen from the start to hold
    catch_up(state, plan, rated)
    check_limits(state, plan, rated, state.now)
    sense(state, plan, rated, stage.cells, weather)


@kernel
def _lay_plan(plan: Plan, places: Array, kinds: Array) -> None:
    setup, climate = plan.setup, plan.climate
    copy_record(plan.tile, places[setup.place].tile)
    copy_record(climate, places[setup.place].climate)
    copy_record(climate.column, setup.column)
    climate.seed = setup.seed
    climate.start_local_sol = setup.start_local_sol
    climate.ticks_per_sol = setup.ticks_per_sol
    climate.steady_tau, climate.dust_factor, climate.varies = setup.tau, setup.dust_factor, True
    plan.tick_beats = SOL_BEATS // setup.ticks_per_sol
    plan.tick_shift = round(math.log2(plan.tick_beats))
    plan.start_beat_of_sol = round(setup.start_local_sol % 1 * SOL_BEATS)
    plan.deadline = beats_in(given_or(setup.deadline_h, setup.sols * SOL_H))
    for index in range(MAX_RELAYS):
        plan.orbit_phases[index] = uniform(setup.seed, Stream.ORBITS, index)
    plan.schedule.anomaly_count = plan.schedule.effect_count = 0
    for index in range(setup.anomaly_count):
        schedule_anomaly(plan.schedule, climate, kinds[setup.anomalies[index].kind], setup.anomalies[index])
    rewind(plan.frontier, climate)


@kernel
def _place_rover(chassis: Chassis, plan: Plan, rated: Rover, cells: Array) -> None:
    setup = plan.setup
    chassis.east_m, chassis.north_m = setup.east_m, setup.north_m
    if math.isnan(setup.east_m):
        chassis.east_m, chassis.north_m = _campsite(plan.tile, cells, setup.seed)
    heading = math.radians(given_or(setup.heading_deg, 360 * uniform(setup.seed, Stream.START, -1)))
    chassis.heading_east = chassis.track_east = math.sin(heading)
    chassis.heading_north = chassis.track_north = math.cos(heading)
    chassis.struck_cell = -1
    for soil in range(len(chassis.static_sinkage_radii)):
        chassis.static_sinkage_radii[soil] = static_sinkage_radii(rated, soil)
    chassis.sinkage_radii = chassis.static_sinkage_radii[
        cells[cell_index(plan.tile, chassis.east_m, chassis.north_m)].soil
    ]
    settle(chassis, rated, plan.tile, cells)


@kernel
def _campsite(tile: Tile, cells: Array, seed: int) -> tuple[float, float]:
    """A level, firm and clear spot, away from the edge if there is one; else the best that the tile has."""
    for attempt in range(20 * _TRIES):
        spread_m = max(min(tile.columns, tile.rows) / 2 - _START_MARGIN_M, 10.0) * (1 + attempt // _TRIES)
        east_m = (
            tile.west_m + tile.columns / 2 + spread_m * (2 * uniform(seed, Stream.START, 2 * attempt) - 1)
        )
        north_m = (
            tile.south_m + tile.rows / 2 + spread_m * (2 * uniform(seed, Stream.START, 2 * attempt + 1) - 1)
        )
        column, row = block_at(tile, east_m, north_m)
        if cells[block_index(tile, column, row)].access == Access.CAMPSITE:
            return block_centre(tile, column, row)
    best = tile.first_cell
    for index in range(tile.first_cell, tile.first_cell + tile.rows * tile.columns):
        if cells[index].access > cells[best].access:
            best = index
    return cell_centre(tile, best)


@kernel
def _place_targets(state: State, plan: Plan, rated: Rover, cells: Array) -> None:
    """Drawn targets form a chain from the start, and favour ground more telling than the plains."""
    seen, setup, tile = state.seen, plan.setup, plan.tile
    east_m, north_m = state.chassis.east_m, state.chassis.north_m
    for index in range(setup.target_count):
        wanted = setup.targets[index]
        if math.isnan(wanted.east_m):
            east_m, north_m = _worksite(state, tile, cells, setup.seed, east_m, north_m)
        else:
            east_m, north_m = wanted.east_m, wanted.north_m
        target = seen.targets[index]
        target.east_m, target.north_m, target.critical = east_m, north_m, wanted.critical
        target.unit = cells[block_under(tile, east_m, north_m)].unit
        target.worth = UNIT_WORTH[target.unit]
        luck = normal_from(random_bits(setup.seed, Stream.TARGETS, -1 - index), 0)
        plan.worths[index] = given_or(wanted.worth, drawn_worth(target.unit, luck))
        for instrument in range(rated.instrument_count):
            state.critical_to_make += wanted.critical >> instrument & 1
        appraise(target, rated)
        seen.target_count += 1


@kernel
def _worksite(
    state: State, tile: Tile, cells: Array, seed: int, from_east_m: float, from_north_m: float
) -> tuple[float, float]:
    """Where the ground offers none, the target shares the place of the one before."""
    seen, (nearest_m, farthest_m) = state.seen, _TARGET_GAP_M
    for attempt in range(10 * _TRIES):
        bits = random_bits(seed, Stream.TARGETS, 10 * _TRIES * seen.target_count + attempt)
        bearing = bits & 63
        range_m = farthest_m * (1 + attempt // _TRIES) - nearest_m
        away_m = nearest_m + range_m * (bits >> 10 & 1023) * (1 / 1023)
        east_m, north_m = away_m * _BEARING_SINES[bearing], away_m * _BEARING_SINES[bearing + 16 & 63]
        column, row = block_at(tile, from_east_m + east_m, from_north_m + north_m)
        index = block_index(tile, column, row)
        if (cells[index].access < Access.WORKSITE) | (cells[index].unit == Unit.PLAINS) & (bits >> 20 & 1):
            continue
        east_m, north_m = block_centre(tile, column, row)
        gap_m2 = (east_m - state.chassis.east_m) ** 2 + (north_m - state.chassis.north_m) ** 2
        for index in range(seen.target_count):
            other = seen.targets[index]
            gap_m2 = min(gap_m2, (east_m - other.east_m) ** 2 + (north_m - other.north_m) ** 2)
        if gap_m2 >= _LEAST_TARGET_GAP_M**2:
            return east_m, north_m
    return from_east_m, from_north_m


@kernel
def _switch_on(state: State, plan: Plan, rated: Rover, weather: Weather) -> None:
    power, tally, climate = state.power, state.tally, plan.climate
    for index in range(rated.node_count):
        state.nodes_c[index] = given_or(rated.thermal[index].start_c, weather.air_c + 0.0)  # type: ignore[arg-type]
    power.charge_wh = power.start_wh = plan.setup.battery_fraction * rated.battery.capacity_wh
    power.usable_wh = max(power.charge_wh - locked_wh(rated.battery, state.nodes_c[BATTERY]), 0.0)
    tally.lowest_battery_fraction, tally.coldest_c, tally.hottest_c = 1.0, math.inf, -math.inf
    season = season_at(start_msd(climate))
    tau = usual_tau(climate, season.ls_deg)
    light_wh_m2 = daily_cell_light_wh_m2(
        tau, climate.latitude_rad, season.declination_rad, season.distance_au
    )
    array_wh = rated.array.area_m2 * rated.array.efficiency * climate.dust_factor * light_wh_m2
    state.seen.planned_wh, state.seen.link_quality = array_wh + rated.generator.power_w * SOL_H, 1.0
