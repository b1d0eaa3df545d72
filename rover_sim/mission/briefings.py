"""Writing down what each rover of a batch knows from the start."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rover_sim.core.layout import records
from rover_sim.mars.clock import SOL_BEATS
from rover_sim.mars.relay import Pass
from rover_sim.mars.weather import start_msd
from rover_sim.mission import stepping
from rover_sim.mission.observation import Briefing, ScheduledPass
from rover_sim.mission.setups import Catalog
from rover_sim.mission.state import AFTERMATH_SOLS, World
from rover_sim.rover.spec import MAX_RELAYS
from rover_sim.terrain.site import Site

_MOST_PASSES_PER_SOL = 15 * MAX_RELAYS


class Briefings(Sequence[Briefing]):
    """Each is written when first asked for, since batched controllers seldom need them."""

    def __init__(self, catalog: Catalog, world: World) -> None:
        self._catalog, self._world = catalog, world
        self._written: dict[int, Briefing] = {}

    def __len__(self) -> int:
        return len(self._world.plans)

    def __getitem__(self, index: Any) -> Any:
        if index not in self._written:
            self._written[index] = self._write(range(len(self))[index])
        return self._written[index]

    def _write(self, index: int) -> Briefing:
        plan = self._world.plans[index]
        rover, terrain = self._catalog.rover_specs[plan.setup.rover], self._catalog.terrains[plan.setup.place]
        sols = plan.setup.sols + AFTERMATH_SOLS
        table = np.empty((math.ceil(sols + 1) * _MOST_PASSES_PER_SOL, 4))
        count = stepping.list_passes(self._world, index, round(sols * SOL_BEATS), records(Pass, 1), table)
        rows = sorted(table[:count].tolist(), key=lambda row: row[1])
        passes = tuple(ScheduledPass(rover.radio.relays[int(number)].name, *rest) for number, *rest in rows)
        place_deg = terrain.latitude_deg, terrain.longitude_deg
        climate = {name: float(plan.climate[name]) for name in ("thermal_inertia", "albedo", "opacity_scale")}
        site = Site(latitude_deg=place_deg[0], longitude_deg=place_deg[1], **climate)  # type: ignore[arg-type]
        start = float(start_msd(plan.climate))
        return Briefing(
            rover, terrain.orbital_map, passes, *place_deg, start, site, tuple(plan.orbit_phases.tolist())
        )
