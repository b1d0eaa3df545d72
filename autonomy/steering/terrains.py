"""The maps that the policies are trained on: generated terrain of the four shipped sites, made harder."""

import numpy as np

from autonomy.steering.hazards import cells_near, mapped_hazards
from rover_sim import load_scenario
from rover_sim.toolkit import Array
from rover_sim.toolkit.ground import TRAINING_TERRAIN_SEED, build_terrain

SITES, ROVERS = ("gusev", "jezero", "gale", "meridiani"), ("solar", "mmrtg")
_SIDE_M = 160


def training_maps(count: int, rng: np.random.Generator) -> list[Array]:
    return [_training_map(index, rng) for index in range(count)]


def _training_map(index: int, rng: np.random.Generator) -> Array:
    """Real hazards are rare, so slopes are exaggerated, and specks and strokes are scattered over them."""
    site = {"extends": SITES[index % len(SITES)], "size_m": _SIDE_M}
    scenario = load_scenario({"site": site, "rover": str(rng.choice(ROVERS))})
    orbital = build_terrain(scenario.site, TRAINING_TERRAIN_SEED + index).orbital_map
    most = max(20 / np.percentile(orbital.slope_deg[8:-8, 8:-8], 85), 1)  # leaves most of it open
    steeper = orbital._replace(slope_deg=orbital.slope_deg * rng.uniform(1, min(most, 2.5)))
    hazards = mapped_hazards(steeper, scenario.rover) | (rng.random(orbital.slope_deg.shape) < 0.0006)
    for _ in range(rng.integers(4, 16)):
        stroke = rng.uniform(0, _SIDE_M, 2) + random_curve(rng.uniform(0, 40), rng)
        hazards |= cells_near(stroke, hazards.shape, float(rng.choice([0.0, 0.6, 2.0, 2.0])))
    return hazards


def random_curve(length: float, rng: np.random.Generator, points: int = 24) -> Array:
    """From the origin in any direction, with a bend or two."""
    shares = np.linspace(0, 1, points - 1)
    bearings = rng.uniform(0, 2 * np.pi) + rng.normal(0, (0.6, 0.4, 0.2)) @ np.cos(
        np.pi * np.outer((1, 2, 3), shares)
    )
    steps = np.column_stack([np.cos(bearings), np.sin(bearings)]) * length / len(shares)
    return np.vstack([(0, 0), steps.cumsum(0)])
