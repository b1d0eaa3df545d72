"""Reading flat observations by name."""

from enum import IntEnum

import numpy as np

from rover_sim.toolkit import BEAT_H, FLAT_FACTORS, FLAT_SLICES, SOL_BEATS, Array

SOL_H = SOL_BEATS * BEAT_H
_NEAR_H = 30.0  # a little over a sol, so that a day's work and its pass still fit


class Phase(IntEnum):
    EARLY = 0
    DEADLINE_NEAR = 1
    DEADLINE_PAST = 2
    CLOSING = 3


def field(flat: Array, name: str) -> Array:
    """In the field's own unit. One that holds a single number loses its axis."""
    place = FLAT_SLICES[name]
    values = flat[..., place].astype(np.float32) / FLAT_FACTORS[place]
    return values[..., 0] if values.shape[-1] == 1 else values


def in_recovery(flat: Array) -> Array:
    """A fault is flagged, or critical data is waiting."""
    return field(flat, "faults").any(axis=-1) | (field(flat, "critical_mbit") > 0)


def phase_of(flat: Array) -> Array:
    deadline_in_h = field(flat, "deadline_in_h")
    phase = np.where(deadline_in_h < _NEAR_H, Phase.DEADLINE_NEAR.value, Phase.EARLY.value)
    phase[deadline_in_h <= 0] = Phase.DEADLINE_PAST
    phase[field(flat, "time_left_h") < _NEAR_H] = Phase.CLOSING
    return phase
