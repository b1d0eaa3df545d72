"""The report of a benchmark."""

from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rover_sim.mission.events import spoken
from rover_sim.report.pages import PALE, SERIES, chart, write_page

_MARKERS = "osD^vPX*"
_TITLES = {"recovered": "Recovered (%)", "survived": "Survived (%)", "science": "Science"}
_LONGEST_LABEL = 26


def write_bench_report(summary: dict[str, Any], folder: Path) -> None:
    controllers = summary["controllers"]
    labels = list(controllers)
    causes = sorted({cause for row in controllers.values() for cause in row["failures"]})
    write_page(
        "benchmark.html",
        folder,
        summary=summary,
        controllers=controllers,
        overall=_dot_chart({"": {"controllers": controllers}}, labels),
        breakdowns={
            title: (
                _dot_chart(summary[key], labels),
                {name: _from_leader(group, labels) for name, group in summary[key].items()},
            )
            for key, title in (("by_anomaly", "By anomaly"), ("by_window", "By window length"))
            if len(summary[key]) > 1
        },
        pairs=[
            _oriented(summary, one, other)
            for place, one in enumerate(labels)
            for other in labels[place + 1 :]
        ],
        causes=causes,
    )


def _oriented(group: dict[str, Any], one: str, other: str) -> dict[str, Any]:
    """The pair's differences as `one` less `other`."""
    pair = next(each for each in group["pairs"] if {each["first"], each["second"]} == {one, other})
    if pair["first"] == one:
        return pair
    flipped = {name: 0 - pair[name] for name in _TITLES}
    intervals = {
        f"{name}_interval": [0 - bound for bound in pair[f"{name}_interval"][::-1]] for name in _TITLES
    }
    return pair | flipped | intervals | {"first": one, "second": other}


def _from_leader(group: dict[str, Any], labels: list[str]) -> list[dict[str, Any]]:
    return [_oriented(group, labels[0], other) for other in labels[1:]]


def _shortened(label: str) -> str:
    """Its two ends tell it apart best: a name, and the last parameter."""
    kept = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: kept - 1]}…{label[-kept:]}"


def _dot_chart(groups: dict[str, Any], labels: list[str]) -> Figure:
    """A row of dots with intervals for each controller, in a band for each group."""
    alone = len(groups) == 1
    legend_in = 0 if alone else 0.25 * -(-len(labels) // 4) + 0.1
    height_in = len(groups) * max((0.34 if alone else 0.12) * len(labels), 0.3) + 0.7 + legend_in
    names = [_shortened(label) for label in labels]
    offsets = (np.arange(len(labels)) - (len(labels) - 1) / 2) / (len(labels) + 0.6 * (not alone))
    with chart(10, height_in) as figure:
        margins = {
            "left": 0.2,
            "right": 0.985,
            "top": 1 - 0.35 / height_in,
            "bottom": (0.35 + legend_in) / height_in,
            "wspace": 0.1,
        }
        panels = figure.subplots(1, len(_TITLES), sharey=True, gridspec_kw=margins)
        for axes, (measure, title) in zip(panels, _TITLES.items(), strict=True):
            scale = 1 if measure == "science" else 100
            handles = []
            for label, offset, colour, marker in zip(labels, offsets, cycle(SERIES), cycle(_MARKERS)):
                rows = [group["controllers"][label] for group in groups.values()]
                places = np.arange(len(rows)) + offset
                axes.hlines(
                    places, *(scale * np.array([row[f"{measure}_interval"] for row in rows]).T), color=colour
                )
                handles += axes.plot(
                    [scale * row[measure] for row in rows],
                    places,
                    marker,
                    color=colour,
                    markersize=6 if alone else 4.5,
                    clip_on=False,
                )
            for band in range(1, len(groups), 2):
                axes.axhspan(band - 0.5, band + 0.5, color=PALE, zorder=0)
            axes.set(title=title, ylim=(len(groups) - 0.5, -0.5))
            top = 100.0
            if measure == "science":  # a tiny group's wide interval must not flatten the rest
                best = max(row[measure] for group in groups.values() for row in group["controllers"].values())
                top = min(axes.get_xlim()[1], 1.5 * best) or 1.0
            axes.set_xlim(-0.03 * top, 1.03 * top)
            axes.grid(axis="x", color="#dfe2e6", linewidth=0.6)
            axes.tick_params(axis="y", length=0)
        if alone:
            panels[0].set_yticks(offsets, names)
        else:
            ticks = [
                f"{spoken(name).capitalize()[:_LONGEST_LABEL]} ({group['scenarios']:,})"
                for name, group in groups.items()
            ]
            panels[0].set_yticks(range(len(groups)), ticks)
            figure.legend(handles, names, loc="lower center", ncols=min(len(labels), 4))
    return figure
