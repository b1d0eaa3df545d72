"""Reading a sketch from a file, and the limits on one."""

import csv
import re
from pathlib import Path
from typing import Any

import numpy as np

from autonomy.steering.curves import along
from rover_sim import InputError
from rover_sim.toolkit import Array, read_within

LONGEST_M = 1000
MAX_BYTES = 1_000_000
_COLUMNS = ("east_m", "north_m")
_DELIMITERS = (";", "\t", "|", ",", " ")
_NO_DATA = {"", "m", "(m)", "[m]"}  # as in an empty row, or one of units
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def checked_line(points: Any, name: str | Path) -> Array:
    try:
        line = np.array(points, float, ndmin=2)
    except TypeError, ValueError:
        line = np.empty(0)
    if line.shape[1:] != (2,) or not len(line) or not (np.abs(line) < 1e9).all():
        raise InputError(f"{name}: must be one or more pairs of east_m and north_m, all finite")
    if (length_m := along(line)[-1]) > LONGEST_M:
        raise InputError(f"{name}: is {length_m:,.0f} m long; the limit is {LONGEST_M:,} m")
    return line


def read_offset(text: str, name: str) -> Array:
    """`EAST,NORTH`, as typed."""
    numbers = [_number(each) for each in text.strip("() ").split(";" if ";" in text else ",")]
    if len(numbers) != 2 or None in numbers:
        raise InputError(f"{name}: write metres east and north of the rover, as 12,-5.5, not {text:.60}")
    return checked_line([(0, 0), numbers], name)[1]


def read_sketch(path: Path) -> Array:
    """Offsets from the rover. The columns are found by name; with no header there must be just the two."""
    text = read_within(path, MAX_BYTES).decode("utf-8-sig", "replace")
    if "\0" in text:
        raise InputError(f"{path}: is not UTF-8 text; save it as CSV")
    try:
        rows, columns, width = _table(text.splitlines(), path)
    except csv.Error as error:
        raise InputError(f"{path}: is not CSV: {error}") from error
    points = []
    for line, cells in rows:
        if any(cells[width:]):
            raise InputError(f"{path}, line {line}: has {len(cells)} values where {width} are expected")
        for name, column in zip(_COLUMNS, columns, strict=True):
            cell = cells[column] if column < len(cells) else ""
            if (value := _number(cell)) is None:
                raise InputError(f"{path}, line {line}: {name} must be a number, not {cell!r:.40}")
            points.append(value)
    if not points:
        raise InputError(f"{path}: has no points under its header")
    return checked_line(np.reshape([0, 0, *points], (-1, 2)), path)[1:]


def _table(lines: list[str], path: Path) -> tuple[list[tuple[int, list[str]]], list[int], int]:
    """The numbered rows of points, where east and north stand in them, and how many columns there are."""
    tables = [_rows(lines, delimiter) for delimiter in _DELIMITERS]
    for rows in tables:
        for place, (_, cells) in enumerate(rows):
            names = [re.sub(r"[\W_]*(m|metres|meters)?\W*$", "", cell.lower()) for cell in cells]
            if names.count("east") == names.count("north") == 1:
                return rows[place + 1 :], [names.index("east"), names.index("north")], len(cells)
    for rows in tables:
        if rows and len(rows[0][1]) == 2 and None not in map(_number, rows[0][1]):
            return rows, [0, 1], 2
    raise InputError(f"{path}: needs a header that names the columns east_m and north_m, then a point a row")


def _rows(lines: list[str], delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader((line.strip(" ") for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    return [(line, cells) for line, cells in rows if set(cells) - _NO_DATA and not cells[0].startswith("# ")]


def _number(text: str) -> float | None:
    """A comma is a decimal one: no offset reaches the thousands."""
    plain = text.strip().removesuffix("m").strip().replace(",", ".").replace("−", "-")
    return float(plain) if _NUMBER.fullmatch(plain) else None
