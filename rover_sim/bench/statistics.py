"""A benchmark's summary: ranks, breakdowns and the worst failures."""

import math
from typing import Any

import numpy as np

from rover_sim.bench.intervals import RANKED_BY, compare
from rover_sim.core.layout import Array
from rover_sim.mars.clock import SOL_H

_WORST_SHOWN = 5
_WINDOW_BINS_H = {
    "under 6 h": 6,
    "6 to 12 h": 12,
    "12 h to 1 sol": SOL_H,
    "1 to 2 sols": 2 * SOL_H,
    "over 2 sols": math.inf,
}
_MEDIANS = (
    "first_contact_h",
    "critical_latency_h",
    "lowest_battery_fraction",
    "coldest_c",
    "steepest_tilt_deg",
)
_MEANS = (
    "distance_m",
    "survival_violation_h",
    "mission_violation_h",
    "science_violation_h",
    "refusals",
    "decision_us",
)


def summarise(episodes: Any, scenario_count: int, seed: int) -> dict[str, Any]:
    """`episodes` is an Arrow table that holds each run in turn, with its scenarios in the same order."""
    grid = {name: episodes[name].to_numpy().reshape(-1, scenario_count) for name in episodes.column_names}
    labels = grid["controller"][:, 0]
    runs = {label: np.flatnonzero(labels == label) for label in dict.fromkeys(labels)}
    scores = np.stack([grid[name].astype(float) for name in RANKED_BY], axis=-1)  # (run, scenario, measure)
    rng = np.random.default_rng(seed)

    overall = compare(scores, runs, rng)
    beaten_by = _beaten_by(list(runs), overall["pairs"])
    order = sorted(
        runs,
        key=lambda label: (beaten_by[label], *(-overall["controllers"][label][name] for name in RANKED_BY)),
    )
    controllers = {
        label: {"rank": 1 + beaten_by[label]}
        | overall["controllers"][label]
        | _details({name: values[runs[label]] for name, values in grid.items()})
        for label in order
    }
    kinds = np.array(["compound" if "+" in kind else kind for kind in grid["anomaly"][0]])
    window_h = grid["window_h"][0].astype(float)
    bins = np.where(
        np.isnan(window_h), -1, np.searchsorted(list(_WINDOW_BINS_H.values()), window_h, side="right")
    )
    groups = {
        "by_anomaly": {
            kind: kinds == kind
            for kind in sorted(set(kinds.tolist()), key=lambda kind: (kind in ("compound", "none"), kind))
        },
        "by_window": {name: bins == index for index, name in enumerate(_WINDOW_BINS_H)},
    }
    breakdowns = {
        title: {
            name: compare(scores[:, chosen], runs, rng) for name, chosen in members.items() if chosen.any()
        }
        for title, members in groups.items()
    }
    return {"controllers": controllers, "pairs": overall["pairs"], **breakdowns}


def _beaten_by(labels: list[str], pairs: list[dict[str, Any]]) -> dict[str, int]:
    """How many beat each, directly or by way of others, as ties do not chain. A cycle of wins is a tie."""
    above = {label: {pair["winner"] for pair in pairs if pair["loser"] == label} for label in labels}
    for between in labels:
        for label in labels:
            if between in above[label]:
                above[label] |= above[between]
    return {label: sum(label not in above[other] for other in above[label]) for label in labels}


def _details(grid: dict[str, Array]) -> dict[str, Any]:
    """Of one label's runs. Episodes in which the controller itself failed have no margins."""
    flat = {name: values.ravel() for name, values in grid.items()}

    def over_known(statistic: Any, name: str) -> float | None:
        known = flat[name].astype(float)[~np.isnan(flat[name].astype(float))]
        return float(statistic(known)) if len(known) else None

    failed = np.flatnonzero(~flat["recovered"])
    # Worst is a lost rover, and then the most time that it had: a benign scenario needed nothing at all.
    had_h = np.where(flat["verdict"] == "benign", math.inf, np.nan_to_num(flat["window_h"].astype(float)))
    worst = failed[np.lexsort((-had_h[failed], flat["survived"][failed]))][:_WORST_SHOWN]
    causes, counts = np.unique(
        np.where(flat["survived"], "data_late", flat["cause"])[failed].astype(str), return_counts=True
    )
    reasons = [reason for reason in flat["failure"] if reason is not None]
    steps = over_known(np.sum, "steps")
    shown = ("id", "run", "anomaly", "verdict", "window_h", "cause", "sols", "failure")
    return {
        "episodes": len(flat["id"]),
        "runs": len(grid["id"]),
        "intervention_rate": (over_known(np.sum, "interventions") or 0) / steps if steps else 0.0,
        "controller_failures": len(reasons),
        "first_controller_failure": reasons[0] if reasons else None,
        **{name: over_known(np.mean, name) for name in _MEANS},
        **{f"median_{name}": over_known(np.median, name) for name in _MEDIANS},
        "failures": dict(zip(causes.tolist(), counts.tolist(), strict=True)),
        "worst": [{name: _plain(flat[name][index]) for name in shown} for index in worst],
    }


def _plain(value: Any) -> Any:
    return None if value != value else value.item() if isinstance(value, np.generic) else value
