"""`diffusion`: flight rules decide when to drive, and the steered policy decides which way."""

import math
from typing import Any

import numpy as np

from autonomy.baselines.flight_rules import FlightRules
from autonomy.steering.curves import along, from_start, onward, resampled
from autonomy.steering.hazards import AVOID_M, Chart, chart_for, position_m
from autonomy.steering.journey import Journey
from autonomy.steering.offers import Offer
from autonomy.steering.planner import plan_along
from autonomy.steering.sketches import checked_line
from rover_sim import InputError
from rover_sim.toolkit import (
    TARGET_SLOTS,
    Action,
    Activity,
    Array,
    Command,
    Feedback,
    Marker,
    Observation,
    Overlay,
    Sketch,
    Trace,
    is_work_time,
)

_MOMENT_S = 1.0
_FARTHEST_AIM_M = 100.0  # a target beyond this is reached in stages
_LEAST_PROGRESS_M = 3.0
# Design choices. An operator's route goes ahead of the sol's energy budget, but not of these.
_OPERATOR_BATTERY, _OPERATOR_SLIP, _OPERATOR_SINKAGE = 0.4, 0.85, 0.6


class Diffusion:
    """Flight rules on learned routes, which an operator can steer."""

    shard_episodes = 10  # it is slow

    def __init__(self, thresholds: str | None = None, **settings: Any) -> None:
        from autonomy.steering.steerer import Steerer  # torch is slow to import

        self._steerer, self._rules = Steerer(**settings), FlightRules(thresholds)
        self.trained_on = self._steerer.trained_on
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._seen: Observation | None = None
        self._journey: Journey | None = None
        self._offer: Offer | None = None
        self._avoided_m: list[Array] = []  # negative sketches
        self._trouble_m: list[Array] = []  # where it was blocked, or dug in
        self._out_of_reach: set[int] = set()  # targets, from where it stands
        self._says = ""

    def act(self, seen: Observation) -> Command:
        before, self._seen = self._seen, seen
        if seen.moved_m > 0:
            self._out_of_reach.clear()
        if before and seen.activity == Activity.BACK_OUT != before.activity:
            self._trouble_m.append(position_m(before))
        was_moved = self._keep_track(seen)
        action, chore = self._rule(seen), self._rule(seen, local_time_h=0)  # at night, it does no work
        if was_moved and seen.activity != Activity.BACK_OUT:
            # It may be moved again at once, as under an operator's hand, so routes wait until it stands.
            return Command(Activity.IDLE, step_s=_MOMENT_S)
        if action == Action.BACK_OUT or chore not in (Action.SLEEP, Action.DEEP_SLEEP):
            return Command.from_action(action if action == Action.BACK_OUT else chore)
        if self._journey and self._journey.is_lost and self._journey.target is None:
            self._propose(seen, onward(self._journey.ahead_m, position_m(seen)))
        if self._offer:
            return Command.from_action(chore)
        if self._journey and self._journey.target is None:
            return self._obey(seen, self._journey) or Command.from_action(chore)
        self._says = ""
        if Action.TARGET_0 <= action < Action.TARGET_0 + TARGET_SLOTS:
            return self._approach(seen, action - Action.TARGET_0) or Command.from_action(chore)
        return Command.from_action(action)

    def _rule(self, seen: Observation, **changes: float) -> int:
        """What flight rules would do. They check slip after a drive to a target, so ours pass for those."""
        readings = seen.readings.copy()
        if seen.activity == Activity.FOLLOW_ROUTE:
            changes["activity"] = Activity.DRIVE_TO_TARGET
        for name, value in changes.items():
            readings[name] = value
        return int(self._rules.act_batch(Observation(readings, seen.briefing).as_batch())[0])

    def _keep_track(self, seen: Observation) -> bool:
        """Returns whether the rover has moved other than along the journey."""
        journey = self._journey
        if journey and journey.advance(seen):
            if seen.blocked:
                self._trouble_m.append(position_m(seen) + (AVOID_M + 1) * journey.heading(seen))
                journey.is_lost = True
            elif not len(journey.ahead_m):
                self._journey = None
            return False
        if seen.moved_m > 0 and self._offer:
            self._journey, self._offer = Journey(self._offer.sketch_m, None), None
        if seen.moved_m > 0 and self._journey:
            self._journey.is_lost = True
        return seen.moved_m > 0

    def _obey(self, seen: Observation, journey: Journey) -> Command | None:
        """Drive the operator's route, or say what it waits for."""
        slipped = seen.activity == Activity.FOLLOW_ROUTE and seen.slip_history[0] > _OPERATOR_SLIP
        self._says = f"Your route: {journey.left_m(seen):.0f} m to go. N cancels it."
        if seen.battery_fraction < _OPERATOR_BATTERY:
            self._says += f" It waits for {_OPERATOR_BATTERY:.0%} charge."
        elif seen.camera_range_m == 0 or not (seen.allows(Action.NORTH) or is_work_time(seen)):  # type: ignore[arg-type]
            self._says += " It waits for light and warmth."
        elif not seen.allows(Action.NORTH):
            return Command(Activity.WARM_UP)
        elif slipped or seen.backing_out or (seen.moved_m > 0 and seen.sinkage > _OPERATOR_SINKAGE):
            return Command(Activity.BACK_OUT)
        else:
            return journey.command(slip_limit=_OPERATOR_SLIP)
        return None

    def _approach(self, seen: Observation, slot: int) -> Command | None:
        target = int(seen.target_ids[slot])
        if slot == 0 and target not in self._out_of_reach:
            if not self._journey or self._journey.is_lost or self._journey.target != target:
                route_m = self._route_to(seen, np.array([seen.target_east_m[0], seen.target_north_m[0]]))
                self._journey = None if route_m is None else Journey(route_m[1:], target)
            if self._journey:
                self._says = f"To target {target}: {self._journey.left_m(seen):.0f} m."
                return self._journey.command()
            self._out_of_reach.add(target)
        for other in seen.target_ids[max(slot, 1) :].tolist():
            if other >= 0 and other not in self._out_of_reach:
                # A drive at no speed only makes it the current target.
                is_dithering = seen.activity == Activity.DRIVE_TO_TARGET
                return Command.drive_to_target(
                    other, speed_fraction=0, step_s=None if is_dithering else _MOMENT_S
                )
        self._says = "No safe route reaches a target."
        return None

    def _route_to(self, seen: Observation, offset_m: Array) -> Array | None:
        """A safe one that gets there, or at least nearer."""
        here_m, way_m = position_m(seen), math.hypot(*offset_m)
        aim_m = here_m + offset_m * min(_FARTHEST_AIM_M / way_m, 1)
        chart = self._chart(seen, aim_m)
        proposal = self._steerer.propose(chart, here_m, aim_m, seed=self._seed())
        reach_m = seen.briefing.rover.arm.reach_m
        if arriving := [proposal.routes[each] for each in proposal.choices if proposal.distances[each] < 0.5]:
            return min(arriving, key=lambda route_m: _toll(seen, route_m))
        # The policy looks no farther than its reach, so a search finds the way out of a dead end.
        searched_m = plan_along(chart, np.array([here_m, aim_m]), shortfall_toll=1e4)
        for route_m in [*proposal.routes[proposal.choices[:1]], searched_m]:
            left_m = math.dist(route_m[-1], aim_m)
            helps = left_m < reach_m - 0.5 or left_m < math.dist(here_m, aim_m) - _LEAST_PROGRESS_M
            if helps and chart.are_safe(route_m[None])[0]:
                return route_m
        return None

    def _chart(self, seen: Observation, sketch_m: Array) -> Chart:
        return chart_for(seen, sketch_m, [*self._avoided_m, *(each[None] for each in self._trouble_m)])

    def _seed(self) -> int:
        return int(self._rng.integers(2**62))

    def _propose(self, seen: Observation, sketch_m: Array) -> None:
        chart = self._chart(seen, sketch_m)
        proposal = self._steerer.propose(chart, position_m(seen), sketch_m, seed=self._seed())
        self._offer, self._journey = Offer(sketch_m, chart, proposal), None

    def receive(self, cue: Sketch | Feedback) -> None:
        if self._seen is None:
            raise InputError("diffusion takes sketches once it has seen where the rover is")
        self._says = ""
        if isinstance(cue, Feedback):
            self._hear(cue.approves)
        elif not cue.avoid:
            self._propose(self._seen, checked_line(cue.points_m, "the sketch"))
        else:
            self._avoided_m.append(checked_line(cue.points_m, "the sketch"))
            if self._offer:
                self._propose(self._seen, self._offer.sketch_m)
            elif self._journey:
                route_m = from_start(position_m(self._seen), self._journey.ahead_m)
                self._journey.is_lost |= not self._chart(self._seen, route_m).are_safe(route_m[None])[0]
                if self._journey.is_lost and self._journey.target is None:
                    self._propose(self._seen, self._journey.ahead_m)

    def _hear(self, approves: bool) -> None:
        if self._offer and approves:
            if (route_m := self._offer.route_m) is not None:
                self._journey, self._offer = Journey(route_m[1:], None), None
                self._says = "Accepted. N cancels it."
        elif self._offer:
            self._offer = self._offer if self._offer.show_next() else None
        elif not approves and self._journey and self._journey.target is None:
            self._journey = None
        elif not approves:
            self._avoided_m.clear()
            self._out_of_reach.clear()

    def explain(self) -> Overlay:
        avoided = [Trace(each, "warning") for each in self._avoided_m]
        spots_m = [*self._trouble_m, *(each[0] for each in self._avoided_m if len(each) == 1)]
        markers = [Marker(east_m, north_m, "", AVOID_M, "warning") for east_m, north_m in spots_m]
        if self._offer:
            overlay = self._offer.overlay()
            return overlay._replace(traces=[*overlay.traces, *avoided], markers=[*overlay.markers, *markers])
        if self._journey and not self._journey.is_lost:
            avoided.append(Trace(self._journey.ahead_m, "good"))
        steered = self._journey and self._journey.target is None
        hint = "Right-drag a route; with Shift, ground to avoid." + " N clears those." * bool(self._avoided_m)
        return Overlay(self._says if steered else f"{self._says} {hint}".strip(), "", (), avoided, markers)


def _toll(seen: Observation, route_m: Array) -> float:
    """What the rover's own route finder would charge for its slopes, sand and stones."""
    orbital = seen.briefing.orbital_map
    columns, rows = (resampled(route_m, 100) - (orbital.west_m, orbital.south_m)).astype(int).T
    return orbital.toll[rows, columns].mean() * along(route_m)[-1]
