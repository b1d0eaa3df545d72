"""From a point, a sketch or a nudge to candidate routes, each checked against the hazards."""

import atexit
import math
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import torch

from autonomy.steering.curves import along, from_start, mean_gap, onward, resampled, spaced, thinned
from autonomy.steering.features import WAYPOINTS
from autonomy.steering.hazards import Chart
from autonomy.steering.policies import load_policy
from autonomy.steering.sampling import Guide, draw_leg
from autonomy.steering.settings import Settings
from autonomy.steering.sketches import checked_line
from rover_sim.toolkit import Array, validate

LEG = 50.0  # of a sketch, for each route that the policy draws; the rest of its reach is for detours
_PERTURBED_SHARE = 20 / 64  # of the first leg, as in the paper
_LAST_STRETCH = 8.0  # a route that passes this near a point goes straight to it, if the way is clear
_SHARES = np.linspace(0, 1, WAYPOINTS + 1)[1:]
_SAMPLING = Lock()
# Python aborts if it exits while the console's controller thread is inside torch.
atexit.register(_SAMPLING.acquire, timeout=10)


class Proposal(NamedTuple):
    routes: Array  # (samples, points, 2), on the map; each begins at the start
    distances: Array  # from the sketch; or of the route's end, from a point
    safe: Array
    ranked: bool  # random sampling takes its routes as they come

    @property
    def order(self) -> Array:
        return np.argsort(self.distances, kind="stable") if self.ranked else np.arange(len(self.routes))

    @property
    def choices(self) -> list[int]:
        """The safe routes, best first."""
        return [index for index in self.order.tolist() if self.safe[index]]

    @property
    def min_distance(self) -> float:
        """As the paper reports it: of the route that comes first, before any is rejected."""
        return float(self.distances[self.order[0]])

    @property
    def hazard_rate(self) -> float:
        return float(1 - self.safe.mean())


class Steerer:
    def __init__(self, **settings: Any) -> None:
        self.settings = validate(Settings, settings, "steering")
        self._policy, about = load_policy(self.settings.policy, self.settings.weights)
        self.trained_on = about.get("rovers")

    def propose(self, chart: Chart, start: Any, sketch: Any, nudge: Any = None, seed: int = 0) -> Proposal:
        """`sketch` is points on the map, or one point. `nudge` is an offset to move the rover by first."""
        start, drawn = checked_line([start], "start")[0], checked_line(sketch, "sketch")
        is_point, strategy = np.ptp(drawn, axis=0).max() < 0.5, self.settings.chosen_strategy
        wanted = thinned(
            checked_line(from_start(start, drawn), "the way from the rover along the sketch"), 1.0
        )
        forced = start[None]
        if nudge is not None:
            forced = _short_of_hazards(chart, start + checked_line([(0, 0), nudge], "nudge"))
        elif strategy == "op":
            points = spaced(wanted, 0.5)
            first_leg = points[: len(points) // _legs(wanted) + 1]
            forced = _short_of_hazards(chart, first_leg[: max(int(_PERTURBED_SHARE * len(first_leg)), 2)])
        ahead = wanted
        if len(forced) > 1:
            ahead = from_start(forced[-1], drawn[-1:] if is_point else onward(wanted, forced[-1]))
        routes = np.tile(forced, (self.settings.samples, 1, 1))
        chance = torch.Generator().manual_seed(seed % 2**63)
        aims = resampled(ahead, _legs(ahead) * WAYPOINTS + 1)[1:].reshape(-1, WAYPOINTS, 2)
        with _SAMPLING, _one_thread():
            for leg_aims in aims:
                starts = routes[:, -1]
                guide = _guide(leg_aims - starts[:, None], is_point)
                leg = draw_leg(self._policy, chart.places(starts), guide, self.settings, chance)
                routes = np.concatenate([routes, starts[:, None] + leg], axis=1)
        if is_point and strategy != "rs":
            routes = _ended_at(chart, routes, drawn[-1], len(forced) - 1)
        distances = [
            math.dist(each[-1], drawn[-1]) if is_point else mean_gap(each, wanted) for each in routes
        ]
        return Proposal(routes, np.array(distances), chart.are_safe(routes), strategy != "rs")


def _legs(line: Array) -> int:
    return max(math.ceil(along(line)[-1] / LEG - 1e-6), 1)


def _guide(aims: Array, is_point: bool) -> Guide:
    """A point is about where a route ends, so its early waypoints are left free."""
    weights = np.ones(WAYPOINTS)
    if is_point:
        aims, weights = _SHARES[:, None] * aims[:, -1:], 1.5 * _SHARES
    return Guide(torch.from_numpy(aims).float(), torch.from_numpy(weights).float())


def _short_of_hazards(chart: Chart, line: Array) -> Array:
    points = spaced(line, 0.5)
    clear = chart.clear_points(points[None])[0]
    return points if clear == len(points) else points[: max(clear - 1, 1)]


def _ended_at(chart: Chart, routes: Array, point: Array, first: int) -> Array:
    """Each stops where it comes nearest, at `first` or later, and goes on to the point if it can."""
    gaps = np.linalg.norm(routes - point, axis=2)
    nearest = first + gaps[:, first:].argmin(1)
    lasts = routes[np.arange(len(routes)), nearest]
    stretches = np.stack([lasts, np.broadcast_to(point, lasts.shape)], axis=1)
    arrives = (np.linalg.norm(lasts - point, axis=1) <= _LAST_STRETCH) & chart.are_safe(stretches)
    ends = np.where(arrives[:, None], point, lasts)[:, None]
    beyond = np.arange(routes.shape[1] + 1) > nearest[:, None]
    return np.where(beyond[..., None], ends, np.concatenate([routes, ends], axis=1))


@contextmanager
def _one_thread() -> Iterator[None]:
    """The matrices are too small to gain from more, and the console needs the other core."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
