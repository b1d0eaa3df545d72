"""Running each part that is slow to load once before a flight, so that none stalls the window."""

from functools import cache
from importlib import import_module

import pygame

from rover_sim.console.choices import controller_choices
from rover_sim.console.flight import Flight
from rover_sim.console.scene import Scene, Viewpoint
from rover_sim.console.views.canvas import SMALLEST_SIZE, Canvas
from rover_sim.console.views.dashboard import Dashboard
from rover_sim.mission.command import Action
from rover_sim.mission.fleet import Fleet
from rover_sim.mission.scenario import load_scenario
from rover_sim.mission.stepping import find_obstacles


@cache
def rehearse() -> None:
    scenario = load_scenario("nominal")
    fleet = Fleet([scenario])
    fleet.step([Action.IDLE])
    find_obstacles(fleet.world, fleet.crew.works, 0)
    import_module("rover_sim.rover.contact")
    controller_choices()
    scene = Scene(Flight(scenario).log, 0, 0.0, Viewpoint.TRUTH)
    Dashboard().draw_watching(Canvas(pygame.Surface(SMALLEST_SIZE, depth=32)), scene)
