"""A site's own rasters of soil, rocks and forbidden ground, sampled onto the mission's cells."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS
from rasterio.enums import ColorInterp
from rasterio.transform import Affine
from rasterio.windows import Window
from scipy import ndimage

from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.terrain.coordinates import from_degrees, is_on_a_globe, to_degrees
from rover_sim.terrain.geology import Ground, Layers
from rover_sim.terrain.rasters import MOST_PIXELS_READ, PICTURE_DRIVERS, looked_up, opened, palette_of
from rover_sim.terrain.rocks import MOST_ABUNDANT
from rover_sim.terrain.site import Site
from rover_sim.terrain.tile import MapGrid

_ASPECT_TOLERANCE = 0.02
_PATCH_M = 256  # read at a time, so that a fine raster need not be thinned
_LOW_MARKER, _HIGH_MARKER = -99, 255  # undeclared nodata lies at or beyond these


def read_layers(site: Site, grid: MapGrid, corner_m: tuple[int, int], shape: tuple[int, ...]) -> Layers:
    north_m, east_m = np.indices(shape) + np.reshape(corner_m[::-1], (2, 1, 1)) + 0.5
    soil, abundance, keep_out = (
        _sampled(path, site, grid, east_m, north_m, is_fence) if path else np.full(shape, np.nan)
        for path, is_fence in ((site.soil_map, False), (site.rock_map, False), (site.keep_out_map, True))
    )
    if (unknown := soil[~np.isnan(soil) & ~np.isin(soil, list(Ground))]).size:
        codes = ", ".join(f"{each.value} {each.name.lower().replace('_', ' ')}" for each in Ground)
        raise InputError(f"{site.soil_map}: soil_map holds {unknown[0]:g}; its codes are {codes}")
    if (wrong := abundance[(abundance < 0) | (abundance > MOST_ABUNDANT + 1e-6)]).size:
        raise InputError(
            f"{site.rock_map}: rock_map holds {wrong[0]:g}; it should be the share of ground under rocks,"
            f" from 0 to {MOST_ABUNDANT}, and no percentage"
        )
    # Routes read every third cell, and would miss a thinner fence.
    fenced = ndimage.maximum_filter(np.nan_to_num(keep_out) != 0, 3)
    return Layers(np.nan_to_num(soil).astype(np.uint8), abundance.astype(np.float32), fenced)


def _sampled(path: Path, site: Site, grid: MapGrid, east_m: Array, north_m: Array, is_fence: bool) -> Array:
    """NaN for nodata, and beyond the file."""
    values, is_covered = np.full(east_m.shape, np.nan), False
    with opened(path) as file:
        spans = [np.array_split(np.arange(side), math.ceil(side / _PATCH_M)) for side in east_m.shape]
        for patch in itertools.starmap(np.ix_, itertools.product(*spans)):
            columns, rows = _pixels_at(file, site, grid, east_m[patch], north_m[patch])
            inside = (columns >= 0) & (columns < file.width) & (rows >= 0) & (rows < file.height)
            if inside.any():
                is_covered, found = True, np.full(inside.shape, np.nan)
                found[inside] = _values_at(file, columns, rows, inside, is_fence)
                values[patch] = found
    if not is_covered:
        raise InputError(f"{path}: covers none of the mission's map, which lies in {site.terrain}")
    return values


def _values_at(file: Any, columns: Array, rows: Array, inside: Array, is_fence: bool) -> Array:
    """The pixel under each cell's centre; or, of a fence, whether any pixel within the cell is marked."""
    spans, picks, widths = [], [], []
    for places, side in ((rows, file.height), (columns, file.width)):
        # Pixels to a cell. The median passes over the jump where longitude wraps.
        width = sum(np.median(abs(np.diff(places, axis=axis))) for axis in (0, 1))
        pixels, margin = places[inside].astype(int), math.ceil(width)
        first, last = max(pixels.min() - margin, 0), min(pixels.max() + margin + 1, side)
        read = min(last - first, MOST_PIXELS_READ)
        spans.append((first, last, read))
        picks.append((pixels - first) * read // (last - first))
        widths.append(max(math.ceil(width * read / (last - first) - 1e-6), 1))
    window = Window.from_slices(*(span[:2] for span in spans))
    values = _read(file, window, tuple(span[2] for span in spans), is_fence)
    return (ndimage.maximum_filter(np.nan_to_num(values) != 0, widths) if is_fence else values)[tuple(picks)]


def _read(file: Any, window: Window, shape: tuple[int, ...], is_fence: bool) -> Array:
    """A fence may be drawn in any colour."""
    bands = [1, 2, 3] if is_fence and file.colorinterp[0] == ColorInterp.red else [1]
    levels = file.read(bands, window=window, out_shape=(len(bands), *shape), masked=True).max(axis=0)
    is_picture = file.driver in PICTURE_DRIVERS
    if is_picture and file.colorinterp[0] == ColorInterp.palette:
        palette = palette_of(file)
        is_grey = not np.ptp(palette, axis=1).any()
        if is_fence or is_grey:  # else colours stand for codes, which are the indices
            levels = looked_up(levels, palette.max(axis=1))
    with np.errstate(all="ignore"):
        values = levels.astype(float).filled(np.nan) * file.scales[0] + file.offsets[0]
    # White is how a fence is often marked, and in a picture of soil or rocks it is a mistake to report.
    highest = 1e30 if is_fence or is_picture else _HIGH_MARKER
    return np.where((values > _LOW_MARKER) & (values < highest), values, np.nan)


def _pixels_at(file: Any, site: Site, grid: MapGrid, east_m: Array, north_m: Array) -> tuple[Array, Array]:
    if file.transform.is_identity:  # a plain picture lies over the whole elevation model
        width_m, height_m = grid.size_m
        if not math.isclose(file.width / file.height, width_m / height_m, rel_tol=_ASPECT_TOLERANCE):
            raise InputError(
                f"{file.name}: has no georeference, so it needs the proportions of {site.terrain}"
            )
        return east_m / width_m * file.width, (1 - north_m / height_m) * file.height
    xs, ys = Affine(*grid.to_map) @ (east_m, north_m)
    if is_on_a_globe(file.crs) and grid.crs and file.crs != (ours := CRS.from_wkt(grid.crs)):
        degrees = to_degrees(ours, xs.ravel(), ys.ravel())
        xs, ys = np.reshape(from_degrees(file.crs, *degrees), (2, *xs.shape))
    if file.crs and file.crs.is_geographic:
        xs = (xs - (west := min(file.bounds.left, file.bounds.right))) % 360 + west
    return ~file.transform @ (xs, ys)
