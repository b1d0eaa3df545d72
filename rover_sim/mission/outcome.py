"""How a mission went."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from rover_sim.core.layout import Array, raw_bytes
from rover_sim.mars.clock import BEAT_H, NEVER, SOL_BEATS
from rover_sim.mission.state import Cause, Level


@dataclass(frozen=True)
class Outcome:
    survived: bool
    recovered: bool  # survived, with all critical data on Earth by the deadline
    cause: str  # why it ended: a `Cause` in lower case
    science: float  # the value that reached Earth
    distance_m: float
    sols: float
    digest: str
    targets_visited: int  # those that any instrument was used on
    products: int
    delivered_mbit: float
    first_contact_h: float | None  # from the first onset until Earth next heard from the rover
    critical_latency_h: float | None  # from the first onset, or the start, to the last critical arrival
    lowest_battery_fraction: float
    coldest_c: float  # of the electronics
    hottest_c: float
    steepest_tilt_deg: float
    deepest_sinkage: float  # in wheel radii
    survival_violation_h: float
    mission_violation_h: float
    science_violation_h: float
    refusals: int
    rock_strikes: int


def digest_of(state_bytes: Array) -> str:
    """The state holds the totals of all that happened, so its hash stands for the whole flight."""
    return hashlib.sha256(state_bytes.data).hexdigest()[:16]


def outcome_columns(states: Array, plans: Array) -> dict[str, Any]:
    """The fields of `Outcome`, each for a whole batch. Times that never came are NaN."""
    tally, store, schedule = states["tally"], states["store"], plans["schedule"]
    scheduled = np.arange(schedule["anomalies"].shape[1]) < schedule["anomaly_count"][:, None]
    first_onset = np.where(scheduled, schedule["anomalies"]["onset"], NEVER).min(axis=1) % NEVER
    delivered = (store["critical_made"] > 0) & (store["critical_delivered"] == store["critical_made"])
    latency = np.maximum(store["critical_arrival"] - first_onset, 0)
    heard = tally["first_contact"] <= states["now"]
    return {
        "survived": states["cause"] <= Cause.COMPLETED,
        "recovered": states["recovered"].copy(),
        "cause": np.array([cause.name.lower() for cause in Cause])[states["cause"]],
        "science": store["delivered_value"].copy(),
        "distance_m": states["chassis"]["odometer_m"].copy(),
        "sols": states["now"] / SOL_BEATS,
        "digest": np.array([digest_of(row) for row in raw_bytes(states)]),
        "targets_visited": states["seen"]["targets"]["uses"].any(axis=2).sum(axis=1),
        "products": tally["products"].copy(),
        "delivered_mbit": store["delivered_mbit"].copy(),
        "first_contact_h": BEAT_H * np.where(heard, tally["first_contact"] - first_onset, np.nan),
        "critical_latency_h": BEAT_H * np.where(delivered, latency, np.nan),
        **{
            name: tally[name].copy()
            for name in (
                "lowest_battery_fraction",
                "coldest_c",
                "hottest_c",
                "steepest_tilt_deg",
                "deepest_sinkage",
                "refusals",
            )
        },
        **{f"{level.name.lower()}_violation_h": tally["violation_h"][:, level].copy() for level in Level},
        "rock_strikes": states["chassis"]["strikes"].copy(),
    }


def outcomes_of(states: Array, plans: Array) -> list[Outcome]:
    columns = {name: column.tolist() for name, column in outcome_columns(states, plans).items()}
    return [
        Outcome(**{name: None if value != value else value for name, value in zip(columns, row, strict=True)})  # type: ignore[arg-type]
        for row in zip(*columns.values(), strict=True)
    ]
