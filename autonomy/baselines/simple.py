"""The three simplest baselines."""

import numpy as np

from rover_sim.toolkit import (
    ACTIONS,
    NO_ACTION,
    RELAY_MARGIN_H,
    Action,
    Array,
    BatchController,
    Observations,
    Stream,
    allows,
    entry,
    nominal_action,
    random_bits,
    relay_latency_h,
    remedy_action,
    rest_action,
    send_critical_action,
)


class Random(BatchController):
    """Any action that would not be refused."""

    def __init__(self) -> None:
        self.reset(0)

    def reset_batch(self, seeds: Array) -> None:
        self._seeds = np.array(seeds, np.int64)

    def act_batch(self, observations: Observations) -> Array:
        actions = np.empty(len(observations), np.int64)
        _draw(observations.readings, np.resize(self._seeds, len(actions)), actions)
        return actions


@entry
def _draw(readings: Array, seeds: Array, actions: Array) -> None:
    for index in range(len(readings)):
        # Keyed by the time, so the choice is the same in any batch and after a rewind.
        counter = int(readings[index].time_h * 3600) * 1024
        for attempt in range(1024):
            actions[index] = random_bits(seeds[index], Stream.ACTIONS, counter + attempt) % ACTIONS
            if allows(readings[index], actions[index]):
                break


class Greedy(BatchController):
    """The nominal science plan, blind to gauges and faults."""

    def act_batch(self, observations: Observations) -> Array:
        actions = np.empty(len(observations), np.int64)
        _follow_plan(observations.readings, observations.rovers, observations.rover_of, actions)
        return actions


@entry
def _follow_plan(readings: Array, rovers: Array, rover_of: Array, actions: Array) -> None:
    for index in range(len(readings)):
        actions[index] = nominal_action(readings[index], rovers[rover_of[index]])


class SafeMode(BatchController):
    """No science: it clears detected faults, sends critical data and sleeps."""

    def act_batch(self, observations: Observations) -> Array:
        actions = np.empty(len(observations), np.int64)
        _keep_safe(observations.readings, observations.rovers, observations.rover_of, actions)
        return actions


@entry
def _keep_safe(readings: Array, rovers: Array, rover_of: Array, actions: Array) -> None:
    for index in range(len(readings)):
        seen, rover = readings[index], rovers[rover_of[index]]
        action = Action.SHED_LOAD.value if seen.payload_on else remedy_action(seen)
        if action == NO_ACTION:
            lead_h = relay_latency_h(rover) + RELAY_MARGIN_H
            action = send_critical_action(seen, lead_h, rover.battery.reserve_fraction / 2)
        if (
            action == NO_ACTION
            and seen.critical_mbit == 0
            and seen.silent_h > 24
            and allows(seen, Action.RELAY.value)
        ):
            action = Action.RELAY.value
        if action == NO_ACTION:
            action = rest_action(seen, rover, seen.battery_fraction < 2 * rover.battery.reserve_fraction)
        actions[index] = action
