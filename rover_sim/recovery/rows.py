"""A certified scenario as one row of a table, and the way back from a row to a mission."""

import math
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from rover_sim.core.layout import Array, records
from rover_sim.mars.clock import STEP_BEATS, STEPS_PER_SOL, season_at, turns_east, utc_at
from rover_sim.mars.weather import season_of
from rover_sim.mission.pool import Pool
from rover_sim.mission.recipe import Recipe
from rover_sim.mission.setups import start_local_sol
from rover_sim.mission.state import Setup
from rover_sim.recovery.windows import Window

NATURAL_HAZARD = "hidden_sand"
_OCCURRENCE = ("at_h", "severity", "duration_h", "detection_delay_h")
_NUMBER, _WHOLE, _TEXT = pa.float64(), pa.int64(), pa.string()
SCHEMA = pa.schema(
    {
        "id": _WHOLE,
        "anomaly": _TEXT,  # kinds in order of onset, joined by +
        "severity": _NUMBER,  # the greatest
        "verdict": _TEXT,
        "onset_h": _NUMBER,
        "detection_h": _NUMBER,
        "window_h": _NUMBER,
        "window_from_detection_h": _NUMBER,
        "cut_short": pa.bool_(),
        "fails_first": _TEXT,
        "fails_at_h": _NUMBER,
        "procedure": _TEXT,
        "handover_step": _WHOLE,
        "witness": pa.list_(pa.uint8()),
        "recover_at_detection": pa.list_(_TEXT),
        "selected": _TEXT,
        "draws": _WHOLE,  # made to fill this row
        "rover": _TEXT,
        "site": _TEXT,
        "start": _TEXT,
        "ls_deg": _NUMBER,
        "sols": _NUMBER,
        "seed": _WHOLE,
        "terrain_seed": _WHOLE,
        "deadline_h": _NUMBER,
        "battery_fraction": _NUMBER,
        "dust_factor": _NUMBER,
        "targets": pa.list_(pa.uint8()),  # for each, the instruments whose product is critical, as bits
        "anomalies": pa.list_(
            pa.struct({"kind": _TEXT, "kind_index": _WHOLE} | dict.fromkeys(_OCCURRENCE, _NUMBER))
        ),
        "rover_index": _WHOLE,  # the indices are into the recipe's lists
        "site_index": _WHOLE,
    }
)
_COPIED = ("sols", "seed", "deadline_h", "battery_fraction", "dust_factor")


def _plain(value: Any) -> Any:
    return None if math.isnan(value) else value.item()


def row_of(number: int, setup: Any, window: Window, draws: int, recipe: Recipe, pool: Pool) -> dict[str, Any]:
    place = int(setup["place"])
    site_index = (
        int(np.searchsorted(pool.source.mixes[0]["first_places"][: len(recipe.sites)], place, "right")) - 1
    )
    site, terrain = recipe.sites[site_index].site, pool.catalog.terrains[place]
    msd = float(setup["start_local_sol"]) - turns_east(terrain.longitude_deg)
    anomalies = [
        {
            "kind": pool.catalog.kind_specs[each["kind"]].name,
            "kind_index": int(each["kind"]) % len(recipe.anomalies),
        }
        | {name: _plain(each[name]) for name in _OCCURRENCE}
        for each in setup["anomalies"][: setup["anomaly_count"]]
    ]
    kinds = "+".join(each["kind"] for each in sorted(anomalies, key=lambda each: each["at_h"]))
    return {
        "id": number,
        "anomaly": kinds or (NATURAL_HAZARD if window.onset_h is not None else "none"),
        "severity": max((each["severity"] for each in anomalies), default=None),
        **window._asdict(),
        "draws": draws,
        "rover": recipe.rovers[setup["rover"]].rover.name,
        "site": site.terrain.name if site.terrain else site.name,
        "start": f"{utc_at(msd):%Y-%m-%dT%H:%M}Z",
        "ls_deg": round(season_at(msd).ls_deg, 2),
        "terrain_seed": terrain.seed,
        **{name: _plain(setup[name]) for name in _COPIED},
        "targets": setup["targets"]["critical"][: setup["target_count"]].tolist(),
        "anomalies": anomalies,
        "rover_index": int(setup["rover"]),
        "site_index": site_index,
    }


def scenario_of(row: dict[str, Any], recipe: Recipe, name: str) -> dict[str, Any]:
    """The fields of a `Scenario` that flies exactly as the row does."""
    rover = recipe.rovers[row["rover_index"]].rover
    story = f"{row['anomaly'].replace('_', ' ').replace('+', ' and ').capitalize()}: {row['verdict']}"
    return {
        "name": f"{name}:{row['id']}",
        "description": story
        + (f", with a window of {row['window_h']:.1f} h." if row["window_h"] is not None else "."),
        "rover": rover,
        "site": recipe.sites[row["site_index"]].site,
        **{key: row[key] for key in ("start", "terrain_seed", *_COPIED) if row[key] is not None},
        "targets": [
            {"critical": [each.name for index, each in enumerate(rover.instruments) if bits >> index & 1]}
            if bits
            else {}
            for bits in row["targets"]
        ],
        "anomalies": [
            {"kind": recipe.anomalies[each["kind_index"]].kind}
            | {key: each[key] for key in _OCCURRENCE if each[key] is not None}
            for each in row["anomalies"]
        ],
    }


def setups_of(table: Any, recipe: Recipe, pool: Pool) -> Array:
    """Packs whole columns at once, as making a `Scenario` of each row would cost more than flying it.

    Raises ValueError for a row that the recipe cannot have made, since kernels index by these numbers.
    """
    setups = records(Setup, table.num_rows)
    rovers = _index(table["rover_index"], len(recipe.rovers))
    sites = _index(table["site_index"], len(recipe.sites))
    first_places = pool.source.mixes[0]["first_places"]
    tiles = _index(table["terrain_seed"].to_numpy() - recipe.terrain_seed, np.diff(first_places)[sites])
    setups["rover"], setups["place"] = rovers, first_places[sites] + tiles
    for name in _COPIED:
        setups[name] = table[name].to_numpy()
    if not ((setups["sols"] > 0) & (setups["sols"] <= recipe.sols)).all():
        raise ValueError("sols is not the recipe's")
    setups["step_beats"], setups["ticks_per_sol"] = STEP_BEATS, STEPS_PER_SOL
    for name in ("tau", "east_m", "north_m", "heading_deg"):
        setups[name] = math.nan
    turns = pool.catalog.places["climate"]["longitude_turns"][setups["place"]].tolist()
    starts = map(datetime.fromisoformat, table["start"].to_pylist())
    setups["start_local_sol"] = [start_local_sol(*each) for each in zip(starts, turns, strict=True)]
    setups["column"] = pool.source.columns[sites, [season_of(sol) for sol in setups["start_local_sol"]]]

    targets, used = _spread(table["targets"], setups, "targets", "target_count")
    for name in ("east_m", "north_m", "worth"):
        setups["targets"][name] = math.nan
    setups["targets"]["critical"][used] = targets
    anomalies, used = _spread(table["anomalies"], setups, "anomalies", "anomaly_count")
    for name in ("peak_tau", "rise_h", "decay_h"):
        setups["anomalies"][name] = math.nan
    for name in _OCCURRENCE:
        setups["anomalies"][name][used] = anomalies.field(name).to_numpy(zero_copy_only=False)
    kinds = _index(anomalies.field("kind_index"), len(recipe.anomalies))
    setups["anomalies"]["kind"][used] = (
        np.repeat(rovers, setups["anomaly_count"]) * len(recipe.anomalies) + kinds
    )
    return setups


def _index(column: Any, count: Any) -> Array:
    values = np.asarray(column)
    if not ((values >= 0) & (values < count)).all():
        raise ValueError("a rover, site, tile or anomaly is not one of the recipe's")
    return values


def _spread(column: Any, setups: Array, field: str, count: str) -> tuple[Any, Array]:
    """A list column's items, and which places of a fixed-length field they fill."""
    lists, room = column.combine_chunks(), setups[field].shape[1]
    setups[count] = _index(lists.value_lengths(), room + 1)
    return lists.flatten(), np.arange(room) < setups[count][:, None]
