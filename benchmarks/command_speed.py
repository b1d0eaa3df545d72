"""Whole `rover` commands, from start to exit: python -m benchmarks.command_speed [TERRAIN_FILE]

The physics is compiled afresh into a temporary folder, which also holds a 1.6 GB elevation model for a while.
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

from benchmarks.timing import timed

REPEATS = 5
LARGE_SIDE = 20_000  # pixels of one metre
STRIP_ROWS = 250
LONG_MISSION = "{name: A thousand sols, rover: mmrtg, site: gale, start: 2012-08-06, sols: 1000, seed: 1}"


def show(name, *arguments, repeats=REPEATS):
    seconds, megabytes, printed = zip(*(timed(*arguments) for _ in range(repeats)), strict=True)
    flown = f"{json.loads(printed[0])['sols']:8,.1f} sols" if "--json" in arguments else ""
    spread = f"({min(seconds):.2f} to {max(seconds):.2f})"
    print(f"{name:30}{statistics.median(seconds):7.2f} s {spread:17}{max(megabytes):6.0f} MB{flown}")


def write_rolling_terrain(path, side):
    """Rolling ground, a strip at a time."""
    grid = rasterio.Affine(1, 0, 0, 0, -1, side)
    shape = {"width": side, "height": side, "count": 1, "dtype": "float32", "tiled": True}
    waves_m = 3 * np.sin(np.arange(side, dtype=np.float32) / 60)
    with rasterio.Env(GDAL_CACHEMAX=32 << 20), rasterio.open(path, "w", transform=grid, **shape) as file:
        for row in range(0, side, STRIP_ROWS):
            heights_m = waves_m[row : row + STRIP_ROWS, None] + waves_m
            file.write(heights_m, 1, window=Window(0, row, side, STRIP_ROWS))


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["ROVER_SIM_CACHE"] = str(folder / "cache")
        flight = "-c", "flight-rules", "--out", folder / "out", "--overwrite", "--json"
        show("--help", "--help")
        show("first run, compiling", "run", "dust-storm", *flight, repeats=1)
        show("run, generated ground", "run", "dust-storm", *flight)
        for terrain in sys.argv[1:]:
            show(f"run, {Path(terrain).name}", "run", "dust-storm", "--terrain", terrain, *flight)
        (folder / "long.yaml").write_text(LONG_MISSION, encoding="utf-8")
        show("run, 1,000 sols", "run", folder / "long.yaml", *flight, repeats=3)
        write_rolling_terrain(large := folder / "large.tif", LARGE_SIDE)
        show("run, 1.6 GB terrain file", "run", "dust-storm", "--terrain", large, *flight, repeats=3)


if __name__ == "__main__":
    main()
