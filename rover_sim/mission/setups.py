"""Packing scenarios for the kernels, with the terrain, rovers and anomaly kinds that they share."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from typing import Any

import numpy as np

from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array, copied, dtype_of, records
from rover_sim.mars.clock import BEAT_S, STEP_BEATS, STEPS_PER_SOL, msd_at, turns_east
from rover_sim.mars.ground import FITTED_ATMOSPHERE
from rover_sim.mars.weather import Climate, season_of, season_sol, spin_up
from rover_sim.mission.anomalies import AnomalyKind
from rover_sim.mission.faults import Kind
from rover_sim.mission.scenario import START_HOUR, Scenario, TargetSpec, default_target_count
from rover_sim.mission.state import Place, Setup
from rover_sim.rover.spec import Rover
from rover_sim.terrain.building import build_terrain, check_ground
from rover_sim.terrain.site import Site
from rover_sim.terrain.tile import NO_GO, Access, Cell, Terrain


def site_climate(site: Site, latitude_deg: float, longitude_deg: float) -> Array:
    """An array of one climate, with the site's part filled in."""
    climates = records(Climate, 1)
    climate = climates[0]
    climate.latitude_rad, climate.longitude_turns = math.radians(latitude_deg), turns_east(longitude_deg)
    climate.thermal_inertia = site.thermal_inertia
    climate.albedo = site.albedo
    climate.opacity_scale = site.opacity_scale
    climate.atmosphere, climate.steady_tau = FITTED_ATMOSPHERE, math.nan
    return climates


def start_local_sol(start: date, longitude_turns: float) -> float:
    """A time is taken to the nearest step; a date means the next `START_HOUR` at the site."""
    if isinstance(start, datetime):
        return round((msd_at(start) + longitude_turns) * STEPS_PER_SOL) / STEPS_PER_SOL
    midnight = msd_at(datetime.combine(start, time(), UTC)) + longitude_turns
    return math.ceil(midnight - START_HOUR / 24) + START_HOUR / 24


class Catalog:
    """What missions share, read-only: tiles, rovers, and anomaly kinds resolved for each rover."""

    def __init__(
        self,
        places: Sequence[tuple[Site, Terrain]],
        rovers: Sequence[Rover],
        kinds: Sequence[tuple[AnomalyKind, Rover]],
    ) -> None:
        self.sites = [site for site, _ in places]
        self.terrains = [terrain for _, terrain in places]
        self.rover_specs = list(rovers)
        self.kind_specs = [kind for kind, _ in kinds]
        self.places = records(Place, len(places))
        first_cell = 0
        for place, (site, terrain) in zip(self.places, places, strict=True):
            terrain.pack_into(place.tile, first_cell)
            place.climate = site_climate(site, terrain.latitude_deg, terrain.longitude_deg)[0]
            first_cell += terrain.cells.size + terrain.blocks.size
        self.cells = _joined([grid for each in self.terrains for grid in (each.cells, each.blocks)], Cell)
        self.rovers = _joined([rover.packed for rover in rovers], Rover)
        self.kinds = records(Kind, len(kinds))
        for packed, (kind, rover) in zip(self.kinds, kinds, strict=True):
            kind.pack_for(rover, packed)

    def starting_columns(self, places: Array, local_sols: Array, taus: Array) -> Array:
        """Settled ground temperatures for the season and hour of each start."""
        seasons = np.array(
            [
                season_sol(season_of(sol)) + round(sol % 1 * STEPS_PER_SOL) / STEPS_PER_SOL
                for sol in local_sols
            ]
        )
        # Many starts are alike. NaN would equal nothing, so it is compared as -1.
        keys = np.column_stack([places, seasons, np.nan_to_num(taus, nan=-1)])
        _, firsts, alike = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        climates = copied(self.places)["climate"][places[firsts]]
        climates["start_local_sol"], climates["steady_tau"] = seasons[firsts], taus[firsts]
        return spin_up(climates)[0][alike.ravel()]


def _joined(arrays: Sequence[Array], layout: type) -> Array:
    """Records are moved as plain bytes, which is far quicker than field by field."""
    opaque = np.dtype((np.void, dtype_of(layout).itemsize))
    return np.concatenate([array.view(opaque) for array in arrays], axis=None).view(dtype_of(layout))


def terrain_of(scenario: Scenario) -> Terrain:
    return build_terrain(scenario.site, scenario.ground_seed, scenario.start_pose.position_m)


def pack_scenarios(
    scenarios: Sequence[Scenario], terrains: Sequence[Terrain] | None = None
) -> tuple[Catalog, Array]:
    """`terrains` stands in for building them, as when a record is replayed."""
    places: dict[Any, tuple[int, tuple[Site, Terrain]]] = {}
    rovers: dict[Any, tuple[int, Rover]] = {}
    kinds: dict[Any, tuple[int, tuple[AnomalyKind, Rover]]] = {}
    setups = records(Setup, len(scenarios))
    grounds = [
        (each.site, each.ground_seed, each.site.terrain and each.start_pose.position_m) for each in scenarios
    ]
    if len(distinct := set(grounds)) > 1 and not terrains:
        check_ground(Counter(site for site, _, _ in distinct))
    for index, (scenario, setup, where) in enumerate(zip(scenarios, setups, grounds, strict=True)):
        if where not in places:
            places[where] = (
                len(places),
                (scenario.site, terrains[index] if terrains else terrain_of(scenario)),
            )
        setup.place, (_, terrain) = places[where]
        rover = scenario.rover
        setup.rover = rovers.setdefault(id(rover), (len(rovers), rover))[0]
        _check_places(scenario, terrain)
        _pack(scenario, setup, terrain)
        for anomaly, occurrence in zip(scenario.anomalies, setup.anomalies, strict=False):
            occurrence.kind = kinds.setdefault(
                (id(anomaly.kind), id(rover)), (len(kinds), (anomaly.kind, rover))
            )[0]
            for name in occurrence.dtype.names[1:]:
                occurrence[name] = _or_nan(getattr(anomaly, name))
    catalog = Catalog(_listed(places), _listed(rovers), _listed(kinds))
    setups["column"] = catalog.starting_columns(setups["place"], setups["start_local_sol"], setups["tau"])
    return catalog, setups


def _listed(numbered: dict[Any, tuple[int, Any]]) -> list[Any]:
    return [item for _, item in numbered.values()]


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def _pack(scenario: Scenario, setup: Any, terrain: Terrain) -> None:
    for name in (
        "seed",
        "sols",
        "deadline_h",
        "ticks_per_sol",
        "tau",
        "dust_factor",
        "battery_fraction",
        "critical_mbit",
    ):
        setup[name] = _or_nan(getattr(scenario, name))
    for name, value in scenario.start_pose.model_dump().items():
        setup[name] = _or_nan(value)
    setup.start_local_sol = start_local_sol(scenario.start, turns_east(terrain.longitude_deg))
    setup.step_beats = min(round(scenario.step_s / BEAT_S), STEP_BEATS)
    setup.anomaly_count = len(scenario.anomalies)
    targets = (
        [TargetSpec()] * default_target_count(scenario.sols) if scenario.targets is None else scenario.targets
    )
    setup.target_count = len(targets)
    packed_targets = setup.targets
    for index, target in enumerate(targets):
        critical = sum({1 << scenario.rover.instrument_index(name) for name in target.critical})
        packed_targets[index] = (
            _or_nan(target.east_m),
            _or_nan(target.north_m),
            _or_nan(target.worth),
            critical,
        )


def _check_places(scenario: Scenario, terrain: Terrain) -> None:
    source = scenario.site.terrain or scenario.name
    given = {"start_pose": scenario.start_pose.position_m}
    given |= {f"targets[{index}]": target.position_m for index, target in enumerate(scenario.targets or ())}
    west_m, east_m, south_m, north_m = terrain.extent_m
    for field, position_m in given.items():
        if position_m is None:
            continue
        where = f"{source}: {field} ({position_m[0]:g}, {position_m[1]:g})"
        if not (west_m <= position_m[0] < east_m and south_m <= position_m[1] < north_m):
            raise InputError(
                f"{where} is off the mission's map, which spans {west_m} to {east_m} m east and"
                f" {south_m} to {north_m} m north; site.size_m widens it"
            )
        slope_deg = terrain.cells["slope_deg"][int(position_m[1]) - south_m, int(position_m[0]) - west_m]
        if slope_deg == NO_GO:
            raise InputError(f"{where} is on nodata or the map's edge, or is kept out, so it is no-go ground")
        if field == "start_pose" and slope_deg > scenario.rover.body.tilt_limit_deg:
            raise InputError(f"{where} is on a slope of {slope_deg} degrees, past the rover's tilt limit")
    if given["start_pose"] is None and terrain.best_access < Access.WORKSITE:
        raise InputError(
            f"{source}: has no ground level and clear enough to start on;"
            " check its scales, or give start_pose"
        )
