"""A trained network flying a batch of missions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from autonomy.decision_transformer import tokens
from autonomy.decision_transformer.network import Cache, Judgement, Network, Size
from autonomy.decision_transformer.tokens import Goal, Priority
from autonomy.learning.fields import SOL_H
from autonomy.learning.runs import arrays_of, fill
from autonomy.learning.weights import load_trained, save_weights
from autonomy.preferences.values import Values, revalued
from rover_sim.toolkit import Action, Activity, Array, Observations

METHOD = "dt"
# The activity of each action, and an action that stands for each activity.
_ACTIVITIES = np.array(
    [*range(Action.TARGET_0), *[Activity.DRIVE_TO_TARGET] * 4, *[Activity.DRIVE] * 8, *[Activity.OBSERVE] * 6]
)
_STANDS_FOR = np.array([*range(Action.TARGET_0), *[Action.TARGET_0] * 3, Action.INSTRUMENT_0])


@dataclass
class Model:
    """All that a weights file holds."""

    network: Network
    goal: Goal
    plain: bool  # conditioned on a flight's own science
    values: Values | None
    about: dict[str, Any]

    @classmethod
    def load(cls, reference: str | Path | None, device: torch.device) -> Self:
        weights = load_trained(reference, METHOD)
        with weights.unpacking():
            about = dict(weights.about)
            network = Network(Size(**about.pop("size")))
            fill(network, weights.arrays)
            goal, plain, values = Goal(**about.pop("goal")), about.pop("plain"), about.pop("values")
            return cls(network.to(device), goal, plain, values and Values(**values), about)

    def save(self, path: Path) -> None:
        own = {"size": self.network.size.model_dump(), "goal": self.goal._asdict(), "plain": self.plain}
        values = {"values": self.values and self.values.model_dump()}
        save_weights(path, METHOD, arrays_of(self.network), self.about | own | values)


class Policy:
    """Its memory of one batch of missions."""

    def __init__(self, model: Model, first: Observations) -> None:
        self._model = model
        self._cache = Cache(model.network.size, len(first), model.network.starts.device)
        self._flat: Array | None = None
        self._science_to_go = model.goal.science_per_sol * first.time_left_h / SOL_H
        self.actions = np.full(len(first), tokens.NO_PREVIOUS)
        if model.values:
            rovers = [briefing.rover for briefing in first.briefings]
            self._kinds = np.array([model.values.of_instruments(rover) for rover in rovers])

    @torch.inference_mode()
    def judge(self, observations: Observations) -> Judgement:
        """Set `actions` to what is then chosen."""
        flat, mask = observations.flat_and_mask()
        if self._flat is None:
            previous, priority = self.actions, np.full(len(flat), Priority.SCIENCE)
        else:
            # A filter or a person may have flown something else.
            obeyed = (_ACTIVITIES[self.actions] == observations.activity) | (observations.refused > 0)
            previous = np.where(obeyed, self.actions, _STANDS_FOR[observations.activity])
            priority = tokens.priority_of(self._flat, previous)
            if self._model.plain:
                self._science_to_go -= tokens.science_sent(self._flat, previous, flat)
        self._flat = flat
        if self._model.plain:
            returns = tokens.science_returns(np.maximum(self._science_to_go, 0))
        else:
            returns = tokens.expected_returns(flat, np.array(self._model.goal))
        leaning = np.zeros(mask.shape, np.float32)
        if self._model.values:
            flat, leaning = revalued(flat, self._model.values, self._kinds)
        step = tokens.tokens_of(flat, mask, returns, previous, priority)
        judged = self._model.network(tokens.Tokens(*(each[:, None] for each in step)), self._cache)
        action, *others = (each[:, 0].cpu() for each in judged)
        return Judgement(action + torch.from_numpy(leaning), *others)
