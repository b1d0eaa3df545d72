"""Public names for drawing scenarios, and for work that is spread over processes and resumes."""

from rover_sim.bench.benchmarking import set_digest
from rover_sim.bench.generating import drawn_set
from rover_sim.bench.runner import Job, progress_bars, write_json
from rover_sim.bench.workers import Shard, Workers
from rover_sim.control.controller import controller_seed
from rover_sim.control.registry import parse_controller
from rover_sim.mission.recipe import Recipe
from rover_sim.recovery.generator import Generator
from rover_sim.recovery.sets import ScenarioSet

__all__ = [
    "Generator",
    "Job",
    "Recipe",
    "ScenarioSet",
    "Shard",
    "Workers",
    "controller_seed",
    "drawn_set",
    "parse_controller",
    "progress_bars",
    "set_digest",
    "write_json",
]
