"""Observations as Python sees them: readings by name, and what was known before the mission began."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rover_sim.core.compiled import entry
from rover_sim.core.errors import suggest
from rover_sim.core.layout import Array, dtype_of
from rover_sim.mission.command import ACTIONS, REMEDIES, Activity
from rover_sim.mission.readings import FAULT_FLAGS, FLAT_SIZE, Readings, flatten
from rover_sim.mission.rules import REASONS, Refusal
from rover_sim.rover.spec import Rover
from rover_sim.terrain.site import Site
from rover_sim.terrain.tile import OrbitalMap

_NAMES = dtype_of(Readings).names or ()


class ScheduledPass(NamedTuple):
    orbiter: str
    start_h: float
    end_h: float
    mbit: float


@dataclass(frozen=True, eq=False)
class Briefing:
    """What the rover knows from the start. It holds nothing of the weather to come or of hidden ground."""

    rover: Rover
    orbital_map: OrbitalMap
    passes: tuple[ScheduledPass, ...]
    latitude_deg: float
    longitude_deg: float
    start_msd: float
    site: Site  # its place and climate, with nothing of how its ground was made
    orbit_phases: tuple[float, ...]  # of the relay orbiters at the start, in turns; they fix `passes`


class Observations:
    """A batch. Each field of `Readings` is an attribute, with a row for each mission."""

    def __init__(
        self, readings: Array, briefings: Sequence[Briefing], rovers: Array, rover_of: Array
    ) -> None:
        self.readings = readings
        self.briefings = briefings
        self.rovers = rovers  # packed as rated, for kernels; mission i flies `rovers[rover_of[i]]`
        self.rover_of = rover_of

    def __len__(self) -> int:
        return len(self.readings)

    def __getitem__(self, index: int) -> Observation:
        return Observation(self.readings[index : index + 1 or None], self.briefings[index])

    def __getattr__(self, name: str) -> Array:
        if name not in _NAMES:
            raise AttributeError(f"observations have no {name}; {suggest(name, _NAMES)}")
        return self.readings[name]

    def flat_and_mask(self) -> tuple[Array, Array]:
        """The Gymnasium observations, and which actions would not be refused."""
        flat, mask = np.empty((len(self), FLAT_SIZE), np.float32), np.empty((len(self), ACTIONS), bool)
        _flatten_all(self.readings, flat, mask)
        return flat, mask


@entry
def _flatten_all(readings: Array, flat: Array, mask: Array) -> None:
    for index in range(len(readings)):
        flatten(readings[index], flat[index], mask[index])


_ONLY_ROVER = np.zeros(1, np.int64)


class Observation:
    """One mission's. Each field of `Readings` is an attribute; docs/interface.md lists them."""

    __slots__ = ("briefing", "readings")

    def __init__(self, readings: Array, briefing: Briefing) -> None:
        self.readings = readings  # an array of one record
        self.briefing = briefing

    def __getattr__(self, name: str) -> Any:
        if name not in _NAMES:
            raise AttributeError(f"an observation has no {name}; {suggest(name, dir(self))}")
        value = self.readings[name]
        return value.item() if value.ndim == 1 else value[0]

    def __dir__(self) -> list[str]:
        return [*_NAMES, *(name for name in vars(Observation) if not name.startswith("_"))]

    def __repr__(self) -> str:
        gauges = f"battery {self.battery_fraction:.0%}, faults {self.flagged}"
        return f"<Observation at {self.time_h:.2f} h: {gauges}>"

    def as_batch(self) -> Observations:
        return Observations(self.readings, (self.briefing,), self.briefing.rover.packed, _ONLY_ROVER)

    @property
    def targets(self) -> Array:
        return self.readings["targets"][0, : self.target_count]

    @property
    def flagged(self) -> list[str]:
        """The faults detected and not yet over."""
        return [name for name, flag in zip(FAULT_FLAGS, self.faults, strict=True) if flag]

    @property
    def known_remedies(self) -> list[Activity]:
        return [remedy for remedy, flag in zip(REMEDIES, self.remedies, strict=True) if flag]

    @property
    def refusal_reason(self) -> str | None:
        """Why the last command was refused, if it was."""
        return REASONS.get(Refusal(self.refusal))

    @property
    def action_mask(self) -> Array:
        return self.as_batch().flat_and_mask()[1][0]

    @property
    def flat(self) -> Array:
        return self.as_batch().flat_and_mask()[0][0]

    def allows(self, action: int) -> bool:
        return bool(self.allowed >> action & 1)
