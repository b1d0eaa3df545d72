"""Reading a window of an elevation model onto the one-metre grid."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from rasterio.enums import ColorInterp
from rasterio.transform import Affine
from rasterio.windows import Window
from scipy import ndimage

from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mars.relay import MARS_RADIUS_KM
from rover_sim.terrain.coordinates import (
    METRES_PER_DEGREE,
    is_on_a_globe,
    on_same_globe,
    reprojected,
    to_degrees,
)
from rover_sim.terrain.rasters import MOST_PIXELS_READ, PICTURE_DRIVERS, looked_up, opened, palette_of
from rover_sim.terrain.site import Site
from rover_sim.terrain.tile import MapGrid

COARSEST_PIXEL_M = 30.0
SMALLEST_MAP_M = 32
# Mars spans -8,200 to 21,300 m about the datum. Radii are elevations too; anything else marks nodata.
_HEIGHTS_M, _RADII_M = (-9_000, 30_000), (3.3e6, 3.5e6)
# Levels that may mark nodata, and how far from other ground each must lie. A made map's plain is often 0.
_MARKER_GAPS_M = {0: 250.0} | dict.fromkeys((-99, -999, -9999, -99999, 999, 9999, 99999, 32767, 65535), 50.0)
_METRES_PER_UNIT = {
    name: unit_m
    for unit_m, names in (
        (1000, ("km", "kilometer", "kilometre")),
        (0.01, ("cm", "centimeter", "centimetre")),
        (0.001, ("mm", "millimeter", "millimetre")),
        (0.3048, ("ft", "foot", "feet")),
        (1200 / 3937, ("us survey foot", "us-ft")),
    )
    for name in names
}


class Elevation(NamedTuple):
    heights_m: Array  # (north, east); gaps hold the nearest known height
    valid: Array
    west_m: int
    south_m: int
    place_deg: tuple[float, float] | None  # latitude and longitude, where the file is georeferenced


def is_georeferenced(path: Path) -> bool:
    with opened(path) as file:
        return _place_deg(file, file.width / 2, file.height / 2) is not None


def map_grid(site: Site) -> MapGrid:
    assert site.terrain is not None
    with opened(site.terrain) as file:
        pixel_east_m, pixel_north_m = _pixel_size_m(file, site)
        runs_west, runs_south = _flips(file)
        across, up = (-1 if runs_west else 1) / pixel_east_m, (-1 if runs_south else 1) / pixel_north_m
        to_map = file.transform @ Affine(across, 0, file.width * runs_west, 0, up, file.height * runs_south)
        crs = file.crs.to_wkt() if _place_deg(file, file.width / 2, file.height / 2) else ""
        return MapGrid(tuple(to_map)[:6], crs, (file.width * pixel_east_m, file.height * pixel_north_m))


def read_window(site: Site, size_m: int, centre_m: tuple[float, float] | None) -> Elevation:
    """The ground around `centre_m`, or else around the middle of the file's data."""
    assert site.terrain is not None
    with opened(site.terrain) as file:
        pixel_east_m, pixel_north_m = _pixel_size_m(file, site)
        width_m, height_m = int(file.width * pixel_east_m), int(file.height * pixel_north_m)
        if min(width_m, height_m) < SMALLEST_MAP_M:
            raise InputError(
                f"{site.terrain}: covers only {width_m} by {height_m} m;"
                f" a map needs {SMALLEST_MAP_M} m a side. If its pixel size is wrong, give pixel_m;"
                " if it is in degrees, save it with a coordinate system"
            )
        if centre_m is None:
            across, up = _middle_of_data(file, site)
            centre_m = across * width_m, up * height_m
        columns, rows = min(size_m, width_m), min(size_m, height_m)
        if not (0 <= centre_m[0] < width_m and 0 <= centre_m[1] < height_m):
            raise InputError(
                f"{site.terrain}: start_pose ({centre_m[0]:g}, {centre_m[1]:g}) is off the map, which runs"
                f" {width_m} m east and {height_m} m north of its south-west corner"
            )
        west_m = min(max(round(centre_m[0] - columns / 2), 0), width_m - columns)
        south_m = min(max(round(centre_m[1] - rows / 2), 0), height_m - rows)
        box = (
            west_m / pixel_east_m,
            south_m / pixel_north_m,
            (west_m + columns) / pixel_east_m,
            (south_m + rows) / pixel_north_m,
        )
        heights_m = _resampled(file, site, box, (columns, rows))
        place_deg = _place_deg(file, (box[0] + box[2]) / 2, (box[1] + box[3]) / 2)
    valid = np.isfinite(heights_m)
    if not valid.any():
        raise InputError(
            f"{site.terrain}: the start ({centre_m[0]:g}, {centre_m[1]:g}) and all around it is nodata"
        )
    if not valid.all():
        heights_m = heights_m[
            tuple(ndimage.distance_transform_edt(~valid, return_distances=False, return_indices=True))
        ]
    return Elevation(heights_m, valid, west_m, south_m, place_deg)


def _flips(file: Any) -> tuple[bool, bool]:
    """Whether the file's columns run west, and its rows south. A picture's first row is its north."""
    return file.transform.a < 0, file.transform.e < 0 or file.transform.is_identity


def _place_deg(file: Any, east_px: float, north_px: float) -> tuple[float, float] | None:
    """Latitude and longitude, held to the range that a site may have."""
    if not is_on_a_globe(file.crs):
        return None
    runs_west, runs_south = _flips(file)
    row = file.height - north_px if runs_south else north_px
    column = file.width - east_px if runs_west else east_px
    x, y = file.xy(row, column, offset="ul")
    (x,), (y,) = to_degrees(file.crs, [x], [y])
    return (min(max(float(y), -89.0), 89.0), float(x) % 360) if abs(y) <= 90 else None


def _ground_pixel_m(file: Any) -> tuple[float, float]:
    """Map units are true metres only along a projection's standard parallel, so measure on the ground."""
    across, up = file.res
    if _place_deg(file, file.width / 2, file.height / 2) is None:
        return across, up
    x, y = file.xy(file.height / 2, file.width / 2, offset="ul")
    if file.crs.is_geographic:
        return across * METRES_PER_DEGREE * math.cos(math.radians(y)), up * METRES_PER_DEGREE
    (longitude_deg,), (latitude_deg,) = to_degrees(file.crs, [x], [y])
    local = on_same_globe(file.crs, proj="stere", lat_0=latitude_deg, lon_0=longitude_deg)
    east_m, north_m = np.hypot(*reprojected(file.crs, local, [x + across, x], [y, y + up]))
    return east_m, north_m


def _pixel_size_m(file: Any, site: Site) -> tuple[float, float]:
    grid = file.transform
    is_coloured = file.colorinterp[0] in (ColorInterp.red, ColorInterp.palette)
    if (is_coloured or file.driver in PICTURE_DRIVERS) and site.height_scale_m is None:
        raise InputError(f"{site.terrain}: a picture states no heights; give height_scale_m and pixel_m")
    if site.pixel_m is not None:
        east_m = north_m = site.pixel_m
    elif grid.is_identity:
        raise InputError(f"{site.terrain}: states no pixel size; give pixel_m")
    elif grid.b or grid.d:
        raise InputError(f"{site.terrain}: its grid is rotated; warp it to north-up first")
    else:
        east_m, north_m = _ground_pixel_m(file)
    if max(east_m, north_m) > COARSEST_PIXEL_M:
        raise InputError(
            f"{site.terrain}: too coarse to drive on: its pixels are {max(east_m, north_m):,.0f} m,"
            f" and the limit is {COARSEST_PIXEL_M:.0f} m"
        )
    return east_m, north_m


def _read_m(file: Any, site: Site, window: Window, most_pixels: int) -> Array:
    """Heights with south first and NaN for nodata. `window` counts from the south-west too."""
    runs_west, runs_south = _flips(file)
    column = file.width - window.col_off - window.width if runs_west else window.col_off
    row = file.height - window.row_off - window.height if runs_south else window.row_off
    shape = min(window.height, most_pixels), min(window.width, most_pixels)
    levels = file.read(
        1, window=Window(column, row, window.width, window.height), out_shape=shape, masked=True
    )
    if file.colorinterp[0] == ColorInterp.palette:
        levels = looked_up(levels, palette_of(file)[:, 0])
    unit_m = _METRES_PER_UNIT.get((file.units[0] or "").lower().removesuffix("s"), 1)
    scale_m = site.height_scale_m or file.scales[0] * unit_m
    with np.errstate(all="ignore"):
        heights_m = levels.astype(np.float64).filled(np.nan) * scale_m + file.offsets[0] * unit_m
    heights_m[(heights_m > _RADII_M[0]) & (heights_m < _RADII_M[1])] -= MARS_RADIUS_KM * 1000
    unmarked_gap = (
        np.isin(levels.data, (-32767, -32768)) | (heights_m < _HEIGHTS_M[0]) | (heights_m > _HEIGHTS_M[1])
    )
    heights_m[unmarked_gap] = np.nan
    _clear_markers(heights_m, levels.data)
    return heights_m[:: -1 if runs_south else 1, :: -1 if runs_west else 1].astype(np.float32)


def _clear_markers(heights_m: Array, levels: Array) -> None:
    """Nodata that the file does not declare, and that could be a height."""
    for signed_m in (heights_m, -heights_m):
        lowest_m = signed_m.min(where=np.isfinite(signed_m), initial=np.inf)
        others, lowest = signed_m > lowest_m, signed_m == lowest_m
        next_m = signed_m.min(where=others, initial=np.inf)
        highest_m = signed_m.max(where=others, initial=-np.inf)
        gap_m = _MARKER_GAPS_M.get(levels.flat[lowest.argmax()].item(), np.inf)
        if lowest_m + gap_m < next_m < highest_m:
            heights_m[lowest] = np.nan


def _resampled(file: Any, site: Site, box: tuple[float, float, float, float], size: tuple[int, int]) -> Array:
    """Cubic resampling. Any cell that draws on a gap becomes one."""
    left, bottom = max(int(box[0]) - 3, 0), max(int(box[1]) - 3, 0)
    right, top = min(int(box[2]) + 4, file.width), min(int(box[3]) + 4, file.height)
    heights_m = _read_m(file, site, Window(left, bottom, right - left, top - bottom), MOST_PIXELS_READ)
    rows, columns = heights_m.shape
    across, up = columns / (right - left), rows / (top - bottom)
    within = (
        (box[0] - left) * across,
        (box[1] - bottom) * up,
        min((box[2] - left) * across, columns),
        min((box[3] - bottom) * up, rows),
    )
    return np.array(Image.fromarray(heights_m).resize(size, Image.Resampling.BICUBIC, within))


def _middle_of_data(file: Any, site: Site) -> tuple[float, float]:
    """As shares of width and height: the centre if it has data, else the place farthest from a gap."""
    side = min(file.width, file.height, 32)
    centre = Window((file.width - side) // 2, (file.height - side) // 2, side, side)
    relief_m = np.ptp(_read_m(file, site, centre, side))  # NaN with any gap
    if relief_m > 0:
        return 0.5, 0.5
    valid = np.isfinite(_read_m(file, site, Window(0, 0, file.width, file.height), 256))
    if relief_m == 0 and valid[valid.shape[0] // 2, valid.shape[1] // 2]:  # level ground, and no marker
        return 0.5, 0.5
    if not valid.any():
        raise InputError(f"{site.terrain}: is nodata everywhere")
    room = ndimage.distance_transform_edt(np.pad(valid, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(room.argmax(), room.shape)
    return float(column + 0.5) / room.shape[1], float(row + 0.5) / room.shape[0]
