"""Public names for learning from flights."""

from rover_sim.bench.collecting import flight_shards, record_folders
from rover_sim.bench.datasets import Dataset
from rover_sim.bench.recording import fly_set, trajectory_of
from rover_sim.bench.stressing import stress
from rover_sim.bench.trajectories import Trajectory, trajectories_in
from rover_sim.console.demonstrations import nearest_action, step_pilots
from rover_sim.console.logbook import HUMAN
from rover_sim.console.plan import order_of

__all__ = [
    "HUMAN",
    "Dataset",
    "Trajectory",
    "flight_shards",
    "fly_set",
    "nearest_action",
    "order_of",
    "record_folders",
    "step_pilots",
    "stress",
    "trajectories_in",
    "trajectory_of",
]
