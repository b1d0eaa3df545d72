"""`rover generate`: a certified scenario set in a folder."""

import hashlib
import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from rover_sim.bench.runner import Job
from rover_sim.bench.workers import Shard, Workers
from rover_sim.core.errors import InputError, suggest
from rover_sim.mission.pool import recipe_pool
from rover_sim.mission.readings import INTERFACE_VERSION
from rover_sim.mission.recipe import Recipe
from rover_sim.mission.scenario import MAX_SEED
from rover_sim.mission.state import PHYSICS_VERSION
from rover_sim.recovery.generator import Generator
from rover_sim.recovery.sets import SET_FILE, SET_VERSION, ScenarioSet, terrain_fingerprint
from rover_sim.recovery.windows import GRID_STEPS, VERDICTS

MAX_COUNT = 10_000_000
_SHARD_ROWS = 250


def generate(
    out: str | Path,
    count: int,
    seed: int = 0,
    recipe: Any = "recovery",
    only: str | None = None,
    telemetry: bool = False,
    workers: Workers | None = None,
) -> dict[str, Any]:
    """Make the set, or go on with it. Returns its summary."""
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"--count must be from 1 to {MAX_COUNT:,}, not {count}")
    only = only and only.strip().lower()
    if only is not None and only not in VERDICTS:
        raise InputError(f"--only {only} is no verdict; {suggest(only, VERDICTS)}")
    source = describe_source(recipe, seed)
    generator = Generator(Recipe.load(source["recipe"]), seed, only, telemetry)
    arguments = {"count": count, "only": only, "telemetry": telemetry} | source
    job = Job(Path(out), {"command": "generate"} | arguments, SET_FILE)
    if job.is_done:
        return job.summary()

    parts = [range(first, min(first + _SHARD_ROWS, count)) for first in range(0, count, _SHARD_ROWS)]
    shards = [Shard(f"{part.start:08}", len(part), partial(generator, part)) for part in parts]
    job.run(shards, workers or Workers(), "Certifying scenarios")
    digest, tally = hashlib.sha256(), Counter[str](dict.fromkeys((*VERDICTS, "draws"), 0))
    for table in job.merge(shards, "scenarios", SET_VERSION):
        for row in table.to_pylist():
            digest.update(json.dumps(row).encode())
            tally.update({row["verdict"]: 1, "draws": row["draws"]})
    if only is None and abs(tally["critical"] - generator.critical_share * count) > 1:
        rare = "benign" if tally["critical"] > generator.critical_share * count else "critical"
        print(
            f"The recipe gives few or no {rare} scenarios, so the set departs from its mix.", file=sys.stderr
        )
    if telemetry:
        for _ in job.merge(shards, "telemetry", SET_VERSION):
            pass
    summary = {
        "format": "rover-sim scenario set",
        "version": SET_VERSION,
        "interface_version": INTERFACE_VERSION,
        "grid_steps": GRID_STEPS,
        "digest": digest.hexdigest()[:16],
        **tally,
        **arguments,
    }
    from rover_sim.report.scenario_set import plotted_rows, write_set_report  # matplotlib is slow to import

    write_set_report(summary, plotted_rows(job.folder), job.folder)
    job.finish(summary)
    return summary


def describe_source(recipe: Any, seed: int) -> dict[str, Any]:
    """What a set's summary must say of where its rows come from."""
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"--seed must be from 0 to {MAX_SEED}, not {seed}")
    loaded = _anchored(Recipe.load(recipe))
    imported = any(choice.site.terrain for choice in loaded.sites)
    return {
        "seed": seed,
        "physics_version": PHYSICS_VERSION,
        "terrain_fingerprint": terrain_fingerprint(recipe_pool(loaded)) if imported else None,
        "recipe": loaded.model_dump(mode="json"),
    }


def drawn_set(recipe: Any, seed: int, numbers: range) -> ScenarioSet:
    """Those rows of the set that `generate` would write, in memory."""
    rows = Generator(Recipe.load(recipe), seed)(numbers)["scenarios"]
    return ScenarioSet("drawn", describe_source(recipe, seed), rows)


def _anchored(recipe: Recipe) -> Recipe:
    """With absolute terrain paths, as workers and later commands run in other folders."""
    sites = [
        dict(choice)
        | {"site": dict(choice.site) | {key: path.resolve() for key, path in choice.site.files.items()}}
        for choice in recipe.sites
    ]
    return recipe.changed(sites=sites)
