"""The console's picture of a mission that something else is stepping, as a Gymnasium environment does."""

from typing import Any

import numpy as np
import pygame

from rover_sim.console.logbook import Entry, Logbook
from rover_sim.console.scene import Scene, Viewpoint
from rover_sim.console.views.canvas import DESIGN_SIZE, Canvas
from rover_sim.console.views.dashboard import Dashboard
from rover_sim.console.window import open_window
from rover_sim.core.layout import Array, copied, records
from rover_sim.mission import stepping
from rover_sim.mission.anomalies import Anomaly
from rover_sim.mission.briefings import Briefings
from rover_sim.mission.events import Standing, describe, standing_of
from rover_sim.mission.observation import Observation
from rover_sim.mission.readings import Readings
from rover_sim.mission.scenario import Scenario
from rover_sim.mission.setups import Catalog
from rover_sim.mission.state import World
from rover_sim.mission.telemetry import Sample


class Spectator:
    """Watches the first mission of a world."""

    def __init__(self, catalog: Catalog, world: World, frames_per_s: int, live: bool) -> None:
        """A live one shows each step in a window."""
        self._catalog, self._world = catalog, world
        self._dashboard, self._clock = Dashboard(), pygame.time.Clock()
        self._surface = pygame.Surface(DESIGN_SIZE, depth=32)
        self._window: pygame.Window | None = None
        self._frames_per_s, self._live = frames_per_s, live

    def note_reset(self) -> None:
        catalog, setup = self._catalog, self._world.plans[0]["setup"]
        self._briefing = Briefings(catalog, self._world)[0]
        # Events need only the rover and the anomalies' names.
        kinds = [catalog.kind_specs[each["kind"]] for each in setup["anomalies"][: setup["anomaly_count"]]]
        anomalies = [Anomaly.model_construct(kind=kind, at_h=0) for kind in kinds]
        self._scenario = Scenario.model_construct(rover=self._briefing.rover, anomalies=anomalies)
        title = catalog.sites[setup["place"]].name.capitalize() or "Mission"
        self._log = Logbook(title, catalog.terrains[setup["place"]], *self._read(Standing(), None))
        self._show()

    def note_step(self, action: int) -> None:
        self._log.append(*self._read(standing_of(self._log.entries[-1].state), self._world.orders[action]))
        self._show()

    def _read(self, before: Standing, order: Any) -> tuple[Entry, Array]:
        samples, readings = records(Sample, 1), records(Readings, 1)
        stepping.report(self._world, 0, samples, readings)
        state = copied(self._world.states[:1])[0]
        events = describe(state, before, 0 if order is None else order["activity"], self._scenario)
        return Entry(state, Observation(readings, self._briefing), events, order, "agent"), samples.view(
            np.float64
        )

    def _draw(self, surface: pygame.Surface) -> None:
        scene = Scene(self._log, len(self._log) - 1, self._log.times_h[-1], Viewpoint.TRUTH)
        self._dashboard.draw_watching(Canvas(surface), scene)

    def picture(self) -> Array:
        """Rows, columns, and red, green and blue."""
        self._draw(self._surface)
        pixels = bytearray(pygame.image.tobytes(self._surface, "RGB"))
        return np.frombuffer(pixels, np.uint8).reshape(*DESIGN_SIZE[::-1], 3)

    def _show(self) -> None:
        """Closing the window ends the show, and not the episode."""
        if not self._live:
            return
        self._window = self._window or open_window()
        self._draw(self._window.get_surface())
        self._window.flip()
        self._clock.tick(self._frames_per_s)
        if any(event.type in (pygame.QUIT, pygame.WINDOWCLOSE) for event in pygame.event.get()):
            self.close()

    def close(self) -> None:
        if self._window:
            self._window.destroy()
        self._window, self._live = None, False
