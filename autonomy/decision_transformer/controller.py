"""The `dt` controller."""

from typing import TYPE_CHECKING

import numpy as np

from autonomy.decision_transformer.tokens import CRITICAL_H, Priority
from rover_sim.toolkit import Array, BatchController, Gauge, Observations, Overlay

if TYPE_CHECKING:
    from autonomy.decision_transformer.policy import Policy


class DecisionTransformer(BatchController):
    """A learned policy that keeps to safety, then communication, then science."""

    def __init__(self, weights: str | None = None, device: str | None = None) -> None:
        from autonomy.decision_transformer.policy import Model  # torch is slow to import
        from autonomy.learning.runs import chosen_device

        self.model = Model.load(weights, chosen_device(device))
        self.trained_on = self.model.about.get("rovers")
        self._policy: Policy | None = None
        self._time_h = np.empty(0)

    def reset_batch(self, seeds: Array) -> None:
        self._policy = None

    def act_batch(self, observations: Observations) -> Array:
        from autonomy.decision_transformer.policy import Policy

        time_h = observations.time_h
        if self._policy is None or len(time_h) != len(self._time_h) or (time_h < self._time_h).any():
            self._policy = Policy(self.model, observations)
        elif (time_h == self._time_h).all():  # the same question
            return self._policy.actions.copy()
        self._time_h = time_h.copy()
        self.judgement = self._policy.judge(observations)
        self._policy.actions = self.judgement.action.numpy().argmax(axis=1)
        return self._policy.actions.copy()

    @property
    def ranked_actions(self) -> Array:
        return np.argsort(-self.judgement.action.numpy(), axis=1, kind="stable")

    def explain(self) -> Overlay:
        shares, criticality = (
            self.judgement.priority[0].softmax(0).tolist(),
            self.judgement.criticality[0].sigmoid().item(),
        )
        names = [each.name.replace("_", " ").capitalize() for each in Priority]
        gauges = [Gauge(name, share) for name, share in zip(names, shares, strict=True)]
        gauges.append(Gauge("Criticality", criticality, tone="bad" if criticality > 0.5 else "good"))
        says = f"It is serving {names[int(np.argmax(shares))].lower()}."
        warning = f" The nominal plan would likely lose the rover within {CRITICAL_H:g} h."
        return Overlay(says + warning * (criticality > 0.5), gauges=gauges)
