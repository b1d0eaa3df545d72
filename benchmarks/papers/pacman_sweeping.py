"""A critic that is swept over the laws' transitions, so that it values steps that were never taken.

It is tabular and undiscounted: for a goal whose states can all be listed, and whose steps cost something.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from autonomy.pacman.laws import Goal, State, meets
from autonomy.pacman.transitions import Transitions
from benchmarks.papers.pacman_verdicts import Verdicts

_NO_WAY = -1e9  # the worth of a step that the laws forbid, and the value of a dead end


class Sweeps(NamedTuple):
    untried: float  # the cost of a step into a state never entered, over the median of those met
    unrewarded: float  # the cost of every step, while reward is kept from the actor
    prior: float  # the log-odds that the teacher approves of a step that it has not judged
    blame: float  # the share of a disapproval that falls on the other ways into the same state
    penalty: float  # in reward, for each unit of -log(chance that the teacher approves)
    sharpness: float  # the actor's log-odds for each unit of advantage


class SweptActorCritic:
    def __init__(
        self, transitions: Transitions, start: State, goal: Goal, sweeps: Sweeps, verdicts: Verdicts
    ) -> None:
        self._sweeps, self._verdicts = sweeps, verdicts
        self._columns = {action: column for column, action in enumerate(transitions.laws.actions)}
        self._rows, states, steps = {start: 0}, [start], []
        for state in states:
            for action, after in () if meets(state, goal.wanted) else transitions.moves(state).items():
                if after not in self._rows:
                    self._rows[after] = len(states)
                    states.append(after)
                steps.append((*self._place(state, action), self._rows[after]))
        self._at_goal = np.array([meets(state, goal.wanted) for state in states])
        self._after = np.full((len(states), len(self._columns)), -1)  # by state and action; -1 is forbidden
        rows, columns, afters = zip(*steps, strict=True)
        self._after[rows, columns] = afters
        self._rewards = np.full(self._after.shape, np.nan)
        self._tried = np.zeros(self._after.shape, bool)
        self.sweep(by_reward=False)

    def _place(self, state: State, action: str) -> tuple[int, int]:
        return self._rows[state], self._columns[action]

    def policy(self, state: State, actions: Collection[str]) -> list[float]:
        chances = self._chances[self._rows[state]]
        return [chances[self._columns[action]] for action in actions]

    def note_reward(self, state: State, action: str, reward: float) -> None:
        """Untried ways into the same state are expected to bring the same."""
        place = self._place(state, action)
        self._rewards[(self._after == self._after[place]) & ~self._tried] = reward
        self._rewards[place], self._tried[place] = reward, True

    def sweep(self, by_reward: bool) -> None:
        """Makes the actor afresh, a softmax of the advantages. Unless `by_reward`, all steps cost alike."""
        sweeps = self._sweeps
        rewards = self._expected_rewards() if by_reward else -sweeps.unrewarded
        worths = rewards - sweeps.penalty * self._doubts()
        worths[self._after < 0] = _NO_WAY
        values = np.where(self._at_goal, 0.0, _NO_WAY)
        for _ in self._rows:  # no way is longer than the number of states
            returns = worths + values[self._after]
            before, values = values, np.maximum(values, returns.max(1))
            if (values == before).all():
                break
        weights = np.exp(sweeps.sharpness * (returns - returns.max(1, keepdims=True)))
        self._chances: list[list[float]] = (weights / weights.sum(1, keepdims=True)).tolist()

    def _expected_rewards(self) -> np.ndarray:
        usual = np.median(self._rewards[self._tried])
        return np.nan_to_num(self._rewards, nan=self._sweeps.untried * usual)

    def _doubts(self) -> np.ndarray:
        """For each step, -log(chance that the teacher approves of it)."""
        evidence = np.zeros(self._after.shape)
        for step in self._verdicts.votes:
            evidence[self._place(*step)] = self._verdicts.evidence(*step)
        against, entered = np.minimum(evidence, 0), self._after + 1
        against_others = np.bincount(entered.ravel(), against.ravel())[entered] - against
        return np.logaddexp(0, -(self._sweeps.prior + evidence + self._sweeps.blame * against_others))
