"""The wrapper that `NAME+filter` puts round a controller."""

from dataclasses import replace
from typing import Any

import numpy as np

from autonomy.constraint_filter.constraints import load_constraints, pack
from autonomy.constraint_filter.scoring import LOST
from autonomy.constraint_filter.screening import Screen, screen_all
from autonomy.constraint_filter.vetoes import Veto
from rover_sim import InputError
from rover_sim.toolkit import (
    ACTIONS,
    BEAT_H,
    NO_ACTION,
    Action,
    Activity,
    Array,
    BatchController,
    Command,
    Level,
    Model,
    Observations,
    Overlay,
    act_any,
    checked_actions,
    fixed_types,
    records,
    reset_any,
)

_RANKED_TRIED = 3
_screen_all = fixed_types(screen_all)
# What to try in an activity's place before the backup.
_NEAREST = np.full(len(Activity), NO_ACTION)
_NEAREST[[Activity.RELAY, Activity.DEEP_SLEEP, Activity.IDLE]] = Action.DIRECT, Action.SLEEP, Action.SLEEP


def _next_choices(ranked: Any, proposals: Array, allowed: Array) -> Array:
    """The best few that are not the proposal, which need not be the first, and that would not be refused."""
    ranked = np.reshape(ranked, (len(proposals), -1))
    if ranked.size:
        ranked = checked_actions(ranked.ravel(), ranked.size).reshape(ranked.shape)
    ranked = ranked.astype(np.int64)
    usable = (ranked != proposals[:, None]) & (allowed[:, None] >> ranked & 1 == 1)
    best = np.argsort(~usable, axis=1, kind="stable")[:, :_RANKED_TRIED]
    return np.take_along_axis(np.where(usable, ranked, NO_ACTION), best, axis=1)


class Filter(BatchController):
    """Passes a safe command untouched, and replaces any other."""

    def __init__(self, controller: Any, constraints: Any = None) -> None:
        """`constraints` is a YAML file, a mapping like one, or a list of `Constraint`."""
        self.controller = controller
        self._settings = load_constraints(constraints)
        self._model: Model | None = None
        self._proposals: Any = None
        self.interventions: Any = 0

    def reset_batch(self, seeds: Array) -> None:
        self._model = None
        reset_any(self.controller, seeds)

    def act_batch(self, observations: Observations) -> Any:
        if self._model is None or not self._model.follows(observations):
            self._model = Model(observations)
            self._rules = pack(self._settings, self._model.rovers)
            self._constraints = self._settings.for_rover(self._model.rovers[0])  # alike in name on any
            self._screens = records(Screen, len(observations))
            self.interventions = self._screens["vetoes"]
        self._proposals = self._propose(observations)
        _screen_all(
            self._model.futures,
            np.ascontiguousarray(observations.readings),
            self._rules,
            np.ascontiguousarray(self._candidates(observations, self._model), np.int64),
            self._screens,
        )
        if isinstance(self._proposals, np.ndarray):
            return self._screens["chosen"].copy()
        return [self._chosen(index) for index in range(len(observations))]

    def _propose(self, observations: Observations) -> Any:
        proposals = act_any(self.controller, observations)
        if len(proposals) != len(observations):
            raise InputError(
                f"+filter: {len(observations)} missions need as many commands, not {len(proposals)};"
                " only a BatchController can fly more than one"
            )
        return proposals

    def _candidates(self, observations: Observations, model: Model) -> Array:
        if isinstance(self._proposals, np.ndarray):
            first = checked_actions(self._proposals, len(observations))
        else:
            first = np.array(
                [model.order_of(index, command) for index, command in enumerate(self._proposals)]
            )
        ranked = getattr(self.controller, "ranked_actions", None)
        if ranked is not None:
            return np.column_stack([first, _next_choices(ranked, first, observations.readings["allowed"])])
        nearest = _NEAREST[model.futures.world.orders["activity"][first]]
        for index in np.flatnonzero(first >= ACTIONS).tolist():
            if self._proposals[index].blind:  # the same drive, guarded
                nearest[index] = model.order_of(
                    index, replace(self._proposals[index], blind=False), second=True
                )
        return np.column_stack([first, nearest])

    def _proposed(self, index: int) -> Command:
        proposal = self._proposals[index]
        return proposal if isinstance(proposal, Command) else Command.from_action(proposal)

    def _chosen(self, index: int) -> Command:
        screen, proposed = self._screens[index], self._proposed(index)
        if not screen["vetoed"]:
            return proposed
        if screen["chosen"] >= ACTIONS:
            return replace(proposed, blind=False)
        return replace(Command.from_action(screen["chosen"]), step_s=proposed.step_s)

    def veto(self, index: int = 0) -> Veto | None:
        """Why the last proposal for that mission was replaced, if it was."""
        if self._model is None or not self._screens["vetoed"][index]:
            return None
        score = self._screens[index]["proposal"]
        name = quantity = "loss"
        if score["constraint"] != LOST:
            broken = self._constraints[score["constraint"]]
            name, quantity = broken.name, str(broken.quantity)
        time_h, now_h = float(score["time_h"]), float(self._model.futures.estimates["now"][index]) * BEAT_H
        return Veto(
            self._proposed(index),
            self._chosen(index),
            name,
            Level(score["level"]).name.lower(),
            float(score["margin"]),
            time_h,
            time_h - now_h,
            quantity,
        )

    def explain(self) -> Overlay:
        told = self.controller.explain() if hasattr(self.controller, "explain") else None
        overlay = told if isinstance(told, Overlay) else Overlay(told or "")
        return overlay._replace(veto=str(self.veto() or overlay.veto))

    def receive(self, cue: Any) -> None:
        if hasattr(self.controller, "receive"):
            self.controller.receive(cue)
