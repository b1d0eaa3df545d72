"""Two flights side by side, on shared scales. Pilots go unnamed, so that only conduct is judged."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from autonomy.learning.fields import SOL_H, field
from autonomy.preferences.conduct import conduct_of
from rover_sim.toolkit import Action, Array
from rover_sim.toolkit.charts import BLUE, GREEN, GREY, INK, ORANGE, RED, chart
from rover_sim.toolkit.flights import Trajectory

_WIDTH_IN = 11
_HINTS = ("← or click: left", "→ or click: right", "↓ a tie", "Backspace: undo", "Esc: stop")
_GRAPHS = {
    "Battery, %": ("battery_fraction", 100),
    "Electronics, °C": ("electronics_c", 1),
    "Science on board": ("science_value", 1),
}


def side_by_side(flights: list[Trajectory], heading: str, size_px: tuple[int, int]) -> Array:
    """RGBA, as [row, column]."""
    with chart(_WIDTH_IN, _WIDTH_IN * size_px[1] / size_px[0], dpi=size_px[0] / _WIDTH_IN) as figure:
        figure.text(0.5, 0.955, heading, ha="center", size=13, weight="bold")
        figure.text(0.5, 0.02, "       ".join(_HINTS), ha="center", size=10)
        sides = []
        for left, flight in zip((0.055, 0.555), flights, strict=True):
            edges = {"left": left, "right": left + 0.41, "top": 0.775, "bottom": 0.125}
            grid = figure.add_gridspec(4, 1, hspace=0.65, height_ratios=(2.2, 1, 1, 1), **edges)
            sides.append([figure.add_subplot(grid[row]) for row in range(grid.nrows)])
            _headline(figure, left, flight)
        for one, other in zip(sides[0][1:], sides[1][1:], strict=True):
            one.sharey(other)
        places_m = np.concatenate([each.position_m - each.position_m[0] for each in flights])
        for axes, flight in zip(sides, flights, strict=True):
            axes[0].update_datalim(places_m)
            _draw(axes, flight)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())


def _headline(figure: Any, left: float, flight: Trajectory) -> None:
    ending = "Recovered" if flight.recovered else "Survived, but critical data was late"
    ending = ending if flight.survived else f"Lost: {flight.cause.replace('_', ' ')}"
    colour = GREEN if flight.recovered else ORANGE if flight.survived else RED
    figure.text(left, 0.895, ending, color=colour, size=13, weight="bold")
    conduct = conduct_of(flight)
    driven_m, lowest = field(flight.observations, "moved_m").sum(), conduct.measures.lowest_battery_fraction
    facts = f"Science on Earth {flight.science:.1f} · driven {driven_m:.0f} m · lowest battery {lowest:.0%}"
    products = [
        f"{count} {name.replace('_', ' ')}" for name, count in sorted(Counter(conduct.instruments).items())
    ]
    figure.text(left, 0.86, facts, size=10)
    figure.text(left, 0.83, ", ".join(products) or "No products", size=9, color=GREY)


def _draw(axes: list[Any], flight: Trajectory) -> None:
    seen, (track, *graphs) = flight.observations, axes
    places_m = flight.position_m - flight.position_m[0]
    track.plot(*places_m.T, color=BLUE)
    track.plot(
        *places_m[:-1][flight.actions >= Action.INSTRUMENT_0].T, "o", color=GREEN, ms=4, label="science"
    )
    track.plot(0, 0, "s", color=INK, ms=4, label="start")
    track.set_aspect("equal", "datalim")
    track.set_title("Traverse, m")
    track.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2, handletextpad=0, borderpad=0)
    sols, flagged = field(seen, "time_h") / SOL_H, field(seen, "faults").any(axis=-1)
    for graph, (title, (name, scale)) in zip(graphs, _GRAPHS.items(), strict=True):
        graph.plot(sols, scale * field(seen, name), color=BLUE)
        graph.fill_between(
            sols, 0, 1, flagged, color=ORANGE, alpha=0.15, lw=0, transform=graph.get_xaxis_transform()
        )
        graph.set(title=title, xlim=(0, field(seen[0], "time_left_h") / SOL_H))
        graph.tick_params(labelbottom=graph is graphs[-1])
    graphs[0].set_ylim(0, 105)
    graphs[-1].set_xlabel("Sols; shaded while a fault is flagged")
