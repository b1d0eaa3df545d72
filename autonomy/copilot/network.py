"""The copilot's action values, for any penalty and any budget left (Tan et al., AAAI 2022)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_PENALTY, _STRICTNESS, _SCARCITY = -3, -2, -1  # the last inputs
_ADVANTAGE_SCALE = 0.1  # one action changes the return far less than states differ


class Situation(NamedTuple):
    """What the copilot is shown, with a row for each lane."""

    features: Array  # of the state, each of about unit size
    proposed: Array  # the pilot's action
    options: Array  # for each action, whether the copilot could put it in the pilot's place


class Scales(NamedTuple):
    """Of a task. Rewards and penalties are in its own unit."""

    reward: float  # about the largest that matters
    slight_penalty: float  # one that barely deters
    most_penalty: float
    most_budget: int  # a larger one counts as ample

    def strictness(self, penalty: Any) -> Any:
        """From 0 to 1, and logarithmic over the penalties that matter."""
        return np.log1p(penalty / self.slight_penalty) / np.log1p(self.most_penalty / self.slight_penalty)

    def penalty(self, strictness: Any) -> Any:
        return self.slight_penalty * np.expm1(strictness * np.log1p(self.most_penalty / self.slight_penalty))


def new_layers(inputs: int, width: int, outputs: int, generator: np.random.Generator) -> list[Array]:
    """Each layer's weights, then its biases."""
    layers: list[Array] = []
    for shape in pairwise((inputs, width, width, outputs)):
        layers += [generator.normal(0, shape[0] ** -0.5, shape), np.zeros(shape[1])]
    layers[-2] *= 0.01
    return [each.astype(np.float32) for each in layers]


def arrays_by_name(layers: list[Array]) -> dict[str, Array]:
    """For a weights file."""
    return {str(place): each for place, each in enumerate(layers)}


def layers_in_order(arrays: dict[str, Array]) -> list[Array]:
    return [arrays[str(place)] for place in range(len(arrays))]


def outputs_of(layers: list[Any], inputs: Any) -> Any:
    """It takes numpy arrays or torch tensors, so that flying needs no torch."""
    for weights, biases in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        inputs = inputs @ weights
        inputs += biases
        inputs = np.maximum(inputs, 0, out=inputs) if isinstance(inputs, np.ndarray) else inputs.relu_()
    return inputs @ layers[-2] + layers[-1]


def check_shapes(layers: list[Array], inputs: int, outputs: int) -> None:
    made = outputs_of(layers, np.ones((1, inputs), np.float32)) if len(layers) > 1 else np.zeros(0)
    if made.shape != (1, outputs) or not np.isfinite(made).all():
        raise ValueError(f"its network does not give {outputs} finite outputs")


@dataclass
class Network:
    layers: list[Array]
    scales: Scales

    @classmethod
    def untrained(
        cls, features: int, actions: int, width: int, scales: Scales, generator: np.random.Generator
    ) -> Self:
        return cls(new_layers(features + actions + 3, width, 2 + actions, generator), scales)

    def check(self, features: int, actions: int) -> None:
        check_shapes(self.layers, features + actions + 3, 2 + actions)

    def inputs(self, situation: Situation, penalty: Array, left: Array) -> Array:
        lanes, features = situation.features.shape
        inputs = np.zeros((lanes, len(self.layers[0])), np.float32)
        inputs[:, :features] = situation.features
        inputs[np.arange(lanes), features + situation.proposed] = 1
        inputs[:, _PENALTY] = penalty / self.scales.reward
        inputs[:, _STRICTNESS] = 4 * self.scales.strictness(penalty) - 2
        inputs[:, _SCARCITY] = 2 / np.sqrt(1 + left)
        return inputs


def action_values(layers: list[Any], inputs: Any) -> Any:
    """(lanes, actions), in units of `Scales.reward`.

    The penalty is known, so it is subtracted and not learned. What a unit of budget is worth is learned.
    """
    outputs = outputs_of(layers, inputs)
    value, price, advantages = outputs[:, :1], abs(outputs[:, 1:2]), outputs[:, 2:]
    overrides = 1 - inputs[:, _PENALTY - advantages.shape[1] : _PENALTY]
    charge = inputs[:, _PENALTY, None] + _ADVANTAGE_SCALE * price * inputs[:, _SCARCITY, None]
    return value + _ADVANTAGE_SCALE * advantages - overrides * charge


def open_actions(situation: Situation, left: Array) -> Array:
    """The pilot's, and the options while the budget lasts. Every choice is made among these."""
    is_open = situation.options & (left >= 1)[:, None]
    is_open[np.arange(len(is_open)), situation.proposed] = True
    return is_open


def best(values: Array, among: Array) -> Array:
    return np.where(among, values, -np.inf).argmax(axis=1)


def tolerated(values: Array, is_open: Array, likeness: Array, tolerance: Array) -> Array:
    """Of the actions near enough to the best, the most like the pilot's (Reddy, Dragan and Levine 2018).

    A tolerance of 0 takes the best action, and 1 always keeps the pilot's.
    """
    highest = np.where(is_open, values, -np.inf).max(axis=1, keepdims=True)
    lowest = np.where(is_open, values, np.inf).min(axis=1, keepdims=True)
    fit = np.where(is_open & (highest - values <= tolerance[:, None] * (highest - lowest)), likeness, -1)
    return best(values, fit == fit.max(axis=1, keepdims=True))
