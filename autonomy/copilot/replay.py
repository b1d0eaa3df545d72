"""A replay buffer over lanes that step together, with returns that look several steps ahead."""

from typing import Any, NamedTuple

import numpy as np

from autonomy.copilot.network import Array


class Batch(NamedTuple):
    """Arrays, or the same as tensors."""

    inputs: Any
    actions: Any
    returns: Any
    discounts: Any  # of the value that follows; 0 where the episode ended
    later_inputs: Any
    later_open: Any


class Replay:
    def __init__(self, rows: int, lanes: int, inputs: int, actions: int, reach: int, discount: float) -> None:
        self._rows, self._lanes, self._reach, self._discount = rows, lanes, reach, discount
        self._inputs = np.zeros((rows, lanes, inputs), np.float32)
        self._open = np.zeros((rows, lanes, actions), bool)
        self._actions, self._spans = np.zeros((2, rows, lanes), np.int64)
        self._returns, self._discounts = np.zeros((2, rows, lanes), np.float32)
        self._growing = np.zeros((rows, lanes), bool)
        self._added = 0

    @property
    def ready_rows(self) -> int:
        """Those whose returns are complete."""
        return max(min(self._added, self._rows) - self._reach, 0)

    def add(
        self, inputs: Array, is_open: Array, actions: Array, greedy: Array, rewards: Array, ended: Array
    ) -> None:
        """A return stops short of an action that was not `greedy`, so it stays that of the best policy."""
        row = self._added % self._rows
        self._inputs[row], self._open[row], self._actions[row] = inputs, is_open, actions
        self._returns[row], self._discounts[row], self._spans[row], self._growing[row] = 0, 1, 0, True
        recent = (row - np.arange(min(self._reach, self._added + 1))) % self._rows
        self._growing[recent[1:]] &= greedy
        growing = self._growing[recent]
        self._returns[recent] += growing * self._discounts[recent] * rewards
        self._discounts[recent] *= np.where(growing, self._discount * ~ended, 1)
        self._spans[recent] += growing
        self._added += 1

    def sample(self, count: int, generator: np.random.Generator) -> Batch:
        ages = self._reach + generator.integers(self.ready_rows, size=count)
        rows, lanes = (self._added - 1 - ages) % self._rows, generator.integers(self._lanes, size=count)
        now, later = (rows, lanes), ((rows + self._spans[rows, lanes]) % self._rows, lanes)
        return Batch(
            self._inputs[now],
            self._actions[now],
            self._returns[now],
            self._discounts[now],
            self._inputs[later],
            self._open[later],
        )
