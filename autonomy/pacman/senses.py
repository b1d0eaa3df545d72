"""From an observation to the fluents that the rover can sense. Every threshold is a design choice."""

from bisect import bisect

from autonomy.pacman.laws import BOOLEAN
from rover_sim.toolkit import (
    ELECTRONICS,
    FAULT_FLAGS,
    WORK_FROM_H,
    WORK_UNTIL_H,
    Action,
    Activity,
    Observation,
    Rover,
)

REMEDIES = {Action(number).name.lower(): number for number in range(Action.RESET, Action.STOW_ARM + 1)}
PERIODS = ("night", "morning", "midday", "afternoon")
PERIOD_ENDS_H = (WORK_FROM_H, 12.5, 15.0, WORK_UNTIL_H)
BATTERY_EDGES = (0.15, 0.35, 0.55, 0.75, 0.92)
# Each fluent's values. Those of `BY_INSTRUMENT` take an instrument's name.
SENSED = {
    "time": PERIODS,
    "battery": tuple(map(str, range(len(BATTERY_EDGES) + 1))),
    "pass": ("later", "due", "overhead"),
} | dict.fromkeys(
    (
        *("light", "storm", "thermal_fault", "chilled", "warm", "moving", "arm_out", "payload_on"),
        *("has_target", "more_targets", "at_target", "blocked", "imaged", "owed_ahead"),
        *("earth_up", "data", "full", "urgent", "late"),
        *(f"needs({remedy})" for remedy in REMEDIES),
    ),
    BOOLEAN,
)
BY_INSTRUMENT = {"used": "true", "owes": "false"}  # as read for an instrument that the rover lacks

_STORM, _THERMAL = FAULT_FLAGS.index("dust_storm"), FAULT_FLAGS.index("thermal_fault")
_ACTUATORS = 2  # among the thermal nodes
# A reading must come this far back before its fluent does, so that noise causes no replanning.
# `chilled` has no slack: heating a few kelvin further all night can drain a weakened battery.
_BATTERY_SLACK, _SLACK_K = 0.02, 3.0
_COLD_MARGIN_K, _CHILL_MARGIN_K = 1.0, 8.0
_REACH_MARGIN_M = 0.1
_RELAY_LEAD_H = 3.3  # from the start of a pass until its data is on Earth, with a margin
_DIGGING_SINKAGE, _DIGGING_SLIP = 0.8, 0.97
_SILENCE_H = 24.0


def is_sensed(fluent: str) -> bool:
    return fluent in SENSED or (fluent.partition("(")[0] in BY_INSTRUMENT and "(" in fluent)


class Senses:
    """One mission's."""

    def __init__(self, rover: Rover) -> None:
        self._rover = rover
        self._instruments = [(f"used({each.name})", f"owes({each.name})") for each in rover.instruments]
        largest_mbit = max((each.data_mbit for each in rover.instruments), default=0.0)
        self._full_fraction = 1 - largest_mbit / rover.storage.capacity_mbit
        self._level: int | None = None
        self._warm = True
        self._soft_target: int | None = None  # the one that it last had to back away from

    def read(self, seen: Observation) -> dict[str, str]:
        period = bisect(PERIOD_ENDS_H, seen.local_time_h) % len(PERIODS)
        due = seen.pass_in_h[0] < (PERIOD_ENDS_H[period] - seen.local_time_h) % 24
        truths = self._health(seen) | self._science(seen) | self._link(seen)
        return {fluent: BOOLEAN[bool(truth)] for fluent, truth in truths.items()} | {
            "time": PERIODS[period],
            "battery": str(self._battery_level(seen.battery_fraction)),
            "pass": "overhead" if seen.allows(Action.RELAY) else "due" if due else "later",
        }

    def _battery_level(self, fraction: float) -> int:
        level = bisect(BATTERY_EDGES, fraction)
        if self._level is not None and level > self._level:
            level = max(self._level, bisect(BATTERY_EDGES, fraction - _BATTERY_SLACK))
        self._level = level
        return level

    def _health(self, seen: Observation) -> dict[str, bool]:
        nodes, faults = self._rover.thermal, seen.faults
        usable_c, fatal_c = nodes[_ACTUATORS].usable_above_c, nodes[ELECTRONICS].fatal_low_c
        if usable_c is not None:
            self._warm = seen.actuators_c >= usable_c + _COLD_MARGIN_K + _SLACK_K * (not self._warm)
        moving = seen.moved_m > 0
        slipping = (
            moving and seen.activity == Activity.DRIVE_TO_TARGET and seen.slip_history[0] > _DIGGING_SLIP
        )
        needs = {f"needs({name})": flag for name, flag in zip(REMEDIES, seen.remedies.tolist(), strict=True)}
        needs["needs(purge)"] += seen.backlog_mbit
        needs["needs(back_out)"] += bool(slipping or seen.backing_out or seen.sinkage > _DIGGING_SINKAGE)
        return needs | {
            "light": seen.camera_range_m > 0,
            "storm": faults[_STORM],
            "thermal_fault": faults[_THERMAL],
            "chilled": fatal_c is not None and seen.electronics_c < fatal_c + _CHILL_MARGIN_K,
            "warm": self._warm,
            "moving": moving,
            "arm_out": seen.arm > 0,
            "payload_on": seen.payload_on,
        }

    def _science(self, seen: Observation) -> dict[str, bool]:
        target, next_target, *_ = seen.target_ids.tolist()
        critical, in_time = seen.target_critical.tolist(), seen.deadline_in_h > 0
        if seen.activity == Activity.BACK_OUT:
            self._soft_target = target
        elif target != self._soft_target:
            self._soft_target = None
        near = target >= 0 and seen.target_distance_m[0] <= self._rover.arm.reach_m - _REACH_MARGIN_M
        truths = {
            "has_target": target >= 0,
            "more_targets": next_target >= 0,
            "at_target": near,
            "blocked": not near and (seen.blocked or (target == self._soft_target and not critical[0])),
            "imaged": seen.target_imaged[0],
            "owed_ahead": in_time and critical[1],
        }
        products = zip(seen.instrument_uses.tolist(), seen.instrument_critical.tolist(), strict=True)
        for (used, owes), (uses, owed) in zip(self._instruments, products, strict=False):
            truths[used], truths[owes] = uses > 0 and not owed, in_time and owed
        return truths

    def _link(self, seen: Observation) -> dict[str, bool]:
        stored, deadline_in_h = seen.stored_fraction, seen.deadline_in_h
        urgent = seen.critical_mbit > 0 and deadline_in_h > 0
        return {
            "earth_up": seen.allows(Action.DIRECT),
            "data": urgent or stored > 0 or seen.silent_h > _SILENCE_H,
            "full": stored > 0 and stored > self._full_fraction,
            "urgent": urgent,
            "late": urgent and seen.pass_in_h[0] + _RELAY_LEAD_H >= deadline_in_h,
        }
