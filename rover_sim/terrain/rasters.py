"""What reading an elevation model and reading a map of soil, rocks or fences have in common."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

from rover_sim.core.documents import is_file
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array

MOST_PIXELS_READ = 4200  # along a side; finer windows are thinned as they are read
PICTURE_DRIVERS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "PNM")


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    if not is_file(path):
        raise InputError(f"{path}: there is no such terrain file")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.Env(GDAL_CACHEMAX=64 << 20),  # the block cache would otherwise grow with the file
            rasterio.open(path) as file,
        ):
            if not file.count:
                raise InputError(
                    f"{path}: holds several rasters, or none; export the one to use as a GeoTIFF"
                )
            if file.driver == "XYZ":  # GDAL would take "-2,500.1" for -2, and "n/a" for 0
                raise InputError(
                    f"{path}: is a table of points; make a GeoTIFF of it, as gdal_translate does"
                )
            yield file
    except (RasterioError, CRSError) as error:
        hint = "; for PDS3, give the .lbl file" if path.suffix.lower() == ".img" else ""
        raise InputError(
            f"{path}: cannot be read as an elevation model or map: {error.__cause__ or error}{hint}"
        ) from error


def palette_of(file: Any) -> Array:
    """Rows of red, green and blue."""
    return np.array([colour[:3] for _, colour in sorted(file.colormap(1).items())])


def looked_up(indices: Any, table: Array) -> Any:
    return np.ma.array(table.take(indices.data, mode="clip"), mask=indices.mask)
