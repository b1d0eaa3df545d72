"""A route that is being driven. It may have more waypoints than one command holds."""

import math
from typing import Any

import numpy as np

from autonomy.steering.curves import along, from_start
from autonomy.steering.hazards import position_m
from rover_sim.toolkit import MAX_WAYPOINTS, Activity, Array, Command, Observation


class Journey:
    def __init__(self, waypoints_m: Array, target: int | None) -> None:
        """With no `target` it is the operator's."""
        self.ahead_m, self.target = waypoints_m, target
        self.is_lost = False  # the rover has left it, or it is no longer safe, so it must not be driven

    def command(self, **how: Any) -> Command:
        return Command.follow(self.ahead_m[:MAX_WAYPOINTS], **how)

    def advance(self, seen: Observation) -> bool:
        """Drop the waypoints that the last step passed. Returns False unless that step drove this route."""
        sent_m = self.ahead_m[:MAX_WAYPOINTS]
        passed = len(sent_m) - int(seen.waypoints_left)
        if self.is_lost or seen.activity != Activity.FOLLOW_ROUTE or passed < 0:
            return False
        next_m = position_m(seen) + np.array([seen.waypoint_east_m, seen.waypoint_north_m])
        if math.dist(next_m, sent_m[min(passed, len(sent_m) - 1)]) > (0.01 if seen.waypoints_left else 0.5):
            return False
        self.ahead_m = self.ahead_m[passed:]
        return True

    def heading(self, seen: Observation) -> Array:
        """A unit vector toward the next waypoint."""
        way_m = self.ahead_m[0] - position_m(seen)
        return way_m / max(math.hypot(*way_m), 1e-6)

    def left_m(self, seen: Observation) -> float:
        return float(along(from_start(position_m(seen), self.ahead_m))[-1])
