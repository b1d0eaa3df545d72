"""An evolutionary search for recoverable scenarios that a controller fails."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from rover_sim.bench.fliers import Flier
from rover_sim.bench.mutations import Row, mutated, simplifications
from rover_sim.mars.clock import SOL_H
from rover_sim.mission.pool import recipe_pool
from rover_sim.recovery.generator import draw_into
from rover_sim.recovery.rows import SCHEMA, row_of
from rover_sim.recovery.sets import ScenarioSet
from rover_sim.recovery.trials import Trials
from rover_sim.recovery.windows import Window, certify
from rover_sim.rover.spec import ELECTRONICS
from rover_sim.rover.traction import EMBEDDED_RADII

FAILURE_SCHEMA = SCHEMA.append(pa.field("cause", pa.string()))
_GENERATION = 100
_FRESH_SHARE = 0.15
_NEAR_MISSES = 30


def signature(failure: Row) -> tuple[Any, ...]:
    """Failures are distinct if they differ in their kinds of anomaly, cause, rover or site."""
    return tuple(sorted(failure["anomaly"].split("+"))), failure["cause"], failure["rover"], failure["site"]


@dataclass
class Search:
    """`empty` is a set with no rows, which carries the recipe."""

    empty: ScenarioSet
    flier: Flier
    seed: int
    missions: int
    guided: bool = True
    shrinks: bool = True

    def __call__(self) -> dict[str, Any]:
        with self.flier.flying() as self._episodes_of:
            failures = self._search()
            found = self._shrunk(failures) if self.shrinks else failures
        return {"failures": pa.Table.from_pylist(found, FAILURE_SCHEMA)}

    def _search(self) -> list[Row]:
        self._recipe = self.empty.recipe
        self._pool = recipe_pool(self._recipe)
        self._trials = Trials(self._pool.catalog, self._pool.sols)
        rng = np.random.default_rng(self.seed)
        failures: dict[Any, Row] = {}
        near_misses: dict[str, tuple[float, Row]] = {}
        for first in range(0, self.missions, _GENERATION):
            rows = [self._drawn(number) for number in range(first, min(first + _GENERATION, self.missions))]
            closest = [
                row for _, row in sorted(near_misses.values(), key=lambda each: each[0])[:_NEAR_MISSES]
            ]
            if self.guided and (parents := [pool for pool in (list(failures.values()), closest) if pool]):
                for index in np.flatnonzero(rng.random(len(rows)) > _FRESH_SHARE):
                    pool = parents[rng.integers(len(parents))]
                    rows[index] = mutated(pool[rng.integers(len(pool))], rows[index], self._recipe, rng)
            for row, episode, failure in zip(rows, *self._judge(rows), strict=True):
                if failure:
                    failures.setdefault(signature(failure), failure)
                elif episode["recovered"]:
                    # One for each mix of kinds and rover, or the search would crowd into a corner.
                    niche = f"{sorted(each['kind'] for each in row['anomalies'])}{row['rover_index']}"
                    near_misses[niche] = min(
                        near_misses.get(niche, (np.inf, row)),
                        (self._margin(row, episode), row),
                        key=lambda each: each[0],
                    )
        return list(failures.values())

    def _drawn(self, number: int) -> Row:
        draw_into(self._trials.world.plans, self._pool.source, self.seed, number, 1)
        return row_of(number, self._trials.setup, Window(""), 1, self._recipe, self._pool)

    def _judge(self, rows: Sequence[Row]) -> tuple[list[Row], list[Row | None]]:
        """Each row's episode; and the row, certified, if it was failed though a witness recovers it."""
        part = ScenarioSet(self.empty.name, self.empty.summary, pa.Table.from_pylist(rows, SCHEMA))
        episodes, setups = self._episodes_of(part).to_pylist(), part.packed()[1]
        failures: list[Row | None] = [None] * len(rows)
        for index, episode in enumerate(episodes):
            if not episode["recovered"]:
                self._trials.world.plans["setup"] = setups[index : index + 1]
                window = certify(self._trials, natural_hazards=self._recipe.natural_hazards)
                if window.witness is not None:
                    cause = "data_late" if episode["survived"] else episode["cause"]
                    failures[index] = row_of(
                        index, self._trials.setup, window, 1, self._recipe, self._pool
                    ) | {"cause": cause}
        return episodes, failures

    def _margin(self, row: Row, episode: Row) -> float:
        """How near a recovered flight came to failing: 0 is the brink, and 1 is at ease."""
        fatal_c = self._recipe.rovers[row["rover_index"]].rover.thermal[ELECTRONICS].fatal_low_c or -273
        margins = [
            2 * episode["lowest_battery_fraction"],
            (episode["coldest_c"] - fatal_c) / 10,
            1 - episode["deepest_sinkage"] / EMBEDDED_RADII,
        ]
        if episode["critical_latency_h"] is not None:
            arrival_h = (
                min((each["at_h"] for each in row["anomalies"]), default=0) + episode["critical_latency_h"]
            )
            margins.append(((row["deadline_h"] or row["sols"] * SOL_H) - arrival_h) / 4)
        return min(margins)

    def _shrunk(self, failures: list[Row]) -> list[Row]:
        """Keep each simplification that leaves the scenario recoverable, and failed in the same way."""
        for simplify in simplifications():
            tried = {
                index: simpler for index, row in enumerate(failures) if (simpler := simplify(row)) != row
            }
            for index, failure in zip(
                tried, self._judge(list(tried.values()))[1] if tried else (), strict=True
            ):
                if failure and failure["cause"] == failures[index]["cause"]:
                    failures[index] = failure
        return failures
