"""The truth at each step, as named channels. A name's ending gives its unit."""

import math
from typing import Annotated

import numpy as np

from rover_sim.core.compiled import kernel
from rover_sim.core.layout import Array, Record, dtype_of
from rover_sim.mars.clock import BEAT_H
from rover_sim.mars.weather import Weather
from rover_sim.mission.state import State
from rover_sim.rover.power import LOADS, Load
from rover_sim.rover.spec import ACTUATORS, BATTERY, ELECTRONICS, Rover
from rover_sim.rover.storage import QUEUES, Queue

_UNITS = {
    "h": "h",
    "m": "m",
    "deg": "deg",
    "w": "W",
    "wh": "Wh",
    "c": "degC",
    "mbit": "Mbit",
    "radii": "wheel radii",
}
_LISTED = {
    "loads": [f"{load.name.lower()}_wh" for load in Load],
    "queues": [f"{queue.name.lower()}_mbit" for queue in Queue],
}


class Sample(Record):
    """Energies and delivered, collected and dropped data are totals since the start."""

    time_h: float
    local_time_h: float
    activity: float
    east_m: float
    north_m: float
    height_m: float
    heading_deg: float
    tilt_deg: float
    odometer_m: float
    wheel_travel_m: float
    sinkage_radii: float
    damage: float
    sun_elevation_deg: float
    tau: float
    dust_factor: float
    air_c: float
    ground_c: float
    electronics_c: float
    battery_c: float
    actuators_c: float
    battery_fraction: float
    charge_wh: float
    supply_w: float
    load_w: float
    array_wh: float
    generator_wh: float
    loads: Annotated[Array, np.float64, LOADS]
    battery_loss_wh: float
    shunted_wh: float
    unmet_wh: float
    queues: Annotated[Array, np.float64, QUEUES]
    collected_mbit: float
    in_transit_mbit: float
    delivered_mbit: float
    dropped_mbit: float
    science_collected: float
    science: float
    cost: float
    sensed_battery_fraction: float
    sensed_electronics_c: float
    sensed_tau: float
    sensed_slip: float


CHANNELS = [channel for name in dtype_of(Sample).names or () for channel in _LISTED.get(name, [name])]


def unit_of(channel: str) -> str:
    return _UNITS.get(channel.rpartition("_")[2], "1")


@kernel
def take_sample(sample: Sample, state: State, rated: Rover, weather: Weather) -> None:
    chassis, power, store, seen = state.chassis, state.power, state.store, state.seen
    sample.time_h = state.now * BEAT_H
    sample.local_time_h = seen.local_time_h
    sample.activity = state.activity
    sample.east_m, sample.north_m, sample.height_m = chassis.east_m, chassis.north_m, chassis.height_m
    sample.heading_deg = math.degrees(math.atan2(chassis.heading_east, chassis.heading_north)) % 360
    sample.tilt_deg = chassis.tilt_deg
    sample.odometer_m = chassis.odometer_m
    sample.wheel_travel_m = chassis.wheel_m
    sample.sinkage_radii, sample.damage = chassis.sinkage_radii, chassis.damage
    sample.sun_elevation_deg = math.degrees(math.asin(weather.sun_up))
    sample.tau, sample.dust_factor = weather.tau, weather.dust_factor
    sample.air_c, sample.ground_c = weather.air_c, weather.ground_c
    sample.electronics_c, sample.battery_c = state.nodes_c[ELECTRONICS], state.nodes_c[BATTERY]
    sample.actuators_c = state.nodes_c[ACTUATORS]
    sample.battery_fraction, sample.charge_wh = power.usable_wh / rated.battery.capacity_wh, power.charge_wh
    sample.supply_w, sample.load_w = power.supply_w, power.load_w
    sample.array_wh, sample.generator_wh = power.array_wh, power.generator_wh
    for load in range(LOADS):
        sample.loads[load] = power.loads_wh[load]
    sample.battery_loss_wh = power.battery_loss_wh
    sample.shunted_wh = power.shunted_wh
    sample.unmet_wh = power.unmet_wh
    for queue in range(QUEUES):
        sample.queues[queue] = store.queued_mbit[queue]
    sample.in_transit_mbit = 0.0
    for slot in range(len(store.parcels)):
        sample.in_transit_mbit += store.parcels[slot].mbit
    sample.collected_mbit, sample.delivered_mbit = store.collected_mbit, store.delivered_mbit
    sample.dropped_mbit, sample.cost = store.dropped_mbit, state.cost
    sample.science_collected, sample.science = store.collected_value, store.delivered_value
    sample.sensed_battery_fraction, sample.sensed_electronics_c = seen.battery_fraction, seen.electronics_c
    sample.sensed_tau, sample.sensed_slip = seen.tau, seen.slip
