"""`rover stress`: a controller's distinct failures, as a scenario set and as YAML files."""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rover_sim.bench.fliers import TIME_LIMIT_S, Flier
from rover_sim.bench.generating import describe_source
from rover_sim.bench.runner import Job
from rover_sim.bench.stress_search import FAILURE_SCHEMA, Search, signature
from rover_sim.bench.workers import Shard, Workers
from rover_sim.control.registry import parse_controller
from rover_sim.core.atomic import new_file
from rover_sim.core.errors import InputError
from rover_sim.recovery.rows import SCHEMA
from rover_sim.recovery.sets import ROWS_FILE, SET_FILE, SET_VERSION, ScenarioSet

MAX_MISSIONS = 1_000_000
_ISLAND_MISSIONS = 4000  # each searches alone, so that results do not depend on the workers


def stress(
    controller: str,
    out: str | Path,
    missions: int = 4000,
    seed: int = 0,
    recipe: Any = "recovery",
    guided: bool = True,
    shrink: bool = True,
    time_limit_s: float = TIME_LIMIT_S,
    workers: Workers | None = None,
) -> dict[str, Any]:
    """Search, or go on with it. Flights made to shrink a failure are extra to `missions`."""
    if not 1 <= missions <= MAX_MISSIONS:
        raise InputError(f"--missions must be from 1 to {MAX_MISSIONS:,}, not {missions}")
    source = describe_source(recipe, seed)
    flier = Flier(parse_controller(controller), time_limit_s)
    arguments = {"controller": controller, "missions": missions, "guided": guided, "shrink": shrink} | source
    job = Job(
        Path(out),
        {"command": "stress", "controller_source": flier.sources, "time_limit": time_limit_s} | arguments,
        SET_FILE,
    )
    if job.is_done:
        return job.summary()

    empty = ScenarioSet(str(out), source, SCHEMA.empty_table())
    sizes = [min(_ISLAND_MISSIONS, missions - first) for first in range(0, missions, _ISLAND_MISSIONS)]
    seeds = np.random.SeedSequence(seed).generate_state(len(sizes)).tolist()
    shards = [
        Shard(f"{index:04}", size, Search(empty, flier, seeds[index], size, guided, shrink))
        for index, size in enumerate(sizes)
    ]
    job.run(shards, workers or Workers(), "Searching for failures")
    distinct: dict[Any, dict[str, Any]] = {}
    for shard in shards:
        for failure in job.read(shard, "failures").to_pylist():
            distinct.setdefault(signature(failure), failure)
    ordered = sorted(distinct.values(), key=lambda failure: (len(failure["anomalies"]), signature(failure)))
    failures = [failure | {"id": number} for number, failure in enumerate(ordered)]

    found = ScenarioSet(str(out), source, pa.Table.from_pylist(failures, FAILURE_SCHEMA))
    with new_file(job.folder / ROWS_FILE) as draft:
        pq.write_table(
            found.table.replace_schema_metadata({"version": str(SET_VERSION)}), draft, compression="zstd"
        )
    for number in range(len(found)):
        with new_file(job.folder / "failures" / f"{number}.yaml") as draft:
            draft.write_text(found.as_yaml(number), encoding="utf-8")
    summary = {
        "format": "rover-sim scenario set",
        "version": SET_VERSION,
        "count": len(failures),
        "digest": hashlib.sha256(json.dumps(failures).encode()).hexdigest()[:16],
        "causes": dict(Counter(failure["cause"] for failure in failures).most_common()),
        "failures": [
            {key: failure[key] for key in ("id", "anomaly", "rover", "site", "cause", "window_h")}
            for failure in failures
        ],
        **arguments,
    }
    job.finish(summary)
    return summary
