"""A Mars rover mission simulator with pluggable autonomy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrapt import when_imported

if TYPE_CHECKING:
    from rover_sim.control.controller import BatchController as BatchController
    from rover_sim.control.flying import fly as fly
    from rover_sim.control.registry import load_controller as load_controller
    from rover_sim.core.errors import InputError as InputError
    from rover_sim.mission.command import Action as Action
    from rover_sim.mission.command import Activity as Activity
    from rover_sim.mission.command import Command as Command
    from rover_sim.mission.fleet import Fleet as Fleet
    from rover_sim.mission.forecasting import forecast as forecast
    from rover_sim.mission.mission import Mission as Mission
    from rover_sim.mission.observation import Observation as Observation
    from rover_sim.mission.observation import Observations as Observations
    from rover_sim.mission.outcome import Outcome as Outcome
    from rover_sim.mission.record import load_record as load_record
    from rover_sim.mission.record import save_record as save_record
    from rover_sim.mission.scenario import Scenario as Scenario
    from rover_sim.mission.scenario import load_scenario as load_scenario
    from rover_sim.recovery.sets import load_set as load_set
    from rover_sim.recovery.windows import measure_window as measure_window

# Names load on first use, so that importing the package does not pay for numba.
_HOMES = {
    "Action": "mission.command",
    "Activity": "mission.command",
    "BatchController": "control.controller",
    "Command": "mission.command",
    "Fleet": "mission.fleet",
    "InputError": "core.errors",
    "Mission": "mission.mission",
    "Observation": "mission.observation",
    "Observations": "mission.observation",
    "Outcome": "mission.outcome",
    "Scenario": "mission.scenario",
    "fly": "control.flying",
    "forecast": "mission.forecasting",
    "load_controller": "control.registry",
    "load_record": "mission.record",
    "load_scenario": "mission.scenario",
    "load_set": "recovery.sets",
    "measure_window": "recovery.windows",
    "save_record": "mission.record",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rover_sim' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"rover_sim.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__


@when_imported("gymnasium")  # or at once if it has been; importing it here would double `rover --help`
def _register(gymnasium: Any) -> None:
    gymnasium.register(
        "RoverSim/Mission-v0",
        entry_point="rover_sim.envs.single:MissionEnv",
        vector_entry_point="rover_sim.envs.vector:MissionVectorEnv",
    )
