"""Contingency procedures. Each is one response, and reads observations alone.

All of them give up ordinary science, make and send the critical data when they can afford to, and
otherwise rest.
"""

import math
from enum import IntEnum

from rover_sim.core.compiled import kernel
from rover_sim.mission.command import Action
from rover_sim.mission.readings import FAULT_FLAGS, Readings, allows
from rover_sim.mission.rules import too_cold
from rover_sim.mission.safing import NO_ACTION, rest_action
from rover_sim.recovery.nominal import is_work_time, science_action
from rover_sim.rover.spec import Rover

RELAY_MARGIN_H = 1.0  # beside a relay's latency, for the pass itself and light time
_WORK_BATTERY = 0.45
_RADIO_BATTERY = 0.06
_SUNK_RADII = 0.45  # deep enough to back out with no fault flagged
_THERMAL = FAULT_FLAGS.index("thermal_fault")


class Procedure(IntEnum):
    DEEP_SLEEP = 0
    PARK_SUNWARD = 1
    HEAT = 2
    RESET = 3  # and purge any backlog
    SHED_LOAD = 4
    SWITCH_RADIO = 5
    DIRECT = 6  # send by X-band, never by relay
    BACK_OUT = 7


PROCEDURE_NAMES = [procedure.name.lower() for procedure in Procedure]


@kernel
def procedure_action(seen: Readings, rover: Rover, procedure: int) -> int:
    action = _respond(seen, rover, procedure)
    if action == NO_ACTION:
        lead_h = math.inf if procedure == Procedure.DIRECT else relay_latency_h(rover) + RELAY_MARGIN_H
        action = send_critical_action(seen, lead_h, _RADIO_BATTERY)
    if action == NO_ACTION and is_work_time(seen) and seen.battery_fraction > _WORK_BATTERY:
        action = make_critical_action(seen, rover)
    return _rest(seen, rover, procedure) if action == NO_ACTION else action


@kernel
def relay_latency_h(rover: Rover) -> float:
    """From a pass until the slowest orbiter has sent its data on. Readings do not say whose pass is next."""
    slowest_h = 0.0
    for index in range(rover.radio.relay_count):
        slowest_h = max(slowest_h, rover.radio.relays[index].latency_h)
    return slowest_h + rover.radio.relay_delay_h


@kernel
def is_called_for(seen: Readings, remedy: int) -> bool:
    """Whether this action is known to clear part of a detected fault."""
    return seen.remedies[remedy - Action.RESET.value] > 0


@kernel
def _respond(seen: Readings, rover: Rover, procedure: int) -> int:
    if procedure == Procedure.RESET:
        if is_called_for(seen, Action.RESET.value):
            return Action.RESET.value
        if seen.backlog_mbit > 0:
            return Action.PURGE.value
    elif procedure == Procedure.SHED_LOAD:
        if is_called_for(seen, Action.SHED_LOAD.value) or (seen.payload_on and not owes_products(seen)):
            return Action.SHED_LOAD.value
    elif procedure == Procedure.SWITCH_RADIO:
        if is_called_for(seen, Action.SWITCH_RADIO.value):
            return Action.SWITCH_RADIO.value
    elif procedure == Procedure.BACK_OUT:
        wanted = is_called_for(seen, Action.BACK_OUT.value) or seen.backing_out or seen.sinkage > _SUNK_RADII
        if wanted and is_work_time(seen) and seen.battery_fraction > _WORK_BATTERY:
            return back_out_action(seen, rover)
    return NO_ACTION


@kernel
def back_out_action(seen: Readings, rover: Rover) -> int:
    return Action.WARM_UP.value if too_cold(rover, seen.actuators_c - 1) else Action.BACK_OUT.value


@kernel
def send_critical_action(seen: Readings, lead_h: float, least_battery: float) -> int:
    """By relay if a pass starts this long before the deadline, else straight to Earth."""
    if seen.critical_mbit <= 0 or seen.battery_fraction < least_battery or seen.deadline_in_h <= 0:
        return NO_ACTION
    action = Action.RELAY.value if seen.pass_in_h[0] + lead_h < seen.deadline_in_h else Action.DIRECT.value
    return action if allows(seen, action) else NO_ACTION


@kernel
def owes_products(seen: Readings) -> bool:
    return seen.target_critical[0] > 0 or seen.target_critical[1] > 0


@kernel
def make_critical_action(seen: Readings, rover: Rover) -> int:
    if not owes_products(seen):
        return NO_ACTION
    action = science_action(seen, rover)
    moves_on = not seen.target_critical[0] and action >= Action.TARGET_0
    return Action.TARGET_1.value if moves_on and allows(seen, Action.TARGET_1.value) else action


@kernel
def _rest(seen: Readings, rover: Rover, procedure: int) -> int:
    if procedure == Procedure.HEAT:
        return rest_action(seen, rover, False)
    if procedure == Procedure.DEEP_SLEEP:
        # When the cold nears its limit, ordinary sleep gives the thermostats their heaters back.
        action = rest_action(seen, rover, True)
        return Action.SLEEP.value if action == Action.HEAT else action
    if procedure == Procedure.PARK_SUNWARD and not seen.parked and not owes_products(seen):
        affordable = is_work_time(seen) and seen.battery_fraction > _WORK_BATTERY
        if affordable and allows(seen, Action.PARK_SUNWARD.value):
            return Action.PARK_SUNWARD.value
    return Action.SLEEP.value


def select_procedure(seen: Readings) -> Procedure:
    """The procedure that the flags call for."""
    if seen.faults[_THERMAL]:
        return Procedure.HEAT
    for name in ("RESET", "SHED_LOAD", "SWITCH_RADIO", "BACK_OUT"):
        if is_called_for(seen, Action[name]):
            return Procedure[name]
    return Procedure.DEEP_SLEEP
