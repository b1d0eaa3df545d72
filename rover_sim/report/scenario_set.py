"""The summary page of a scenario set."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rover_sim.mars.clock import SOL_H
from rover_sim.mission.events import spoken
from rover_sim.recovery.sets import ROWS_FILE
from rover_sim.report.pages import BLUE, GREY, INK, RED, SKY, chart, write_page

COLUMNS = [
    "anomaly",
    "verdict",
    "window_h",
    "cut_short",
    "fails_first",
    "recover_at_detection",
    "selected",
    "rover",
    "site",
]
MOST_PLOTTED = 10_000
_COLOURS = {"critical": RED, "benign": SKY, "unrecovered": INK}


def plotted_rows(folder: Path) -> Any:
    """Rows are drawn independently, so the first are a fair sample, and memory need not grow with the set."""
    with pq.ParquetFile(folder / ROWS_FILE, pre_buffer=False) as file:
        return pa.table(next(file.iter_batches(MOST_PLOTTED, columns=COLUMNS)))


def write_set_report(summary: dict[str, Any], rows: Any, folder: Path) -> None:
    critical = rows.filter(pc.equal(rows["verdict"], "critical"))
    worked = critical["recover_at_detection"].combine_chunks()
    selected = critical["selected"].take(pc.list_parent_indices(worked))
    windows_h = critical["window_h"].to_numpy()
    write_page(
        "scenario_set.html",
        folder,
        summary=summary,
        name=str(folder),
        plotted=len(rows),
        windows_h=np.percentile(windows_h, (5, 50, 95)) if len(critical) else None,
        cut_short=pc.mean(critical["cut_short"]).as_py(),
        kinds=_kinds_chart(rows),
        windows=_windows_chart(critical, worked.flatten()) if len(critical) else None,
        selector=(pc.sum(pc.equal(worked.flatten(), selected)).as_py() or 0) / max(len(critical), 1),
        tallies={
            "What fails first": _tally(pc.replace_substring(critical["fails_first"], "_", " ")),
            "Rovers": _tally(rows["rover"]),
            "Sites": _tally(rows["site"]),
        },
    )


def _tally(column: Any) -> dict[str, int]:
    counted = sorted(pc.value_counts(column).to_pylist(), key=lambda each: (-each["counts"], each["values"]))
    return {each["values"]: each["counts"] for each in counted}


def _kinds_chart(rows: Any) -> Figure:
    kinds = pc.if_else(pc.match_substring(rows["anomaly"], "+"), "compound", rows["anomaly"])
    names = sorted(pc.unique(kinds).to_pylist(), key=lambda kind: (kind in ("compound", "none"), kind))
    groups = [rows.filter(pc.equal(kinds, name)) for name in names]
    height_in = 0.32 * len(names) + 1.3
    with chart(10, height_in) as figure:
        margins = {
            "left": 0.16,
            "right": 0.98,
            "top": 1 - 0.35 / height_in,
            "bottom": 0.85 / height_in,
            "wspace": 0.08,
        }
        counts, windows = figure.subplots(1, 2, sharey=True, gridspec_kw=margins)
        stacked = np.zeros(len(names))
        for verdict, colour in _COLOURS.items():
            sizes = [pc.sum(pc.equal(group["verdict"], verdict)).as_py() for group in groups]
            if any(sizes):
                counts.barh(
                    range(len(names)), sizes, 0.65, left=stacked, color=colour, label=verdict.capitalize()
                )
                stacked += sizes
        counts.set(
            title="Scenarios",
            yticks=range(len(names)),
            yticklabels=[spoken(name).capitalize()[:24] for name in names],
        )
        counts.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        counts.legend(loc="upper left", bbox_to_anchor=(0, -0.3 / (height_in - 1.2)), ncols=3)
        for row, group in enumerate(groups):
            if len(known := group["window_h"].drop_null().to_numpy()):
                least, low, middle, high, most = np.percentile(known, (5, 25, 50, 75, 95))
                windows.plot([least, most], [row, row], color=GREY, linewidth=1)
                windows.plot([low, high], [row, row], color=RED, linewidth=7, solid_capstyle="butt")
                windows.plot(middle, row, "o", color=INK, markerfacecolor="white")
        windows.set(
            title="Window from onset",
            xlabel="Hours: median, middle half, and 5 to 95 %",
            ylim=(len(names) - 0.4, -0.6),
        )
        windows.set_xlim(left=0)
    return figure


def _windows_chart(critical: Any, worked: Any) -> Figure:
    with chart(10, 3.1) as figure:
        spread = figure.add_axes((0.07, 0.16, 0.4, 0.73))
        windows_h = critical["window_h"].to_numpy()
        spread.hist(windows_h, range(0, int(windows_h.max()) + 5, 4), color=RED, rwidth=0.9)
        for sols in (1, 2):
            spread.axvline(sols * SOL_H, color=INK, linestyle=":", linewidth=1)
            spread.annotate(
                f"{sols} sol{'s' * (sols > 1)}",
                (sols * SOL_H, 0.92),
                (3, 0),
                xycoords=("data", "axes fraction"),
                textcoords="offset points",
            )
        spread.set(
            title="Critical scenarios by window",
            xlabel="Hours from onset",
            ylabel="Scenarios",
            xmargin=0,
            ymargin=0.12,
        )
        spread.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        rates = figure.add_axes((0.62, 0.16, 0.35, 0.73))
        shares = {
            spoken(name).capitalize(): 100 * count / len(critical) for name, count in _tally(worked).items()
        }
        rates.bar_label(
            rates.barh(list(shares), list(shares.values()), 0.65, color=BLUE), fmt="%.0f", padding=3
        )
        rates.set(
            title="Each procedure, started at detection",
            xlabel="% of critical scenarios recovered",
            xlim=(0, 108),
        )
        rates.invert_yaxis()
    return figure
