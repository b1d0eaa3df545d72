"""What a controller is."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from rover_sim.core.chance import Stream, random_bits
from rover_sim.core.layout import Array
from rover_sim.mission.command import Command
from rover_sim.mission.observation import Observation, Observations


class Controller(Protocol):
    """Any object with `act`. It may also have `reset(seed)`, which is called before each mission."""

    def act(self, observation: Observation) -> Command | int: ...


class BatchController(ABC):
    """A controller that decides for many missions at once. One mission is its batch of one."""

    @abstractmethod
    def act_batch(self, observations: Observations) -> Any:
        """An array with an action for each mission, or a list with a command or an action for each."""

    def reset_batch(self, seeds: Array) -> None:  # noqa: B027
        """Called with a seed for each mission before the first step."""

    def act(self, observation: Observation) -> Command:
        command = self.act_batch(observation.as_batch())[0]
        return command if isinstance(command, Command) else Command.from_action(command)

    def reset(self, seed: int) -> None:
        self.reset_batch(np.array([seed]))


def reset_any(controller: Any, seeds: Array) -> None:
    """Of either kind. One that is no `BatchController` flies a batch of one."""
    if isinstance(controller, BatchController):
        controller.reset_batch(seeds)
    elif hasattr(controller, "reset"):
        controller.reset(int(seeds[0]))


def act_any(controller: Any, observations: Observations) -> Any:
    """What `act_batch` gives, from a controller of either kind."""
    if isinstance(controller, BatchController):
        return controller.act_batch(observations)
    return [controller.act(observations[0])]


def controller_seeds(scenario_seeds: Array) -> Array:
    return np.array([controller_seed(seed) for seed in scenario_seeds.tolist()])


def controller_seed(scenario_seed: int) -> int:
    """Fixed by the scenario, but no key to its weather or ground."""
    with np.errstate(over="ignore"):
        return random_bits(scenario_seed, Stream.ACTIONS, 0) % 2**31
