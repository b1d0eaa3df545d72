"""Carrying out plans on one mission, and planning again when the rover is not where the plan says."""

import time
from collections.abc import Collection
from random import Random

from autonomy.pacman.actor_critic import ActorCritic
from autonomy.pacman.domain import Domain, commands_of
from autonomy.pacman.laws import Goal, State, meets
from autonomy.pacman.planner import Step
from autonomy.pacman.senses import Senses
from rover_sim.toolkit import Action, Observation, Rover


class Executive:
    def __init__(self, domain: Domain, learner: ActorCritic, rover: Rover, seed: int) -> None:
        self._domain, self._learner, self._rng = domain, learner, Random(seed)
        self._senses, self._commands = Senses(rover), commands_of(rover)
        self._assumed = dict(domain.assumed)
        self._state: State = ()
        self._refused: set[str] = set()  # in this state, by the operator
        self.sensed: dict[str, str] = {}
        self.goal: Goal | None = None
        self.plan: list[Step] = []  # the first step is under way
        self.planning_s: list[float] = []  # of processor time, for each plan so far

    def act(self, seen: Observation) -> int:
        """An action is repeated for as long as the state in which the laws allowed it lasts."""
        sensed = self._senses.read(seen)
        if sensed != self.sensed or self._domain.remembered:
            self.sensed = sensed
            with self._domain.lock:
                self._follow()
        return self._commands.get(self.plan[0].action, Action.SLEEP) if self.plan else Action.SLEEP

    def _follow(self) -> None:
        domain = self._domain
        if self.plan:
            self._remember(self.plan[0])
        state = domain.planner.transitions.state(self._assumed | self.sensed)
        if state == self._state:
            return
        self._state, self._refused = state, set()
        goal = next(
            (each for each in domain.laws.goals if meets(state, each.when) and not meets(state, each.wanted)),
            None,
        )
        if goal is self.goal and len(self.plan) > 1 and state == self.plan[0].after:
            del self.plan[0]
        else:
            self.goal = goal
            self._replan()

    def _remember(self, step: Step) -> None:
        """An action's unsensed effects are believed once all its sensed ones have been seen."""
        domain, now = self._domain, self._assumed | self.sensed
        before, after = domain.laws.values_in(step.before), domain.laws.values_in(step.after)
        if all(now[each] == after[each] for each in domain.sensed if before[each] != after[each]):
            self._assumed |= {fluent: after[fluent] for fluent in domain.remembered}

    def _replan(self) -> None:
        self.plan = []
        if self.goal:
            began_s = time.thread_time()
            self.plan = self._domain.planner.plan(self._state, self.goal, self._policy, self._rng)
            self.planning_s.append(time.thread_time() - began_s)

    def _policy(self, state: State, actions: Collection[str]) -> list[float]:
        left = [each for each in actions if each not in self._refused] if state == self._state else []
        if not left:
            return self._learner.policy(state, actions)
        chances = dict(zip(left, self._learner.policy(state, left), strict=True))
        return [chances.get(action, 0.0) for action in actions]

    def choices(self, step: Step) -> tuple[str, ...]:
        """The actions that the laws allowed in its place."""
        with self._domain.lock:
            return tuple(self._domain.planner.transitions.moves(step.before))

    def refuse(self) -> None:
        """Plans another way than by the action under way, if the laws leave one."""
        self._refused.add(self.plan[0].action)
        with self._domain.lock:
            self._replan()
