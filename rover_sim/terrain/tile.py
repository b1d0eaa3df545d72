"""Ground as a grid of one-metre cells, and how kernels look it up.

Positions are metres east and north of the map's south-west corner. A tile may be a window on a larger map.

Kernels get a tile's cells followed by its blocks: a copy of the middle cell of every three by three. Routes,
the local map and the skyline read those, and so touch a ninth of the memory, which is what bounds a batch.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from rover_sim.core.compiled import kernel, small
from rover_sim.core.layout import F32, U8, Array, Record, nonnegative, prefetch
from rover_sim.core.maths import length

NO_GO = 255  # in `slope_deg`: no elevation data, or the tile's edge
EDGE_M = 4
BLOCK_M = 3
ROCK_STEP_M = 0.02  # `Cell.rock` counts diameter in these
_SKYLINE_RANGES_M = (5.0, 8.0, 13.0, 20.0, 33.0, 55.0, 90.0, 150.0, 250.0, 400.0)
_STEEPEST_SKYLINE = 1.2  # 50 degrees
_LINE_POINTS = 12
_CELLS_PER_LINE = 4  # of the cache
TOLL_PER_M = 10  # `Cell.toll` of easy ground


class Soil(IntEnum):
    BEDROCK = 0
    COHESIVE = 1
    SAND = 2


class Unit(IntEnum):
    """Geological units, which set what a target is likely to be worth."""

    PLAINS = 0
    OUTCROP = 1
    RIPPLES = 2
    EJECTA = 3


class Access(IntEnum):
    CUT_OFF = 0
    REACHABLE = 1
    WORKSITE = 2  # room for a target
    CAMPSITE = 3  # also level and firm enough to start on


class Cell(Record):
    height_m: F32
    # On the orbital map.
    slope_deg: U8
    mapped_sand: U8  # 0 or 255
    mapped_rock: U8  # the largest boulder within a metre that shows from orbit
    toll: U8  # the cost of driving a metre here
    unit: U8
    # Seen by cameras in range.
    rock: U8  # diameter of this cell's rock
    nearby_rock: U8  # of the largest within a metre
    sand_cue: U8  # how sandy it looks, 0 to 255
    # Hidden.
    soil: U8
    looseness: U8  # of sand, 0 (firm) to 255 (drift)
    access: U8
    anchored: U8  # the rock is bedded in, and cannot be shoved


class OrbitalMap(NamedTuple):
    """What is known from orbit: grids indexed `[north - south_m, east - west_m]`, as in `Cell`."""

    west_m: int
    south_m: int
    height_m: Array
    slope_deg: Array
    mapped_sand: Array
    mapped_rock: Array
    toll: Array
    unit: Array


class Tile(Record):
    """Where a grid lies, on its map and in a flat array of cells."""

    first_cell: int
    columns: int
    rows: int
    first_block: int
    block_columns: int
    block_rows: int
    west_m: int
    south_m: int
    seed: int
    summit_m: float


class MapGrid(NamedTuple):
    """How metres from a terrain file's south-west corner lie in its own coordinates."""

    to_map: tuple[float, ...]  # an affine transform's six terms
    crs: str  # as WKT; empty if the file does not say where it is
    size_m: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Terrain:
    cells: Array  # (north, east)
    west_m: int
    south_m: int
    seed: int
    latitude_deg: float
    longitude_deg: float
    grid: MapGrid | None = None

    @property
    def extent_m(self) -> tuple[int, int, int, int]:
        """West, east, south and north edges."""
        rows, columns = self.cells.shape
        return self.west_m, self.west_m + columns, self.south_m, self.south_m + rows

    @cached_property
    def orbital_map(self) -> OrbitalMap:
        grids = [self.cells[name].copy() for name in OrbitalMap._fields[2:]]
        for grid in grids:
            grid.flags.writeable = False  # every mission on this tile gets the same ones
        return OrbitalMap(self.west_m, self.south_m, *grids)

    @property
    def blocks(self) -> Array:
        return self.cells[1::BLOCK_M, 1::BLOCK_M]

    @cached_property
    def best_access(self) -> Access:
        return Access(self.cells["access"].max())

    def pack_into(self, tile: Any, first_cell: int = 0) -> None:
        tile.first_cell = first_cell
        tile.west_m = self.west_m
        tile.south_m = self.south_m
        tile.seed = self.seed
        tile.rows, tile.columns = self.cells.shape
        tile.summit_m = self.blocks["height_m"].max()
        tile.first_block = first_cell + self.cells.size
        tile.block_rows, tile.block_columns = self.blocks.shape


@small
def cell_index(tile: Tile, east_m: float, north_m: float) -> int:
    """Places beyond the tile fall on its edge, which is no-go."""
    return nonnegative(row_start(tile, int(north_m)) + column_of(tile, int(east_m)))


@small
def row_start(tile: Tile, north_m: int) -> int:
    return tile.first_cell + min(max(north_m - tile.south_m, 0), tile.rows - 1) * tile.columns


@small
def column_of(tile: Tile, east_m: int) -> int:
    return min(max(east_m - tile.west_m, 0), tile.columns - 1)


@small
def block_at(tile: Tile, east_m: float, north_m: float) -> tuple[int, int]:
    """Column and row."""
    return int((east_m - tile.west_m) * (1 / BLOCK_M)), int((north_m - tile.south_m) * (1 / BLOCK_M))


@small
def block_index(tile: Tile, column: int, row: int) -> int:
    row_within = min(max(row, 0), tile.block_rows - 1)
    column_within = min(max(column, 0), tile.block_columns - 1)
    return nonnegative(tile.first_block + row_within * tile.block_columns + column_within)


@small
def block_centre(tile: Tile, column: int, row: int) -> tuple[float, float]:
    return tile.west_m + BLOCK_M * (column + 0.5), tile.south_m + BLOCK_M * (row + 0.5)


@small
def block_under(tile: Tile, east_m: float, north_m: float) -> int:
    column, row = block_at(tile, east_m, north_m)
    return block_index(tile, column, row)


@kernel
def prefetch_blocks(tile: Tile, cells: Array, column: int, row: int, columns: int, rows: int) -> None:
    """A rectangle, from its south-west block."""
    for north in range(rows):
        first = block_index(tile, column, row + north)
        for index in range(first, first + columns + _CELLS_PER_LINE - 1, _CELLS_PER_LINE):
            prefetch(cells, index)


@kernel
def prefetch_strip(
    tile: Tile, cells: Array, east_m: float, north_m: float, by_east_m: float, by_north_m: float
) -> None:
    """The cells round a drive. Asking for them all at once is quicker than meeting them one by one."""
    first = column_of(tile, int(east_m + min(by_east_m, 0.0)) - 2)
    last = column_of(tile, int(east_m + max(by_east_m, 0.0)) + 2)
    for row_m in range(int(north_m + min(by_north_m, 0.0)) - 2, int(north_m + max(by_north_m, 0.0)) + 3):
        start = row_start(tile, row_m)
        for index in range(start + first, start + last + _CELLS_PER_LINE, _CELLS_PER_LINE):
            prefetch(cells, index)


@small
def prefetch_line(
    tile: Tile, cells: Array, east_m: float, north_m: float, to_east_m: float, to_north_m: float
) -> None:
    for point in range(_LINE_POINTS):
        share = (point + 1) / _LINE_POINTS
        at_east_m = east_m + share * (to_east_m - east_m)
        at_north_m = north_m + share * (to_north_m - north_m)
        prefetch(cells, block_under(tile, at_east_m, at_north_m))


@kernel
def cell_centre(tile: Tile, index: int) -> tuple[float, float]:
    row, column = divmod(index - tile.first_cell, tile.columns)
    return tile.west_m + column + 0.5, tile.south_m + row + 0.5


@small
def height_m(tile: Tile, cells: Array, east_m: float, north_m: float) -> float:
    x, y = east_m - 0.5, north_m - 0.5
    column = min(max(int(x) - tile.west_m, 0), tile.columns - 2)
    row = min(max(int(y) - tile.south_m, 0), tile.rows - 2)
    across, up = x - int(x), y - int(y)
    south = nonnegative(tile.first_cell + row * tile.columns + column)
    north = nonnegative(south + tile.columns)
    low = cells[south].height_m + across * (cells[south + 1].height_m - cells[south].height_m)
    high = cells[north].height_m + across * (cells[north + 1].height_m - cells[north].height_m)
    return low + up * (high - low)


@kernel
def hides_sun(
    tile: Tile, cells: Array, east_m: float, north_m: float, eye_m: float, sun: tuple[float, float, float]
) -> bool:
    """Whether ground within 400 m stands between this point and a Sun that is above the horizon."""
    level = max(length(sun[0], sun[1]), 1e-6)
    to_east, to_north, climb = sun[0] / level, sun[1] / level, sun[2] / level
    for distance_m in _SKYLINE_RANGES_M:
        if eye_m + distance_m * climb > tile.summit_m or climb > _STEEPEST_SKYLINE:
            break
        column, row = block_at(tile, east_m + to_east * distance_m, north_m + to_north * distance_m)
        far_east_m, far_north_m = block_centre(tile, column, row)
        ahead_m = (far_east_m - east_m) * to_east + (far_north_m - north_m) * to_north
        if cells[block_index(tile, column, row)].height_m > eye_m + ahead_m * climb:
            return True
    return False
