"""`flight-rules` with its drives handed to another driver, which backs out when the wheels slip."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from pydantic import Field

from autonomy.baselines.flight_rules import FlightRules
from rover_sim.toolkit import (
    STEP_H,
    Action,
    Activity,
    Array,
    BatchController,
    Command,
    Observation,
    Observations,
    Spec,
    clip,
    number,
)

_SLIP_NOISE = 0.05  # a drive stops on its true slip, which may read this much lower
# These are estimates.
_GRIP_SLIP, _NEAR_M, _ALIGNED_COSINE = 0.2, 1.5, 0.8
_BACK_OUT_WHEEL_M = 4.0  # enough for one back-out, at half slip
_TRAVELLING = np.isin(
    list(Activity),
    [Activity.PARK_SUNWARD, Activity.BACK_OUT, *range(Activity.FOLLOW_ROUTE, Activity.OBSERVE)],
)


class Guard(Spec):
    slip_limit: float = number(0.9, ge=0.1, le=0.99, about="A drive stops above this slip.")
    back_outs: int = Field(3, ge=1, le=20, description="The most after a stop, each of two metres.")


def place_m(seen: Observation) -> Array:
    return np.array([seen.east_m, seen.north_m])


class Driver(ABC):
    """Of one mission. It learns what was done from observations, as a filter or a person may overrule it."""

    def __init__(self, guard: Guard, seen: Observation) -> None:
        self._guard, self._grip_m = guard, place_m(seen)  # where the wheels last gripped
        self.slip_limit = guard.slip_limit  # of the last drive
        self.back_outs_left = self._samples = 0

    def notice(self, seen: Observation) -> None:
        """Called after each step that travelled."""
        fresh, self._samples = seen.slip_samples - self._samples, seen.slip_samples
        gripped = np.flatnonzero(seen.slip_history[:fresh] < _GRIP_SLIP)
        if seen.activity == Activity.BACK_OUT:
            # Packed tracks halve the resistance, so sand slips less in reverse.
            is_out = seen.slip_history[0] < _GRIP_SLIP / 2 or math.dist(place_m(seen), self._grip_m) < _NEAR_M
            if not seen.backing_out:
                self.back_outs_left = 0 if is_out else max(self.back_outs_left - 1, 0)
        elif fresh:
            if len(gripped):
                self._grip_m = np.array([seen.slip_east_m[gripped[0]], seen.slip_north_m[gripped[0]]], float)
            slipping = seen.slip_history[0] > self.slip_limit - _SLIP_NOISE
            stalled = slipping and not self.back_outs_left
            if stalled or len(gripped):
                self.back_outs_left = self._guard.back_outs * bool(slipping)
            self.drove(seen, fresh, stalled)

    def retreat(self, seen: Observation) -> Command:
        """A back-out goes straight astern, so the rover first turns its back on where it last gripped."""
        mobility, away_m = seen.briefing.rover.mobility, place_m(seen) - self._grip_m
        gap_m = math.hypot(*away_m)
        askew = away_m @ (seen.heading_east, seen.heading_north) < _ALIGNED_COSINE * gap_m
        if askew and gap_m > _NEAR_M and seen.activity not in (Activity.DRIVE, Activity.BACK_OUT):
            turn_s = 180 / mobility.turn_rate_deg_s + 0.1 / mobility.guarded_speed_m_s
            return Command.drive(math.degrees(math.atan2(*away_m)), slip_limit=0, step_s=_within_step(turn_s))
        return Command(Activity.BACK_OUT, step_s=_within_step(_BACK_OUT_WHEEL_M / mobility.guarded_speed_m_s))

    @abstractmethod
    def drove(self, seen: Observation, fresh_samples: int, stalled: bool) -> None:
        """Called after each drive forward that measured slip."""

    @abstractmethod
    def drive(self, seen: Observation, slot: int) -> Command:
        """In place of the plan's drive to the target in this slot."""


class GuardedDriving(BatchController):
    def __init__(self, thresholds: str | None) -> None:
        self._plan = FlightRules(thresholds, back_out_slip=1)  # the driver answers slip
        self.reset(0)

    @abstractmethod
    def new_driver(self, seen: Observation) -> Driver: ...

    def reset_batch(self, seeds: Array) -> None:
        self.drivers: dict[int, Any] = {}
        self._times_h = np.full(len(seeds), -1.0)
        self._drives: dict[int, Command] = {}

    def act_batch(self, observations: Observations) -> Any:
        """An array of actions, or a list with commands in it if any mission drives."""
        times_h = observations.time_h
        if len(times_h) != len(self._times_h) or (times_h < self._times_h).any():
            self.reset_batch(times_h)  # these are other missions
        advanced, self._times_h = times_h > self._times_h, times_h.copy()
        for index in np.flatnonzero(advanced & _TRAVELLING[observations.activity]).tolist():
            self._driver(observations, index).notice(observations[index])
        actions = self._plan.act_batch(observations)
        driving = np.flatnonzero((actions >= Action.TARGET_0) & (actions <= Action.TARGET_3)).tolist()
        if not driving:
            return actions
        commands = actions.tolist()
        for index in driving:
            if advanced[index] or index not in self._drives:  # a mission that has ended stays as it is
                driver, slot = self._driver(observations, index), commands[index] - Action.TARGET_0
                seen = observations[index]
                self._drives[index] = (
                    driver.retreat(seen) if driver.back_outs_left else driver.drive(seen, slot)
                )
            commands[index] = self._drives[index]
        return commands

    def _driver(self, observations: Observations, index: int) -> Driver:
        if index not in self.drivers:
            self.drivers[index] = self.new_driver(observations[index])
        return self.drivers[index]


def _within_step(duration_s: float) -> float:
    """The rover stays awake to the end of a step, so a short task gets a short one."""
    return clip(duration_s, 1, 3600 * STEP_H)
