"""The rule that flown rovers use against sand: stop at a slip limit, back out, and try another way."""

import math
from collections import Counter
from typing import Any

from pydantic import Field

from autonomy.baselines.guarded_driving import Driver, Guard, GuardedDriving
from rover_sim.toolkit import Activity, Command, Observation, number, validate


class Rule(Guard):
    """Defaults are from benchmarks/tune_stop_on_slip.py."""

    sidestep_m: float = number(16, ge=1, le=50, about="How far it then goes aside.")
    sidestep_deg: float = number(65, ge=0, le=180, about="From the heading on which it stopped.")
    sidesteps: int = Field(2, ge=0, le=10, description="Tried before it turns to another target.")


class StopOnSlip(GuardedDriving):
    """Flight rules that stop at a slip limit, back out and step aside."""

    def __init__(self, thresholds: str | None = None, **rule: Any) -> None:
        self._rule = validate(Rule, rule, "controller stop-on-slip")
        super().__init__(thresholds)

    def new_driver(self, seen: Observation) -> Driver:
        return _Sidestepper(self._rule, seen)


class _Sidestepper(Driver):
    def __init__(self, rule: Rule, seen: Observation) -> None:
        super().__init__(rule, seen)
        self._rule = rule
        self._stalls: Counter[int] = Counter()  # by target
        self._stalled_heading_rad: float | None = None
        self._aside_m: tuple[float, float] | None = None

    def drove(self, seen: Observation, fresh_samples: int, stalled: bool) -> None:
        if stalled:
            self._stalls[seen.target_ids[0]] += 1
            if self._aside_m is None:
                self._stalled_heading_rad = math.atan2(seen.heading_east, seen.heading_north)
            else:
                self._stalled_heading_rad = math.atan2(seen.target_east_m[0], seen.target_north_m[0])

    def drive(self, seen: Observation, slot: int) -> Command:
        rule = self._rule
        if seen.activity == Activity.DRIVE_TO and (seen.blocked or not seen.waypoints_left):
            self._aside_m, slot = None, 0
        if self._stalled_heading_rad is not None:
            rounds, tried = divmod(self._stalls[seen.target_ids[0]], rule.sidesteps + 1)
            side = (-1) ** (rounds + (self._aside_m is not None))  # the other, if a sidestep stalled too
            heading = self._stalled_heading_rad + side * math.radians(rule.sidestep_deg)
            self._stalled_heading_rad = self._aside_m = None
            if tried or seen.target_ids[1] < 0 or seen.target_critical[0]:
                self._aside_m = (
                    seen.east_m + rule.sidestep_m * math.sin(heading),
                    seen.north_m + rule.sidestep_m * math.cos(heading),
                )
            else:
                slot = 1
        if self._aside_m:
            return Command.drive_to(*self._aside_m, slip_limit=rule.slip_limit)
        return Command.drive_to_target(slot=slot, slip_limit=rule.slip_limit)
