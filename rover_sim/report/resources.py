"""Resources over time."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rover_sim.core.layout import Array
from rover_sim.mars.clock import SOL_H
from rover_sim.mission.command import Activity
from rover_sim.mission.record import FlightRecord
from rover_sim.report.pages import BLUE, GREEN, GREY, INK, ORANGE, PALE, PURPLE, RED, SKY, chart
from rover_sim.rover.spec import ELECTRONICS

_LONG_H = 40 * SOL_H  # past this, single sols cannot be made out
_MOST_BANDS = 500
_SLIVER_H = 1.0  # an ending this short joins the band before it
_MOST_DRAWN_BARS = 500  # more than this are quicker and smaller as a picture
_ACTIVITY_ROWS = {
    "Repair": (
        RED,
        (
            Activity.RESET,
            Activity.SHED_LOAD,
            Activity.RESTORE_LOAD,
            Activity.SWITCH_RADIO,
            Activity.PURGE,
            Activity.BACK_OUT,
        ),
    ),
    "Deep sleep": (GREY, (Activity.DEEP_SLEEP,)),
    "Heat": (ORANGE, (Activity.HEAT, Activity.WARM_UP)),
    "Radio": (PURPLE, (Activity.RELAY, Activity.DIRECT)),
    "Science": (GREEN, (Activity.OBSERVE,)),
    "Drive": (
        BLUE,
        (
            Activity.DRIVE,
            Activity.DRIVE_TO,
            Activity.DRIVE_TO_TARGET,
            Activity.FOLLOW_ROUTE,
            Activity.PARK_SUNWARD,
        ),
    ),
}


def _spans(time_h: Array, during: Array) -> list[tuple[float, float]]:
    """Starts and lengths of the runs of steps that end at the marked samples."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], during[1:], [False]])))
    return [(time_h[first], time_h[last] - time_h[first]) for first, last in edges.reshape(-1, 2)]


def _draw(axes: Axes, time_h: Array, values: Array, colour: str, label: str) -> None:
    """A long mission is drawn as the band between its extremes, so that no dip is thinned away."""
    if time_h[-1] <= _LONG_H:
        axes.plot(time_h, values, linewidth=1.2, color=colour, label=label)
        return
    width_h = math.ceil(time_h[-1] / SOL_H / _MOST_BANDS) * SOL_H
    starts = np.searchsorted(time_h, np.arange(0, time_h[-1] - _SLIVER_H, width_h))
    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    edges_h = np.append(time_h[starts], time_h[-1])
    band = axes.stairs(high, edges_h, baseline=low, fill=True, alpha=0.5, color=colour, label=label)
    band.set(edgecolor=colour, linewidth=1.2)  # or a steady value would not show
    axes.use_sticky_edges = False


def resource_charts(record: FlightRecord) -> Figure:
    rover, time_h = record.summary["scenario"]["rover"], record.telemetry["time_h"]
    panels = _panels(record.telemetry)
    limits = {
        "Battery (% usable)": ("Reserve", 100 * rover["battery"]["reserve_fraction"]),
        "Temperature (°C)": ("Electronics limit", rover["thermal"][ELECTRONICS]["low_limit_c"]),
    }
    height_in = 1.42 * (len(panels) + 1) + 0.7
    margins = {"left": 0.085, "right": 0.84, "top": 1 - 0.3 / height_in, "bottom": 0.5 / height_in}
    with chart(10, height_in) as figure:
        strip, *rest = every = figure.subplots(
            len(panels) + 1, sharex=True, gridspec_kw=margins | {"hspace": 0.38}
        )
        _draw_activities(strip, record.telemetry)
        for axes, (title, lines) in zip(rest, panels.items(), strict=True):
            for label, (colour, values) in lines.items():
                _draw(axes, time_h, values, colour, label)
            name, limit = limits.get(title, ("", None))
            if limit is not None:
                axes.axhline(limit, color=RED, linestyle=":", linewidth=1, label=name)
            axes.set_title(title)
            axes.yaxis.set_major_locator(MaxNLocator(4))
            if "Temperature" not in title:
                axes.set_ylim(0, 103 if "Battery" in title else max(axes.get_ylim()[1], 1))
        for axes in every:
            _draw_nights_and_anomalies(axes, record, labelled=axes is strip)
            if axes.get_legend_handles_labels()[0]:
                axes.legend(loc="center left", bbox_to_anchor=(1.005, 0.5), labelspacing=0.3)
        bands = "; bands run from the least value to the greatest" * bool(time_h[-1] > _LONG_H)
        every[-1].set(xlabel=f"Hours from the start{bands}", xlim=(0, max(time_h[-1], 0.1)))
    return figure


def _panels(data: dict[str, Array]) -> dict[str, dict[str, tuple[str, Array]]]:
    """Each panel's lines by label, with their colours."""
    on_board = {
        "Science": (GREEN, data["high_mbit"] + data["low_mbit"]),
        "Critical": (RED, data["critical_mbit"]),
    }
    if data["backlog_mbit"].any():
        on_board["Backlog"] = GREY, data["backlog_mbit"]
    panels: dict[str, dict[str, tuple[str, Array]]] = {
        "Battery (% usable)": {
            "Gauge": (SKY, 100 * data["sensed_battery_fraction"]),
            "True": (BLUE, 100 * data["battery_fraction"]),
        },
        "Power (W)": {"Load": (INK, data["load_w"]), "Supply": (ORANGE, data["supply_w"])},
        "Opacity (tau)": {"": (ORANGE, data["tau"])},
        "Temperature (°C)": {
            "Air": (GREY, data["air_c"]),
            "Actuators": (SKY, data["actuators_c"]),
            "Battery": (GREEN, data["battery_c"]),
            "Electronics": (BLUE, data["electronics_c"]),
        },
        "Data on board (Mbit)": on_board,
        "Science": {"Collected": (SKY, data["science_collected"]), "On Earth": (GREEN, data["science"])},
    }
    if data["sinkage_radii"].max() > 0.3:
        panels["Sinkage (wheel radii)"] = {"": (BLUE, data["sinkage_radii"])}
    return panels


def _draw_activities(axes: Axes, data: dict[str, Array]) -> None:
    for row, (colour, activities) in enumerate(_ACTIVITY_ROWS.values()):
        spans = _spans(data["time_h"], np.isin(data["activity"], activities))
        bars = axes.broken_barh(spans, (row - 0.35, 0.7), color=colour, linewidth=0.4)
        bars.set_rasterized(len(spans) > _MOST_DRAWN_BARS)
    axes.set(yticks=range(len(_ACTIVITY_ROWS)), yticklabels=list(_ACTIVITY_ROWS), title="Activity")
    axes.set_ylim(-0.6, len(_ACTIVITY_ROWS) - 0.4)


def _draw_nights_and_anomalies(axes: Axes, record: FlightRecord, labelled: bool) -> None:
    time_h, full_height = record.telemetry["time_h"], axes.get_xaxis_transform()
    if time_h[-1] <= _LONG_H and (nights := _spans(time_h, record.telemetry["sun_elevation_deg"] < 0)):
        shading = axes.broken_barh(nights, (0, 1), transform=full_height, color=PALE, linewidth=0, zorder=0)
        shading.set_label("Night" if labelled else None)
    for kind, label, dashes in (("onset", "Anomaly onset", "solid"), ("detection", "Detection", "dashed")):
        if times_h := [event.time_h for event in record.events if event.kind == kind]:
            lines = axes.vlines(times_h, 0, 1, RED, transform=full_height)
            lines.set(linestyle=dashes, linewidth=0.8, label=label if labelled else None)
