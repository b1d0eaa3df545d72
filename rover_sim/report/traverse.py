"""The traverse on shaded relief."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from rover_sim.core.layout import Array
from rover_sim.mission.record import FlightRecord
from rover_sim.report.pages import BLUE, INK, RED, TARGET, chart
from rover_sim.terrain.rocks import HEIGHT_PER_DIAMETER
from rover_sim.terrain.tile import NO_GO, ROCK_STEP_M, Soil

_SOIL_RGB = np.array([[0.83, 0.76, 0.68], [0.78, 0.56, 0.40], [0.56, 0.47, 0.45]])
_DRIFT_RGB = np.array([0.36, 0.33, 0.42])
_NO_GO_RGB = (0.2, 0.2, 0.22)
_ROCK = "#3a2c25"
_MARGIN_M = 22
_ASPECT = 1.55
_MOST_PIXELS = 1200
_ROCKS_WITHIN_M = 400  # on a taller map they would be specks
_MOST_DRAWN_ROCKS = 400  # more than this are quicker and smaller as a picture


def _ground_colours(cells: Array) -> Array:
    """Soils as they truly are."""
    looseness = cells["looseness"][..., None] / 255
    return _SOIL_RGB[cells["soil"]] * (1 - looseness) + _DRIFT_RGB * looseness


def traverse_map(record: FlightRecord) -> Figure:
    with chart(10, 5.6) as figure:
        axes = figure.add_axes((0.065, 0.085, 0.765, 0.9), anchor="W", xlabel="East (m)", ylabel="North (m)")
        ground_key = _draw_ground(axes, record)
        _draw_flight(axes, record)
        handles = [*axes.get_legend_handles_labels()[0], *ground_key]
        axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.005, 1), labelspacing=0.8)
    return figure


def _draw_ground(axes: Axes, record: FlightRecord) -> list[Artist]:
    """Round the track and the targets. Returns its part of the legend."""
    terrain, targets = record.terrain, record.summary["targets"]
    all_east = np.append(record.telemetry["east_m"], [each["east_m"] for each in targets]) - terrain.west_m
    all_north = (
        np.append(record.telemetry["north_m"], [each["north_m"] for each in targets]) - terrain.south_m
    )
    height_m = max(np.ptp(all_north), np.ptp(all_east) / _ASPECT) + 2 * _MARGIN_M
    rows = _window(all_north, height_m, terrain.cells.shape[0])
    columns = _window(all_east, height_m * _ASPECT, terrain.cells.shape[1])
    stride = -(-max(rows.stop - rows.start, columns.stop - columns.start) // _MOST_PIXELS)
    cells = terrain.cells[rows, columns][::stride, ::stride]
    west_m, south_m = terrain.west_m + columns.start, terrain.south_m + rows.start
    extent = west_m, terrain.west_m + columns.stop, south_m, terrain.south_m + rows.stop
    shade = LightSource(315, 35).hillshade(cells["height_m"][::-1], vert_exag=1.5, dx=stride, dy=stride)[::-1]
    colours = np.clip(_ground_colours(cells) * (0.62 + 0.6 * shade[..., None]), 0, 1)
    colours[barred := cells["slope_deg"] == NO_GO] = _NO_GO_RGB
    axes.imshow(colours, origin="lower", extent=extent, interpolation="none")
    axes.set(xlim=extent[:2], ylim=extent[2:])
    names = ("Bedrock", "Cohesive soil", "Sand")
    key: list[Artist] = [
        Patch(color=_SOIL_RGB[soil], label=name) for soil, name in zip(Soil, names, strict=True)
    ]
    key.append(Patch(color=tuple(_DRIFT_RGB), label="Loose drift"))
    if barred.any():
        key.append(Patch(color=_NO_GO_RGB, label="Out of bounds"))
    if height_m < _ROCKS_WITHIN_M:
        smallest_m = record.summary["scenario"]["rover"]["mobility"]["climb_height_m"] / HEIGHT_PER_DIAMETER
        row, column = np.nonzero(cells["rock"] * ROCK_STEP_M >= smallest_m)
        size_m = cells["rock"][row, column] * ROCK_STEP_M
        places = np.column_stack([west_m + column + 0.5, south_m + row + 0.5])
        rocks = EllipseCollection(
            size_m, size_m, 0, units="xy", offsets=places, offset_transform=axes.transData, color=_ROCK
        )
        rocks.set(linewidth=0, rasterized=len(places) > _MOST_DRAWN_ROCKS)
        axes.add_collection(rocks)
        key.append(Line2D([], [], marker="o", markersize=4, linestyle="", color=_ROCK, label="Tall rock"))
    return key


def _draw_flight(axes: Axes, record: FlightRecord) -> None:
    def mark(places_m: Any, label: str, marker: str, face: str, edge: str, size: float) -> None:
        if len(places_m):
            axes.plot(*np.transpose(places_m), marker, mfc=face, mec=edge, markersize=size, label=label)

    track_m = np.column_stack([record.telemetry["east_m"], record.telemetry["north_m"]])
    halo = [withStroke(linewidth=3.4, foreground="white")]
    axes.plot(*track_m.T, color=BLUE, linewidth=1.8, path_effects=halo, label="Traverse")
    targets = [((each["east_m"], each["north_m"]), any(each["uses"])) for each in record.summary["targets"]]
    mark([place for place, studied in targets if studied], "Target studied", "D", TARGET, INK, 7)
    mark([place for place, studied in targets if not studied], "Target not studied", "D", "none", INK, 7)
    plate = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
    for index, (place, _) in enumerate(targets):  # a halo would turn the text into outlines
        axes.annotate(str(index), place, (7, 6), textcoords="offset points", weight="bold", bbox=plate)
    mark(track_m[:1], "Start", "o", "white", INK, 8)
    onsets_h = [event.time_h for event in record.events if event.kind == "onset"]
    mark(
        track_m[np.searchsorted(record.telemetry["time_h"], onsets_h)], "Anomaly onset", "^", RED, "white", 10
    )
    ending = ("End", "s", BLUE) if record.outcome["survived"] else ("Lost", "X", RED)
    mark(track_m[-1:], *ending, "white", 9)


def _window(places_m: Array, size_m: float, limit: int) -> slice:
    size = min(int(size_m), limit)
    first = int(np.clip((places_m.min() + places_m.max() - size) / 2, 0, limit - size))
    return slice(first, first + size)
