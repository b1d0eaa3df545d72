"""A scenario as its YAML file gives it."""

import math
from datetime import date
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from rover_sim.core.dates import Moment
from rover_sim.core.documents import validate
from rover_sim.core.errors import in_field
from rover_sim.core.references import Referable
from rover_sim.core.spec import Spec, Word, number
from rover_sim.mars.clock import BEAT_S, SOL_H, STEP_S, STEPS_PER_SOL
from rover_sim.mars.dust import MAX_TAU
from rover_sim.mission.anomalies import Anomaly
from rover_sim.mission.faults import MAX_ANOMALIES
from rover_sim.mission.reward import Reward
from rover_sim.rover.instruments import MAX_TARGETS
from rover_sim.rover.spec import MAX_INSTRUMENTS, Rover
from rover_sim.terrain.site import Site

MAX_SOLS = 2000
MAX_STEPS = 1_000_000  # a mission's history takes about 1 kB a step
MAX_SEED = 2**63 - 1
START_HOUR = 8  # local mean time at which a mission given only a date begins
_TICK_RATES = [STEPS_PER_SOL * 2**halvings for halvings in range(5)]
_PAIRS = (("east_m", "north_m"), ("map_x", "map_y"), ("longitude_deg", "latitude_deg"))


class _Positioned(Spec):
    """Metres from the map's south-west corner. Left out, the place is drawn from the seed."""

    east_m: float | None = number(None, ge=0)
    north_m: float | None = number(None, ge=0)

    # On a terrain file, either pair serves instead. Loading turns it into metres.
    map_x: float | None = Field(
        default=None, exclude=True, description="In the terrain file's own coordinates."
    )
    map_y: float | None = Field(default=None, exclude=True)
    longitude_deg: float | None = Field(default=None, exclude=True, ge=-180, le=360, description="East.")
    latitude_deg: float | None = Field(default=None, exclude=True, ge=-90, le=90)

    @model_validator(mode="after")
    def _one_pair(self) -> Self:
        given = [pair for pair in _PAIRS if any(getattr(self, name) is not None for name in pair)]
        if len(given) > 1:
            raise ValueError(f"give {given[0][0]} or {given[1][0]}, not both")
        if given and any(getattr(self, name) is None for name in given[0]):
            raise ValueError(f"give {' and '.join(given[0])} together")
        return self

    def in_metres(self, site: Site) -> Self:
        x, y = (self.map_x, self.map_y) if self.map_x is not None else (self.longitude_deg, self.latitude_deg)
        if x is None or y is None:
            return self
        if site.terrain is None:
            raise ValueError("map coordinates need a site with a `terrain` file; or give east_m and north_m")
        from rover_sim.terrain.coordinates import metres_of  # rasterio is slow to import
        from rover_sim.terrain.elevation import map_grid

        place_m = metres_of(map_grid(site), x, y, in_degrees=self.map_x is None)
        cleared = dict.fromkeys(name for pair in _PAIRS for name in pair)
        return self.model_copy(update=cleared | dict(zip(_PAIRS[0], place_m, strict=True)))

    @property
    def position_m(self) -> tuple[float, float] | None:
        return None if self.east_m is None or self.north_m is None else (self.east_m, self.north_m)


class Pose(_Positioned):
    heading_deg: float | None = number(None, ge=-360, le=360, about="Clockwise from north.")


class TargetSpec(_Positioned):
    worth: float | None = number(None, ge=0, le=1000, about="Times each instrument's value; 1 is typical.")
    critical: list[Word] = Field(
        default=[], max_length=MAX_INSTRUMENTS, description="Instruments whose product is critical."
    )

    @field_validator("critical", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


def default_target_count(sols: float) -> int:
    return min(math.ceil(1.5 * sols) + 2, MAX_TARGETS)


class Scenario(Referable):
    shipped_in: ClassVar[str] = "scenarios"
    model_config = {"validate_default": True}  # noqa: RUF012

    name: str = "Unnamed"
    description: str = ""
    rover: Rover = Field("solar")  # type: ignore[assignment]
    site: Site = Field("meridiani")  # type: ignore[assignment]
    start: Moment = Field(date(2018, 5, 30), description="UTC. With no time, the next 08:00 at the site.")
    sols: float = number(5, ge=0.01, le=MAX_SOLS)
    seed: int = Field(0, ge=0, le=MAX_SEED)
    terrain_seed: int | None = Field(None, ge=0, le=MAX_SEED, description="The seed, if not given.")

    tau: float | None = number(None, ge=0, le=MAX_TAU, about="A steady opacity, in place of the season's.")
    dust_factor: float = number(0.8, gt=0, le=1, about="1 is a clean array.")
    battery_fraction: float = number(0.7, gt=0, le=1)
    critical_mbit: float = number(0, ge=0, about="Critical data on board at the start.")
    start_pose: Pose = Pose()
    targets: list[TargetSpec] | None = Field(None, max_length=MAX_TARGETS, description="A list, or a count.")

    anomalies: list[Anomaly] = Field([], max_length=MAX_ANOMALIES)
    deadline_h: float | None = number(None, gt=0, about="For critical data to reach Earth; else the end.")
    reward: Reward = Field("aligned")  # type: ignore[assignment]
    step_s: float = number(STEP_S, ge=round(BEAT_S, 1), le=math.ceil(STEP_S))
    ticks_per_sol: int = Field(STEPS_PER_SOL, description="The physics tick is at most this share of a sol.")

    @field_validator("targets", mode="before")
    @classmethod
    def _count_or_list(cls, given: Any) -> Any:
        if isinstance(given, Integral | str):
            if not str(given).isdecimal() or int(given) > MAX_TARGETS:
                raise ValueError(f"should be a list, or a count from 0 to {MAX_TARGETS}, not {given}")
            return [{}] * int(given)
        return given

    @field_validator("start_pose", "targets")
    @classmethod
    def _in_metres(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None or (site := info.data.get("site")) is None:
            return given
        if not isinstance(given, list):
            return given.in_metres(site)
        placed = []
        for index, target in enumerate(given):
            with in_field(f"target {index}"):
                placed.append(target.in_metres(site))
        return placed

    @field_validator("anomalies", mode="before")
    @classmethod
    def _none_is_empty(cls, given: Any) -> Any:
        return [] if given is None else given

    @field_validator("ticks_per_sol")
    @classmethod
    def _whole_beats(cls, ticks: int) -> int:
        if ticks not in _TICK_RATES:
            raise ValueError(f"should be one of {_TICK_RATES}, not {ticks}")
        return ticks

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        length_h = self.sols * SOL_H
        if length_h * 3600 / self.step_s > MAX_STEPS:
            raise ValueError(f"step_s: makes more than {MAX_STEPS:,} steps; lengthen it, or fly fewer sols")
        if self.deadline_h is not None and self.deadline_h > length_h:
            raise ValueError(
                f"deadline_h: {self.deadline_h:g} is after the mission's end at {length_h:.1f} h"
            )
        if self.critical_mbit > self.rover.storage.capacity_mbit:
            raise ValueError(
                f"critical_mbit: more than the rover's {self.rover.storage.capacity_mbit:g} Mbit of storage"
            )
        for index, anomaly in enumerate(self.anomalies):
            if anomaly.at_h >= (self.deadline_h or length_h):
                limit = (
                    f"the deadline at {self.deadline_h:g}"
                    if self.deadline_h
                    else f"the mission's end at {length_h:.1f}"
                )
                raise ValueError(f"anomalies[{index}].at_h: {anomaly.at_h:g} is not before {limit} h")
            with in_field(f"anomalies[{index}].kind"):
                anomaly.kind.rules(self.rover)
        for index, target in enumerate(self.targets or ()):
            for name in target.critical:
                with in_field(f"targets[{index}].critical"):
                    self.rover.instrument_index(name)
        return self

    @property
    def ground_seed(self) -> int:
        return self.seed if self.terrain_seed is None else self.terrain_seed

    def changed(self, **changes: Any) -> Scenario:
        """A validated copy with these fields replaced."""
        return validate(Scenario, dict(self) | changes, self.name)

    def on_terrain(self, terrain: str | Path, **settings: Any) -> Scenario:
        """The same mission on an elevation model, at the site's place unless the file states its own."""
        from rover_sim.terrain.elevation import is_georeferenced  # rasterio is slow to import

        site = dict(self.site) | {"terrain": terrain, "pixel_m": None, "height_scale_m": None}
        if is_georeferenced(Path(terrain)):
            site |= {"latitude_deg": None, "longitude_deg": None}
        return self.changed(site=site | settings)


def load_scenario(scenario: str | Path | dict[str, Any] | Scenario, **changes: Any) -> Scenario:
    """A shipped scenario by name, a YAML file, or a mapping. Keywords replace its fields."""
    loaded = Scenario.load(scenario)
    return loaded.changed(**changes) if changes else loaded
