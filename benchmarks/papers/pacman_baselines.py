"""The learners that have no laws: each as published, and with those of PACMAN's aids that need none."""

import math
from abc import abstractmethod
from collections import defaultdict
from typing import ClassVar

import numpy as np

from autonomy.pacman.laws import State
from benchmarks.papers.pacman_learners import DISCOUNTS, RATES, SHARPNESSES, TRUST, Judge, Learner, Space
from benchmarks.papers.pacman_tasks import Result

MAX_STEPS = 200  # of an episode
_INITIAL_VALUES = (0.0, -3.0, -10.0, -30.0, 10.0)
# The first value of each is what the published method does, and the second is the aid at its plainest.
AIDS: Space = TRUST | {
    "weighs": (False, True),  # verdicts, by how far the teacher agrees with itself
    "forgets": (False, True),  # a teacher who was silent for an episode
    "rehearsals": (0, 1, 4),  # sweeps after each episode, over every step that it has ever taken
    "penalty": (0.0, 3.0, 1.0, 10.0),  # in those sweeps, for a step that is surely disapproved of
}


class Stepwise(Learner):
    """Learns as it goes. Actions go by their place in the task's."""

    def begin(self) -> None:
        self.settings = {key: values[0] for key, values in AIDS.items()} | self.settings
        self.values = self.table(self.settings.get("initial", 0.0))
        self.heard = self.verdicts()
        self._remembered: dict[tuple[State, int], Result] = {}

    def table(self, initial: float) -> defaultdict[State, list[float]]:
        return defaultdict(lambda: [initial] * len(self.task.actions))

    @abstractmethod
    def choose(self, state: State) -> int: ...

    @abstractmethod
    def update(
        self, state: State, action: int, reward: float, after: State | None, approved: bool | None
    ) -> None: ...

    @abstractmethod
    def forget(self) -> None: ...

    def episode(self, judge: Judge) -> float:
        state, total = self.task.start, 0.0
        for _ in range(MAX_STEPS):
            name = self.task.actions[action := self.choose(state)]
            (after, reward), approved = self.task.world[state][name], judge(state, name)
            self.heard.hear(state, name, approved)
            self._remembered.pop((state, action), None)
            self._remembered[state, action] = after, reward
            self.update(state, action, reward, after, approved)
            total += reward
            if after is None:
                break
            state = after
        if self.settings["forgets"] and self.heard.forget_if_silent():
            self.forget()
        if self.settings["rehearsals"]:
            self.rehearse()
        return total

    def rehearse(self) -> None:
        """The latest step first, so that one sweep carries the goal's value back to the start."""
        discount, penalty = self.settings["discount"], self.settings["penalty"]
        steps = [
            (self.values[state], action, reward + penalty * self._disfavour(state, action), after)
            for (state, action), (after, reward) in reversed(self._remembered.items())
        ]
        for values, action, worth, after in steps * self.settings["rehearsals"]:
            values[action] = worth + (discount * max(self.values[after]) if after else 0.0)

    def _disfavour(self, state: State, action: int) -> float:
        return min(self.heard.belief(state, self.task.actions[action]), 0.0)


class ActorCriticWithFeedback(Stepwise):
    space: ClassVar = RATES | {"natural": (False, True)}
    aids: ClassVar = AIDS | {"initial": _INITIAL_VALUES, "sharpness": SHARPNESSES}

    def begin(self) -> None:
        super().begin()
        self.learner = self.actor_critic()

    def choose(self, state):
        chances = self.learner.policy(state, self.task.actions)
        return self.rng.choices(range(len(chances)), chances)[0]

    def update(self, state, action, reward, after, approved):
        error, name = self.learner.criticise(state, reward, after), self.task.actions[action]
        if self.settings["weighs"]:  # all the verdicts on this step so far
            approved = belief > 0 if (belief := self.heard.belief(state, name)) else None
        self.learner.learn(state, self.task.actions, name, error, approved)

    def forget(self):
        self.learner.preferences.clear()

    def rehearse(self):
        """As in the swept PACMAN, the critic takes the swept values and the actor is made afresh."""
        super().rehearse()
        rates, sharpness = self.learner.rates, self.settings["sharpness"]
        for state, values in self.values.items():
            (feature,) = self.learner.features(state)
            best = self.learner.values[feature] = max(values)
            for name, value in zip(self.task.actions, values, strict=True):
                belief = self.heard.belief(state, name)
                criticised = (1 - abs(belief)) * max(sharpness * (value - best), -rates.surest)
                self.learner.preferences[name][feature] = belief * rates.feedback + criticised


class TamerRl(Stepwise):
    """Knox and Stone 2012: Sarsa(λ), with choices biased by a model of the feedback.

    The model's influence in a state is renewed by feedback there, and fades without it.
    """

    space: ClassVar = {
        "rate": (0.1, 0.3, 0.6, 1.0),
        "trace": (0.0, 0.5, 0.8),
        "discount": DISCOUNTS,
        "initial": _INITIAL_VALUES,
        "explore": (0.0, 0.01, 0.05),
        "model_rate": (0.05, 0.2, 0.5, 1.0),
        "influence": (1.0, 3.0, 10.0, 30.0, 100.0),
        "fading": (0.5, 0.8, 0.95, 1.0),  # kept from one episode to the next
    }
    aids: ClassVar = AIDS

    def begin(self) -> None:
        super().begin()
        self.model, self.episodes = self.table(0.0), 0
        self.taught_in: dict[State, int] = {}

    def episode(self, judge: Judge) -> float:
        self.episodes += 1
        self.traces: dict[tuple[State, int], float] = {}
        self.next_action = self._pick(self.task.start)
        return super().episode(judge)

    def _pick(self, state: State) -> int:
        settings, rng, model = self.settings, self.rng, self.model[state]
        if rng.random() < settings["explore"]:
            return rng.randrange(len(model))
        if settings["weighs"]:
            model = [self.heard.belief(state, name) for name in self.task.actions]
        weight = settings["influence"] * settings["fading"] ** (self.episodes - self.taught_in.get(state, 0))
        scores = [
            value + weight * liking + 1e-9 * rng.random()
            for value, liking in zip(self.values[state], model, strict=True)
        ]
        return scores.index(max(scores))

    def choose(self, state):
        return self.next_action

    def update(self, state, action, reward, after, approved):
        settings = self.settings
        if approved is not None:
            model = self.model[state]
            model[action] += settings["model_rate"] * (2 * approved - 1 - model[action])
            self.taught_in[state] = self.episodes
        error = reward - self.values[state][action]
        if after is not None:
            self.next_action = self._pick(after)
            error += settings["discount"] * self.values[after][self.next_action]
        self.traces[state, action] = 1.0
        for (at, taken), trace in self.traces.items():
            self.values[at][taken] += settings["rate"] * error * trace
        decay = settings["discount"] * settings["trace"]
        self.traces = {each: trace * decay for each, trace in self.traces.items() if trace * decay > 0.05}

    def forget(self):
        self.model.clear()


class Bql(Stepwise):
    """Griffith et al. 2013: Bayesian Q-learning (Dearden et al. 1998), with its policy shaped by Advise.

    Each value has a normal-gamma posterior, updated by moments. An action's chance of being best, found
    by sampling those, is multiplied by its chance according to the feedback.
    """

    space: ClassVar = {
        "initial": _INITIAL_VALUES,
        "weight": (0.01, 0.1, 1.0),  # of that mean, in observations
        "shape": (2.0, 10.0, 1000.0),
        "variance": (0.01, 0.1, 1.0, 10.0),
        "discount": (0.7, *DISCOUNTS),
        "consistency": (0.55, 0.7, 0.8, 0.9, 0.99),
    }
    aids: ClassVar = AIDS
    _SAMPLES = 100

    def begin(self) -> None:
        super().begin()
        weight, shape, variance = (self.settings[key] for key in ("weight", "shape", "variance"))
        self.prior = weight, shape, variance * (shape - 1)
        self.posteriors: dict[tuple[State, int], tuple[float, float, float]] = {}  # their means are `values`
        self.deviations, self.votes = self.table(_deviation(*self.prior)), self.table(0)
        # Drawn ahead, at the prior's degrees of freedom.
        generator = np.random.default_rng(self.rng.getrandbits(32))
        self.noise = generator.standard_t(2 * shape, (20 * self._SAMPLES, len(self.task.actions)))

    def choose(self, state):
        first, votes = self.rng.randrange(len(self.noise) - self._SAMPLES), self.votes[state]
        draws = self.noise[first : first + self._SAMPLES] * self.deviations[state] + self.values[state]
        wins = {action: count for action, count in enumerate(np.bincount(draws.argmax(1)).tolist()) if count}
        consistency = (
            (1 + self.heard.reliability) / 2 if self.settings["weighs"] else self.settings["consistency"]
        )
        odds, most = consistency / (1 - consistency), max(votes[action] for action in wins)
        return self.rng.choices(
            [*wins], [count * odds ** (votes[each] - most) for each, count in wins.items()]
        )[0]

    def update(self, state, action, reward, after, approved):
        if approved is not None:
            self.votes[state][action] += 2 * approved - 1
        target, spread, discount = reward, 0.0, self.settings["discount"]
        if after is not None:
            best = max(self.values[after])
            weight, shape, scale = self.posteriors.get((after, self.values[after].index(best)), self.prior)
            target += discount * best
            spread = discount**2 * (weight + 1) / weight * scale / (shape - 1)
        mean = self.values[state][action]
        weight, shape, scale = self.posteriors.get((state, action), self.prior)
        scale += spread / 2 + weight * (target - mean) ** 2 / (2 * (weight + 1))
        self.values[state][action] = (weight * mean + target) / (weight + 1)
        self.posteriors[state, action] = weight + 1, shape + 0.5, scale
        self.deviations[state][action] = _deviation(*self.posteriors[state, action])

    def forget(self):
        self.votes.clear()


def _deviation(weight: float, shape: float, scale: float) -> float:
    """The scale of a normal-gamma's mean, which has Student's distribution."""
    return math.sqrt(scale / (shape * weight))
