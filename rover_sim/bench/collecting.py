"""`rover collect`: flights of any controllers and people, as a dataset."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rover_sim.bench.benchmarking import set_digest
from rover_sim.bench.datasets import DATASET_VERSION, need_minari, write_dataset
from rover_sim.bench.fliers import Flier
from rover_sim.bench.recording import fly_set, trajectory_of
from rover_sim.bench.runner import Job
from rover_sim.bench.trajectories import Trajectory, table_of, trajectories_in
from rover_sim.bench.workers import Shard, Workers
from rover_sim.control.registry import parse_controller
from rover_sim.core.errors import InputError
from rover_sim.mission.record import RECORD_FILE, load_record
from rover_sim.recovery.sets import ScenarioSet, load_set

SUMMARY_FILE = "collection.json"
_SHARD_EPISODES = 250


def flight_shards(
    name: str, scenarios: ScenarioSet, controller: str, teacher: str | None = None
) -> list[Shard]:
    """Each gives a table `flights`."""
    parts = [scenarios.part(first, _SHARD_EPISODES) for first in range(0, len(scenarios), _SHARD_EPISODES)]
    return [
        Shard(f"{name}-{index:05}", len(part), partial(_flown, part, controller, teacher))
        for index, part in enumerate(parts)
    ]


def _flown(part: ScenarioSet, controller: str, teacher: str | None) -> dict[str, Any]:
    try:
        return {"flights": table_of(fly_set(part, controller, teacher))}
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"controller {controller} failed: {type(error).__name__}: {error}") from error


def _replayed(folder: Path) -> dict[str, Any]:
    return {"flights": table_of([trajectory_of(load_record(folder))])}


def record_folders(places: Sequence[str | Path]) -> list[Path]:
    """Each place is a record, or a folder with records in it."""
    folders: list[Path] = []
    for place in map(Path, places):
        found = [*place.glob(RECORD_FILE), *sorted(place.glob(f"*/{RECORD_FILE}"))]
        if not found:
            raise InputError(f"{place}: is no record, and holds none")
        folders += [path.parent.resolve() for path in found]
    return list(dict.fromkeys(folders))


def collect(
    out: str | Path,
    scenario_set: str | Path | ScenarioSet | None = None,
    controllers: Sequence[str] = (),
    records: Sequence[str | Path] = (),
    workers: Workers | None = None,
) -> dict[str, Any]:
    """Write the dataset, or go on with it. Every controller flies every scenario."""
    need_minari()
    if (scenario_set is None) != (not controllers) or not (controllers or records):
        raise InputError("give a scenario set with -c CONTROLLER, or --flights, or both")
    folders = record_folders(records)
    arguments: dict[str, Any] = {
        "list_of_flights": [hashlib.sha256((each / RECORD_FILE).read_bytes()).hexdigest() for each in folders]
    }
    shards = [Shard(f"record-{index:05}", 1, partial(_replayed, each)) for index, each in enumerate(folders)]
    if scenario_set is not None:
        scenarios = load_set(scenario_set)
        sources = {text: Flier(parse_controller(text)).sources for text in controllers}
        arguments |= {"scenario_set": set_digest(scenarios), "list_of_controllers": sources}
        for index, text in enumerate(sources):
            shards += flight_shards(f"{index:03}", scenarios, text)
    job = Job(Path(out), {"command": "collect"} | arguments, SUMMARY_FILE)
    if job.is_done:
        return job.summary()

    job.run(shards, workers or Workers(), "Flying episodes")
    results, digest = defaultdict(list), hashlib.sha256()

    def batches() -> Iterator[list[Trajectory]]:
        for shard in shards:
            yield (flights := trajectories_in(job.read(shard, "flights")))
            for each in flights:
                results[each.pilot].append((each.survived, each.recovered, each.science, len(each)))
                digest.update(each.scenario.encode() + each.actions.tobytes())

    write_dataset(job.folder, batches())
    pilots = {
        pilot: {"episodes": len(rows)}
        | dict(zip(("survived", "recovered", "science"), np.mean(rows, axis=0).tolist(), strict=False))
        for pilot, rows in results.items()
    }
    summary = {
        "format": "rover-sim collection",
        "version": DATASET_VERSION,
        "episodes": sum(map(len, results.values())),
        "steps": sum(row[-1] for rows in results.values() for row in rows),
        "digest": digest.hexdigest()[:16],
        "pilots": pilots,
    }
    job.finish(summary)
    return summary
