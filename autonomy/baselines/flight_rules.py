"""The nominal plan, guarded by thresholds, as a flight team would write them."""

from typing import Any

import numpy as np

from autonomy.baselines.duties import repair_action
from rover_sim.toolkit import (
    ELECTRONICS,
    FAULT_FLAGS,
    NO_ACTION,
    WORK_FROM_H,
    WORK_UNTIL_H,
    Action,
    Activity,
    Array,
    BatchController,
    Observations,
    Readings,
    Referable,
    Rover,
    allows,
    back_out_action,
    entry,
    is_called_for,
    is_work_time,
    kernel,
    make_critical_action,
    number,
    owes_products,
    records,
    rest_action,
    science_action,
    send_critical_action,
    validate,
    within_budget,
)

_STORM, _THERMAL = FAULT_FLAGS.index("dust_storm"), FAULT_FLAGS.index("thermal_fault")


class Thresholds(Referable):
    """Battery levels are shares of the rated capacity. `rover train flight-rules` found the defaults."""

    morning_battery: float = number(0.13, ge=0, le=1, about="Work needs this much at 09:30...")
    evening_battery: float = number(0.91, ge=0, le=1, about="...rising to this much at 17:30.")
    fault_battery: float = number(0.21, ge=0, le=1, about="Added to both in a storm or with a thermal fault.")
    owed_battery: float = number(0.22, ge=0, le=1, about="Taken off both for making critical products.")
    surplus_battery: float = number(
        0.93, ge=0, le=1.1, about="Above this, work goes on past the sol's budget."
    )
    relay_battery: float = number(0.41, ge=0, le=1, about="To send science.")
    critical_battery: float = number(0.14, ge=0, le=1, about="To send critical data.")
    deep_sleep_battery: float = number(0.95, ge=0, le=1, about="Below this, sleep is deep.")
    heat_margin_k: float = number(7.46, ge=0, le=30, about="Heat this far below the thermostat's setting.")
    back_out_sinkage: float = number(0.8, ge=0, le=1.5, about="In wheel radii.")
    back_out_slip: float = number(0.97, ge=0, le=1)
    direct_margin_h: float = number(
        3.29, ge=0, le=48, about="Use X-band unless a pass is this far ahead of the deadline."
    )


class FlightRules(BatchController):
    """The nominal plan with threshold fault protection."""

    def __init__(self, thresholds: str | None = None, **changes: Any) -> None:
        """`thresholds` is a YAML file of them."""
        given = changes if thresholds is None else Thresholds.load(str(thresholds)).model_dump() | changes
        self._thresholds = records(Thresholds, 1)
        validate(Thresholds, given, "controller flight-rules").pack_into(self._thresholds[0])

    def act_batch(self, observations: Observations) -> Array:
        actions = np.empty(len(observations), np.int64)
        _decide_all(
            observations.readings, observations.rovers, observations.rover_of, self._thresholds, actions
        )
        return actions


@entry
def _decide_all(readings: Array, rovers: Array, rover_of: Array, thresholds: Array, actions: Array) -> None:
    for index in range(len(readings)):
        actions[index] = _decide(readings[index], rovers[rover_of[index]], thresholds[0])


@kernel
def _decide(seen: Readings, rover: Rover, limits: Thresholds) -> int:
    action = repair_action(seen)
    if action == NO_ACTION:
        action = _communicate(seen, limits)
    if action == NO_ACTION and is_work_time(seen):
        action = _work(seen, rover, limits)
    return _rest(seen, rover, limits) if action == NO_ACTION else action


@kernel
def _communicate(seen: Readings, limits: Thresholds) -> int:
    action = send_critical_action(seen, limits.direct_margin_h, limits.critical_battery)
    # A relay sends critical data first, so one that would deliver it late must be let go.
    if action != NO_ACTION or (seen.critical_mbit > 0 and seen.deadline_in_h > 0):
        return action
    wanted = seen.stored_fraction > 0 or seen.silent_h > 24
    affordable = seen.battery_fraction > limits.relay_battery
    return Action.RELAY.value if wanted and affordable and allows(seen, Action.RELAY.value) else NO_ACTION


@kernel
def _work(seen: Readings, rover: Rover, limits: Thresholds) -> int:
    day_share = (seen.local_time_h - WORK_FROM_H) / (WORK_UNTIL_H - WORK_FROM_H)
    needed = limits.morning_battery + day_share * (limits.evening_battery - limits.morning_battery)
    if seen.faults[_STORM] or seen.faults[_THERMAL]:
        needed += limits.fault_battery
    funded = within_budget(seen, rover) or seen.battery_fraction >= limits.surplus_battery
    at_ease = funded and seen.battery_fraction >= needed
    pressed = owes_products(seen) and seen.deadline_in_h > 0
    if not at_ease and not (pressed and seen.battery_fraction >= needed - limits.owed_battery):
        return NO_ACTION

    just_drove = seen.activity == Activity.DRIVE_TO_TARGET and seen.moved_m > 0
    digging = seen.sinkage > limits.back_out_sinkage or (
        just_drove and seen.slip_history[0] > limits.back_out_slip
    )
    if digging or seen.backing_out or is_called_for(seen, Action.BACK_OUT.value):
        return back_out_action(seen, rover)
    action = make_critical_action(seen, rover) if pressed else science_action(seen, rover)
    backed_off = seen.activity == Activity.BACK_OUT and not seen.target_critical[0]
    if action == Action.TARGET_0 and backed_off and allows(seen, Action.TARGET_1.value):
        return Action.TARGET_1.value  # the way to this target is soft, so try another
    return action


@kernel
def _rest(seen: Readings, rover: Rover, limits: Thresholds) -> int:
    scarce = seen.battery_fraction < limits.deep_sleep_battery
    chill_k = rover.thermal[ELECTRONICS].thermostat_c - seen.electronics_c  # type: ignore[operator]
    thermostat_failed = chill_k > limits.heat_margin_k
    return Action.HEAT.value if thermostat_failed and not scarce else rest_action(seen, rover, scarce)
