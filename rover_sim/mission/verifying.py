"""Checking a record by flying its commands again."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from rover_sim.mission.record import FlightRecord, machine
from rover_sim.mission.state import PHYSICS_VERSION

# Processors round `exp` differently in the last bits.
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-4, 1e-3


class Verdict(NamedTuple):
    verified: bool
    exact: bool
    digest: str  # of the replay
    message: str


def verify(record: FlightRecord) -> Verdict:
    mission = record.replayed()
    outcome, telemetry = asdict(mission.outcome), mission.telemetry
    digest = outcome["digest"]
    same_physics = record.summary["physics_version"] == PHYSICS_VERSION
    strict = same_physics and record.summary["machine"] == machine()
    tolerances = (0, 0) if strict else (RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE)

    def agree(one: object, other: object) -> bool:
        if isinstance(one, float) and isinstance(other, float):
            return bool(np.isclose(one, other, *tolerances))
        return one == other

    differences = [
        f"{name} is {value} but was recorded as {record.outcome.get(name)}"
        for name, value in outcome.items()
        if (strict or name != "digest") and not agree(value, record.outcome.get(name))
    ]
    for name, replayed in telemetry.items():
        stored = record.telemetry[name]
        if len(stored) != len(replayed):
            differences.append(f"{name} has {len(replayed)} samples but was recorded with {len(stored)}")
        elif not (close := np.isclose(replayed, stored, *tolerances)).all():
            differences.append(f"{name} departs at {telemetry['time_h'][close.argmin()]:.2f} h")
    if differences:
        flown_on = record.summary["physics_version"]
        why = "" if same_physics else f" Its physics version is {flown_on}; this is {PHYSICS_VERSION}."
        return Verdict(False, False, digest, f"The replay differs: {'; '.join(differences[:3])}.{why}")
    if digest == record.outcome["digest"]:
        return Verdict(True, True, digest, "The replay matches exactly.")
    message = (
        f"The replay matches within tolerances ({RELATIVE_TOLERANCE:g} relative, {ABSOLUTE_TOLERANCE:g}"
        " absolute). Digests are exact only on one machine and physics version, and this was flown on"
        f" {record.summary['machine']}."
    )
    return Verdict(True, False, digest, message)
