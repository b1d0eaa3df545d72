"""The terms on which a copilot may intervene, and the account that holds it to them."""

import math
from typing import Any, NamedTuple

import numpy as np

from autonomy.copilot.network import (
    Array,
    Network,
    Scales,
    Situation,
    action_values,
    best,
    open_actions,
    tolerated,
)


class Terms(NamedTuple):
    """Numbers, or an array of each with one for every lane."""

    penalty: Any = 0.0  # reward lost by each intervention
    budget: Any = math.inf  # interventions in an episode
    tolerance: Any = 0.0  # the baseline's


class Verdict(NamedTuple):
    actions: Array
    values: Array
    is_open: Array
    inputs: Array


class Account:
    """Each lane's terms, and what is left of its budget."""

    def __init__(self, lanes: int, terms: Terms, reserve_price: float = 0.0) -> None:
        """An intervention must gain at least `reserve_price` over the root of the budget left.

        Else errors in the values pass for small gains, and spend a budget before it is needed.
        """
        self._reserve_price = reserve_price
        self.penalty, self.left, self.tolerance = np.zeros((3, lanes))
        self.renew(slice(None), terms)

    def renew(self, lanes: Any, terms: Terms) -> None:
        self.penalty[lanes], self.left[lanes], self.tolerance[lanes] = terms

    def judge(self, network: Network, situation: Situation, likeness: Array) -> Verdict:
        """`likeness[a, b]` is 0 or more, and is highest where `b` is `a`."""
        inputs = network.inputs(situation, self.penalty, self.left)
        values, is_open = action_values(network.layers, inputs), open_actions(situation, self.left)
        margin = np.maximum(self._reserve_price / np.sqrt(self.left.clip(1)) - self.penalty, 0)
        is_pilots = situation.proposed[:, None] == np.arange(values.shape[1])
        actions = best(values + is_pilots * margin[:, None] / network.scales.reward, is_open)
        lax = np.flatnonzero(self.tolerance)
        if len(lax):
            alike = likeness[situation.proposed[lax]]
            actions[lax] = tolerated(values[lax], is_open[lax], alike, self.tolerance[lax])
        return Verdict(actions, values, is_open, inputs)


def adapted(penalty: Array, excess: Array, scales: Scales) -> Array:
    """A step of dual ascent. `excess` is interventions over the target, times the step size.

    The step is taken on a logarithmic scale, so that one size suits small penalties and large.
    """
    return scales.penalty(np.clip(scales.strictness(penalty) + excess, 0, 1))
