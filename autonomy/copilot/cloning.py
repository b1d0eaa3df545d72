"""`clone`: a pilot that draws each command as the one it was cloned from would have."""

import numpy as np

from autonomy.copilot.network import check_shapes, layers_in_order, outputs_of
from autonomy.copilot.pilots import Chancy
from autonomy.copilot.situations import FEATURES, features_of
from autonomy.learning.weights import load_trained
from rover_sim.toolkit import ACTIONS, FLAT_SLICES, Array, Observations

METHOD = "clone"
_AIMS = [FLAT_SLICES[name] for name in ("target_east_m", "target_north_m", "instrument_uses")]
INPUTS = FEATURES + sum(each.stop - each.start for each in _AIMS) + 2 * ACTIONS


def inputs_of(flat: Array, mask: Array, last: Array) -> Array:
    """People hold a command for a while, so the last one is an input."""
    aims = [flat[:, each].clip(-2, 2) for each in _AIMS]
    return np.hstack([features_of(flat, mask), *aims, mask, last[:, None] == np.arange(ACTIONS)])


class Clone(Chancy):
    """A pilot cloned by `rover train clone`; give `weights=DIR`."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        saved = load_trained(weights, METHOD)
        with saved.unpacking():
            self._layers = layers_in_order(saved.arrays)
            check_shapes(self._layers, INPUTS, ACTIONS)

    def act_batch(self, observations: Observations) -> Array:
        draws, (flat, mask) = self.draw(observations), observations.flat_and_mask()
        logits = outputs_of(self._layers, inputs_of(flat, mask, self.last))
        logits = np.where(mask, logits, -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float).cumsum(axis=1)
        self.last = (odds > draws[:, None] * odds[:, -1:]).argmax(axis=1)
        return self.last.copy()
