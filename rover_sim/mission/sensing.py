"""Filling in the readings after a step."""

import math

from rover_sim.core.chance import Stream, random_bits
from rover_sim.core.compiled import kernel, small
from rover_sim.core.layout import Array, nonnegative
from rover_sim.core.maths import clip, length
from rover_sim.mars.clock import BEAT_H, NEVER, SOL_BEATS
from rover_sim.mars.weather import Weather
from rover_sim.mission.command import TARGET_SLOTS
from rover_sim.mission.readings import MAP_SIDE, PASSES_SHOWN, Readings
from rover_sim.mission.rules import allowed_actions
from rover_sim.mission.state import Plan, State, actual_rover
from rover_sim.rover.chassis import SLIP_SAMPLES
from rover_sim.rover.driving import steepest_drive_deg
from rover_sim.rover.instruments import MAX_TARGETS, product_value
from rover_sim.rover.radio import pass_mbit
from rover_sim.rover.sensors import reading
from rover_sim.rover.spec import ACTUATORS, BATTERY, ELECTRONICS, Rover
from rover_sim.rover.storage import Queue, stored_mbit
from rover_sim.terrain.rocks import HEIGHT_PER_DIAMETER
from rover_sim.terrain.tile import BLOCK_M, ROCK_STEP_M, block_at, block_centre, block_index

_LOWEST_CAMERA_SUN = 0.03  # sine of the Sun's elevation; estimate
_NO_PASS_H = 240.0
_USUAL_CUE, _SAND_CUE = 51, 128  # of 255: how ground looks on average, and what mapped sand adds


@kernel
def sense(state: State, plan: Plan, rated: Rover, cells: Array, weather: Weather) -> None:
    seen, rover, now = state.seen, actual_rover(state, rated), state.now
    seen.time_h, seen.time_left_h = now * BEAT_H, (state.end - now) * BEAT_H
    seen.deadline_in_h = (plan.deadline - now) * BEAT_H
    seen.local_time_h = (plan.start_beat_of_sol + now) % SOL_BEATS * (24 / SOL_BEATS)
    seen.sun_east, seen.sun_north, seen.sun_up = weather.sun_east, weather.sun_north, weather.sun_up
    seen.earth_up, seen.earth_au, seen.dust_factor = weather.earth_up, weather.earth_au, weather.dust_factor
    lit = weather.sun_up > _LOWEST_CAMERA_SUN
    seen.camera_range_m = rover.cameras.map_range_m * weather.visibility if lit else 0.0
    seen.silent_h = (now - state.last_link) * BEAT_H
    flagged = state.faults.active & state.faults.detected
    seen.fault_age_h = (now - state.faults.latest_detection) * BEAT_H if flagged else 0.0
    seen.payload_on = state.payload_on
    seen.arm = state.arm
    seen.parked = state.parked
    seen.activity = state.activity
    read_gauges(state, rated, weather, plan.climate.seed)
    _read_storage(state, rated)
    _read_passes(state, rated)
    if state.view_stale:
        _read_motion(state, plan.climate.seed)
        _read_targets(state, rated)
    if state.view_stale or seen.camera_range_m > state.view_range_m + BLOCK_M:
        _draw_maps(state, plan, rated, cells)
    state.view_stale = False
    seen.allowed = allowed_actions(seen, rated)


@kernel
def read_gauges(state: State, rated: Rover, weather: Weather, seed: int) -> None:
    rover = actual_rover(state, rated)
    seen, sensors, nodes, power = state.seen, rover.sensors, rover.thermal, state.power
    one = random_bits(seed, Stream.SENSORS, 2 * state.now)
    two = random_bits(seed, Stream.SENSORS, 2 * state.now + 1)
    charge = power.usable_wh / rated.battery.capacity_wh
    seen.battery_fraction = clip(
        reading(sensors.battery_fraction, charge, seen.battery_fraction, one, 0), 0.0, 1.0
    )
    seen.supply_w = max(reading(sensors.supply_w, power.supply_w, seen.supply_w, one, 1), 0.0)
    seen.load_w = max(reading(sensors.load_w, power.load_w, seen.load_w, one, 2), 0.0)
    seen.tau = max(reading(sensors.tau, weather.tau + 0.0, seen.tau, one, 3), 0.0)
    seen.air_c = reading(sensors.air_c, weather.air_c + 0.0, seen.air_c, one, 4)
    seen.tilt_deg = abs(reading(sensors.tilt_deg, state.chassis.tilt_deg, seen.tilt_deg, one, 5))
    seen.sinkage = max(reading(sensors.sinkage, state.chassis.sinkage_radii, seen.sinkage, two, 0), 0.0)
    seen.electronics_c = reading(
        nodes[ELECTRONICS].sensor, state.nodes_c[ELECTRONICS], seen.electronics_c, two, 1
    )
    seen.battery_c = reading(nodes[BATTERY].sensor, state.nodes_c[BATTERY], seen.battery_c, two, 2)
    seen.actuators_c = reading(nodes[ACTUATORS].sensor, state.nodes_c[ACTUATORS], seen.actuators_c, two, 3)


@kernel
def _read_storage(state: State, rated: Rover) -> None:
    seen, store = state.seen, state.store
    seen.stored_fraction = (stored_mbit(store) - store.unnoticed_mbit) / rated.storage.capacity_mbit
    seen.backlog_mbit = store.queued_mbit[Queue.BACKLOG]
    seen.critical_mbit = store.queued_mbit[Queue.CRITICAL] - store.unnoticed_mbit
    seen.science_mbit = store.queued_mbit[Queue.HIGH] + store.queued_mbit[Queue.LOW]
    seen.science_value = (
        store.queued_value[Queue.CRITICAL] + store.queued_value[Queue.HIGH] + store.queued_value[Queue.LOW]
    )


@kernel
def _read_passes(state: State, rated: Rover) -> None:
    seen, shown = state.seen, 0
    for place in range(PASSES_SHOWN):
        soonest, start = -1, NEVER
        for index in range(rated.radio.relay_count):
            overhead = state.passes[index]
            if overhead.start < min(start, overhead.end) and not shown >> index & 1:
                soonest, start = index, overhead.start
        if soonest < 0:
            seen.pass_in_h[place], seen.pass_mbit[place] = _NO_PASS_H, 0.0
        else:
            shown |= 1 << soonest
            seen.pass_in_h[place] = max(start - state.now, 0) * BEAT_H
            seen.pass_mbit[place] = pass_mbit(rated.radio.relays[soonest], state.passes[soonest])


@kernel
def _read_motion(state: State, seed: int) -> None:
    seen, chassis, route, sensor = state.seen, state.chassis, state.route, state.rover.sensors.slip
    seen.east_m, seen.north_m = chassis.east_m, chassis.north_m
    seen.heading_east, seen.heading_north = chassis.heading_east, chassis.heading_north
    seen.grade_east, seen.grade_north = chassis.grade_east, chassis.grade_north
    seen.backing_out, seen.struck_rock = chassis.backing, chassis.strikes > state.step_start_strikes
    seen.moved_m = chassis.odometer_m - state.step_start_odometer_m
    wheel_m = chassis.wheel_m - state.step_start_wheel_m
    if wheel_m > 0:
        slip = 1 - seen.moved_m / chassis.deck_up / wheel_m
        seen.slip = clip(
            reading(sensor, slip, seen.slip, random_bits(seed, Stream.SLIP, -state.now - 1), 0), 0.0, 1.0
        )
    seen.waypoints_left = route.length - route.next
    seen.waypoint_east_m = route.east_m[route.next] - chassis.east_m if seen.waypoints_left else 0.0
    seen.waypoint_north_m = route.north_m[route.next] - chassis.north_m if seen.waypoints_left else 0.0

    log = chassis.slip_log
    fresh = min(log.samples - seen.slip_samples, SLIP_SAMPLES)
    for age in range(min(log.samples, SLIP_SAMPLES) - 1 if fresh else -1, -1, -1):
        sample = log.samples - 1 - age
        slot = sample % SLIP_SAMPLES
        if age < fresh:
            noise = random_bits(seed, Stream.SLIP, sample)
            seen.slip_history[age] = clip(
                reading(sensor, log.slip[slot] + 0.0, seen.slip, noise, 0), 0.0, 1.0
            )
        else:
            seen.slip_history[age] = seen.slip_history[age - fresh]
        seen.slip_pitch_deg[age] = log.pitch_deg[slot]
        seen.slip_east_m[age], seen.slip_north_m[age] = log.east_m[slot], log.north_m[slot]
    seen.slip_samples = log.samples


@small
def _best_ranks(seen: Readings, skipped: int) -> tuple[int, int, int, int]:
    """Targets with work left rank by: critical, least passed over, nearest. Low bits hold the index."""
    first = second = third = fourth = NEVER
    for index in range(seen.target_count):
        target = seen.targets[index]
        east_m, north_m = target.east_m - seen.east_m, target.north_m - seen.north_m
        tier = int(target.passed_over) + 3 * (target.critical == 0)
        rank = ((tier << 32) + int(east_m * east_m + north_m * north_m)) * MAX_TARGETS + index
        # An insertion sort with no branch, as the processor could not predict one.
        wanted = (index != skipped) & ((target.value_left > 0) | (target.critical != 0))
        rank |= NEVER * (1 - wanted)
        first, rank = min(first, rank), max(first, rank)
        second, rank = min(second, rank), max(second, rank)
        third, fourth = min(third, rank), min(fourth, max(third, rank))
    return first, second, third, fourth


@kernel
def _read_targets(state: State, rated: Rover) -> None:
    seen, kept = state.seen, state.target >= 0
    ranks = _best_ranks(seen, state.target)
    for slot in range(TARGET_SLOTS):
        index = state.target
        if slot or not kept:
            rank = ranks[slot - kept]
            index = rank % MAX_TARGETS if rank < NEVER else -1
        if not slot:
            state.target = index
        seen.target_ids[slot] = index
        target, present = seen.targets[max(index, 0)], index >= 0
        east_m, north_m = present * (target.east_m - seen.east_m), present * (target.north_m - seen.north_m)
        seen.target_east_m[slot], seen.target_north_m[slot] = east_m, north_m
        seen.target_distance_m[slot] = length(east_m, north_m)
        seen.target_value[slot] = present * target.value_left
        seen.target_imaged[slot] = present * target.imaged
        seen.target_critical[slot] = present and target.critical != 0
    if state.target >= 0:
        target = seen.targets[state.target]
        for index in range(rated.instrument_count):
            uses = target.uses[index]
            seen.instrument_value[index] = product_value(
                rated.instruments[index], target.unit, target.worth, uses
            )
            seen.instrument_uses[index], seen.instrument_critical[index] = uses, target.critical >> index & 1


@kernel
def _draw_maps(state: State, plan: Plan, rated: Rover, cells: Array) -> None:
    seen, range_m = state.seen, state.seen.camera_range_m
    state.view_range_m = range_m
    per_slope_deg = 1 / steepest_drive_deg(rated)
    per_rock = ROCK_STEP_M * HEIGHT_PER_DIAMETER / rated.mobility.climb_height_m
    hazard_map, sand_map = seen.hazard_map, seen.sand_map
    here_column, here_row = block_at(plan.tile, seen.east_m, seen.north_m)
    centre_east_m, centre_north_m = block_centre(plan.tile, here_column, here_row)
    seen.map_east_m, seen.map_north_m = centre_east_m - seen.east_m, centre_north_m - seen.north_m
    range_squared, last_column = math.ceil((range_m / BLOCK_M) ** 2), plan.tile.block_columns - 1
    for row in range(MAP_SIDE):
        north = row - MAP_SIDE // 2
        first = block_index(plan.tile, 0, here_row + north)
        for column in range(MAP_SIDE):
            east = column - MAP_SIDE // 2
            cell = cells[nonnegative(first + min(max(here_column + east, 0), last_column))]
            # Sums, not branches, which the processor could not predict.
            in_view = east * east + north * north < range_squared
            rock = max(cell.nearby_rock * in_view, cell.mapped_rock + 0)
            cue = cell.sand_cue * in_view + (1 - in_view) * (_USUAL_CUE + (cell.mapped_sand & _SAND_CUE))
            hazard_map[row, column] = min(max(cell.slope_deg * per_slope_deg, rock * per_rock), 1.0)
            sand_map[row, column] = cue * (1 / 255)
