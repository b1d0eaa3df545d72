"""What the tests of ground and driving share. The test yard itself is benchmarks/yard.py."""

import numpy as np
import pytest
from scipy import ndimage

from benchmarks import flight_data
from benchmarks.yard import MIDDLE_M
from rover_sim.core.layout import records
from rover_sim.terrain.rocks import rock_centre
from rover_sim.terrain.tile import ROCK_STEP_M, Tile

needs_flight_data = pytest.mark.skipif(bool(flight_data.ABSENT), reason=str(flight_data.ABSENT))


def packed(terrain):
    """A terrain as kernels take it: its tile, and a copy of its cells and blocks in one row."""
    tile = records(Tile, 1)[0]
    terrain.pack_into(tile)
    return tile, np.concatenate([terrain.cells, terrain.blocks], axis=None, dtype=terrain.cells.dtype)


def put_rock(terrain, east_m, north_m, diameter_m, anchored=True):
    """A rock in the cell this far from the yard's middle. Returns its centre, which the seed jitters."""
    cells, column, row = terrain.cells, int(MIDDLE_M + east_m), int(MIDDLE_M + north_m)
    cells["rock"][row, column], cells["anchored"][row, column] = round(diameter_m / ROCK_STEP_M), anchored
    cells["nearby_rock"] = ndimage.maximum_filter(cells["rock"], 3)
    with np.errstate(over="ignore"):  # the hash wraps on purpose
        return np.array(rock_centre(packed(terrain)[0], column, row))


def position_m(mission):
    chassis = mission.truth["chassis"]
    return np.array([chassis["east_m"], chassis["north_m"]])
