"""Scenario sets on disk: explicit rows, with the recipe that gives their rovers, sites and anomaly kinds."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from rover_sim.core.documents import FORMAT_VERSION, is_file, shipped, validate
from rover_sim.core.errors import InputError, suggest
from rover_sim.core.layout import Array
from rover_sim.core.references import Referable
from rover_sim.core.stored import read_summary, read_table, reading
from rover_sim.mission.mission import Mission
from rover_sim.mission.pool import Pool, recipe_pool
from rover_sim.mission.recipe import Recipe
from rover_sim.mission.scenario import Scenario
from rover_sim.mission.setups import Catalog
from rover_sim.recovery.rows import SCHEMA, scenario_of, setups_of

SET_VERSION = 1
SET_FILE, ROWS_FILE = "set.json", "scenarios.parquet"


def suites() -> dict[str, Path]:
    """The sets that come with the package."""
    root = Path(str(files("rover_sim.scenarios"))) / "suites"
    return {path.parent.name: path.parent for path in sorted(root.glob(f"*/{SET_FILE}"))}


def terrain_fingerprint(pool: Pool) -> str:
    """Of the ground read from files, which a set does not hold and a user may replace."""
    digest = hashlib.sha256()
    for site, terrain in zip(pool.catalog.sites, pool.catalog.terrains, strict=True):
        if site.terrain:
            digest.update(np.rint(terrain.cells["height_m"][::16, ::16] * 10).astype(np.int32).tobytes())
        for path in [path for key, path in site.files.items() if key != "terrain"]:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class ScenarioSet:
    name: str  # as a command takes it
    summary: dict[str, Any]  # set.json
    table: Any  # an Arrow table of rows

    def __len__(self) -> int:
        return self.table.num_rows

    @cached_property
    def recipe(self) -> Recipe:
        return validate(Recipe, self.summary["recipe"], f"{self.name}: {SET_FILE}")

    def part(self, first: int, count: int) -> ScenarioSet:
        """A copy of some rows, small enough to send to a worker."""
        return ScenarioSet(
            self.name, self.summary, self.table.take(np.arange(first, min(first + count, len(self))))
        )

    def _pool(self) -> Pool:
        pool = recipe_pool(self.recipe)
        if self.summary["terrain_fingerprint"] not in (None, terrain_fingerprint(pool)):
            raise InputError(
                f"{self.name}: its terrain file has changed, or one of its maps, since the set was generated"
            )
        return pool

    def packed(self) -> tuple[Catalog, Array]:
        """For `Fleet.from_setups`."""
        pool = self._pool()
        try:
            return pool.catalog, setups_of(self.table, self.recipe, pool)
        except (ValueError, TypeError) as error:
            raise InputError(f"{self.name}: {ROWS_FILE} is damaged: {error}") from error

    def row(self, number: int) -> dict[str, Any]:
        found = np.flatnonzero(self.table["id"].to_numpy() == number)
        if not len(found):
            raise InputError(f"{self.name}: has no scenario with id {number}; it holds {len(self):,}")
        return self.table.slice(found[0], 1).to_pylist()[0]

    def scenario(self, number: int) -> Scenario:
        if self.summary["terrain_fingerprint"]:
            self._pool()
        return validate(
            Scenario, scenario_of(self.row(number), self.recipe, self.name), f"{self.name}:{number}"
        )

    def witness(self, number: int) -> Mission:
        """The flight that proves the scenario recoverable."""
        actions = self.row(number)["witness"]
        if actions is None:
            raise InputError(f"{self.name}:{number}: is unrecovered, so it has no witness")
        mission = Mission(self.scenario(number))
        for action in actions:
            if not mission.done:
                mission.step(action)
        return mission

    def as_yaml(self, number: int) -> str:
        """A scenario file that flies exactly as the row does."""
        fields = scenario_of(self.row(number), self.recipe, self.name)
        document = _by_name({"version": FORMAT_VERSION} | fields)
        return yaml.safe_dump(
            document, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110
        )


def _by_name(value: Any) -> Any:
    """A rover, site or kind that is shipped as it stands needs only its name."""
    if isinstance(value, Referable):
        name, whole = value.name, value.model_dump(mode="json")  # type: ignore[attr-defined]
        is_shipped = (
            name in shipped(value.shipped_in) and type(value).load(name).model_dump(mode="json") == whole
        )
        return name if is_shipped else value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, dict):
        return {key: _by_name(item) for key, item in value.items()}
    return [_by_name(item) for item in value] if isinstance(value, list) else value


def _folder_of(reference: str | Path) -> Path:
    path, suite = Path(reference), suites().get(str(reference).lower())
    if suite is None:
        return path.parent if path.name in (SET_FILE, ROWS_FILE) else path
    if not is_file(path / SET_FILE) or path.samefile(suite):
        return suite
    if isinstance(reference, Path):
        return path
    raise InputError(
        f"{reference}: is both a shipped suite and a set here; write ./{reference} for yours, or rename it"
    )


def load_set(reference: str | Path | ScenarioSet) -> ScenarioSet:
    """A shipped suite by name, or a folder that `rover generate` wrote."""
    if isinstance(reference, ScenarioSet):
        return reference
    folder = _folder_of(reference)
    path = folder / SET_FILE
    if not is_file(path):
        if folder.is_dir():
            raise InputError(
                f"{reference}: holds no {SET_FILE}; if `rover generate` was cut off, run it again"
            )
        raise InputError(f"{reference}: is neither a suite nor a folder; {suggest(str(reference), suites())}")
    with reading(path):
        summary = read_summary(path, SET_VERSION, ("recipe", "physics_version", "terrain_fingerprint"))
    with reading(folder / ROWS_FILE) as path:
        table = read_table(path).select(SCHEMA.names).cast(SCHEMA)
    if not table.num_rows:
        raise InputError(f"{path}: holds no scenarios")
    return ScenarioSet(str(reference), summary, table)
