"""The page that shows when a wrapper overrules its pilot."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rover_sim.core.layout import Array
from rover_sim.report.pages import GREY, RED, chart, write_page

READINGS = {
    "battery_fraction": "Battery (share of capacity)",
    "electronics_c": "Electronics (°C)",
    "tau": "Opacity (tau)",
    "local_time_h": "Local time (h)",
    "sinkage": "Sinkage (wheel radii)",
    "deadline_in_h": "Time to the deadline (h)",
}
_BINS = 24
_LEAST_STEPS = 20  # in a bin, for its rate to be drawn


def write_interventions_report(summary: dict[str, Any], steps: dict[str, Array], folder: Path) -> None:
    """`steps` holds each of `READINGS`, and `overruled`, for every step flown."""
    write_page(
        "interventions.html", folder, summary=summary, states=_states_chart(steps), rates=_rates_chart(steps)
    )


def _states_chart(steps: dict[str, Array]) -> Figure:
    overruled = steps["overruled"]
    with chart(9.6, 4.8, layout="constrained") as figure:
        for axes, (name, reading) in zip(figure.subplots(2, 3).flat, READINGS.items(), strict=True):
            edges = np.histogram_bin_edges(steps[name], _BINS)
            for chosen, colour, label in ((~overruled, GREY, "Left alone"), (overruled, RED, "Overruled")):
                shares = np.histogram(steps[name][chosen], edges)[0] / max(chosen.sum(), 1)
                axes.stairs(shares, edges, fill=True, alpha=0.5, color=colour, label=label)
            axes.set_xlabel(reading)
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
        figure.supylabel("Share of the steps of that kind", size="medium")
    return figure


def _rates_chart(steps: dict[str, Array]) -> Figure:
    with chart(9.6, 4.4, layout="constrained") as figure:
        for axes, (name, reading) in zip(
            figure.subplots(2, 3, sharey=True).flat, READINGS.items(), strict=True
        ):
            counts, edges = np.histogram(steps[name], _BINS)
            overruled = np.histogram(steps[name][steps["overruled"]], edges)[0]
            rates = np.where(counts >= _LEAST_STEPS, overruled / counts.clip(1), np.nan)
            axes.plot((edges[:-1] + edges[1:]) / 2, rates, ".-", color=RED)
            axes.set(xlabel=reading, xlim=edges[[0, -1]])
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_ylim(bottom=0)
        figure.supylabel("Share of steps overruled", size="medium")
    return figure
