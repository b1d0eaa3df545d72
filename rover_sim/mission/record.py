"""A flight on disk: its scenario, ground, commands, events and telemetry. See docs/formats.md."""

import json
import platform
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from llvmlite.binding import get_host_cpu_name

from rover_sim.core.atomic import new_folder
from rover_sim.core.documents import is_file, validate
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array, dtype_of, records
from rover_sim.core.stored import read_summary, read_table, reading, require
from rover_sim.mars.clock import STEP_BEATS
from rover_sim.mission.command import TARGET_SLOTS, Activity, Order
from rover_sim.mission.events import Event
from rover_sim.mission.mission import Mission
from rover_sim.mission.outcome import Outcome
from rover_sim.mission.readings import INTERFACE_VERSION
from rover_sim.mission.scenario import Scenario
from rover_sim.mission.state import PHYSICS_VERSION
from rover_sim.mission.telemetry import CHANNELS, unit_of
from rover_sim.terrain.routes import MAX_WAYPOINTS
from rover_sim.terrain.tile import Cell, MapGrid, Soil, Terrain, Unit

RECORD_VERSION = 1
RECORD_FILE, REPORT_FILE, FIGURES_FOLDER = "record.json", "report.html", "report-figures"
_SUMMARY_KEYS = (
    "outcome",
    "scenario",
    "terrain",
    "physics_version",
    "machine",
    "controller",
    "targets",
    "start_msd",
)
_TERRAIN_FIELDS = ("west_m", "south_m", "seed", "latitude_deg", "longitude_deg")
_ACTIVITY_NAMES = [activity.name.lower() for activity in Activity]
# Kernels index by these, so a damaged file must not reach them.
_ORDER_RANGES = {
    "activity": (0, len(Activity) - 1),
    "waypoints": (0, MAX_WAYPOINTS),
    "beats": (0, STEP_BEATS),
    "target": (-1, 1e6),
    "slot": (0, TARGET_SLOTS - 1),
    "instrument": (0, 1e6),
}


def machine() -> str:
    """Digests are exact between runs that agree on this."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "pymunk"))
    return f"{platform.system()} {platform.machine()} {get_host_cpu_name()}, {libraries}"


@dataclass(frozen=True, eq=False)
class FlightRecord:
    summary: dict[str, Any]  # record.json
    terrain: Terrain
    orders: Array
    events: list[Event]
    telemetry: dict[str, Array]
    source: str = "record"

    @classmethod
    def of(cls, mission: Mission, controller: str = "") -> FlightRecord:
        terrain, seen = mission.terrain, mission.observe()
        targets = [
            {
                "east_m": float(each["east_m"]),
                "north_m": float(each["north_m"]),
                "unit": Unit(each["unit"]).name.lower(),
                "worth": float(each["worth"]),
                "uses": each["uses"][: mission.scenario.rover.instrument_count].tolist(),
            }
            for each in seen.targets
        ]
        summary = {
            "format": "rover-sim record",
            "version": RECORD_VERSION,
            "physics_version": PHYSICS_VERSION,
            "interface_version": INTERFACE_VERSION,
            "machine": machine(),
            "controller": controller,
            "outcome": asdict(mission.outcome),
            "start_msd": seen.briefing.start_msd,
            "targets": targets,
            "terrain": {"shape": terrain.cells.shape, "grid": terrain.grid}
            | {name: getattr(terrain, name) for name in _TERRAIN_FIELDS},
            "scenario": mission.scenario.model_dump(mode="json"),
        }
        return cls(summary, terrain, mission.orders, mission.events, mission.telemetry)

    @property
    def outcome(self) -> dict[str, Any]:
        return self.summary["outcome"]

    @cached_property
    def scenario(self) -> Scenario:
        return validate(Scenario, self.summary["scenario"], self.source)

    def replayed(self) -> Mission:
        """Fly the recorded commands again."""
        mission = Mission(self.scenario, self.terrain)
        for order in self.orders:
            if not mission.done:
                mission.repeat_order(order.tobytes())
        return mission

    def save(
        self, folder: str | Path, overwrite: bool = False, extras: Callable[[Path], Any] | None = None
    ) -> None:
        """`extras` adds files to the folder before it appears."""
        with new_folder(Path(folder), RECORD_FILE, overwrite) as draft:
            channels = [
                pa.field(name, pa.float64(), metadata={"unit": unit_of(name)}) for name in self.telemetry
            ]
            _write(pa.table(self.telemetry, pa.schema(channels)), draft / "telemetry.parquet")
            events = pa.schema(zip(Event._fields, [pa.float64(), *3 * [pa.string()]], strict=True))
            _write(
                pa.Table.from_pylist([event._asdict() for event in self.events], events),
                draft / "events.parquet",
            )
            _write(_order_table(self.orders), draft / "commands.parquet")
            cells = self.terrain.cells.ravel()
            columns = {name: np.ascontiguousarray(cells[name]) for name in cells.dtype.names or ()}
            encodings = {
                "use_dictionary": False,
                "write_statistics": False,
                "use_byte_stream_split": ["height_m"],
            }
            _write(pa.table(columns), draft / "terrain.parquet", **encodings)
            (draft / RECORD_FILE).write_text(json.dumps(self.summary, indent=1), encoding="utf-8")
            if extras:
                extras(draft)
            # These tell of the flight being replaced.
            (Path(folder) / REPORT_FILE).unlink(missing_ok=True)
            shutil.rmtree(Path(folder) / FIGURES_FOLDER, ignore_errors=True)


def _write(table: Any, path: Path, **options: Any) -> None:
    versioned = table.replace_schema_metadata({"version": str(RECORD_VERSION)})
    pq.write_table(versioned, path, compression="zstd", write_page_checksum=True, **options)


def _order_columns(orders: Array) -> dict[str, Array]:
    """Views of the scalar fields."""
    manner = orders["manner"]
    names = ("beats", "target", "slot", "instrument", "east_m", "north_m")
    return {name: orders[name] for name in names} | {name: manner[name] for name in manner.dtype.names or ()}


def _order_table(orders: Array) -> Any:
    columns = {name: np.ascontiguousarray(column) for name, column in _order_columns(orders).items()}
    used = np.arange(MAX_WAYPOINTS) < orders["waypoints"][:, None]
    offsets = np.append(0, np.cumsum(orders["waypoints"])).astype(np.int32)
    routes = {
        name: pa.ListArray.from_arrays(offsets, orders[name][used])
        for name in ("route_east_m", "route_north_m")
    }
    return pa.table({"activity": np.array(_ACTIVITY_NAMES)[orders["activity"]]} | columns | routes)


def _orders_from(table: Any) -> Array:
    orders = records(Order, table.num_rows)
    orders["activity"] = [_ACTIVITY_NAMES.index(name) for name in table["activity"].to_pylist()]
    for name, column in _order_columns(orders).items():
        column[:] = table[name].to_numpy()
    for name in ("route_east_m", "route_north_m"):
        routes = table[name].combine_chunks()
        orders["waypoints"] = routes.value_lengths()
        orders[name][np.arange(MAX_WAYPOINTS) < orders["waypoints"][:, None]] = routes.flatten()
    return checked_orders(orders)


def checked_orders(orders: Array) -> Array:
    """Raises ValueError for orders that no command could have made."""
    columns = _order_columns(orders) | {name: orders[name] for name in ("activity", "waypoints")}
    for name, column in columns.items():
        low, high = _ORDER_RANGES.get(name, (-1e7, 1e7))
        if not ((low <= column) & (column <= high)).all():
            raise ValueError(f"{name} is out of range")
    return orders


def _terrain_from(table: Any, described: dict[str, Any]) -> Terrain:
    cells = records(Cell, table.num_rows)
    for name in dtype_of(Cell).names or ():
        cells[name] = table[name].to_numpy()
    if cells["soil"].max() >= len(Soil) or cells["unit"].max() >= len(Unit):
        raise ValueError("a soil or unit is out of range")
    (rows, columns), grid = described["shape"], described.get("grid")
    placed = {name: described[name] for name in _TERRAIN_FIELDS}
    return Terrain(cells.reshape(rows, columns), **placed, grid=grid and MapGrid(*grid))


def save_record(mission: Mission, folder: str | Path, controller: str = "", overwrite: bool = False) -> None:
    FlightRecord.of(mission, controller).save(folder, overwrite)


def load_record(folder: str | Path) -> FlightRecord:
    root = Path(folder).parent if Path(folder).name == RECORD_FILE else Path(folder)
    if not is_file(root / RECORD_FILE):
        raise InputError(f"{folder}: is no record, as it holds no {RECORD_FILE}")
    with reading(root / RECORD_FILE) as path:
        summary = read_summary(path, RECORD_VERSION, _SUMMARY_KEYS)
        require((each.name for each in fields(Outcome)), summary["outcome"])
        require(("shape", *_TERRAIN_FIELDS), summary["terrain"])
    with reading(root / "commands.parquet") as path:
        orders = _orders_from(read_table(path))
    with reading(root / "telemetry.parquet") as path:
        table = read_table(path)
        require(CHANNELS, table.column_names)
        if table.num_rows != len(orders) + 1:
            raise ValueError(f"it has {table.num_rows:,} rows for {len(orders):,} commands")
        telemetry = {name: table[name].to_numpy() for name in table.column_names}
    with reading(root / "events.parquet") as path:
        events = [Event(**row) for row in read_table(path).to_pylist()]
    with reading(root / "terrain.parquet") as path:
        terrain = _terrain_from(read_table(path), summary["terrain"])
    return FlightRecord(summary, terrain, orders, events, telemetry, str(root / RECORD_FILE))
