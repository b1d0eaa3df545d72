"""Between a mission's metres, its terrain file's map coordinates, and longitude and latitude."""

import math
from typing import Any

import numpy as np
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.transform import Affine
from rasterio.warp import transform

from rover_sim.core.layout import Array
from rover_sim.mars.relay import MARS_RADIUS_KM
from rover_sim.terrain.tile import MapGrid, Terrain

METRES_PER_DEGREE = math.radians(MARS_RADIUS_KM * 1000)
_GLOBE_KEYS = ("R", "a", "b", "rf", "ellps", "datum")


def is_on_a_globe(crs: CRS | None) -> bool:
    return bool(crs and (crs.is_geographic or crs.is_projected))


def on_same_globe(crs: CRS, **projection: Any) -> CRS:
    return CRS.from_dict(
        **projection, **{key: value for key, value in crs.to_dict().items() if key in _GLOBE_KEYS}
    )


def reprojected(source: CRS, target: CRS, xs: Any, ys: Any) -> tuple[Any, Any]:
    """Within one globe. Raises CRSError, which is a ValueError."""
    try:
        return transform(source, target, xs, ys)
    except CPLE_BaseError:
        raise CRSError("the place is beyond the reach of the file's projection") from None


def to_degrees(crs: CRS, xs: Any, ys: Any) -> tuple[Any, Any]:
    """Longitudes and latitudes. Files meet in these, as PROJ will not go from one planet to another."""
    return (xs, ys) if crs.is_geographic else reprojected(crs, on_same_globe(crs, proj="longlat"), xs, ys)


def from_degrees(crs: CRS, longitudes: Any, latitudes: Any) -> tuple[Any, Any]:
    if crs.is_geographic:
        return longitudes, latitudes
    return reprojected(on_same_globe(crs, proj="longlat"), crs, longitudes, latitudes)


def metres_of(grid: MapGrid, x: float, y: float, in_degrees: bool) -> tuple[float, float]:
    """From map coordinates, or from longitude and latitude. Raises ValueError, for a model to report."""
    crs, to_map = CRS.from_wkt(grid.crs) if grid.crs else None, Affine(*grid.to_map)
    if in_degrees and crs is None:
        raise ValueError("the terrain file does not say where it is, so a latitude cannot be placed on it")
    if crs and crs.is_geographic:
        x = (x - to_map.c + 180) % 360 - 180 + to_map.c
    elif in_degrees:
        (x,), (y,) = from_degrees(crs, [x], [y])
    east_m, north_m = ~to_map @ (x, y)
    if not (0 <= east_m < grid.size_m[0] and 0 <= north_m < grid.size_m[1]):
        (left, bottom), (right, top) = to_map @ (0, 0), to_map @ grid.size_m
        spans = f"x from {left:.8g} to {right:.8g}, and y from {bottom:.8g} to {top:.8g}"
        raise ValueError(f"is off the terrain file, which spans {spans}")
    return east_m, north_m


def degrees_of(terrain: Terrain, east_m: Array, north_m: Array) -> Array:
    """Rows of longitude, within 180, and latitude. Ground with no georeference is centred on its site."""
    if terrain.grid and terrain.grid.crs:
        xs, ys = Affine(*terrain.grid.to_map) @ (east_m, north_m)
        longitudes, latitudes = to_degrees(CRS.from_wkt(terrain.grid.crs), xs, ys)
    else:
        west_m, far_east_m, south_m, far_north_m = terrain.extent_m
        latitudes = terrain.latitude_deg + (north_m - (south_m + far_north_m) / 2) / METRES_PER_DEGREE
        across_deg = (east_m - (west_m + far_east_m) / 2) / METRES_PER_DEGREE
        longitudes = terrain.longitude_deg + across_deg / math.cos(math.radians(terrain.latitude_deg))
    return np.column_stack([(np.asarray(longitudes) + 180) % 360 - 180, latitudes])
