"""What the transformer is told at a step. All of it comes from observations and its own earlier actions."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from autonomy.learning.fields import SOL_H, field, in_recovery, phase_of
from rover_sim.toolkit import ACTIONS, SOL_BEATS, STEP_BEATS, Action, Array

SOL_STEPS = SOL_BEATS // STEP_BEATS
HORIZON_H = 5 * SOL_H  # a longer mission looks this long, until its end draws near
CRITICAL_H = 12.0  # criticality is the chance that the nominal plan would lose the rover this soon
NO_PREVIOUS = ACTIONS
_LOW_BATTERY = 0.35
_SCIENCE_SCALE = 20.0


class Priority(IntEnum):
    SURVIVAL = 0
    REPAIR = 1
    COMMUNICATION = 2
    CRITICAL_SCIENCE = 3
    SCIENCE = 4


class Goal(NamedTuple):
    """What a pilot achieves on average. One flight's own result would reward luck."""

    science_per_sol: float
    recovered: float
    survived: float


class Tokens(NamedTuple):
    """One for each step, along any leading axes. No token holds the action or priority that it predicts."""

    state: Any
    mask: Any
    returns: Any  # science to go, and the chances of recovering and of surviving
    previous_action: Any
    previous_priority: Any
    step_of_sol: Any
    phase: Any
    recovering: Any


def tokens_of(flat: Array, mask: Array, returns: Array, action: Array, priority: Array) -> Tokens:
    """`action` and `priority` are those of the step before."""
    step_of_sol = (field(flat, "local_time_h") * (SOL_STEPS / 24) + 0.1).astype(np.int64) % SOL_STEPS
    recovering = in_recovery(flat).astype(np.int64)
    return Tokens(flat, mask, returns, action, priority, step_of_sol, phase_of(flat), recovering)


def expected_returns(flat: Array, goals: Array) -> Array:
    returns = np.array(np.broadcast_to(goals, (*flat.shape[:-1], len(Goal._fields))), np.float32)
    returns[..., 0] *= np.minimum(field(flat, "time_left_h"), HORIZON_H) / SOL_H / _SCIENCE_SCALE
    return returns


def science_returns(science_to_go: Array) -> Array:
    """What a plain decision transformer is told."""
    return (science_to_go[..., None] * [1 / _SCIENCE_SCALE, 0, 0]).astype(np.float32)


def science_sent(before: Array, action: Array, after: Array) -> Array:
    """As the rover knows it, since a policy may not read the reward."""
    fall = np.maximum(field(before, "science_value") - field(after, "science_value"), 0)
    return fall * ((action == Action.RELAY) | (action == Action.DIRECT))


_SERVES = np.full(ACTIONS, Priority.SCIENCE)
_SERVES[[Action.RELAY, Action.DIRECT]] = Priority.COMMUNICATION
_SERVES[[Action.RESET, Action.SHED_LOAD, Action.SWITCH_RADIO, Action.PURGE, Action.BACK_OUT]] = (
    Priority.REPAIR
)
_SERVES[[Action.HEAT, Action.PARK_SUNWARD]] = Priority.SURVIVAL
REPAIRS = _SERVES == Priority.REPAIR
RESTS = np.isin(np.arange(ACTIONS), [Action.IDLE, Action.SLEEP, Action.DEEP_SLEEP])


def priority_of(flat: Array, action: Array) -> Array:
    """The scripted label: what an action serves, or for a rest, what the rover is waiting for."""
    rests, serves = RESTS[action], _SERVES[action]
    threatened = field(flat, "faults").any(axis=-1) | (field(flat, "battery_fraction") < _LOW_BATTERY)
    owes = field(flat, "target_critical").any(axis=-1) & (field(flat, "deadline_in_h") > 0)
    # Each overrules those before it. `np.select` would take a tenth of a lone mission's decision.
    priority = np.where(owes, Priority.CRITICAL_SCIENCE.value, Priority.SCIENCE.value)
    priority[rests & (field(flat, "critical_mbit") > 0)] = Priority.COMMUNICATION
    priority[rests & threatened] = Priority.SURVIVAL
    return np.where(serves == Priority.SCIENCE.value, priority, serves)
