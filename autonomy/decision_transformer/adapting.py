"""Learning a new kind of anomaly from a few demonstrations, and meta-learning to do that well.

The meta-learner is first-order MAML with a learned step size for each tensor. Known kinds make poor
practice, as there is nothing left to learn from them, so each is disguised as a new one.
"""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from autonomy.decision_transformer.fitting import loss_on
from autonomy.decision_transformer.lessons import Batch, Lesson, Windows
from autonomy.decision_transformer.network import Network
from autonomy.decision_transformer.tokens import Goal
from rover_sim.toolkit import ACTIONS, FLAT_SLICES, Action, Array
from rover_sim.toolkit.flights import Trajectory

DEMONSTRATIONS, STEPS = 10, 32
FIRST_RATE = 3e-4
_WINDOWS = 12
_CURE_WEIGHT = 20.0  # in the loss, or doing nothing would be nearly the best way to adapt
_CURE_ODDS = 100.0  # about half the windows then hold a cure
_MOST_RATE = 0.1
# None of these is routine.
_CURES = [Action.RESET, Action.SHED_LOAD, Action.SWITCH_RADIO, Action.PURGE, Action.STOW_ARM]


class Disguise(NamedTuple):
    """Shows faults as a kind never met, and perhaps as cured by another command."""

    shown_as_other: bool  # as a user's own anomaly is; or else by no known flag
    cure: Action | None = None

    def __call__(self, batch: Batch, chosen: Array | slice = slice(None)) -> Batch:
        """Changes the chosen windows in place."""
        flags, remedies = (batch.tokens.state[..., FLAT_SLICES[name]] for name in ("faults", "remedies"))
        flags[chosen, :, -1] = flags[chosen, :, 1:].max(axis=-1) * self.shown_as_other
        flags[chosen, :, 1:-1] = 0  # a storm, the first, shows in the sky anyway
        for old in _CURES:
            if self.cure and old != self.cure:
                called = remedies[..., old - Action.RESET] > 0
                remedies[called, old - Action.RESET], remedies[called, self.cure - Action.RESET] = 0, 1
                batch.action[called & (batch.action == old)] = self.cure
                batch.tokens.mask[called, self.cure] = True
                before = batch.tokens.previous_action[:, 1:]
                before[called[:, :-1] & (before == old)] = self.cure
        return batch


def _task_loss(network: Network, batch: Batch) -> torch.Tensor:
    weights = torch.ones(ACTIONS, device=network.starts.device)
    weights[_CURES] = _CURE_WEIGHT
    return loss_on(network, batch, weights=weights)


def adapted(network: Network, batches: Sequence[Batch], rates: Mapping[str, float]) -> Network:
    """A copy that has taken one step on each batch."""
    learner = copy.deepcopy(network)
    groups = [{"params": [each], "lr": rates[name]} for name, each in learner.named_parameters()]
    optimiser = torch.optim.Adam(groups, fused=True)
    for batch in batches:
        optimiser.zero_grad()
        _task_loss(learner, batch).backward()
        optimiser.step()
    optimiser.zero_grad()
    return learner


def practice(
    network: Network, flights: Sequence[Trajectory], goal: Goal, rng: np.random.Generator, steps: int = STEPS
) -> list[Batch]:
    windows = Windows([Lesson(flights, goal, 1)], network.size.context, _CURE_ODDS)
    return [windows.draw(_WINDOWS, rng) for _ in range(steps)]


class MetaLearner:
    def __init__(
        self, network: Network, demonstrations: Sequence[Trajectory], goal: Goal, log_rates: torch.Tensor
    ) -> None:
        self._network, self._goal, self._log_rates = network, goal, log_rates
        by_kind = defaultdict(list)
        for flight in demonstrations:
            by_kind[flight.anomaly].append(flight)
        self.tasks = [flights for flights in by_kind.values() if len(flights) > DEMONSTRATIONS]

    def rates(self) -> dict[str, float]:
        names = [name for name, _ in self._network.named_parameters()]
        return dict(zip(names, self._log_rates.exp().clamp(max=_MOST_RATE).tolist(), strict=True))

    def gather_gradients(self, usual: Batch, rng: np.random.Generator) -> None:
        """Adapts to one task, and asks how it then does on that task and on `usual` flying."""
        flights = self.tasks[rng.integers(len(self.tasks))]
        flights = [flights[index] for index in rng.permutation(len(flights))[: 4 * DEMONSTRATIONS]]
        disguise = Disguise(rng.random() < 0.5, _CURES[rng.integers(len(_CURES))])
        lessons = practice(self._network, flights[:DEMONSTRATIONS], self._goal, rng)
        learner = adapted(self._network, [disguise(batch) for batch in lessons], self.rates())
        tests = practice(self._network, flights[DEMONSTRATIONS:], self._goal, rng, 3)
        on_task = torch.stack([_task_loss(learner, disguise(batch)) for batch in tests]).mean()
        (on_task + loss_on(learner, usual)).backward()
        slopes = []
        for before, after in zip(self._network.parameters(), learner.parameters(), strict=True):
            assert after.grad is not None
            before.grad = after.grad
            # The move is in proportion to its rate.
            slopes.append((after.grad * (after - before)).sum().item())
        self._log_rates.grad = torch.tensor(slopes)
