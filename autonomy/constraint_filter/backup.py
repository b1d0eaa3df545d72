"""The backup procedure: repair, get the critical data home, and rest."""

import math
from enum import IntEnum

from autonomy.baselines.duties import repair_action
from autonomy.constraint_filter.constraints import Rules
from rover_sim.toolkit import (
    ELECTRONICS,
    FAULT_FLAGS,
    NO_ACTION,
    Action,
    Readings,
    Rover,
    allows,
    back_out_action,
    clip,
    is_called_for,
    is_work_time,
    kernel,
    make_critical_action,
    owes_products,
    relay_latency_h,
    rest_action,
    send_critical_action,
)

DUSK_H, DAWN_H = 17.0, 8.0  # between them an array gives next to nothing
_EARTH_HIGH_H = 10.0  # Earth stays within about three hours of the Sun, so it has risen by then
_PASS_AND_LIGHT_H = 0.5
_REPAIR_BATTERY = 0.25
_DAY_RESERVE = 0.1  # above the rover's own, for a fault that has not been noticed
_THERMAL = FAULT_FLAGS.index("thermal_fault")
_URGENT_H = 30.0  # this near the deadline, critical products come before the night's reserve


class Stance(IntEnum):
    """How much the backup takes on. Each is tried when the one before breaks a constraint."""

    WARY = 0  # near the deadline, it keeps to X-band
    DUTIFUL = 1
    SURVIVING = 2  # only repairs and relays


@kernel
def _hours_until(hour: float, local_time_h: float) -> float:
    """Without `%`, which on floats would take an eighth of the filter's time."""
    ahead_h = hour - local_time_h
    return ahead_h + 24 if ahead_h < 0 else ahead_h


@kernel
def relay_lead_h(rover: Rover) -> float:
    """From a pass's start until its data is on Earth."""
    return relay_latency_h(rover) + _PASS_AND_LIGHT_H


@kernel
def doubts_relays(seen: Readings, rules: Rules, stance: int) -> bool:
    """A radio fault's own report leaves with the next relay, flagged or not, and cannot be sent again.

    So do the reports of other faults, which is worth more unless X-band gets a later chance.
    """
    earth_high_in_h = _hours_until(_EARTH_HIGH_H, seen.local_time_h)
    in_doubt = earth_high_in_h + rules.deadline_margin_h < seen.deadline_in_h < rules.relay_doubt_h
    return stance == Stance.WARY and in_doubt


@kernel
def night_reserve(local_time_h: float, rover: Rover, rules: Rules) -> float:
    """The share of the battery that a failed thermostat could need before dawn."""
    dark_h = _hours_until(DAWN_H, local_time_h)
    least = rover.battery.reserve_fraction + _DAY_RESERVE
    if dark_h > DAWN_H + 24 - DUSK_H:
        return least
    spare_w = max(rover.generator.power_w - rover.loads.sleep_w, 0.0) / 2  # the rest is for recharging
    heating_w = max(rules.night_heater_share * rover.thermal[ELECTRONICS].heater_w - spare_w, 0.0)
    return clip(heating_w * dark_h / rover.battery.capacity_wh, least, 0.85)


@kernel
def working_floor(seen: Readings, rover: Rover, rules: Rules) -> float:
    """The battery that work must leave, rising through the day to the night's reserve."""
    if not DAWN_H <= seen.local_time_h < DUSK_H:
        return night_reserve(seen.local_time_h, rover, rules)
    morning = night_reserve(DAWN_H, rover, rules) + 0.05
    day_share = min((seen.local_time_h - DAWN_H) / (DUSK_H - DAWN_H - 1.5), 1.0)
    return morning + day_share * (night_reserve(DUSK_H, rover, rules) - morning)


@kernel
def duty_action(seen: Readings, rover: Rover, rules: Rules, stance: int) -> int:
    """What the mission level asks for now, or NO_ACTION."""
    action = repair_action(seen)
    under_way = seen.activity == action and seen.progress > 0
    if action != NO_ACTION and seen.battery_fraction < (0.04 if under_way else _REPAIR_BATTERY):
        return NO_ACTION  # a repair can cost more than is left; deep sleep cuts the fault off meanwhile
    if stance == Stance.SURVIVING:
        cheap = seen.critical_mbit > 0 and seen.battery_fraction > 0.4 and allows(seen, Action.RELAY.value)
        return Action.RELAY.value if action == NO_ACTION and cheap else action
    wary = doubts_relays(seen, rules, stance)
    if action == NO_ACTION:
        lead_h = math.inf if wary else rules.deadline_margin_h + relay_lead_h(rover)
        action = send_critical_action(seen, lead_h, rover.battery.reserve_fraction)
    link = Action.DIRECT.value if wary or not rover.radio.relay_count else Action.RELAY.value
    if action == NO_ACTION and seen.critical_mbit == 0 and seen.silent_h > 30 and allows(seen, link):
        action = link
    if action == NO_ACTION and is_work_time(seen) and owes_products(seen) and seen.deadline_in_h > 0:
        floor = working_floor(seen, rover, rules) + 0.05
        if seen.battery_fraction > (min(floor, 0.35) if seen.deadline_in_h < _URGENT_H else floor):
            action = critical_work_action(seen, rover)
    return action


@kernel
def critical_work_action(seen: Readings, rover: Rover) -> int:
    stuck = is_called_for(seen, Action.BACK_OUT.value)
    return back_out_action(seen, rover) if stuck else make_critical_action(seen, rover)


@kernel
def resting_action(seen: Readings, rover: Rover, rules: Rules) -> int:
    """Deep sleep, unless the battery is ample or the heaters are about to be needed."""
    short = seen.battery_fraction < working_floor(seen, rover, rules) + 0.15
    warm = not seen.electronics_c < rover.thermal[ELECTRONICS].thermostat_c + 1  # type: ignore[operator]
    return rest_action(
        seen, rover, seen.battery_fraction < 0.5 or (short and warm) or seen.faults[_THERMAL] > 0
    )


@kernel
def backup_action(seen: Readings, rover: Rover, rules: Rules, stance: int) -> int:
    action = duty_action(seen, rover, rules, stance)
    stuck = seen.sinkage > 0.5 or (is_called_for(seen, Action.BACK_OUT.value) and stance != Stance.SURVIVING)
    if (
        action == NO_ACTION
        and stuck
        and is_work_time(seen)
        and seen.battery_fraction > working_floor(seen, rover, rules) + 0.1
    ):
        action = back_out_action(seen, rover)
    return resting_action(seen, rover, rules) if action == NO_ACTION else action
