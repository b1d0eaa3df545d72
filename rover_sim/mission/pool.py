"""What fresh scenarios are drawn from: tiles and ground temperatures made once, and a packed recipe."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rover_sim.core.documents import is_file
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array, records
from rover_sim.mars.clock import STEPS_PER_SOL
from rover_sim.mars.ground import Column
from rover_sim.mars.weather import SEASONS, season_sol
from rover_sim.mission.drawing import Mix, Source
from rover_sim.mission.recipe import Recipe
from rover_sim.mission.scenario import START_HOUR, Scenario, default_target_count
from rover_sim.mission.setups import Catalog, pack_scenarios
from rover_sim.mission.state import Setup
from rover_sim.terrain.building import build_tiles, check_ground
from rover_sim.terrain.tile import Access


class Pool(NamedTuple):
    catalog: Catalog
    source: Source
    sols: float
    ticks_per_sol: int


def listed_pool(catalog: Catalog, setups: Array, reseeds: bool) -> Pool:
    mixes = records(Mix, 1)
    mixes["reseeds"] = reseeds
    source = Source(mixes, records(Column, 0, SEASONS), setups, catalog.places, catalog.kinds)
    return Pool(catalog, source, float(setups["sols"].max()), int(setups["ticks_per_sol"].max()))


def scenario_pool(scenarios: Sequence[Scenario]) -> Pool:
    """Each draw keeps a scenario's terrain, date and anomalies, under a fresh seed."""
    return listed_pool(*pack_scenarios(scenarios), reseeds=True)


def recipe_pool(recipe: Recipe) -> Pool:
    """The last two are kept, as a pool takes a second or so to make, unless their files have changed."""
    files = (path for choice in recipe.sites for path in choice.site.files.values())
    stamps = tuple((path.resolve(), path.stat().st_mtime_ns) for path in files if is_file(path))
    return _pool_of(recipe.model_dump_json(), stamps)


@lru_cache(maxsize=2)
def _pool_of(recipe_json: str, _file_stamps: Any) -> Pool:
    recipe = Recipe.model_validate_json(recipe_json)
    each_share = math.ceil(recipe.tiles / len(recipe.sites))
    tiled = [(choice.site, 1 if choice.site.terrain else each_share) for choice in recipe.sites]
    check_ground(Counter(site for site, tiles in tiled for _ in range(tiles)))
    places, first_places = [], [0]
    for site, tiles in tiled:
        terrains = build_tiles(site, range(recipe.terrain_seed, recipe.terrain_seed + tiles))
        if min(terrain.best_access for terrain in terrains) < Access.WORKSITE:
            raise InputError(f"{site.terrain or site.name}: has no ground level and clear enough to start on")
        places += [(site, terrain) for terrain in terrains]
        first_places.append(len(places))
    rovers = [choice.rover for choice in recipe.rovers]
    catalog = Catalog(
        places, rovers, [(choice.kind, rover) for rover in rovers for choice in recipe.anomalies]
    )

    mixes = records(Mix, 1)
    mix = mixes[0]
    for weights, choices in (
        (mix.rovers, recipe.rovers),
        (mix.sites, recipe.sites),
        (mix.kinds, recipe.anomalies),
        (mix.counts, recipe.anomaly_count),
    ):
        _pack_weights(weights, choices)
    mix.count_values[: mix.counts.count] = [choice.count for choice in recipe.anomaly_count]
    mix.first_places[: len(first_places)] = first_places
    mix.durations_h[:] = math.nan, math.nan
    for index, anomaly in enumerate(recipe.anomalies):
        (anomaly.severity or recipe.severity).pack_into(mix.severities[index])
        if anomaly.duration_h:
            anomaly.duration_h.pack_into(mix.durations_h[index])
    mix.instrument_counts[: len(rovers)] = [rover.instrument_count for rover in rovers]
    for name in (
        "ls_deg",
        "critical_targets",
        "battery_fraction",
        "dust_factor",
        "deadline_after_h",
        "detection_delay_scale",
    ):
        getattr(recipe, name).pack_into(mix[name])
    recipe.onsets_h.pack_into(mix.onset_h)
    mix.sols = recipe.sols
    mix.target_count = default_target_count(recipe.sols) if recipe.targets is None else recipe.targets

    starts = np.tile([season_sol(season) + START_HOUR / 24 for season in range(SEASONS)], len(recipe.sites))
    columns = catalog.starting_columns(
        np.repeat(first_places[:-1], SEASONS), starts, np.full(len(starts), np.nan)
    )
    source = Source(
        mixes,
        np.ascontiguousarray(columns).reshape(-1, SEASONS),
        records(Setup, 0),
        catalog.places,
        catalog.kinds,
    )
    return Pool(catalog, source, recipe.sols, STEPS_PER_SOL)


def _pack_weights(weights: Any, choices: Sequence[Any]) -> None:
    cumulative = np.cumsum([choice.weight for choice in choices])
    weights.count = len(choices)
    weights.cumulative[: len(choices)] = cumulative / cumulative[-1]
