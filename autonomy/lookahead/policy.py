"""A family of science policies, one for each setting that the planner tries."""

import math

from autonomy.constraint_filter.backup import (
    Stance,
    critical_work_action,
    duty_action,
    relay_lead_h,
    resting_action,
    working_floor,
)
from autonomy.constraint_filter.constraints import Rules
from rover_sim.toolkit import (
    NO_ACTION,
    STEP_H,
    TARGET_SLOTS,
    Action,
    Readings,
    Record,
    Rover,
    Target,
    allows,
    back_out_action,
    is_called_for,
    kernel,
    owes_products,
    product_value,
    too_cold,
)

_USUAL_WORK_H = 2.2  # awake, for one unit of value
_LEAST_DRIVING_PRICE = 0.5  # however cheap energy is, a drive takes time
_LAST_CALL_H = 30.0  # this near the end, science goes home by X-band too


class Setting(Record):
    price: float  # of energy: work must earn this many times the usual value for each watt-hour
    slack: float  # battery kept above the floor


@kernel
def _net_value(target: Target, rover: Rover, index: int, price: float) -> tuple[float, float]:
    """Of an instrument's next product, less its energy's price; and that energy."""
    instrument = rover.instruments[index]
    energy_wh = (
        (rover.loads.awake_w + instrument.power_w) * math.ceil(instrument.duration_min / 60 / STEP_H) * STEP_H
    )
    value = product_value(instrument, target.unit, target.worth, target.uses[index])
    return value - max(price, 0.1) * energy_wh / (rover.loads.awake_w * _USUAL_WORK_H), energy_wh


@kernel
def _visit_value(seen: Readings, rover: Rover, slot: int, price: float) -> float:
    target, total = seen.targets[seen.target_ids[slot]], 0.0
    for index in range(rover.instrument_count):
        total += max(_net_value(target, rover, index, price)[0], 0.0)
    driving_h = seen.target_distance_m[slot] / rover.mobility.guarded_speed_m_s / 3600
    driving_wh = 1.3 * driving_h * (rover.loads.awake_w + rover.mobility.power_w)
    cost = max(price, _LEAST_DRIVING_PRICE) * driving_wh / (rover.loads.awake_w * _USUAL_WORK_H)
    return total / (1 + target.passed_over * (slot > 0)) / (cost + 0.6) if total > 0.3 * cost else 0.0


@kernel
def _science_action(seen: Readings, rover: Rover, price: float) -> int:
    """The best-paying instrument that can be used from here, or else a drive to the best-paying target."""
    target, action, best = seen.targets[seen.target_ids[0]], NO_ACTION, 0.0
    arrived = seen.target_distance_m[0] <= rover.arm.reach_m - 0.1
    waits = False
    for index in range(rover.instrument_count):
        net, energy_wh = _net_value(target, rover, index, price)
        scouting = rover.instruments[index].reveals_worth and not target.imaged
        rate = math.inf if scouting else net / energy_wh
        if rate > best and allows(seen, Action.INSTRUMENT_0.value + index):
            action, best = Action.INSTRUMENT_0.value + index, rate
        waits |= rate > 0 and arrived
    if action != NO_ACTION:
        return action
    if seen.camera_range_m == 0 or seen.stored_fraction > 0.9:
        return NO_ACTION
    if too_cold(rover, seen.actuators_c - 1):
        return Action.WARM_UP.value if seen.sun_up > 0.25 else NO_ACTION
    if waits:
        return NO_ACTION
    if seen.sinkage > 0.5 or seen.backing_out or is_called_for(seen, Action.BACK_OUT.value):
        return back_out_action(seen, rover)
    thwarted = seen.blocked or (seen.activity == Action.BACK_OUT and seen.slip_history[TARGET_SLOTS] > 0.7)
    if not arrived and not thwarted and _visit_value(seen, rover, 0, price) > 0:
        return Action.TARGET_0.value
    for slot in range(1, TARGET_SLOTS):
        value = _visit_value(seen, rover, slot, price) if seen.target_ids[slot] >= 0 else 0.0
        if value > best:
            action, best = Action.TARGET_0.value + slot, value
    return action


@kernel
def policy_action(seen: Readings, rover: Rover, rules: Rules, setting: Setting, left_h: float) -> int:
    action = duty_action(seen, rover, rules, Stance.DUTIFUL.value)
    if action != NO_ACTION:
        return action
    spare = seen.battery_fraction - working_floor(seen, rover, rules) - setting.slack
    owed = owes_products(seen) and seen.deadline_in_h > 0
    # Every pass with something to send is taken, so of two equal passes it is the earlier.
    if seen.science_mbit > 0 and seen.critical_mbit == 0 and spare > -0.1 - setting.slack:
        if allows(seen, Action.RELAY.value):
            return Action.RELAY.value
        in_time = seen.pass_in_h[0] + relay_lead_h(rover) < left_h
        if not in_time and left_h < _LAST_CALL_H and spare > 0 and allows(seen, Action.DIRECT.value):
            return Action.DIRECT.value
    if spare > 0 and seen.target_ids[0] >= 0:
        if not seen.payload_on:
            return Action.RESTORE_LOAD.value
        if owed and seen.camera_range_m > 0:
            action = critical_work_action(seen, rover)
        else:
            action = _science_action(
                seen, rover, 0.0 if seen.battery_fraction > 0.98 and seen.sun_up > 0.5 else setting.price
            )
    return resting_action(seen, rover, rules) if action == NO_ACTION else action
