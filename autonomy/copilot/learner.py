"""Double DQN on the state and the pilot's action, under a penalty, a target rate or a budget."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch.nn import functional

from autonomy.copilot.network import Array, Network, Scales, Situation, action_values, best
from autonomy.copilot.optimiser import Optimiser
from autonomy.copilot.replay import Batch, Replay
from autonomy.copilot.terms import Account, Terms, Verdict, adapted

_RATE_ELASTICITY = 3  # about how far the logarithm of a rate falls for a unit of strictness; an estimate


class Task(Protocol):
    """Lanes that each have a pilot, and restart when their episode ends."""

    scales: Scales
    likeness: Array  # see `Account.judge`
    pilot_of: Array  # a number for each lane, from 0

    def begin(self, seed: int) -> Situation: ...

    def step(self, actions: Array) -> tuple[Situation, Array, Array]:
        """What follows, the rewards, and which episodes ended."""


class Mix(NamedTuple):
    """The odds of each form, where every episode draws its terms so that one network learns them all."""

    adaptive: float = 0.0
    penalty: float = 0.0
    both: float = 0.0  # a penalty and a budget
    budget: float = 0.0
    tolerance: float = 0.0


class Settings(NamedTuple):
    rounds: int  # each steps every lane once, and makes one update
    terms: Terms | Mix
    rates: tuple[float, ...] = ()  # targets; a penalty adapts for each with each pilot
    settling: int = 0  # rounds after those, in which nothing is learned and the penalties settle
    seed: int = 0
    width: int = 128
    discount: float = 0.99
    reach: int = 4  # steps in a return
    batch: int = 512
    replay_rows: int = 1000
    learning_rate: float = 1e-3
    muon: bool = False  # for the hidden matrices, in place of Adam
    huber: float = 1.0  # errors beyond this share of `Scales.reward` count linearly
    follows_tolerance: bool = False  # returns run on through actions that the baseline only tolerated
    target_lag: int = 100  # updates that the target network averages over
    exploration: tuple[float, float] = (0.3, 0.05)  # at first, and from a fifth of the way on
    dual_step: float = 5e-4  # for each step of one lane


class Learner:
    def __init__(
        self, task: Task, settings: Settings, kept: dict[str, Any] | None = None, device: Any = "cpu"
    ) -> None:
        """`kept` is an earlier `state()`. Episodes, the replay buffer and momenta begin afresh."""
        self.task, self.settings, self.round = task, settings, kept["round"] if kept else 0
        self._generator, self._device = np.random.default_rng([settings.seed, self.round]), device
        self._situation = task.begin(int(self._generator.integers(2**62)))
        (lanes, features), actions = self._situation.features.shape, len(task.likeness)
        layers = Network.untrained(features, actions, settings.width, task.scales, self._generator).layers
        penalties = task.scales.penalty(np.full((task.pilot_of.max() + 1, len(settings.rates)), 0.5))
        *arrays, penalties = kept["arrays"] if kept else [*layers, *layers, penalties]
        self._duals: Array = penalties
        self.penalties: Array = penalties  # for each pilot and rate: the duals, averaged while they settle
        tensors = [torch.tensor(each, device=device) for each in arrays]
        self._online, self._target = tensors[: len(layers)], tensors[len(layers) :]
        self._optimiser = Optimiser(self._online, settings.muon)
        self._acting = self.network
        self._replay = Replay(
            settings.replay_rows, lanes, len(layers[0]), actions, settings.reach, settings.discount
        )
        self._account, self._dual_of = Account(lanes, Terms()), np.full(lanes, -1)
        self._draw_terms(np.arange(lanes))

    @property
    def network(self) -> Network:
        """The target network is a running average, so it is also the steadier one to fly with."""
        return self._fetched(self._target)

    def _fetched(self, layers: list[torch.Tensor]) -> Network:
        return Network([each.numpy(force=True) for each in layers], self.task.scales)

    def state(self) -> dict[str, Any]:
        arrays = [*self._fetched(self._online).layers, *self.network.layers, self.penalties]
        return {"round": self.round, "arrays": arrays}

    @property
    def _progress(self) -> float:
        """Of the learning. It passes 1 while penalties settle."""
        return self.round / self.settings.rounds

    @property
    def rounds_left(self) -> int:
        return self.settings.rounds + self.settings.settling - self.round

    def advance(self, rounds: int) -> None:
        for _ in range(min(rounds, self.rounds_left)):
            self._play()
            # Fetched before the update, so that a GPU makes it while the lanes step.
            self._acting = self._fetched(self._online if self._progress < 1 else self._target)
            if self._replay.ready_rows and self._progress < 1:
                self._learn()
            self.round += 1

    def _play(self) -> None:
        situation, account, learning = self._situation, self._account, self._progress < 1
        adaptive = self._dual_of >= 0
        account.penalty[adaptive] = self._duals.ravel()[self._dual_of[adaptive]]
        verdict = account.judge(self._acting, situation, self.task.likeness)
        actions = self._explore(verdict) if learning else verdict.actions
        self._situation, rewards, ended = self.task.step(actions)
        intervened = actions != situation.proposed
        meant = verdict.actions if self.settings.follows_tolerance else best(verdict.values, verdict.is_open)
        rewards = (rewards - account.penalty * intervened) / self.task.scales.reward
        self._replay.add(verdict.inputs, verdict.is_open, actions, actions == meant, rewards, ended)
        account.left -= intervened
        if adaptive.any():  # what the policy chose counts, and not what exploring made of it
            self._adapt(self._dual_of[adaptive], (verdict.actions != situation.proposed)[adaptive])
        if ended.any():
            self._draw_terms(np.flatnonzero(ended))

    def _explore(self, verdict: Verdict) -> Array:
        """Tries the pilot's action, the best other one, or any: the first two are what it must tell apart."""
        chance = np.interp(self._progress, (0, 0.2), self.settings.exploration)
        lanes = np.flatnonzero(self._generator.random(len(verdict.actions)) < chance)
        is_open, proposed = verdict.is_open[lanes], self._situation.proposed[lanes]
        values, rows = verdict.values[lanes], np.arange(len(lanes))
        values[rows, proposed] = np.finfo(np.float32).min
        trials = np.stack(
            [proposed, best(values, is_open), best(self._generator.random(is_open.shape), is_open)]
        )
        actions = verdict.actions.copy()
        actions[lanes] = trials[self._generator.integers(len(trials), size=len(lanes)), rows]
        return actions

    def _learn(self) -> None:
        settings = self.settings
        sampled = self._replay.sample(settings.batch, self._generator)
        batch = Batch(*(torch.as_tensor(each, device=self._device) for each in sampled))
        with torch.no_grad():
            favoured = action_values(self._online, batch.later_inputs).where(batch.later_open, -torch.inf)
            chosen = favoured.max(1, keepdim=True).indices
            later = action_values(self._target, batch.later_inputs).gather(1, chosen)
            targets = batch.returns + batch.discounts * later[:, 0]
        taken = action_values(self._online, batch.inputs).gather(1, batch.actions[:, None])[:, 0]
        loss = functional.huber_loss(taken, targets, delta=settings.huber)
        decay = (1 + math.cos(math.pi * self._progress)) / 2
        self._optimiser.descend(loss, settings.learning_rate * decay)
        for target, online in zip(self._target, self._online, strict=True):
            target.lerp_(online.detach(), 1 / settings.target_lag)

    def _adapt(self, dual_of: Array, intervened: Array) -> None:
        rates = np.array(self.settings.rates)[dual_of % len(self.settings.rates)]
        excess = np.bincount(dual_of, intervened - rates, self.penalties.size).reshape(self.penalties.shape)
        lanes_each = len(dual_of) / self.penalties.size
        step = self.settings.dual_step * min(1, 8 / lanes_each)  # many lanes must not outrun its effect
        # Steps shrink while settling. A rate can be steep in its penalty, so only their average is steady.
        settled = max(self.round - self.settings.rounds, 0)
        step = 1 / (1 / step + _RATE_ELASTICITY * np.array(self.settings.rates) * lanes_each * settled)
        self._duals = adapted(self._duals, step * excess, self.task.scales)
        self.penalties = self.penalties + (self._duals - self.penalties) * 2 / (settled + 2)

    def _draw_terms(self, lanes: Array) -> None:
        terms, rates, scales = self.settings.terms, self.settings.rates, self.task.scales
        adaptive = np.full(len(lanes), bool(rates))
        if isinstance(terms, Mix):
            odds = np.array(Mix(adaptive=1) if self._progress >= 1 else terms)
            forms = self._generator.choice(Mix._fields, len(lanes), p=odds / odds.sum())
            strictness, plenty, laxness = self._generator.random((3, len(lanes)))
            adaptive &= forms == "adaptive"
            terms = Terms(
                np.isin(forms, ("penalty", "both")) * scales.penalty(strictness),
                np.where(np.isin(forms, ("budget", "both")), np.ceil(scales.most_budget * plenty**2), np.inf),
                (forms == "tolerance") * laxness**2,
            )
        duals = self.task.pilot_of[lanes] * len(rates) + self._generator.integers(
            len(rates) or 1, size=len(lanes)
        )
        self._dual_of[lanes] = np.where(adaptive, duals, -1)
        self._account.renew(lanes, terms)
