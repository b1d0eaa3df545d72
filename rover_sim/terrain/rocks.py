"""Rocks by the size-frequency law of Golombek and Rapp (1997), at most one to a cell."""

from functools import cache

import numpy as np

from rover_sim.core.chance import Stream, random_bits
from rover_sim.core.compiled import small
from rover_sim.core.layout import Array
from rover_sim.terrain.tile import ROCK_STEP_M, Tile

SMALLEST_M = 0.2  # smaller stones do not move a wheel
LARGEST_M = 2.0
HEIGHT_PER_DIAMETER = 0.5  # estimate
MOST_ABUNDANT = 0.4  # the law's upper limit
_ABUNDANCE_STEP = 0.005
_SIZES = np.arange(round(SMALLEST_M / ROCK_STEP_M), round(LARGEST_M / ROCK_STEP_M) + 1)


def area_share(abundance: Array | float, diameter_m: Array | float) -> Array:
    """The share of ground under rocks of at least this diameter."""
    return abundance * np.exp(-(1.79 + 0.152 / abundance) * np.asarray(diameter_m))


@cache
def _chances() -> Array:
    """(abundance, size): the chance that a square metre holds a rock of at least that size."""
    levels = np.arange(round(MOST_ABUNDANT / _ABUNDANCE_STEP) + 1)[:, None]
    abundance = np.maximum(levels * _ABUNDANCE_STEP, 1e-6)
    diameter_m = _SIZES * ROCK_STEP_M
    covered = area_share(abundance, diameter_m - ROCK_STEP_M / 2) - area_share(
        abundance, diameter_m + ROCK_STEP_M / 2
    )
    per_m2 = covered / (np.pi / 4 * diameter_m**2)
    return np.minimum(np.cumsum(per_m2[:, ::-1], axis=1)[:, ::-1], 1)


def scatter(abundance: Array, rng: np.random.Generator) -> Array:
    """A rock diameter for each cell, in `ROCK_STEP_M`; zero for none."""
    chances = _chances()
    level = np.rint(np.minimum(abundance, MOST_ABUNDANT) / _ABUNDANCE_STEP).astype(np.uint8)
    draw = rng.random(abundance.shape, dtype=np.float32)
    rocky = draw < chances[:, 0].astype(np.float32)[level]
    # Offsetting each level's row makes the whole table one sorted list.
    table = (2 * np.arange(len(chances))[:, None] - chances).ravel()
    found = np.searchsorted(table, 2.0 * level[rocky] - draw[rocky]) - 1
    rocks = np.zeros(abundance.shape, np.uint8)
    rocks[rocky] = _SIZES[np.maximum(found - level[rocky].astype(np.int64) * len(_SIZES), 0)]
    return rocks


@small
def rock_centre(tile: Tile, east_m: int, north_m: int) -> tuple[float, float]:
    """Of the rock in the cell whose south-west corner is here."""
    bits = random_bits(tile.seed, Stream.ROCKS, north_m << 32 | east_m)
    return east_m + (bits & 255) / 256, north_m + (bits >> 8 & 255) / 256
