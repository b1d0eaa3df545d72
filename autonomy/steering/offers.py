"""Candidate routes that wait in the console for the operator's answer."""

from typing import TYPE_CHECKING

import numpy as np

from autonomy.steering.curves import along, mean_gap
from autonomy.steering.hazards import Chart
from rover_sim.toolkit import Array, Gauge, Marker, Overlay, Region, Trace

if TYPE_CHECKING:
    from autonomy.steering.steerer import Proposal

_MOST_SHOWN = 5
_LEAST_DIFFERENCE_M = 1.5
_TINTED_M = 60  # each way from the rover; the console keeps a copy for every step


class Offer:
    def __init__(self, sketch_m: Array, chart: Chart, proposal: Proposal) -> None:
        self.sketch_m, self._chart, self._proposal = sketch_m, chart, proposal
        self._distinct: list[int] = []
        self._shown = 0
        for index in proposal.choices:
            gaps_m = (mean_gap(proposal.routes[index], proposal.routes[each]) for each in self._distinct)
            if len(self._distinct) < _MOST_SHOWN and all(gap_m > _LEAST_DIFFERENCE_M for gap_m in gaps_m):
                self._distinct.append(index)

    @property
    def route_m(self) -> Array | None:
        """The one that would be accepted, which is always safe."""
        return self._proposal.routes[self._distinct[self._shown]] if self._distinct else None

    def show_next(self) -> bool:
        """Returns False if there is none."""
        self._shown += 1
        return self._shown < len(self._distinct)

    def overlay(self) -> Overlay:
        routes_m, safe = self._proposal.routes, self._proposal.safe
        traces = [Trace(each, "faint" if ok else "bad") for each, ok in zip(routes_m, safe, strict=True)]
        traces.append(Trace(self.sketch_m, "plain"))
        says = "No route is safe. Draw another, or press N."
        if (route_m := self.route_m) is not None:
            traces.append(Trace(route_m, "good"))
            place, count = self._shown + 1, len(self._distinct)
            says = (
                f"Route {place} of {count}: {along(route_m)[-1]:.0f} m,"
                f" {self._proposal.distances[self._distinct[self._shown]]:.1f} m from yours."
                f" Y drives it, N {'shows the next' if place < count else 'gives up'}."
            )
        gauge = Gauge("Safe routes", safe.mean(), f"{safe.sum()} of {len(safe)}", "good")
        markers = [Marker(*self.sketch_m[0])] if len(self.sketch_m) == 1 else []
        return Overlay(says, "", [gauge], traces, markers, [self._hazards(routes_m[0, 0])])

    def _hazards(self, here_m: Array) -> Region:
        here = (here_m - self._chart.corner).astype(int)
        low, high = np.maximum(here - _TINTED_M, 0), here + _TINTED_M
        hazards = self._chart.clearance[low[1] : high[1], low[0] : high[0]] < 0
        west_m, south_m = self._chart.corner + low
        return Region(hazards, west_m, south_m, tone="bad")
