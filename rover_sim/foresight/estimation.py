"""From readings to a believed state. Nothing here sees the mission itself.

Gauges can lie, so charge is counted from the power readings and a sudden jump in temperature is taken for a
sensor's fault. A flagged fault is assumed to be at its worst, except where its effect can be measured.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from rover_sim.core.compiled import kernel
from rover_sim.core.layout import Array, Record, clear_record, copy_record, view_as
from rover_sim.core.maths import clip
from rover_sim.mars.clock import BEAT_H, NEVER, SOL_BEATS, STEP_BEATS, STEPS_PER_SOL, beats_in
from rover_sim.mars.weather import rewind
from rover_sim.mission.anomalies import AnomalyKind
from rover_sim.mission.command import REMEDIES, Activity
from rover_sim.mission.faults import MAX_ANOMALIES, schedule_anomaly
from rover_sim.mission.readings import ANOMALY_KINDS, Readings
from rover_sim.mission.state import Cause, Plan, Stage, State, World
from rover_sim.mission.step import catch_up, step
from rover_sim.rover.chassis import settle
from rover_sim.rover.power import locked_wh
from rover_sim.rover.spec import ACTUATORS, BATTERY, ELECTRONICS, Rover
from rover_sim.rover.storage import Queue
from rover_sim.rover.traction import DIGGING_RADII
from rover_sim.terrain.tile import Soil

_STORM, _THERMAL, _SAND, _SENSOR = (
    ANOMALY_KINDS.index(kind) for kind in ("dust_storm", "thermal_fault", "sand_trap", "sensor_fault")
)
_UNEXPLAINED = len(ANOMALY_KINDS)
_KINDS = _UNEXPLAINED + 1
_UNEXPLAINED_W = 1000.0  # at a severity of 1
_REMEDY_COUNT = len(REMEDIES)
_BACK_OUT = REMEDIES.index(Activity.BACK_OUT)
_GAUGE_DOUBT = 0.03  # a gauge this far above the count is not believed
_JUMP_K = 15.0  # no node moves this far in a step


@cache
def believed_kinds() -> list[AnomalyKind]:
    """The fault dictionary: the shipped kinds, then a load with no known cause."""
    load = {"parameter": "loads.stray_w", "add": {"per_severity": _UNEXPLAINED_W}}
    return [
        *map(AnomalyKind.load, ANOMALY_KINDS),
        AnomalyKind.load({"name": "unexplained", "effects": [load]}),
    ]


class Estimate(Record):
    started: bool
    now: int
    end: int  # of the mission; futures run on past it
    usable_wh: float
    battery_c: float
    electronics_c: float
    electronics_offset_k: float
    unexplained_w: float
    thermal_relief: float  # a thermal fault's severity is 1 less this
    tau: float
    earlier_tau: float  # about three hours ago
    instrument: int  # last commanded; the controller sets this
    progress: float
    progress_target: int


class Futures(NamedTuple):
    world: World
    works: Array
    scratch: Array  # one state, for rollouts
    estimates: Array
    kinds: Array


@kernel
def estimate(
    known: Estimate, seen: Readings, last: State, scratch: State, stage: Stage, orders: Array
) -> None:
    """Take in a step's readings. `last` is a future as `imagine` left it a step ago."""
    now, battery = beats_in(seen.time_h), stage.rated.battery
    gauge_wh = seen.battery_fraction * battery.capacity_wh
    if not known.started:
        known.started, known.end, known.instrument = True, now + beats_in(seen.time_left_h), -1
        known.usable_wh, known.electronics_c = gauge_wh, seen.electronics_c
        known.tau = known.earlier_tau = seen.tau
    elif now > known.now:
        hours = (now - known.now) * BEAT_H
        net_w = seen.supply_w - seen.load_w
        counted_wh = known.usable_wh + hours * (
            net_w * battery.charge_efficiency if net_w > 0 else net_w / battery.discharge_efficiency
        )
        lock_wh = locked_wh(battery, seen.battery_c)
        counted_wh = clip(
            counted_wh + locked_wh(battery, known.battery_c) - lock_wh, 0.0, battery.capacity_wh - lock_wh
        )
        doubt = (gauge_wh - counted_wh) / battery.capacity_wh
        if doubt < _GAUGE_DOUBT:
            trust = 1.0 if doubt < -_GAUGE_DOUBT else 0.3
        else:
            trust = 0.0 if seen.faults[_SENSOR] else 0.01 * hours
        known.usable_wh = counted_wh + trust * (gauge_wh - counted_wh)

        jump_k = seen.electronics_c - known.electronics_offset_k - known.electronics_c
        if abs(jump_k) > _JUMP_K and hours < 1:
            known.electronics_offset_k += jump_k
            known.electronics_offset_k *= abs(known.electronics_offset_k) > _JUMP_K
        known.electronics_c = seen.electronics_c - known.electronics_offset_k
        known.tau += (seen.tau - known.tau) * min(2.5 * hours, 1.0)
        known.earlier_tau += (seen.tau - known.earlier_tau) * min(hours / 3, 1.0)
        if now - known.now == STEP_BEATS and _is_predictable(seen.activity):
            copy_record(scratch, last)
            step(scratch, stage, orders, seen.activity + 0)
            if seen.activity != Activity.DEEP_SLEEP:
                known.unexplained_w = max(
                    known.unexplained_w + 0.7 * (seen.load_w - scratch.power.load_w - 0.7), 0.0
                )
            if seen.faults[_THERMAL]:
                warmer_k = known.electronics_c - scratch.nodes_c[ELECTRONICS]
                known.thermal_relief = clip(known.thermal_relief + 0.06 * (warmer_k - 0.1), 0.0, 1.0)
    if Activity.RESET <= seen.activity <= Activity.SHED_LOAD and seen.progress == 0:
        known.unexplained_w = 0.0  # it may have been cleared; the next rest will tell
    heater = stage.rated.thermal[ELECTRONICS]
    if known.electronics_offset_k < 0 and seen.electronics_c < heater.thermostat_c:  # type: ignore[operator]
        known.unexplained_w = max(known.unexplained_w, heater.heater_w)  # the thermostat believes that sensor
    if seen.activity == Activity.OBSERVE:
        known.progress, known.progress_target = seen.progress, seen.target_ids[0]
    elif seen.moved_m > 0:
        known.progress = 0.0
    known.now, known.battery_c = now, seen.battery_c


@kernel
def _is_predictable(activity: int) -> bool:
    return activity <= Activity.SLEEP or activity in (Activity.HEAT.value, Activity.DEEP_SLEEP.value)


@kernel
def imagine(state: State, stage: Stage, kinds: Array, known: Estimate, seen: Readings, tau: float) -> None:
    """Make `state` the believed present, under a sky that stays at this opacity."""
    plan, rated = stage.plan, stage.rated
    copy_record(state.seen, seen)
    state.seen.battery_fraction = known.usable_wh / rated.battery.capacity_wh
    state.seen.electronics_c = known.electronics_c
    state.now, state.end, state.cause = known.now, NEVER, Cause.IN_PROGRESS
    state.today = (plan.start_beat_of_sol + state.now) // SOL_BEATS
    state.last_link = state.now - beats_in(seen.silent_h)
    state.activity = seen.activity
    state.payload_on = seen.payload_on > 0
    state.parked = seen.parked > 0
    state.arm = seen.arm
    state.target, state.task_instrument = seen.target_ids[0], known.instrument
    state.task_progress = known.progress * (known.progress_target == state.target)
    waits_min = rated.loads.reset_min if seen.activity == Activity.RESET else rated.loads.switch_radio_min
    state.timer_s = 60 * waits_min * seen.progress
    state.nodes_c[ELECTRONICS] = known.electronics_c
    state.nodes_c[BATTERY] = seen.battery_c
    state.nodes_c[ACTUATORS] = seen.actuators_c
    for node in range(ACTUATORS + 1, rated.node_count):  # these have no reading
        state.nodes_c[node] = state.nodes_c[rated.linked_nodes[node]]
    state.power.usable_wh = known.usable_wh
    state.power.charge_wh = known.usable_wh + locked_wh(rated.battery, seen.battery_c)
    _imagine_chassis(state, stage, seen)
    _imagine_data(state, rated, seen)
    _imagine_faults(state, plan, kinds, known, seen)
    _forecast(plan, state.now, tau, seen.dust_factor)
    catch_up(state, plan, rated)
    for remedy in range(_REMEDY_COUNT):
        state.seen.remedies[remedy] = max(state.seen.remedies[remedy], seen.remedies[remedy])


@kernel
def _imagine_chassis(state: State, stage: Stage, seen: Readings) -> None:
    chassis = state.chassis
    if chassis.east_m != seen.east_m or chassis.north_m != seen.north_m or not state.now:
        chassis.east_m, chassis.north_m = seen.east_m, seen.north_m
        chassis.heading_east = chassis.track_east = seen.heading_east
        chassis.heading_north = chassis.track_north = seen.heading_north
        settle(chassis, stage.rated, stage.plan.tile, stage.cells)
        chassis.grade_east, chassis.grade_north = seen.grade_east, seen.grade_north
    chassis.steepest_tilt_deg, chassis.backing = chassis.tilt_deg, seen.backing_out > 0
    chassis.sinkage_radii = seen.sinkage
    chassis.dug_radii = (
        seen.sinkage - chassis.static_sinkage_radii[Soil.SAND] if seen.sinkage > DIGGING_RADII else 0.0
    )
    # Only the next waypoint of a loaded route is known.
    route = state.route
    route.length, route.next = seen.waypoints_left > 0, 0
    route.east_m[0] = seen.east_m + seen.waypoint_east_m
    route.north_m[0] = seen.north_m + seen.waypoint_north_m


@kernel
def _imagine_data(state: State, rated: Rover, seen: Readings) -> None:
    store = state.store
    clear_record(store)
    store.next_arrival, store.critical_made = NEVER, seen.critical_mbit > 0
    store.queued_mbit[Queue.BACKLOG] = seen.backlog_mbit
    store.queued_mbit[Queue.CRITICAL] = seen.critical_mbit
    store.queued_mbit[Queue.HIGH], store.queued_value[Queue.HIGH] = seen.science_mbit, seen.science_value
    state.critical_to_make = 0
    for index in range(seen.target_count):
        for instrument in range(rated.instrument_count if seen.targets[index].critical else 0):
            state.critical_to_make += seen.targets[index].critical >> instrument & 1


@kernel
def _imagine_faults(state: State, plan: Plan, kinds: Array, known: Estimate, seen: Readings) -> None:
    schedule, faults, occurrence = plan.schedule, state.faults, plan.setup.anomalies[0]
    had_any = schedule.anomaly_count > 0
    schedule.anomaly_count = schedule.effect_count = 0
    pending = 0
    for remedy in range(_REMEDY_COUNT):
        pending |= (seen.remedies[remedy] > 0) << remedy
    digging = seen.sinkage > DIGGING_RADII or seen.backing_out > 0
    pending |= digging << _BACK_OUT
    view_as(occurrence, np.float64)[:] = math.nan
    occurrence.at_h, occurrence.detection_delay_h = max(seen.time_h - seen.fault_age_h - 0.01, 0.0), 0.0
    for kind in range(_KINDS):
        occurrence.severity = 1 - known.thermal_relief if kind == _THERMAL else 1.0
        if kind == _UNEXPLAINED:
            occurrence.severity = known.unexplained_w / _UNEXPLAINED_W
            present = known.unexplained_w > 0 or pending != 0
        else:
            # A storm acts through the forecast, and a sensor's fault through its corrected readings.
            present = (
                (seen.faults[kind] > 0 or (kind == _SAND and digging)) and kind != _STORM and kind != _SENSOR
            )
        if present and schedule.anomaly_count < MAX_ANOMALIES:
            faults.remedied[schedule.anomaly_count] = ~pending & (1 << _REMEDY_COUNT) - 1
            schedule_anomaly(schedule, plan.climate, kinds[plan.setup.rover * _KINDS + kind], occurrence)
            if kind == _UNEXPLAINED and pending:  # whatever remedy is called for is taken to clear it
                schedule.effects[schedule.effect_count - 1].remedy = round(math.log2(pending & -pending))
    faults.begun = faults.detected = (1 << schedule.anomaly_count) - 1
    if had_any or schedule.anomaly_count:
        faults.next_change = 0


@kernel
def _forecast(plan: Plan, now: int, tau: float, dust_factor: float) -> None:
    """The timeline is filled again only when the sky asked for has changed."""
    climate, frontier = plan.climate, plan.frontier
    if abs(tau - climate.steady_tau) <= 0.03 + 0.03 * tau and abs(dust_factor - frontier.dust_factor) <= 0.01:
        return
    climate.steady_tau, tick = tau, now >> plan.tick_shift
    # Going back by whole sols keeps the ground's temperatures in step with the hour.
    if frontier.ticks > tick:
        frontier.ticks -= STEPS_PER_SOL * ((frontier.ticks - tick - 1) // STEPS_PER_SOL + 1)
    if frontier.ticks < 0:
        rewind(frontier, climate)
    frontier.dust_factor = dust_factor
