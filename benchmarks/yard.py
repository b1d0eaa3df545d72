"""A test yard: hand-made ground, and a real mission standing in the middle of it."""

import math

import numpy as np

from rover_sim import Mission, load_scenario
from rover_sim.core.layout import records
from rover_sim.terrain.geology import slopes_deg
from rover_sim.terrain.tile import EDGE_M, NO_GO, TOLL_PER_M, Access, Cell, Soil, Terrain

SIZE_M = 128
MIDDLE_M = SIZE_M / 2
NORTH_M, EAST_M = np.indices((SIZE_M, SIZE_M)) + 0.5 - MIDDLE_M  # of each cell's centre, from the middle
_NOON = "2018-05-31T07:00"  # at longitude 0, when the actuators need no warming


def incline_m(slope_deg, uphill_deg=0.0):
    """A plane that rises toward this heading."""
    uphill = math.radians(uphill_deg)
    return math.tan(math.radians(slope_deg)) * (EAST_M * math.sin(uphill) + NORTH_M * math.cos(uphill))


def yard(heights_m=0.0, soil=Soil.BEDROCK, latitude_deg=0.0):
    """Bare ground of one soil. Edit its cells before a mission starts on it."""
    cells = records(Cell, SIZE_M, SIZE_M)
    cells["height_m"] = heights_m
    cells["soil"] = soil
    cells["toll"] = TOLL_PER_M
    cells["access"] = Access.CAMPSITE
    inside = np.maximum(abs(EAST_M), abs(NORTH_M)) < MIDDLE_M - EDGE_M
    cells["slope_deg"] = np.where(inside, np.rint(slopes_deg(cells["height_m"])), NO_GO)
    return Terrain(cells, 0, 0, 0, latitude_deg, 0.0)


def mission_on(terrain, heading_deg=0.0, **settings):
    pose = {"east_m": MIDDLE_M, "north_m": MIDDLE_M, "heading_deg": heading_deg}
    usual = {"start": _NOON, "sols": 1, "battery_fraction": 1, "targets": 0, "start_pose": pose}
    return Mission(load_scenario(usual | settings), terrain)
