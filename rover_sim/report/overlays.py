"""What a controller showed of its thinking, at a few moments of a flight."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from rover_sim.mission.record import FlightRecord
from rover_sim.report.pages import BLUE, GREEN, GREY, INK, ORANGE, RED, TARGET, chart
from rover_sim.terrain.tile import Soil

if TYPE_CHECKING:
    from rover_sim.console.overlay import Overlay

SHOWN = 6
_MOST_KEPT = 64
_TONES = {"plain": INK, "faint": GREY, "good": GREEN, "warning": ORANGE, "bad": RED}
_MARGIN_M = 18


class Moment(NamedTuple):
    time_h: float
    overlay: Overlay


class Moments:
    """Keeps overlays spread over a flight, in bounded memory: those of drives, if there are any."""

    def __init__(self) -> None:
        self._begin(of_drives=False)

    def _begin(self, of_drives: bool) -> None:
        self._of_drives = of_drives
        self._kept: list[Moment] = []
        self._last: Moment | None = None
        self._count, self._stride = 0, 1

    def wants(self, driving: bool) -> bool:
        return driving or not self._of_drives

    def add(self, time_h: float, overlay: Overlay | None, driving: bool = False) -> None:
        if overlay is None or not any(overlay) or not self.wants(driving):
            return
        if driving and not self._of_drives:
            self._begin(of_drives=True)
        self._last = Moment(time_h, overlay)
        if self._count % self._stride == 0:
            self._kept.append(self._last)
        self._count += 1
        if len(self._kept) > _MOST_KEPT:
            self._kept, self._stride = self._kept[::2], 2 * self._stride

    def chosen(self) -> list[Moment]:
        """Evenly from the first to the last."""
        kept = self._kept + ([self._last] if self._last and self._last is not self._kept[-1] else [])
        return [kept[round(at)] for at in np.linspace(0, len(kept) - 1, min(SHOWN, len(kept)))]


def overlay_panels(record: FlightRecord, moments: Sequence[Moment]) -> list[dict[str, Any]]:
    """Each moment with its map, if it drew one."""
    return [
        moment._asdict() | {"map": _map(record, moment) if any(moment.overlay[3:]) else None}
        for moment in moments
    ]


def _map(record: FlightRecord, moment: Moment) -> Figure:
    """All the maps of a flight cover the same square, so that they can be compared."""
    track_m = np.column_stack([record.telemetry["east_m"], record.telemetry["north_m"]])
    so_far_m = track_m[: max(np.searchsorted(record.telemetry["time_h"], moment.time_h + 1e-3), 1)]
    middle_m, half_m = (track_m.min(0) + track_m.max(0)) / 2, np.ptp(track_m, axis=0).max() / 2 + _MARGIN_M
    low_m, high_m = middle_m - half_m, middle_m + half_m
    with chart(3.4, 3.35) as figure:
        axes = figure.add_axes((0.17, 0.14, 0.81, 0.84), aspect=1, xlabel="East (m)", ylabel="North (m)")
        _draw_true_sand(axes, record, low_m, high_m)
        _draw_overlay(axes, moment.overlay)
        axes.plot(*so_far_m.T, color=BLUE)
        targets_m = [(each["east_m"], each["north_m"]) for each in record.summary["targets"]]
        axes.plot(*np.reshape(targets_m, (-1, 2)).T, "D", color=INK, markerfacecolor=TARGET, markersize=4)
        axes.plot(*so_far_m[-1], "o", color="white", markerfacecolor=BLUE, markersize=7)
        axes.set(xlim=(low_m[0], high_m[0]), ylim=(low_m[1], high_m[1]))
    return figure


def _draw_true_sand(axes: Axes, record: FlightRecord, low_m: Any, high_m: Any) -> None:
    terrain, stride = record.terrain, math.ceil((high_m[0] - low_m[0]) / 200)
    corner_m = np.array([terrain.west_m, terrain.south_m])
    (column, row), (columns, rows) = (
        np.maximum(each - corner_m, 0).astype(int) for each in (low_m, high_m + 2)
    )
    cells = terrain.cells[row:rows:stride, column:columns:stride]
    drift = (cells["soil"] == Soil.SAND) * cells["looseness"] / 255
    if min(drift.shape) > 1 and drift.min() < 0.3 < drift.max():
        east_m = terrain.west_m + column + 0.5 + stride * np.arange(drift.shape[1])
        north_m = terrain.south_m + row + 0.5 + stride * np.arange(drift.shape[0])
        axes.contour(east_m, north_m, drift, [0.3], colors=GREY, linewidths=0.6)


def _draw_overlay(axes: Axes, overlay: Overlay) -> None:
    for values, west_m, south_m, pitch_m, tone in overlay.regions:
        if values.size:
            tint = ListedColormap([(*to_rgb(_TONES[tone]), alpha) for alpha in np.linspace(0, 0.55, 64)])
            extent = west_m, west_m + pitch_m * values.shape[1], south_m, south_m + pitch_m * len(values)
            axes.imshow(values, tint, vmin=0, vmax=1, origin="lower", extent=extent, interpolation="bilinear")
    for points_m, tone, closed in overlay.traces:
        points_m = np.reshape(points_m, (-1, 2))
        style = {"linestyle": "--" if tone == "bad" else "-", "linewidth": 0.6 if tone == "faint" else 1.1}
        axes.plot(*np.vstack([points_m, points_m[:closed]]).T, color=_TONES[tone], **style)  # type: ignore[arg-type]
    for east_m, north_m, label, radius_m, tone in overlay.markers:
        axes.plot(east_m, north_m, ".", color=_TONES[tone], markersize=3)
        if 0 < radius_m < math.inf:
            axes.add_patch(Circle((east_m, north_m), radius_m, fill=False, color=_TONES[tone], linewidth=0.7))
        if label:
            axes.annotate(label, (east_m, north_m), (4, 3), textcoords="offset points", color=_TONES[tone])
