"""The `lookahead` controller."""

from typing import Any

import numpy as np

from autonomy.constraint_filter.constraints import load_constraints, pack
from autonomy.constraint_filter.filter import Filter
from autonomy.lookahead.search import FUTURES, Intent, plan_all
from rover_sim.toolkit import Array, BatchController, Model, Observations, fixed_types, records

_plan_all = fixed_types(plan_all)


class Planner(BatchController):
    def __init__(self, constraints: Any = None) -> None:
        self._settings = load_constraints(constraints)
        self._model: Model | None = None

    def reset_batch(self, seeds: Array) -> None:
        self._model = None

    def act_batch(self, observations: Observations) -> Array:
        if self._model is None or not self._model.follows(observations):
            self._model = Model(observations, FUTURES)
            self._rules = pack(self._settings, self._model.rovers)
            self._intents = records(Intent, len(observations))
        actions = np.empty(len(observations), np.int64)
        readings = np.ascontiguousarray(observations.readings)
        _plan_all(self._model.futures, readings, self._rules, self._intents, actions)
        return actions

    def explain(self) -> str:
        intent = self._intents[0]
        science, price = intent["best"]["science"], intent["setting"]["price"]
        return f"Expects {science:.1f} more science, with energy priced at {price:.1f}"


class Lookahead(Filter):
    """Plans science and targets on sampled forecasts, under the filter's constraints."""

    shard_episodes = 100  # it is slow

    def __init__(self, constraints: Any = None) -> None:
        settings = load_constraints(constraints)
        if "relay_doubt_h" not in settings.model_fields_set:  # its plans count on every pass
            settings = settings.model_copy(update={"relay_doubt_h": 0.0})
        super().__init__(Planner(settings), settings)
