"""Drawing and certifying rows. A row depends only on the recipe, the seed and its number."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from rover_sim.core.compiled import entry
from rover_sim.core.errors import InputError
from rover_sim.core.layout import Array
from rover_sim.mission.drawing import Source, draw_setup
from rover_sim.mission.pool import Pool, recipe_pool
from rover_sim.mission.recipe import Recipe
from rover_sim.mission.telemetry import CHANNELS, unit_of
from rover_sim.recovery.rows import SCHEMA, row_of
from rover_sim.recovery.trials import Trials
from rover_sim.recovery.windows import Window, certify

# A row keeps its kinds of anomaly for this many draws. Otherwise the kinds that are most often
# critical would crowd out the rest, whatever the recipe's weights.
_DRAWS_PER_KINDS = 32
_MOST_DRAWS = 128 * _DRAWS_PER_KINDS
_MIXED = ("critical", "benign")
_SENSED = [
    "battery_fraction",
    "supply_w",
    "load_w",
    "tau",
    "air_c",
    "electronics_c",
    "battery_c",
    "actuators_c",
    "tilt_deg",
    "slip",
    "sinkage",
    "stored_fraction",
    "link_quality",
    "camera_range_m",
]


@entry
def draw_into(plans: Array, source: Source, seed: int, number: int, kinds_run: int) -> None:
    draw_setup(plans[0].setup, source, seed, number, kinds_run)


@dataclass(frozen=True)
class Generator:
    recipe: Recipe
    seed: int
    only: str | None = None  # one verdict, in place of the recipe's mix
    telemetry: bool = False

    @property
    def critical_share(self) -> float:
        recipe = self.recipe
        eventful = recipe.natural_hazards or any(
            choice.count and choice.weight for choice in recipe.anomaly_count
        )
        return recipe.critical_share * eventful

    def verdict_of(self, number: int) -> str:
        """Spread evenly, so that any first rows hold the recipe's share."""
        share = self.critical_share
        critical = math.floor((number + 1) * share + 0.5) > math.floor(number * share + 0.5)
        return self.only or ("critical" if critical else "benign")

    def __call__(self, numbers: range) -> dict[str, Any]:
        """Arrow tables of these rows: `scenarios`, and `telemetry` if asked for."""
        pool = recipe_pool(self.recipe)
        trials = Trials(pool.catalog, pool.sols)
        is_mixed = self.only is None and 0 < self.critical_share < 1
        # Some recipes never give one verdict: no short circuit is benign. Row 0's draws show it for all rows.
        possible = [each for each in _MIXED if self._search(trials, pool, 0, [each])] if is_mixed else []
        rows, flights = [], []
        for number in numbers:
            wanted = self.verdict_of(number)
            verdicts = sorted(possible, key=lambda each: each != wanted) or [wanted]
            if (found := self._search(trials, pool, number, verdicts)) is None:
                raise InputError(
                    f"recipe {self.recipe.name}: none of {_MOST_DRAWS:,} draws was {' or '.join(verdicts)}."
                    " Widen its severities or kinds, check that its rover can fly the nominal plan, or change"
                    " the mix with --only"
                )
            rows.append(row_of(number, trials.setup, *found, self.recipe, pool))
            if self.telemetry:
                flights += [_flight(trials, rows[-1], twin) for twin in (False, True)]
        tables = {"scenarios": pa.Table.from_pylist(rows, SCHEMA)}
        return tables | ({"telemetry": pa.concat_tables(flights).combine_chunks()} if flights else {})

    def _search(
        self, trials: Trials, pool: Pool, number: int, verdicts: list[str]
    ) -> tuple[Window, int] | None:
        """The row's first draw with the first verdict that any has, left in `trials`; and the draws made."""
        draws = ((verdict, draw) for verdict in verdicts for draw in range(_MOST_DRAWS))
        for made, (verdict, draw) in enumerate(draws, 1):
            draw_into(
                trials.world.plans, pool.source, self.seed, number * _MOST_DRAWS + draw, _DRAWS_PER_KINDS
            )
            window = certify(trials, verdict, self.recipe.natural_hazards)
            if window.verdict == verdict:
                return window, made
        return None


def _flight(trials: Trials, row: dict[str, Any], twin: bool) -> Any:
    """The nominal plan's telemetry, with scripted labels: the simulator's own record of its faults."""
    trials.setup["anomaly_count"] *= not twin
    steps = trials.fly_nominal(to_the_end=True)
    trail = trials.trail[: steps + 1]
    kinds = [each["kind"] for each in row["anomalies"]]
    names = [
        "+".join(kind for bit, kind in enumerate(kinds) if bits >> bit & 1) or "none"
        for bits in range(2 ** len(kinds))
    ]
    active = trail["faults"]["active"]
    labels = {
        "id": np.full(len(trail), row["id"]),
        "twin": np.full(len(trail), twin),
        "label": pa.array(names).take(np.ascontiguousarray(active)),
        "flagged": active & trail["faults"]["detected"] > 0,
    }
    truth = trials.telemetry(steps).view(np.float64).reshape(len(trail), -1).T.astype(np.float32, order="C")
    channels = dict(zip(CHANNELS, truth, strict=True)) | {
        f"sensed_{name}": trail["seen"][name].copy() for name in _SENSED
    }
    table = pa.table(labels | channels)
    units = [
        field.with_metadata({"unit": unit_of(field.name)}) if field.name in channels else field
        for field in table.schema
    ]
    return pa.table(table.columns, pa.schema(units))
