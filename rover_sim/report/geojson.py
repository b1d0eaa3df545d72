"""A flight's traverse and targets as GeoJSON, in Mars longitude and latitude."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from rover_sim.core.atomic import check_new, new_file
from rover_sim.mission.record import FlightRecord
from rover_sim.terrain.coordinates import degrees_of

GEOJSON_VERSION = 1
_DECIMALS = 8  # under a millimetre


def write_geojson(record: FlightRecord, path: Path, overwrite: bool = False) -> None:
    check_new(path, overwrite)

    def feature(kind: str, places_m: Any, **properties: Any) -> dict[str, Any]:
        places = degrees_of(record.terrain, *np.transpose(places_m)).round(_DECIMALS).tolist()
        geometry = {"type": kind, "coordinates": places[0] if kind == "Point" else places}
        return {"type": "Feature", "geometry": geometry, "properties": properties}

    track_m = np.column_stack([record.telemetry["east_m"], record.telemetry["north_m"]])
    moved = np.diff(track_m, axis=0).any(axis=1)
    kept = np.concatenate([[0], 1 + np.flatnonzero(moved)]) if moved.any() else [0, -1]
    flown = {"name": record.summary["scenario"]["name"], "controller": record.summary["controller"]}
    flown |= {name: record.outcome[name] for name in ("cause", "recovered", "science", "distance_m")}
    features = [
        feature(
            "LineString", track_m[kept], **flown, time_h=record.telemetry["time_h"][kept].round(3).tolist()
        )
    ]
    features += [
        feature(
            "Point",
            [(each["east_m"], each["north_m"])],
            name=f"Target {number}",
            unit=each["unit"],
            products=sum(each["uses"]),
        )
        for number, each in enumerate(record.summary["targets"])
    ]
    collection = {"type": "FeatureCollection", "rover_sim_version": GEOJSON_VERSION, "features": features}
    with new_file(path) as draft:
        draft.write_text(json.dumps(collection), encoding="utf-8")
