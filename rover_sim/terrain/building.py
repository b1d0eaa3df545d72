"""From a site and a seed to its terrain."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np

from rover_sim.core.errors import InputError
from rover_sim.terrain import geology, relief
from rover_sim.terrain.dressing import dress
from rover_sim.terrain.site import Site
from rover_sim.terrain.tile import Terrain

GENERATED_SIZE_M = 256
IMPORTED_SIZE_M = 1024
MAX_GROUND_KM2 = 1000  # in one batch; a square kilometre takes 34 MB
_MOST_THREADS = 4


def build_terrain(site: Site, seed: int, centre_m: tuple[float, float] | None = None) -> Terrain:
    """`centre_m` places the window on an elevation model."""
    return _generated(site, seed) if site.terrain is None else _imported(site, seed, centre_m)


def build_tiles(site: Site, seeds: range) -> list[Terrain]:
    """On threads, since most of the work is in libraries that release the interpreter lock."""
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MOST_THREADS)) as threads:
        return list(threads.map(partial(build_terrain, site), seeds))


def check_ground(maps: Mapping[Site, int]) -> None:
    """Refuse to build this many maps of each site, if they would not fit in memory."""
    area_km2 = sum(count * _area_m2(site) for site, count in maps.items()) / 1e6
    if area_km2 > MAX_GROUND_KM2:
        raise InputError(
            f"{sum(maps.values()):,} maps would cover {area_km2:,.0f} km², and the limit is"
            f" {MAX_GROUND_KM2:,}; lower size_m or tiles, or let scenarios share a terrain_seed"
        )


def _area_m2(site: Site) -> float:
    if site.terrain is None:
        return (site.size_m or GENERATED_SIZE_M) ** 2
    from rover_sim.terrain.elevation import map_grid  # rasterio is slow to import

    return np.minimum(map_grid(site).size_m, site.size_m or IMPORTED_SIZE_M).prod()


@lru_cache(maxsize=4)
def _generated(site: Site, seed: int) -> Terrain:
    assert site.latitude_deg is not None and site.longitude_deg is not None
    rng = np.random.default_rng(seed)
    heights_m, laid = relief.generate(site, site.size_m or GENERATED_SIZE_M, rng)
    cells = dress(heights_m, np.ones(heights_m.shape, bool), laid, site, rng)
    return Terrain(cells, 0, 0, seed, site.latitude_deg, site.longitude_deg)


def _imported(site: Site, seed: int, centre_m: tuple[float, float] | None) -> Terrain:
    from rover_sim.terrain.elevation import map_grid, read_window  # rasterio is slow to import
    from rover_sim.terrain.layers import read_layers

    heights_m, valid, west_m, south_m, place_deg = read_window(site, site.size_m or IMPORTED_SIZE_M, centre_m)
    if site.latitude_deg is not None and site.longitude_deg is not None:
        place_deg = site.latitude_deg, site.longitude_deg
    if place_deg is None:
        raise InputError(
            f"{site.terrain}: does not say where on Mars it is; give latitude_deg and longitude_deg"
        )
    rng, grid = np.random.default_rng(seed), map_grid(site)
    layers = read_layers(site, grid, (west_m, south_m), valid.shape) if len(site.files) > 1 else None
    cells = dress(heights_m, valid, geology.lay_out(heights_m, valid, site, rng), site, rng, layers)
    return Terrain(cells, west_m, south_m, seed, *place_deg, grid)
