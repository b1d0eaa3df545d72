"""A record as training data: what its pilots saw, and what they did."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rover_sim.console.flight import Flight, pilots_of
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mars.clock import BEAT_H, STEP_BEATS
from rover_sim.mission.command import Action, Activity
from rover_sim.mission.observation import Observation
from rover_sim.mission.readings import FLAT_SIZE
from rover_sim.mission.record import FlightRecord


class Demonstration(NamedTuple):
    """A row for each step."""

    observations: Array  # flat, as Gymnasium gives them
    actions: Array  # the Discrete action nearest to each command
    durations_h: Array  # steps flown by hand are short
    pilots: Array


def demonstration(record: FlightRecord) -> Demonstration:
    flight = Flight.from_record(record)
    if flight.relic:
        raise InputError(f"{record.source}: does not replay on this physics, so its observations are lost")
    steps = list(pairwise(flight.log.entries))
    return Demonstration(
        np.array([before.observation.flat for before, _ in steps], np.float32).reshape(-1, FLAT_SIZE),
        np.array([nearest_action(after.order, before.observation) for before, after in steps], np.int64),
        np.diff(flight.log.times_h),
        np.array([after.pilot for _, after in steps], str),
    )


def step_pilots(record: FlightRecord) -> Array:
    """Who flew most of each default step."""
    names, flown = np.unique(pilots_of(record), return_inverse=True)
    beats = np.rint(np.asarray(record.telemetry["time_h"]) / BEAT_H).astype(int)
    periods = np.unique(beats[:-1] // STEP_BEATS, return_inverse=True)[1]
    shares = np.zeros((periods[-1] + 1, len(names)))
    np.add.at(shares, (periods, flown), np.diff(beats))
    return names[shares.argmax(axis=1)]


def nearest_action(order: Any, seen: Observation) -> int:
    activity, slots = Activity(order["activity"]), seen.target_ids.tolist()
    if activity == Activity.OBSERVE:
        return min(Action.INSTRUMENT_0 + order["instrument"], Action.INSTRUMENT_5)
    if activity == Activity.DRIVE:
        sign, manner = -1 if order["manner"]["reverse"] else 1, order["manner"]
        return _compass(sign * manner["heading_east"], sign * manner["heading_north"])
    if activity == Activity.DRIVE_TO_TARGET and (order["target"] < 0 or order["target"] in slots):
        return Action.TARGET_0 + (order["slot"] if order["target"] < 0 else slots.index(order["target"]))
    if activity == Activity.DRIVE_TO_TARGET and order["target"] >= seen.target_count:
        return Action.IDLE  # it was refused
    if activity in (Activity.DRIVE_TO_TARGET, Activity.DRIVE_TO):
        goal = order if activity == Activity.DRIVE_TO else seen.targets[order["target"]]
        return _compass(goal["east_m"] - seen.east_m, goal["north_m"] - seen.north_m)
    return int(activity)


def _compass(east: float, north: float) -> int:
    return Action.NORTH + round(math.degrees(math.atan2(east, north)) / 45) % 8
