"""Missions as the rover believes them to be, made from its briefing and first observation."""

import math
from typing import Any

import numpy as np

from rover_sim.core.layout import Array, records
from rover_sim.foresight.estimation import Estimate, Futures, believed_kinds
from rover_sim.mars.clock import BEAT_H, SOL_H, STEP_BEATS, STEPS_PER_SOL, turns_east
from rover_sim.mission import stepping
from rover_sim.mission.command import Command, order_table
from rover_sim.mission.fleet import new_world
from rover_sim.mission.observation import Observations
from rover_sim.mission.orders import OrderBook
from rover_sim.mission.setups import Catalog
from rover_sim.mission.state import Setup, State, Workspace
from rover_sim.rover.spec import Sensors
from rover_sim.terrain.tile import Cell, OrbitalMap, Soil, Terrain

_DETOUR_SPEED = 0.85  # of the rated speed, for rocks that the orbital map does not show


class Model:
    """`count` futures for each mission of a batch. Future `k` of mission `i` is row `i * count + k`.

    Kernels take `futures`, and bring it up to date with `estimate` and `imagine`.
    """

    def __init__(self, observations: Observations, count: int = 1) -> None:
        briefings = list(observations.briefings)
        self._first = briefings[0].start_msd, briefings[0].orbit_phases
        places = _distinct({(id(each.orbital_map), each.site): each for each in briefings})
        rovers = _distinct({id(each.rover): each.rover for each in briefings})
        self.rovers = [rover for _, rover in rovers.values()]
        catalog = Catalog(
            [
                (each.site, _mapped(each.orbital_map, each.latitude_deg, each.longitude_deg))
                for _, each in places.values()
            ],
            self.rovers,
            [(kind, rover) for rover in self.rovers for kind in believed_kinds()],
        )
        catalog.rovers["mobility"]["guarded_speed_m_s"] *= _DETOUR_SPEED
        for name in Sensors.model_fields:
            catalog.rovers["sensors"][name]["noise"] = 0
        catalog.rovers["thermal"]["sensor"]["noise"] = 0

        setups = _setups(observations)
        setups["place"] = [places[id(each.orbital_map), each.site][0] for each in briefings]
        setups["rover"] = [rovers[id(each.rover)][0] for each in briefings]
        local_sols = [each.start_msd + turns_east(each.longitude_deg) for each in briefings]
        setups["start_local_sol"] = np.rint(np.multiply(local_sols, STEPS_PER_SOL)) / STEPS_PER_SOL
        setups["column"] = catalog.starting_columns(setups["place"], setups["start_local_sol"], setups["tau"])

        world = new_world(catalog, count * len(setups), setups["sols"].max(), STEPS_PER_SOL)
        world = world._replace(orders=order_table(2 * len(setups)))
        self._book, self._rover_of = OrderBook(world.orders, self.rovers), setups["rover"].tolist()
        world.plans["setup"] = np.repeat(setups, count)
        works = records(Workspace, 1)
        stepping.begin_all(world, works, catalog.places, catalog.kinds)
        world.plans["orbit_phases"] = np.repeat([each.orbit_phases for each in briefings], count, axis=0)
        world.plans["climate"]["varies"] = False
        world.states["passes"] = 0, 0, -1
        world.states["next_pass_end"] = 0
        self.futures = Futures(world, works, records(State, 1), records(Estimate, len(setups)), catalog.kinds)

    def follows(self, observations: Observations) -> bool:
        """Whether these go on from those last seen. A rewind, or other missions, need a new model."""
        earlier_h = self.futures.estimates["now"] * BEAT_H - 0.01
        first = observations.briefings[0]
        same = (first.start_msd, first.orbit_phases) == self._first and len(observations) == len(earlier_h)
        return same and bool((observations.time_h >= earlier_h).all())

    def order_of(self, index: int, command: Command | int, second: bool = False) -> int:
        """The row of `futures.world.orders` that now holds this command. Each mission has room for two."""
        return self._book.load(2 * index + second, command, self._rover_of[index])


def _distinct(items: dict[Any, Any]) -> dict[Any, tuple[int, Any]]:
    return {key: (number, item) for number, (key, item) in enumerate(items.items())}


def _mapped(orbital_map: OrbitalMap, latitude_deg: float, longitude_deg: float) -> Terrain:
    """Firm ground with no rocks, and sand where the map shows it."""
    cells = records(Cell, *orbital_map.height_m.shape)
    for name in OrbitalMap._fields[2:]:
        cells[name] = getattr(orbital_map, name)
    cells["soil"] = np.where(orbital_map.mapped_sand, Soil.SAND, Soil.COHESIVE)
    return Terrain(cells, orbital_map.west_m, orbital_map.south_m, 0, latitude_deg, longitude_deg)


def _setups(observations: Observations) -> Array:
    setups = records(Setup, len(observations))
    setups["sols"] = (observations.time_h.astype(float) + observations.time_left_h) / SOL_H
    setups["deadline_h"] = observations.time_h.astype(float) + observations.deadline_in_h
    setups["step_beats"], setups["ticks_per_sol"], setups["tau"] = STEP_BEATS, STEPS_PER_SOL, math.nan
    for name in ("east_m", "north_m", "dust_factor", "battery_fraction", "target_count"):
        setups[name] = getattr(observations, name)
    for name in ("east_m", "north_m", "worth"):
        setups["targets"][name] = observations.targets[name]
    return setups
