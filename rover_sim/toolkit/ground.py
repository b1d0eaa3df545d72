"""Public names for planning on the orbital map, and for making terrain to train on."""

from rover_sim.mission.recipe import TRAINING_TERRAIN_SEED
from rover_sim.terrain.building import build_terrain
from rover_sim.terrain.tile import OrbitalMap

__all__ = [
    "TRAINING_TERRAIN_SEED",
    "OrbitalMap",
    "build_terrain",
]
