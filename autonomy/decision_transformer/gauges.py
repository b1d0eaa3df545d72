"""The state as the network reads it. Ramps between knots let a small network learn sharp thresholds."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from autonomy.decision_transformer.tokens import HORIZON_H
from rover_sim.toolkit import FLAT_BOUND, FLAT_FACTORS, FLAT_SIZE, FLAT_SLICES

_BATTERY_KNOTS = [0, 0.04, 0.08, 0.14, 0.2, 0.25, 0.3, 0.35, 0.42, 0.5, 0.58, 0.66, 0.74, 0.82, 0.9, 0.97, 1]
# A field's first number, or its lead over the next pass; and the knots, in the field's unit.
_KNOTS: dict[str, list[float]] = {
    "battery_fraction": _BATTERY_KNOTS,
    "local_time_h": [0, 4, 7, 8, 9.5, 11, 13, 15.5, 17, 18, 21, 24],
    "electronics_c": [-60, -52, -49, -46, -43, -40, -37, -32, -20, 0, 30, 50],
    "actuators_c": [-70, -58, -54, -50, -30],
    "tau": [0.6, 1, 1.5, 2.5, 4, 7],
    "deadline_in_h": [-0.2, 0, 2, 5, 10, 20, 29, 31, 55],
    "deadline_in_h-pass_in_h": [0, 2, 3, 4, 5, 6, 12, 26],
    "time_left_h": [0, 3, 8, 15, 29, 31],
    "time_left_h-pass_in_h": [0, 2, 3, 8],
    "critical_mbit": [0, 0.1, 4],
    "science_mbit": [0, 0.5, 20],
    "backlog_mbit": [0, 5],
    "silent_h": [0, 1, 28, 32],
    "progress": [0, 0.02],
    "load_w": [0, 8, 16, 30, 60],
    "sinkage": [0.2, 0.4, 0.5, 0.6],
    "target_distance_m": [0, 1, 1.5, 3, 10, 25],
}
_RANGES = {"time_h": (0, HORIZON_H), "time_left_h": (0, HORIZON_H), "deadline_in_h": (-24, HORIZON_H)}
_RANGES |= {"fault_age_h": (0, 72), "silent_h": (0, 72), "instrument_uses": (0, 3)}
FLAGS = slice(FLAT_SLICES["faults"].start, FLAT_SLICES["remedies"].stop)  # these have their own layer
_MAP_WEIGHT = 0.25  # the maps are half of the vector, and would drown the gauges


class Gauges(nn.Module):
    ramps: Tensor
    offsets: Tensor
    bounds: Tensor
    weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        spans = [(name, *span) for name, knots in _KNOTS.items() for span in pairwise(knots)]
        ramps, offsets = np.zeros((FLAT_SIZE, len(spans))), np.zeros(len(spans))
        for column, (names, low, high) in enumerate(spans):
            for name, sign in zip(names.split("-"), (1, -1), strict=False):
                row = FLAT_SLICES[name].start
                ramps[row, column] = sign / FLAT_FACTORS[row] / (high - low)
            offsets[column] = -low / (high - low)
        bounds, weights = np.outer([-FLAT_BOUND, FLAT_BOUND], np.ones(FLAT_SIZE)), np.ones(FLAT_SIZE)
        for name, limits in _RANGES.items():
            bounds[:, FLAT_SLICES[name]] = np.outer(limits, FLAT_FACTORS[FLAT_SLICES[name]])
        weights[FLAT_SLICES["map_east_m"].start :] = weights[FLAT_SLICES["slip_history"]] = _MAP_WEIGHT
        weights[FLAGS] = 0
        # Saved with the weights, so that those keep their meaning if the knots move.
        buffers = {"ramps": ramps, "offsets": offsets, "bounds": bounds, "weights": weights}
        for name, values in buffers.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))
        self.size = FLAT_SIZE + len(spans)

    def forward(self, flat: Tensor) -> Tensor:
        with torch.autocast(flat.device.type, enabled=False):
            flat = flat.float()
            ramps = (flat @ self.ramps).add_(self.offsets - 0.5).clamp_(-0.5, 0.5)
            return torch.cat([flat.clamp(*self.bounds).mul_(self.weights), ramps], -1)
