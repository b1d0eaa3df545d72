"""`rover bench`: every controller on the same scenarios and weather."""

import hashlib
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from rover_sim.bench.fliers import TIME_LIMIT_S, Flier, is_shipped, shard_episodes
from rover_sim.bench.runner import Job
from rover_sim.bench.statistics import summarise
from rover_sim.bench.workers import Shard, Workers
from rover_sim.control.provenance import cautions
from rover_sim.control.registry import parse_controller
from rover_sim.core.errors import InputError
from rover_sim.mission.state import PHYSICS_VERSION
from rover_sim.recovery.sets import ScenarioSet, load_set

BENCH_VERSION = 1
SUMMARY_FILE = "summary.json"


def bench(
    scenario_set: str | Path | ScenarioSet,
    controllers: Sequence[str],
    out: str | Path,
    time_limit_s: float = TIME_LIMIT_S,
    seed: int = 0,
    workers: Workers | None = None,
) -> dict[str, Any]:
    """Run the benchmark, or go on with it. Returns its summary. `seed` is for the intervals."""
    if not controllers:
        raise InputError("name at least one controller with -c")
    if twice := {text for text in controllers if controllers.count(text) > 1}:
        raise InputError(f"controller {min(twice)} is named twice")
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}")
    scenarios = load_set(scenario_set)
    specs = [parse_controller(text) for text in controllers]
    fliers = [Flier(spec, time_limit_s) for spec in specs]
    arguments = {
        "scenario_set": set_digest(scenarios),
        "list_of_controllers": list(controllers),
        "controller_source": [flier.sources for flier in fliers],
        "time_limit": time_limit_s,
        "seed": seed,
        "physics_version": PHYSICS_VERSION,
    }
    job = Job(Path(out), {"command": "bench"} | arguments, SUMMARY_FILE)
    if job.is_done:
        return job.summary()

    part_of = cache(scenarios.part)  # controllers share the copies
    shards, workers = [], workers or Workers()
    for index, spec in enumerate(specs):
        size = shard_episodes(spec, len(scenarios), workers)
        for first in range(0, len(scenarios), size):
            part = part_of(first, size)
            shards.append(
                Shard(f"{index:03}-{first:08}-{len(part)}", len(part), partial(fliers[index], part))
            )
    job.run(shards, workers, "Flying episodes")
    episodes = pa.concat_tables(job.merge(shards, "episodes", BENCH_VERSION))
    summary = {
        "format": "rover-sim benchmark",
        "version": BENCH_VERSION,
        "set": scenarios.name,
        "scenarios": len(scenarios),
        "physics_version": PHYSICS_VERSION,
        "set_physics_version": scenarios.summary["physics_version"],
        "seed": seed,
        "digest": hashlib.sha256("".join(episodes["digest"].to_pylist()).encode()).hexdigest()[:16],
        "cautions": [
            caution
            for spec in filter(is_shipped, specs)
            for caution in cautions(spec.make(), spec.label, [each.rover for each in scenarios.recipe.rovers])
        ],
        **summarise(episodes, len(scenarios), seed),
    }
    from rover_sim.report.benchmark import write_bench_report  # matplotlib is slow to import

    write_bench_report(summary, job.folder)
    job.finish(summary)
    return summary


def set_digest(scenarios: ScenarioSet) -> str:
    rows = repr((scenarios.summary, scenarios.table["seed"].to_pylist()))
    return hashlib.sha256(rows.encode()).hexdigest()[:16]
